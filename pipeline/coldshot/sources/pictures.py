"""A caller's images, as files or in memory, in the form that the pool takes."""

import io
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from PIL import ImageOps
from PIL.Image import Image

from coldshot.errors import BadImageError, ColdshotError
from coldshot.hashing import hash_bytes, hash_file
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE

PathLike = str | os.PathLike[str]
Picture = PathLike | Image


class Pictures:
    """`hashes` and `names` have an entry for each image given."""

    def __init__(self, images: Iterable[Picture]) -> None:
        refuse_lone(images, "paths")
        given = [image if isinstance(image, Image) else Path(image) for image in images]
        self.names = [f"image {n}" if isinstance(image, Image) else str(image) for n, image in enumerate(given)]
        self.hashes = list(map(_hash, given, self.names))
        self._by_hash = dict(zip(self.hashes, given, strict=True))

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        for sha256 in wanted:
            image = self._by_hash[sha256]
            if hash_bytes(data := image.read_bytes() if isinstance(image, Path) else _lossless(image)) == sha256:
                yield sha256, data


def _hash(image: Path | Image, name: str) -> str:
    try:
        if isinstance(image, Image):
            return hash_bytes(_lossless(image))
        if image.stat().st_size > MAX_FILE_BYTES:
            raise BadImageError(f"{name} is {TOO_LARGE}.")
        return hash_file(image)
    except (OSError, ValueError) as error:
        raise ColdshotError(f"The image {name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _lossless(image: Image) -> bytes:
    """A file that decodes to the picture that the image's own file would."""
    upright = ImageOps.exif_transpose(image)
    if not upright.mode.startswith(("I", "F")):
        upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    upright.info = {}
    upright.save(buffer := io.BytesIO(), "TIFF")
    return buffer.getvalue()


def refuse_lone(items: object, what: str) -> None:
    if isinstance(items, str | os.PathLike | Image):
        raise TypeError(f"Pass a list of {what}, such as [{items!r}].")
