"""What the fast towers must know of a checkpoint, beyond its weights.

Config files leave out their defaults, so this is read from transformers' loaded objects, once, and remembered.
"""

from dataclasses import dataclass
from typing import Any

# Each is x * sigmoid(x * (a + b * x * x)), with these (a, b). For `gelu` that is off by at most 5e-4.
ACTIVATIONS = {
    "quick_gelu": (1.702, 0.0),
    "gelu": (1.5957691216, 0.0713548163),
    "gelu_pytorch_tanh": (1.5957691216, 0.0713548163),
}
FAMILIES = ("clip", "siglip")


@dataclass(frozen=True)
class Shape:
    family: str
    layers: int
    width: int
    inner_width: int
    heads: int
    activation: str
    epsilon: float
    positions: int  # of a text tower
    end_token: int | None


@dataclass(frozen=True)
class Preprocessing:
    """Scale the short side to `short_side` and crop the centre, or without one, squash. Then `pixel * gain + shift`."""

    width: int
    height: int
    short_side: int | None
    resample: int
    gain: list[float]
    shift: list[float]


def read_shape(family: str, config: Any) -> Shape | None:
    """None for a tower of another design."""
    if family not in FAMILIES or config.hidden_act not in ACTIVATIONS:
        return None
    sizes = (config.num_hidden_layers, config.hidden_size, config.intermediate_size, config.num_attention_heads)
    text = (getattr(config, "max_position_embeddings", 0), getattr(config, "eos_token_id", None))
    return Shape(family, *sizes, config.hidden_act, config.layer_norm_eps, *text)


def read_preprocessing(processor: Any) -> Preprocessing | None:
    """None for any but the two usual recipes."""
    if not type(processor).__name__.startswith(("CLIPImageProcessor", "SiglipImageProcessor")):
        return None
    if not (processor.do_resize and processor.do_rescale and processor.do_normalize) or processor.do_pad:
        return None
    size = dict(processor.size)
    final = dict(processor.crop_size) if processor.do_center_crop else size
    if set(final) != {"width", "height"}:
        return None
    if size != final and (set(size) != {"shortest_edge"} or size["shortest_edge"] < max(final.values())):
        return None
    mean, spread = (
        list(v) if isinstance(v, list | tuple) else [v] * 3 for v in (processor.image_mean, processor.image_std)
    )
    gain, shift = [processor.rescale_factor / s for s in spread], [-m / s for m, s in zip(mean, spread, strict=True)]
    return Preprocessing(
        final["width"], final["height"], size.get("shortest_edge"), int(processor.resample), gain, shift
    )
