"""Each file decodes to what a good viewer shows, and `since` is 1 wherever the first decoder showed that too."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from coldshot.errors import BadImageError
from coldshot.sources.decode import decode, decoding
from coldshot.sources.pixels import limits, rasters
from coldshot.sources.pixels.ground import is_blank
from coldshot.sources.pixels.levels import to_bytes
from samples import encoded, picture
from special_pictures import SRGB, decoded, full_range, grey_profile, swapped_profile, tiff, white_logo

RGB = full_range()
GREY = RGB[..., 0]
BANDS = {"photometric": "minisblack", "planarconfig": "contig"}
PLANES = {"photometric": "minisblack", "planarconfig": "separate"}


def shows(data, expected, since=None):
    image, found = decoded(data)
    expected = np.asarray(Image.fromarray(expected).convert("RGB"), int)
    assert np.abs(np.asarray(image) - expected).max() <= 1
    assert since in (None, found)


@pytest.mark.parametrize(
    ("image", "ground", "since"),
    [
        (white_logo(), 0, 2),
        (white_logo().convert("LA"), 0, 2),
        (white_logo().convert("P"), 0, 2),
        (white_logo((240, 235, 225, 90)), 0, 2),
        (Image.alpha_composite(white_logo(), white_logo("black").rotate(90)), 128, 2),
        (white_logo("white", outline="black"), 255, 1),
        (white_logo("navy", outline="white"), 255, 1),
        (white_logo("red"), 255, 1),
    ],
    ids=["white", "grey", "palette", "faint", "white and black", "line art", "fringe", "red"],
)
def test_the_ground_is_white_unless_that_hides_the_picture(image, ground, since):
    found = decoded(encoded(image))
    assert (found.image.getpixel((0, 0)), found.since) == ((ground,) * 3, since)


def test_every_opacity_gives_the_bytes_of_compositing_on_white():
    values, alpha = np.meshgrid(*[np.arange(256, dtype=np.uint8)] * 2)
    image = Image.fromarray(np.dstack([values, 255 - values, values // 2, alpha]))
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    assert decode(encoded(image)).tobytes() == expected.tobytes()


@pytest.mark.parametrize("samples", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize("save", [imagecodecs.png_encode, tiff, lambda a: tiff(a, compression="lzw", byteorder=">")])
@pytest.mark.parametrize(("gain", "offset", "since"), [(1, 0, 2), (16, 0, 2), (64, 0, 2), (4, 30_000, 2), (257, 0, 1)])
def test_few_bits_in_16_are_stretched(samples, save, gain, offset, since):
    shows(bytes(save(samples.astype(np.uint16) * gain + offset)), samples, since)


def test_a_dim_picture_in_16_bits_stays_as_it_is():
    shows(encoded(Image.fromarray((GREY // 2).astype(np.uint16) * 257)), GREY // 2, since=1)


def test_a_hot_pixel_does_not_set_the_range():
    samples, expected = (np.tile(GREY, (2, 2)).astype(kind) for kind in (np.uint16, np.uint8))
    samples[0, 0], expected[0, 0] = 65535, 255
    shows(encoded(Image.fromarray(samples)), expected, since=2)


def test_16_bit_colour_keeps_its_alpha():
    samples = np.dstack([RGB.astype(np.uint16) * 16, np.full(GREY.shape, 65535, np.uint16)])
    samples[:4, :, 3], expected = 0, RGB.copy()
    expected[:4] = 255
    shows(bytes(imagecodecs.png_encode(samples)), expected)
    shows(tiff(samples, photometric="rgb", extrasamples=["unassalpha"]), expected)


@pytest.mark.parametrize("samples", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize(
    ("kind", "gain", "offset", "hole", "declared"),
    [
        ("f4", 1 / 255, 0, np.nan, "nan"),
        ("f4", 1 / 255, 0, -9999, None),
        ("f4", 0.1, 280, np.finfo("f4").min, None),
        ("f4", 0.1, 280, np.finfo("f4").min, "-3.4028234663852886e+38"),
        ("f8", 1e-6, 5000, -1, "-1"),
        ("f2", 1, 0, np.inf, None),
        ("i2", 4, 1200, -32768, None),
        ("u2", 10, 500, 65535, "65535"),
        ("u2", 10, 9000, 0, "0"),
    ],
)
def test_nodata_is_black_and_does_not_set_the_range(samples, kind, gain, offset, hole, declared):
    stored, expected = (samples.astype(float) * gain + offset).astype(kind), samples.copy()
    stored[:8], expected[:8] = hole, 0
    shows(tiff(stored, declared, photometric="rgb" if samples.ndim == 3 else "minisblack"), expected)


@pytest.mark.parametrize("count", [3, 4, 13])
@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
def test_many_bands_show_the_first_three(count, kind, capfd):
    samples = np.dstack([RGB, full_range(1, (*GREY.shape, count - 3))]).astype(kind)
    shows(tiff(samples, **BANDS, compression="zstd", tile=(16, 16)), RGB)
    shows(tiff(np.moveaxis(samples, -1, 0), **PLANES), RGB, since=2)
    assert capfd.readouterr().err == ""


def test_a_tiff_may_name_its_colours_be_turned_or_be_inverted():
    items = [f'<Item name="DESCRIPTION" sample="{n}">{name}</Item>' for n, name in enumerate(["Blue", "Green", "Red"])]
    samples = np.dstack([RGB[..., ::-1], GREY, GREY]).astype("f4")
    shows(tiff(samples, metadata=f"<GDALMetadata>{''.join(items)}</GDALMetadata>", **BANDS), RGB)
    shows(tiff(np.rot90(RGB).astype("f4"), orientation=6, photometric="rgb"), RGB)
    shows(tiff(GREY.astype("u2") * 257, photometric="miniswhite"), 255 - GREY, since=2)


def test_a_tiff_that_cannot_be_shown_says_why(monkeypatch):
    with pytest.raises(BadImageError, match="1 bands of complex64"):
        decode(tiff(GREY.astype("c8")))
    with pytest.raises(BadImageError, match="truncated"):
        decode(tiff(RGB.astype("f4"), photometric="rgb")[:-100])
    monkeypatch.setattr(rasters, "MAX_RASTER_BYTES", 1000)
    with pytest.raises(BadImageError, match="3 bands of float32 that unpacks to more than"):
        decode(tiff(RGB.astype("f4"), photometric="rgb"))


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 300), st.binary(min_size=1, max_size=4))
def test_damage_to_a_raster_gives_a_picture_or_a_reason(at, noise):
    data = tiff(RGB.astype("f4"), photometric="rgb", compression="zlib")
    with suppress(BadImageError):
        assert decode(data[:at] + noise + data[at + len(noise) :]).mode == "RGB"


@pytest.mark.filterwarnings("error")
@given(arrays(st.sampled_from(["u2", "i2", "i4", "f2", "f4", "f8"]), (3, 4)))
def test_scaling_keeps_the_order_of_any_samples(samples):
    finite = np.isfinite(samples)
    shown = to_bytes(samples)[0]
    assert (np.diff(shown[finite][np.argsort(samples[finite])].astype(int)) >= 0).all()
    assert not shown[~finite].any()


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_a_profile_is_applied_and_srgb_changes_nothing(format):
    def saved(profile):
        return decoded(encoded(picture(0), format, **{"icc_profile": profile} if profile else {}))

    plain = np.asarray(saved(None).image, int)
    assert saved(swapped_profile()).since == 2
    assert np.abs(np.asarray(saved(swapped_profile()).image) - plain[..., ::-1]).max() <= 2
    for profile in (SRGB, SRGB[:200], grey_profile(1.0)):  # the last two are damaged, and do not fit
        assert saved(profile).since == 1
        np.testing.assert_array_equal(saved(profile).image, plain)


def test_a_grey_profile_is_applied_unless_it_is_near_srgb():
    grey = Image.new("L", (4, 4), 55)
    assert decode(encoded(grey, icc_profile=grey_profile(1.0))).getpixel((0, 0)) == (128, 128, 128)
    assert decoded(encoded(grey, icc_profile=grey_profile(2.2))).since == 1


def test_a_blank_is_one_flat_colour():
    faint = Image.new("RGB", (600, 400), "white")
    faint.paste((240, 240, 240), (10, 10, 20, 20))
    blanks = [Image.new("RGBA", (9, 9)), Image.new("I;16", (9, 9), 300), Image.new("RGB", (9, 9), "red")]
    files = [*map(encoded, blanks), encoded(blanks[2], "WEBP"), tiff(np.full((9, 9), np.nan, "f4"))]
    assert all(is_blank(decode(data)) for data in files)
    assert not any(is_blank(decode(encoded(image))) for image in (faint, white_logo(), picture(0)))


@pytest.mark.parametrize(("room", "together"), [(1, 1), (2 * 40 * 30, 2)])
def test_threads_hold_only_so_many_pixels(monkeypatch, room, together):
    monkeypatch.setattr(limits, "PIXELS_IN_FLIGHT", room)
    data, meeting, held = encoded(picture(0)), threading.Barrier(together, timeout=60), []

    def hold(_):
        with decoding(data):
            meeting.wait()
            held.append(limits.Share._taken)
            meeting.wait()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(hold, range(24)))
    assert (max(held), limits.Share._taken) == (together * 40 * 30, 0)
