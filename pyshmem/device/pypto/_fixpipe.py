"""What happens to sums on their way out of Acc: ReLU, scaling and a change of type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device.pypto._hazards import refused, suspect
from pyshmem.device.pypto._instructions import Matrix
from pyshmem.device.pypto._scalars import NUMBERS, is_runtime, typed
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import DT_INT64, MemorySpace, ReluPreMode, require_member
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine import cube
from pyshmem.machine.layouts import LINES

__tracebackhide__ = True

Convert = Callable[..., NDArray[Any]]
_PLAIN = {"float32": ("float32", "float16", "bfloat16"), "int32": ("int32",)}
_SCALED: dict[str, tuple[str, ...]] = {"int32": ("int8", "uint8", "float16", "bfloat16")}
_SCALED["float32"] = (*_SCALED["int32"], "float32")


def column_scales(call: str, scale: Any, source: Matrix, column: int = 0) -> list[Matrix]:
    """A Scaling tile is one more operand, with a 64-bit word for each column."""
    if not isinstance(scale, Tile):
        return []
    if tile_in(scale, f"{call}'s scale", MemorySpace.Scaling).dtype.itemsize != 8:
        raise WrongType(f"{call}'s scale must hold 64-bit words, but it is {scale!r}")
    if scale.dtype is not DT_INT64 or scale.shape[0] != 1 or scale.shape[1] % LINES:
        refused(f"{call} with {scale!r}, which is not one row of int64 with a multiple of {LINES} columns,")
    return [scale.matrix((1, source.layout.shape[1]), (0, column))]


def require_no_conversion(call: str, source: Tile, relu: ReluPreMode | None, scale: Any) -> None:
    if scale is not None or relu is ReluPreMode.NormalRelu:
        raise InvalidArgument(f"{call} takes scale and relu_pre_mode only from an Acc tile, not from {source!r}")


def conversion(call: str, target: Any, source: Tile, relu: ReluPreMode | None = None, scale: Any = None) -> Convert:
    """A function of the sums, and of the words of `column_scales` if there are any."""
    wanted = target.dtype
    if wanted.name not in (_PLAIN if scale is None else _SCALED).get(source.dtype.name, ()):
        raise WrongType(
            f"{call} cannot turn {source.dtype} into {wanted} {'without' if scale is None else 'with'} a scale"
        )
    require_member(ReluPreMode, relu or ReluPreMode.NoRelu, f"{call}'s relu_pre_mode")
    if scale is not None and wanted.name in ("uint8", "bfloat16"):
        refused(f"{call} with a scale into {wanted}")
    factors = None if scale is None or isinstance(scale, Tile) else _word(call, scale)
    if isinstance(scale, np.int32) and scale < 0 and wanted.itemsize == 1:
        suspect("scale", f"{call} sign-extends a negative int32 scale, which adds -1 to each result; pass a float32")
    is_relu = relu is ReluPreMode.NormalRelu

    def convert(sums: NDArray[Any], words: NDArray[Any] | None = None) -> NDArray[Any]:
        scales = factors if words is None else words.astype(np.uint64)
        return cube.converted(np.maximum(sums, 0) if is_relu else sums, wanted, scales)

    return convert


def _word(call: str, scale: Any) -> NDArray[np.uint64]:
    """A constant is the scale itself. A run-time integer is widened as in C, and holds a float32 in its low bits."""
    if not isinstance(scale, NUMBERS):
        raise WrongType(f"{call}'s scale must be a number or a Scaling tile, not {scale!r}")
    if is_runtime(scale) and (dtype := typed(scale).dtype).name not in ("float32", "int32", "int64"):
        refused(f"{call} with a run-time scale of type {dtype}")
    if is_runtime(scale) and isinstance(word := typed(scale), np.integer):
        return np.array([word]).astype(np.uint64)
    return np.array([float(scale)], np.float32).view(np.uint32).astype(np.uint64)


def unit_flag(call: str, kind: Any, phase: Any) -> int:
    require_member(kind, phase or kind.Unspecified, f"{call}'s phase")
    return int(phase.value) if phase else 0
