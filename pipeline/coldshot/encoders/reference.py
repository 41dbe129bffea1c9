"""The plain path: any dual encoder, run by transformers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer
from transformers.utils import logging

from coldshot import settings
from coldshot.console import say
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import choose_device, choose_dtype, describe, true_fp32
from coldshot.encoders.perturb import MIRROR_AXES, perturb
from coldshot.encoders.views import View
from coldshot.errors import ColdshotError, some
from coldshot.store.segment import Logits

Inputs = Mapping[str, torch.Tensor]


class TransformersTowers:
    def __init__(self, checkpoint: Checkpoint, precision: str, device: str | None) -> None:
        self._name, self._rule = checkpoint.name, checkpoint.text_rule
        self._device = choose_device(device)
        self._dtype = choose_dtype(self._device, precision)
        self._folder = checkpoint.folder()
        on_cpu = self._device.type == "cpu"
        self.image_batch = settings.batch_size() or (8 if on_cpu else 128)
        self.text_batch = settings.batch_size() or (32 if on_cpu else 512)

        model, loading = self._load(AutoModel, dtype=torch.float32, output_loading_info=True)
        if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
            raise ColdshotError(f"The model {self._name} is a {type(model).__name__}, which is not a dual encoder.")
        if missing := sorted(loading["missing_keys"]):  # transformers would fill them with random numbers
            raise ColdshotError(f"The model {self._name} lacks the weights {some(missing, 3)}.")
        self.logits = self._read_logits(model)
        self._model = model.eval().to(self._device, self._dtype)
        say(f"loaded {self._name} on device {describe(self._device, self._dtype)}")

    def prepare(self, image: Image, views: Sequence[str], sha256: str) -> list[Inputs]:
        raw = self._preprocess(image)
        return [raw if view == View.RAW else self._perturbed(image, raw, view, sha256) for view in views]

    def encode_images(self, prepared: Sequence[Inputs]) -> NDArray[np.float32]:
        batch = {name: torch.cat([inputs[name] for inputs in prepared]) for name in prepared[0]}
        return self._run(self._model.get_image_features, batch)

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        full = self._rule.full_length
        tokens = self._tokenize(
            texts,
            max_length=self._token_limit,
            padding="max_length" if full else "longest",
            return_attention_mask=not full,
            return_tensors="pt",
        )
        return self._run(self._model.get_text_features, tokens)

    def is_cut(self, texts: Sequence[str]) -> list[bool]:
        tokens = self._tokenize(texts, max_length=self._token_limit + 1)["input_ids"]
        return [len(ids) > self._token_limit for ids in tokens]

    def _preprocess(self, image: Image) -> Inputs:
        return dict(self._processor(images=[image], return_tensors="pt"))

    def _perturbed(self, image: Image, raw: Inputs, view: str, sha256: str) -> Inputs:
        if view in MIRROR_AXES and raw["pixel_values"].ndim == 4:  # SigLIP 2 NaFlex has a list of patches instead
            return {**raw, "pixel_values": raw["pixel_values"].flip(MIRROR_AXES[view])}
        return self._preprocess(perturb(image, view, sha256))

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        ruled = [text.lower() if self._rule.lower_case else text for text in texts]
        return self._tokenizer(ruled, truncation=True, **options)

    def _run(self, tower: Callable[..., Any], inputs: Inputs) -> NDArray[np.float32]:
        moved = {
            name: value.to(self._device, self._dtype if value.is_floating_point() else None)
            for name, value in inputs.items()
        }
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False), true_fp32():
            vectors: NDArray[np.float32] = tower(**moved).pooler_output.float().cpu().numpy()
        return vectors

    @cached_property
    def _processor(self) -> Any:
        # The default backend is torchvision where that is installed, and it resizes differently.
        return self._load(AutoImageProcessor, backend="pil")

    @cached_property
    def _tokenizer(self) -> Any:
        # With `split_special_tokens`, a "<|endoftext|>" inside a text is text.
        return self._load(AutoTokenizer, padding_side="right", truncation_side="right", split_special_tokens=True)

    @cached_property
    def _token_limit(self) -> int:
        positions: int = self._model.config.text_config.max_position_embeddings
        return positions if self._rule.full_length else min(positions, int(self._tokenizer.model_max_length))

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            with _quiet():
                return kind.from_pretrained(self._folder, trust_remote_code=False, **options)
        except Exception as error:  # each file format raises its own kinds
            raise ColdshotError(f"transformers cannot load the model {self._name}: {error}") from None

    def _read_logits(self, model: Any) -> Logits:
        """From the fp32 weights, in double precision, so that every machine and tier stores the same numbers."""
        if hasattr(model, "logit_scale"):
            scale = np.exp(model.logit_scale.item())
        elif hasattr(model, "temperature"):
            scale = 1 / model.temperature.item()
        else:
            raise ColdshotError(f"The model {self._name} has neither a logit scale nor a temperature.")
        return Logits(float(np.float32(scale)), model.logit_bias.item() if hasattr(model, "logit_bias") else 0.0)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' loading bars, and its warnings about settings that no tower reads."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
