"""Telling a JPEG that lacks only its end marker from one that is cut short."""

from contextlib import suppress

END_MARKER, PROGRESSIVE_FRAME, SCAN = b"\xff\xd9", b"\xff\xc2", b"\xff\xda"
COEFFICIENTS = 64  # in a block of 8 x 8 pixels


def lacks_only_its_end(data: bytes, progressive: bool) -> bool:
    """Given an end marker, libjpeg fills the rest of a scan with grey. It warns of that, but Pillow does not listen."""
    from simplejpeg import decode_jpeg

    with suppress(ValueError, IndexError):
        decode_jpeg(data + END_MARKER, min_height=1, min_width=1, strict=True)
        return not data.endswith(END_MARKER) and (not progressive or _has_every_scan(data))
    return False


def _has_every_scan(data: bytes) -> bool:
    """A file that is cut between two scans draws no warning. It lacks the last bit of some coefficients."""
    frame, *scans = data[data.rindex(PROGRESSIVE_FRAME) :].split(SCAN)
    finished = 0
    for scan in scans:
        components = scan[2]
        first, last, bits = scan[3 + 2 * components : 6 + 2 * components]
        finished += components * (last - first + 1) if bits % 16 == 0 else 0
    return finished == COEFFICIENTS * frame[9]  # the frame's number of components
