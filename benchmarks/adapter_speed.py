"""The time to train CLIP-A-self at ImageNet's size, on made-up vectors, with the default params."""

import time

import torch

from coldshot.config.params import default_params
from coldshot.methods.vdt.adapters import ClipASelf
from coldshot.methods.vdt.training import Recipe, Shots, class_vectors, fit

CLASSES, SHOTS, SENTENCES, WIDTH = 500, 16, 17, 768


def main() -> None:
    params = default_params().fewshot
    torch.set_num_threads(1)  # as each run has in the pipeline
    torch.manual_seed(0)
    centres, twist = torch.randn(CLASSES, WIDTH), torch.randn(WIDTH, WIDTH) / WIDTH**0.5
    sentences = (centres[:, None] + torch.randn(CLASSES, SENTENCES, WIDTH)).flatten(0, 1)
    labels = torch.arange(CLASSES).repeat_interleave(SHOTS)

    def images(*views: int) -> torch.Tensor:
        return torch.add((centres + centres @ twist)[labels, None], torch.randn(len(labels), *views, WIDTH), alpha=8)

    adapter = ClipASelf(sentences, torch.arange(len(sentences)).view(CLASSES, SENTENCES))
    shots = Shots(images(1 + params.views), labels, torch.arange(SHOTS).repeat(CLASSES))
    start = time.perf_counter()
    weights, beta = fit(adapter, shots, Recipe(100, params.steps, params.learning_rate, params.betas), seed=0)
    print(f"{time.perf_counter() - start:.0f} s, with the choice of beta ({beta})")
    fresh = images(1)[:, 0]
    for name, (used, share) in {"before": (adapter.start(torch.Generator()), 0.0), "after": (weights, beta)}.items():
        best = (fresh @ class_vectors(adapter, used, share, torch.arange(CLASSES)).T).argmax(dim=1)
        print(f"top-1 on fresh vectors {name}: {100 * (best == labels).float().mean():.1f}")


if __name__ == "__main__":
    main()
