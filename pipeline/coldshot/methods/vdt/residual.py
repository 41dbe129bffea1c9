"""CLIP-Adapter's block (Gao et al. 2021), written so that NumPy applies what torch trains."""

from typing import Any


def residual_mlp(vectors: Any, down: Any, up: Any, beta: float) -> Any:
    """beta ReLU(ReLU(f W1) W2) + (1 - beta) f, for raw vectors f (n, d), W1 (d, d/4) and W2 (d/4, d)."""
    return beta * ((vectors @ down).clip(min=0) @ up).clip(min=0) + (1 - beta) * vectors
