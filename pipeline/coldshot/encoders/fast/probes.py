"""Fixed inputs: one set guides the rounding of weights, and on another a quick plan must agree with fp32."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.config.views import View
from coldshot.sources.decode import decode

PICTURES = Path(__file__).with_name("probe_pictures")
TEMPLATES = ("{}", "a photo of a {}.")


class Probes(NamedTuple):
    pictures: Sequence[str]
    names: Sequence[str]
    sentence: str

    def inputs(self, tower: Any) -> list[Any]:
        """As the tower itself prepares them, so that its preprocessing is checked too."""
        if hasattr(tower, "tokens"):
            texts = [template.format(name) for template in (*TEMPLATES, self.sentence) for name in self.names]
            return list(tower.tokens.split(texts)[0])
        photos = [decode((PICTURES / f"{name}.jpg").read_bytes()) for name in self.pictures]
        dull = [photo.crop((40, 40, 104, 104)) for photo in photos[:4]]  # these are the hardest on rounding
        return [tower.prepare(picture, [View.RAW], "")[0] for picture in photos + dull]


GUIDES = Probes(
    ("astronaut", "coffee", "ihc", "rocket", "grass", "coins"),
    ("dog", "sports car", "forest", "woven basket", "great white shark", "apple pie", "church", "running shoe"),
    "a blurry close-up of the {} which is a kind of thing with a smooth, dark surface and long thin parts.",
)
CHECKS = Probes(
    ("chelsea", "retina", "hubble_deep_field", "horse", "camera", "brick", "text"),
    ("cat", "red-winged blackbird", "highway or road", "pickup truck", "dotted", "crème brûlée"),
    "a photo of a {}, which is small and brown, has a striped pattern, and is often seen near water.",
)
