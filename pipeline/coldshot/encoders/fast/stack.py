"""Running a tower's layers in turn."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from coldshot.encoders.fast.layers import Layer, rows_dtype


class Stack:
    def __init__(self, layers: Sequence[Layer], dtype: torch.dtype) -> None:
        self._layers, self._dtype = layers, rows_dtype(dtype)

    def __call__(
        self,
        rows: Tensor,
        attend: Callable[[Tensor], Tensor],
        wanted: Tensor | None = None,
        show: Callable[[int, Tensor], None] = lambda *_: None,
    ) -> Tensor:
        """The fp32 output for rows (n, width), or for only the `wanted` ones, which spares most of the last layer.

        `show` gets each layer's input, after the number of layers under it.
        """
        rows = rows.to(self._dtype).contiguous()
        for depth, layer in enumerate(self._layers):
            show(depth, rows)
            attended = attend(layer.before(rows))
            if layer is self._layers[-1] and wanted is not None:
                rows, attended = rows[wanted], attended[wanted]
            rows = layer.after(rows, attended)
        return rows.float()
