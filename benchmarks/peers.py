"""How other tools embed: plain loops, as their own guides write them."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.utils.data import DataLoader
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

Embed = Callable[[Sequence[Any]], NDArray[np.float32]]


def _pixels(processor: Any, paths: Sequence[Path]) -> Any:
    return processor([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")["pixel_values"]


def transformers_images(name: str, dtype: torch.dtype, device: str, cores: int = 0, **resizing: str) -> Embed:
    """On a GPU, a DataLoader decodes on every core."""
    model = AutoModel.from_pretrained(name, dtype=dtype).to(device)
    collate = partial(_pixels, AutoImageProcessor.from_pretrained(name, **resizing))
    options: dict[str, Any] = {"batch_size": 128, "num_workers": cores, "pin_memory": True}
    if sys.platform == "linux":  # or each worker would import transformers again
        options["multiprocessing_context"] = "fork"

    @torch.inference_mode()
    def embed(paths: Any) -> Any:
        batches = DataLoader(paths, collate_fn=collate, **{"batch_size": 8} if device == "cpu" else options)
        found = [model.get_image_features(one.to(device, dtype, non_blocking=True)).pooler_output for one in batches]
        return torch.cat(found).float().cpu().numpy()

    return embed


def transformers_texts(name: str, dtype: torch.dtype, device: str, padding: str) -> Embed:
    model, tokenizer = AutoModel.from_pretrained(name, dtype=dtype).to(device), AutoTokenizer.from_pretrained(name)
    length = model.config.text_config.max_position_embeddings

    @torch.inference_mode()
    def embed(texts: Any) -> Any:
        found = []
        for batch in DataLoader(texts, batch_size=64 if device == "cpu" else 1024):
            ids = tokenizer(list(batch), padding=padding, max_length=length, truncation=True, return_tensors="pt")
            found.append(model.get_text_features(ids["input_ids"].to(device)).pooler_output)
        return torch.cat(found).float().cpu().numpy()

    return embed


def openvino_images(name: str, cores: int) -> Embed:
    """bf16, with one stream on each core."""
    os.environ["CI"] = "true"  # which turns OpenVINO's telemetry off
    import openvino

    class Tower(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModel.from_pretrained(name, dtype=torch.float32)

        def forward(self, pixels: torch.Tensor) -> Any:
            return self.model.get_image_features(pixels).pooler_output

    tower, processor = Tower().eval(), AutoImageProcessor.from_pretrained(name)
    side = tower.model.config.vision_config.image_size
    graph = openvino.convert_model(tower, example_input=torch.zeros(1, 3, side, side), input=[1, 3, side, side])
    compiled = openvino.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "bf16", "NUM_STREAMS": str(cores)})
    queue, found = openvino.AsyncInferQueue(compiled, 2 * cores), dict[int, Any]()
    queue.set_callback(lambda request, row: found.update({row: request.get_output_tensor().data[0].copy()}))

    def embed(paths: Sequence[Path]) -> Any:
        for row, path in enumerate(paths):
            queue.start_async(_pixels(processor, [path]).numpy(), row)
        queue.wait_all()
        return np.stack([found[row] for row in range(len(paths))])

    return embed


def pipeline_labels(name: str, paths: Sequence[str], classes: Sequence[str]) -> tuple[list[int], float]:
    """Each photo's class by transformers' zero-shot pipeline, and the seconds that took once it had loaded."""
    from transformers import pipeline  # here, so that the other peers do not pay for the import

    classify = pipeline("zero-shot-image-classification", name, device="cpu")
    start = time.perf_counter()
    answers = classify(list(paths), candidate_labels=list(classes))
    return [classes.index(ranked[0]["label"]) for ranked in answers], time.perf_counter() - start
