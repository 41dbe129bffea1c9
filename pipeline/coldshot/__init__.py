"""Label images with CLIP-like models, encoding each image and text once."""

from typing import TYPE_CHECKING, Any

from coldshot.errors import ColdshotError

if TYPE_CHECKING:
    from coldshot.encoders.encoder import Encoder

__all__ = ["ColdshotError", "Encoder"]


def __getattr__(name: str) -> Any:
    # Every stage imports this package, and most need none of the encoder's libraries.
    if name == "Encoder":
        from coldshot.encoders.encoder import Encoder

        return Encoder
    raise AttributeError(f"module 'coldshot' has no attribute {name!r}")
