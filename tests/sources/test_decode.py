from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from coldshot.errors import BadImageError
from coldshot.hashing import hash_bytes
from coldshot.sources.decode import DECODER_VERSION, decode
from samples import encoded, half_a_jpeg, picture, png_header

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
        (b"<html>404</html>", "^not an image in a known format$"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (png_header(100_000, 100_000), "more than 175,000,000 pixels"),
        (png_header(13_300, 13_300), "more than 175,000,000 pixels"),
        (png_header(1, 50_000), "one side is more than 1000 times the other"),
    ],
    ids=["half", "empty", "html", "postscript", "bomb", "huge", "strip"],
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
    """Pools key vectors by this version. If the hash changes, raise the version too."""
    values = np.arange(4 * 6 * 4).reshape(4, 6, 4) * 37 % 256
    images = [Image.fromarray(values.astype(np.uint8)), Image.fromarray(values[..., 0].astype(np.uint16) * 211)]
    pixels = b"".join(decode(encoded(image)).tobytes() for image in images)
    assert (DECODER_VERSION, hash_bytes(pixels)[:12]) == (1, "6789426eb9cf")
