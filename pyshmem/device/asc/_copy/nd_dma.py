"""The 950's copy of up to five dimensions from global memory to UB, with padding on the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT8_MAX, UINT32_MAX, whole_number
from pyshmem.base.pipes import MTE2
from pyshmem.device._instructions.cube_operands import operand, require_950, require_one_type
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import Tensor, as_element
from pyshmem.errors import InvalidArgument
from pyshmem.machine.core import running_core

__all__ = ["NdDmaParams", "nd_dma_dci"]
__tracebackhide__ = True
_MOST_DIMS = 5


@dataclass(slots=True)
class NdDmaParams:
    """Each list has an entry for each dimension, the innermost first, and counts elements.

    The padding is `constant_value`, or with `is_nearest_value_mode` the nearest element.
    """

    src_strides: Sequence[int]
    dst_strides: Sequence[int]
    sizes: Sequence[int]
    left_paddings: Sequence[int] = ()
    right_paddings: Sequence[int] = ()
    constant_value: Any = 0
    is_nearest_value_mode: bool = False

    def run_copy(self, dst: Tensor, src: Tensor) -> None:
        call, core = "data_copy with NdDmaParams", running_core()
        require_950(core, call)
        (source, _), (target, _) = operand(call, "src", src, GM), operand(call, "dst", dst, "UB")
        require_one_type(call, target, source)
        shape, size = self._outermost_first("sizes", UINT32_MAX), source.dtype.itemsize
        left, right = (self._outermost_first(f"{side}_paddings", UINT8_MAX) for side in ("left", "right"))
        reads = source.strided(shape, tuple(size * step for step in self._outermost_first("src_strides", 2**40)))
        padded = tuple(map(sum, zip(shape, left, right, strict=True)))
        writes = target.strided(padded, tuple(size * step for step in self._outermost_first("dst_strides", UINT32_MAX)))
        value = as_element(self.constant_value, source.dtype, "NdDmaParams.constant_value")
        how: dict[str, Any] = {"mode": "edge"} if self.is_nearest_value_mode else {"constant_values": value}

        def pad(values: NDArray[Any], out: NDArray[Any]) -> None:
            out[...] = np.pad(values, list(zip(left, right, strict=True)), **how)

        if reads.count:
            core.issue("data_copy", MTE2, pad, (reads,), (writes,))

    def _outermost_first(self, field: str, most: int) -> tuple[int, ...]:
        given = getattr(self, field)
        given = given if len(given) or not field.endswith("paddings") else [0] * len(self.sizes)
        if not 1 <= len(given) == len(self.sizes) <= _MOST_DIMS:
            raise InvalidArgument(f"NdDmaParams.{field} needs an entry for each of 1 to {_MOST_DIMS} dimensions")
        return tuple(whole_number(one, f"an entry of NdDmaParams.{field}", 0, most) for one in reversed(given))


def nd_dma_dci() -> None:
    """Drop the cache that copies with NdDmaParams read through. Here they always read memory."""
    require_950(running_core(), "nd_dma_dci")
