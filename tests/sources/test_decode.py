import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from coldshot.errors import BadImageError
from coldshot.hashing import hash_bytes
from coldshot.sources.decode import decode
from coldshot.sources.pixels.version import DECODER_VERSION
from samples import encoded, half_a_jpeg, picture, png_header
from special_pictures import decoded, white_logo

SAMPLE = picture("sample", (96, 64))
RAMP = np.linspace(0, 1, 256)[None].repeat(2, axis=0)


def distance(image, expected):
    assert (image.mode, image.size) == ("RGB", expected.size)
    return np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"), float)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM", "JPEG2000"])
def test_each_format_is_decoded_by_content(format):
    assert distance(decode(encoded(SAMPLE, format)), SAMPLE) < 8


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "JPEG"), ("L", "JPEG"), ("P", "PNG"), ("1", "PNG")])
def test_each_mode_becomes_rgb(mode, format):
    assert distance(decode(encoded(SAMPLE.convert(mode), format)), SAMPLE.convert(mode)) < 8


def test_an_animation_gives_its_first_frame():
    data = encoded(SAMPLE, "GIF", save_all=True, append_images=[picture("next", SAMPLE.size)])
    assert distance(decode(data), SAMPLE) < 8


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_applied_once(format, orientation):
    # How a camera lays out the upright picture for each value, from the EXIF standard.
    stored = {
        2: np.fliplr,
        3: lambda a: np.rot90(a, 2),
        4: np.flipud,
        5: lambda a: a.swapaxes(0, 1),
        6: np.rot90,
        7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
        8: lambda a: np.rot90(a, -1),
    }[orientation](np.asarray(SAMPLE))
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert distance(decode(encoded(Image.fromarray(stored), format, exif=exif.tobytes())), SAMPLE) < 8


def test_a_damaged_exif_block_spoils_no_picture():
    assert distance(decode(encoded(SAMPLE, "PNG", exif=b"Exif\0\0not exif at all")), SAMPLE) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_white(mode):
    shape = Image.new("RGBA", (4, 4), (0, 0, 0, 0))
    shape.putpixel((1, 1), (0, 0, 0, 255))
    image = decode(encoded(shape.convert(mode)))
    assert (image.getpixel((0, 0)), image.getpixel((1, 1))) == ((255, 255, 255), (0, 0, 0))


@pytest.mark.parametrize(
    ("values", "format"),
    [
        ((RAMP * 65535).round().astype("<u2"), "PNG"),
        ((RAMP * 65535).round().astype(">u2"), "TIFF"),
        ((RAMP * 65535).round().astype("<u2"), "PPM"),
        ((RAMP * 1e9).astype("<i4"), "TIFF"),
        (RAMP.astype("<f4"), "TIFF"),
        ((RAMP * 4000 - 1000).astype("<f4"), "TIFF"),
    ],
)
def test_a_deep_ramp_is_scaled_not_clipped(values, format):
    assert np.asarray(decode(encoded(Image.fromarray(values), format)))[0, :, 0].tolist() == list(range(256))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (half_a_jpeg(), "truncated"),
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"<html>404</html>", "^not an image in a known format$"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (png_header(100_000, 100_000), "more than 175,000,000 pixels"),
        (png_header(13_300, 13_300), "more than 175,000,000 pixels"),
        (png_header(1, 50_000), "one side is more than 1000 times the other"),
    ],
    ids=["half", "empty", "lfs", "html", "postscript", "bomb", "huge", "strip"],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_gives_its_reason(data, reason):
    with pytest.raises(BadImageError, match=f"(?i){reason}"):
        decode(data)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.floats(0, 0.99), st.binary(min_size=1, max_size=4))
def test_damage_gives_a_picture_or_a_reason_and_nothing_else(format, at, noise):
    data = encoded(SAMPLE, format)
    start = int(len(data) * at)
    with suppress(BadImageError):
        assert decode(data[:start] + noise + data[start + len(noise) :]).mode == "RGB"


def test_other_pixels_need_another_decoder_version():
    """Pools key vectors by `since`. If a hash changes, those files need the next version as theirs."""
    values = np.arange(4 * 6 * 4).reshape(4, 6, 4) * 37 % 256
    first = [Image.fromarray(values.astype(np.uint8)), Image.fromarray(values[..., 0].astype(np.uint16) * 211)]
    second = [white_logo(), Image.fromarray(values[..., 0].astype(np.uint16) * 11)]
    found = [[decoded(encoded(image)) for image in images] for images in (first, second)]
    assert [[one.since for one in images] for images in found] == [[1, 1], [2, 2]]
    digests = [hash_bytes(b"".join(one.image.tobytes() for one in images))[:12] for images in found]
    assert (DECODER_VERSION, digests) == (2, ["6789426eb9cf", "64af8ce37439"])


@pytest.mark.parametrize("lost", [1, 2])
@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGB", {}), ("RGB", {"progressive": True}), ("RGB", {"restart_marker_rows": 1}), ("L", {}), ("CMYK", {})],
)
def test_a_jpeg_may_lack_its_end_marker_and_no_more(mode, options, lost):
    data = encoded(SAMPLE.convert(mode), "JPEG", **options)
    assert distance(decode(data[:-lost]), decode(data)) == 0
    for kept in (len(data) * 3 // 4, len(data) - 6 - lost, data.rindex(b"\xff\xda") + 1):
        with pytest.raises(BadImageError, match="does not decode"):
            decode(data[:kept])


def test_a_png_may_hold_a_large_profile_and_long_notes():
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", " " * 3_000_000, zip=True)
    assert distance(decode(encoded(SAMPLE, icc_profile=bytes(2_000_000), pnginfo=notes)), SAMPLE) == 0


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_photo_of_200_megapixels_is_decoded_at_a_reduced_size():
    def claiming(width, height):  # libjpeg fills the rest
        data = encoded(SAMPLE.convert("L"), "JPEG")
        at = data.index(b"\xff\xc0") + 5
        return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]

    assert decode(claiming(16_320, 12_240), least_side=896).size == (2040, 1530)
    with pytest.raises(BadImageError, match="more than"):
        decode(claiming(20_000, 15_000))
