"""How large a picture may be, and how many pixels all threads together may hold."""

import threading
from typing import Self

from coldshot.errors import BadImageError

MAX_PIXELS = 175_000_000
# Phones save 200 megapixels, as JPEG or HEIC.
MAX_PHOTO_PIXELS = 250_000_000
# CLIP scales the short side up to its input size, so a one-pixel strip would grow to gigabytes.
MAX_ASPECT = 1000
# Pillow holds a pixel in 4 bytes, and most steps make one copy, so this is about 1 GB. A larger picture runs alone.
PIXELS_IN_FLIGHT = 128_000_000


def check_size(width: int, height: int, most: int = MAX_PIXELS) -> None:
    if width * height > most:
        raise BadImageError(f"more than {most:,} pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise BadImageError(f"{width} x {height} pixels: one side is more than {MAX_ASPECT} times the other")


class Share:
    """One thread's part of the process's PIXELS_IN_FLIGHT, which it gives back on leaving."""

    most: int | None = None  # in a process that is one of several. A larger picture is a MemoryError
    _taken = 0
    _freed = threading.Condition()
    _queue = threading.Lock()  # whoever waits for room holds it, or small pictures would pass a large one for ever

    def __enter__(self) -> Self:
        self._pixels = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._give_back()

    def take(self, pixels: int) -> None:
        """Wait until there is room. This replaces the earlier part: threads that held some and waited would lock."""
        self._give_back()
        if Share.most and pixels > Share.most:
            raise MemoryError
        with Share._queue, Share._freed:
            Share._freed.wait_for(lambda: not Share._taken or Share._taken + pixels <= PIXELS_IN_FLIGHT)
            Share._taken += pixels
            self._pixels = pixels

    def _give_back(self) -> None:
        with Share._freed:
            Share._taken -= self._pixels
            self._pixels = 0
            Share._freed.notify_all()
