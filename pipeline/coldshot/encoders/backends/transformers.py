"""The plain path: any dual encoder, run by transformers."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image

from coldshot.config import settings
from coldshot.config.views import View
from coldshot.encoders.backends.pretrained import load_part
from coldshot.encoders.backends.tokens import Ids, Tokens
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.detail import beside, detail_depths, mean_token
from coldshot.encoders.device import choose_pace
from coldshot.encoders.perturb import MIRROR_AXES, perturb
from coldshot.errors import ColdshotError, some
from coldshot.store.block import Logits

Inputs = Mapping[str, torch.Tensor]
# Tokens times width, as in a large model. A batch that is too large for a larger one is halved.
IMAGE_VALUES, TEXT_VALUES = 300 * 1024, 77 * 1024


class _Reference:
    def __init__(
        self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype, unused: str, on_a_core: int, values: int
    ):
        """`unused` names the other tower, which is dropped, so that it takes no room on the device."""
        self._device, self._dtype, name = device, dtype, checkpoint.name
        model, loading = load_part(
            "AutoModel", name, checkpoint.folder(), dtype=torch.float32, output_loading_info=True
        )
        if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
            raise ColdshotError(f"The model {name} is a {type(model).__name__}, which is not a dual encoder.")
        if missing := sorted(loading["missing_keys"]):  # transformers would fill them with random numbers
            raise ColdshotError(f"The model {name} lacks the weights {some(missing, 3)}.")
        self.logits = _read_logits(model, name)
        setattr(model, unused, None)
        self.model = model.eval().to(device, dtype)
        self.pace = choose_pace(device, on_a_core, values)._replace(streams=1, threads=settings.cores())

    def _moved(self, inputs: Inputs) -> Inputs:
        return {
            name: value.to(self._device, self._dtype if value.is_floating_point() else None)
            for name, value in inputs.items()
        }


class ReferenceImages(_Reference):
    least_side: int | None = None

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(checkpoint, device, dtype, "text_model", on_a_core=8, values=IMAGE_VALUES)
        # The default backend is torchvision where that is installed, and it resizes differently.
        self.processor = load_part("AutoImageProcessor", checkpoint.name, checkpoint.folder(), backend="pil")
        self.prepare = partial(_prepare, self.processor)

    def encode(self, inputs: Sequence[Inputs]) -> NDArray[np.float32]:
        batch = self._moved({name: torch.cat([one[name] for one in inputs]) for name in inputs[0]})
        output = self.model.get_image_features(**batch, output_hidden_states=True)
        states = output.hidden_states or ()  # the first is the first layer's input
        inner = [states[depth] for depth in detail_depths(len(states) - 1)] if states else []
        tokens = [one.flatten(2).mT if one.ndim == 4 else one for one in inner]  # a convolution's are a grid
        means = [mean_token(one, batch.get("pixel_attention_mask")) for one in tokens]
        return beside(_vectors(output), means).cpu().numpy()


def _prepare(processor: Any, image: Image, views: Sequence[str], sha256: str) -> list[Inputs]:
    def preprocess(picture: Image) -> Inputs:
        return dict(processor(images=[picture], return_tensors="pt"))

    def perturbed(view: str) -> Inputs:
        if view in MIRROR_AXES and raw["pixel_values"].ndim == 4:  # SigLIP 2 NaFlex has a list of patches instead
            return {**raw, "pixel_values": raw["pixel_values"].flip(MIRROR_AXES[view])}
        return preprocess(perturb(image, view, sha256))

    raw = preprocess(image)
    return [raw if view == View.RAW else perturbed(view) for view in views]


class ReferenceTexts(_Reference):
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(checkpoint, device, dtype, "vision_model", on_a_core=32, values=TEXT_VALUES)
        self.tokens = Tokens(checkpoint, self.model.config.text_config.max_position_embeddings)

    def order(self, text: str) -> int:
        return len(text)  # texts of like length need little padding

    def encode(self, inputs: Sequence[Ids]) -> NDArray[np.float32]:
        return _vectors(self.model.get_text_features(**self._moved(self.tokens.padded(inputs)))).cpu().numpy()


def _vectors(output: Any) -> torch.Tensor:
    vectors: torch.Tensor = output.pooler_output
    if vectors.ndim != 2:
        raise ValueError(f"it gave an array of shape {tuple(vectors.shape[1:])}, no vector")
    return vectors.float()


def _read_logits(model: Any, name: str) -> Logits:
    """From the fp32 weights, in double precision, so that every machine and tier stores the same numbers."""
    if hasattr(model, "logit_scale"):
        scale = np.exp(model.logit_scale.item())
    elif hasattr(model, "temperature"):
        scale = 1 / model.temperature.item()
    else:
        raise ColdshotError(f"The model {name} has neither a logit scale nor a temperature.")
    return Logits(float(np.float32(scale)), model.logit_bias.item() if hasattr(model, "logit_bias") else 0.0)
