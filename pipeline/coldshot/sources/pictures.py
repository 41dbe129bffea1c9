"""A caller's images, as files or in memory, in the form that the pool takes."""

import io
import os
import reprlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from coldshot.errors import BadImageError, ColdshotError
from coldshot.hashing import hash_bytes, hash_file
from coldshot.sources.jobs import LocalFiles
from coldshot.sources.pixels.colour import srgb_transform
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE
from coldshot.threads import side_by_side

PathLike = str | os.PathLike[str]
Picture = PathLike | bytes | IO[bytes] | Image.Image | NDArray[Any]
_Held = Path | bytes | Image.Image | NDArray[Any]

BYTES = bytes | bytearray | memoryview
MOST_CHANNELS = 4


class InputTypeError(ColdshotError, TypeError):
    """An argument of the wrong type."""


class Pictures:
    """`hashes` and `names` have an entry for each image given."""

    def __init__(self, images: Iterable[Picture]) -> None:
        refuse_lone(images, "images")
        self.names, self.hashes, self._by_hash = list[str](), list[str](), dict[str, _Held]()
        for name, held, sha256 in side_by_side(_hashed, map(_named, images, count())):
            self.names.append(name)
            self.hashes.append(sha256)
            self._by_hash[sha256] = held

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        paths = {sha256: held for sha256 in wanted if isinstance(held := self._by_hash[sha256], Path)}
        if len(paths) == len(wanted):
            return LocalFiles(paths)
        return ((sha256, data) for sha256 in wanted if hash_bytes(data := _content(self._by_hash[sha256])) == sha256)


def refuse_lone(items: Any, what: str) -> None:
    """A lone item would be taken apart into its letters, bytes, lines or rows. An array of 4 axes is a batch."""
    is_lone = isinstance(items, str | os.PathLike | BYTES) or hasattr(items, "read") or not isinstance(items, Iterable)
    if is_lone or getattr(items, "ndim", 0) in (2, 3):
        shown = reprlib.repr(items) if isinstance(items, str | os.PathLike) else f"this {type(items).__name__}"
        raise InputTypeError(f"Pass a list of {what}, such as [{shown}].")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ColdshotError(f"The image {name.removeprefix('image ')} cannot be read: {cause}.") from None


def _named(image: Any, number: int) -> tuple[str, _Held, str | None]:
    """Its name, the image and, unless it is a path, its hash: a generator may close or reuse what it gave."""
    if isinstance(image, str | os.PathLike):
        return str(path := Path(image)), path, None
    with _reading(name := f"image {number}"):
        return name, (held := _held(image, name)), _hash(held, name)


def _hashed(named: tuple[str, _Held, str | None]) -> tuple[str, _Held, str]:
    name, held, sha256 = named
    with _reading(name):
        return name, held, sha256 or _hash(held, name)


def _held(image: Any, name: str) -> _Held:
    if isinstance(image, Image.Image):
        return image
    if hasattr(image, "read"):  # a buffer that was just written to stands at its end
        image = image.getvalue() if isinstance(image, io.BytesIO) else image.read(MAX_FILE_BYTES + 1)
    if isinstance(image, BYTES):
        return bytes(image)
    if hasattr(image, "__array__"):
        return _channels_last(image, name)
    raise InputTypeError(
        f"{name} is of the type {type(image).__name__}. "
        "Give a path, the bytes of a file, a file opened with 'rb', a PIL image or an array."
    )


def _channels_last(image: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(image)
    except (TypeError, RuntimeError) as error:  # a tensor on a GPU, or with a gradient
        raise InputTypeError(f"{name} cannot be taken as an array: {error}") from None
    shaped = array[..., None] if array.ndim == 2 else array
    if shaped.ndim == 3 and len(shaped) <= MOST_CHANNELS < shaped.shape[2]:  # as torch lays them out
        shaped = np.moveaxis(shaped, 0, -1)
    if shaped.ndim != 3 or shaped.shape[2] > MOST_CHANNELS or not shaped.size or shaped.dtype.kind not in "buif":
        raise InputTypeError(
            f"{name} is an array of {array.dtype} with the shape {array.shape}. "
            "Give numbers of the shape (height, width), or (height, width, channels) for grey, RGB or RGBA."
        )
    return shaped


def _hash(image: _Held, name: str) -> str:
    if (
        isinstance(image, Path | bytes)
        and (len(image) if isinstance(image, bytes) else image.stat().st_size) > MAX_FILE_BYTES
    ):
        raise BadImageError(f"{name} is {TOO_LARGE}.")
    return hash_file(image) if isinstance(image, Path) else hash_bytes(_content(image))


def _content(image: _Held) -> bytes:
    if isinstance(image, Path):
        return image.read_bytes()
    if isinstance(image, np.ndarray):
        return _of_array(image)
    return image if isinstance(image, bytes) else _lossless(image)


def _of_array(array: NDArray[Any]) -> bytes:
    """Whole numbers that fit in a byte are bytes, unless their type is that of 16-bit pictures."""
    if array.dtype.kind == "b":
        array = array * np.uint8(255)
    if array.dtype.kind != "f" and array.dtype != np.uint16 and 0 <= array.min() <= array.max() <= 255:
        return _lossless(Image.fromarray((array[..., 0] if array.shape[2] == 1 else array).astype(np.uint8)))
    from tifffile import imwrite  # slow to import, and seldom needed

    channels, buffer = array.shape[2], io.BytesIO()
    imwrite(
        buffer,
        array[..., 0] if channels == 1 else array,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=None if channels % 2 else ["unassalpha"],
        metadata=None,
    )
    return buffer.getvalue()


def _lossless(image: Image.Image) -> bytes:
    """A file that decodes to the picture that the image's own file would."""
    upright, transform = ImageOps.exif_transpose(image), srgb_transform(image)
    if not upright.mode.startswith(("I", "F")):
        mode = transform.input_mode if transform else "RGB"
        upright = upright.convert(f"{mode}A" if upright.has_transparency_data else mode)
    upright.info = {"icc_profile": image.info["icc_profile"]} if transform else {}
    upright.save(buffer := io.BytesIO(), "TIFF")
    return buffer.getvalue()
