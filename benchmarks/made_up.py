"""Inputs for the timings that need no download."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from PIL import Image

from coldshot.text.presets.catalog import imagenet_classes
from coldshot.text.templates import SETS, fill, read_templates
from coldshot.text.wordnet.nouns import Nouns

NOUNS = 82_115


def imagenet_names() -> dict[str, str]:
    nouns = Nouns.load({"source": None})
    return {row["wnid"]: nouns.name(int(row["wnid"][1:])) for row in imagenet_classes()}


def prompts() -> list[str]:
    """80 templates with 1,000 names, name by name."""
    templates = read_templates(SETS["general"])
    return list(dict.fromkeys(fill(one, name).lower() for name in imagenet_names().values() for one in templates))


def random_model(folder: Path, family: str) -> str:
    """A clip or a siglip ViT-B/16 with random weights, and a tokenizer that is trained on WordNet's nouns."""
    import torch
    import transformers

    nouns = Nouns.load({"source": None})
    words = [*(nouns.name(nouns.pick(draw)) for draw in range(NOUNS)), *read_templates(SETS["general"]) * 50]
    tokenizer = transformers.CLIPTokenizer(model_max_length=77).train_new_from_iterator(
        words, 49408, show_progress=False
    )
    text = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id, "vocab_size": 49408}
    config = transformers.AutoConfig.for_model(family, text_config=text, vision_config={"patch_size": 16})
    processor = transformers.CLIPImageProcessorPil() if family == "clip" else transformers.SiglipImageProcessorPil()
    torch.manual_seed(0)
    for part in (transformers.AutoModel.from_config(config), tokenizer, processor):
        part.save_pretrained(folder)
    return str(folder)


def copies(photos: Sequence[Path], count: int, folder: Path) -> list[Path]:
    """The photos over and over, each with other bytes after its end, so that the pool takes it for new."""
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, photo in zip(paths, cycle(photos)):
        path.write_bytes(photo.read_bytes() + path.name.encode())
    return paths


def mosaics(photos: Sequence[Path], count: int, folder: Path) -> list[Path]:
    """Photos of 12 megapixels with detail in every pixel, each tiled from 48 small ones."""
    paths = [folder / f"mosaic {number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        canvas = Image.new("RGB", (4000, 3000))
        for place, photo in enumerate(islice(cycle(photos), number, number + 48)):
            canvas.paste(Image.open(photo).resize((500, 500)), (place % 8 * 500, place // 8 * 500))
        canvas.save(path, quality=90)
    return paths
