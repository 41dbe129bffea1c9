"""Running a tower's layers in turn."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from coldshot.encoders.fast.layers import Layer, rows_dtype


class Stack:
    def __init__(self, layers: Sequence[Layer], dtype: torch.dtype) -> None:
        self._layers, self._dtype = layers, rows_dtype(dtype)

    def __call__(self, rows: Tensor, attend: Callable[[Tensor], Tensor], wanted: Tensor | None = None) -> Tensor:
        """The fp32 output for rows (n, width), or for only the `wanted` ones, which spares most of the last layer."""
        rows = rows.to(self._dtype).contiguous()
        for layer in self._layers:
            attended = attend(layer.before(rows))
            if layer is self._layers[-1] and wanted is not None:
                rows, attended = rows[wanted], attended[wanted]
            rows = layer.after(rows, attended)
        return rows.float()
