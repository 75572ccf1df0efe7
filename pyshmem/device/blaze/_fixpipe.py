"""Copies out of L0C, which may scale, rectify and convert the sums, and share them between two vector cores."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import FIX
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import unit_flag_of, wrong_params
from pyshmem.device.blaze._tensors import (
    NDExtLayoutPtn,
    Tensor,
    operand,
    require_one_shape,
    require_whole_blocks,
)
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import Core
from pyshmem.machine.cube import AtomicAction, converted, store
from pyshmem.machine.layouts import Layout
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.dtypes import DataType, uint64
from pyshmem.memory.pointers import Region

__all__ = ["FixpipeParams", "DUAL_DST_DISABLE", "DUAL_DST_SPLIT_M"]
__tracebackhide__ = True

DUAL_DST_DISABLE, DUAL_DST_SPLIT_M = 0, 1
FLOATS = ("float32", "float16", "bfloat16")
# What the fixpipe can make of each type of sum, without a scale and with one.
_RESULTS = {
    ("float32", False): FLOATS,
    ("int32", False): ("int32",),
    ("float32", True): (*FLOATS, "int8"),
    ("int32", True): (*FLOATS, "int8"),
}


@dataclass(slots=True)
class FixpipeParams:
    """For copies out of L0C. `scale` is a number, or a (1, n) uint64 tensor in L1 with a float32's bits in each word.

    Into UB, DUAL_DST_SPLIT_M gives vector core 0 the first half of the rows, rounded up, and core 1 the rest.
    Otherwise all go to core `sub_block_id`.
    """

    unit_flag: int = 0
    relu_en: bool = False
    scale: Any = None
    dual_dst_ctl: int = DUAL_DST_DISABLE
    sub_block_id: int = 0


def require_result_type(what: str, sums: DataType, result: DataType, is_scaled: bool) -> None:
    allowed = _RESULTS.get((sums.name, is_scaled))
    if allowed is None:
        raise WrongType(f"{what} takes float32 or int32 sums, not {sums}")
    if result.name not in allowed:
        raise WrongType(
            f"{what} cannot turn {sums} sums into {result} {'with' if is_scaled else 'without'} a scale",
            fix=f"make the result {' or '.join(allowed)}" + ("" if is_scaled else ", or give a scale"),
        )


def fixpipe(core: Core, call: str, target: Tensor, source: Tensor, params: FixpipeParams) -> None:
    if not isinstance(params, FixpipeParams):
        raise wrong_params(call, params, FixpipeParams)
    if core.skips(call, FIX):
        return
    require_result_type(call, source.dtype, target.dtype, params.scale is not None)
    unit_flag, relu, read = unit_flag_of(params), bool(params.relu_en), source.window.layout
    word, words = _scale(call, params.scale, source.shape[1])
    parts = _destinations(core, call, target, source.shape, params)
    if 0 in source.shape:
        return
    atomic = core.state(AtomicMode).store_operation(call, target.dtype) if target.memory == "GM" else None
    reads = read.regions(source.pointer)

    def move(*views: NDArray[Any]) -> None:
        at = len(reads) + len(words)
        sums = read.gather(views[: len(reads)], source.dtype.dtype)
        result = converted(np.maximum(sums, 0) if relu else sums, target.dtype, views[at - 1] if words else word)
        for rows, layout, regions in parts:
            store(layout, result[rows], views[at : at + len(regions)], atomic)
            at += len(regions)

    writes = tuple(region for _, _, regions in parts for region in regions)
    whole = source.window.layout.padded().regions(source.pointer) if unit_flag else ()
    with unit_flag_turn(core, FIX, unit_flag, whole):
        core.issue(call, FIX, AtomicAction(atomic, move) if atomic else move, reads + words, writes)


def _scale(call: str, scale: Any, columns: int) -> tuple[NDArray[np.uint64] | None, tuple[Region, ...]]:
    """The one quantisation word, or the region that holds a word for each column."""
    if scale is None:
        return None, ()
    if isinstance(scale, Real):
        return np.array([scale], np.float32).view(np.uint32).astype(np.uint64), ()
    words = operand(call, "scale", scale, "L1", (NDExtLayoutPtn,))
    if words.dtype is not uint64 or words.shape != (1, columns):
        raise WrongType(f"{call}'s scale must be a number or 1 x {columns} uint64 words, but it is {words}")
    return None, (words.pointer.region(columns),)


def _destinations(
    core: Core, call: str, target: Tensor, shape: tuple[int, int], params: FixpipeParams
) -> list[tuple[slice, Layout, tuple[Region, ...]]]:
    """Which rows of the result go where."""
    layout, (rows, columns) = target.window.layout, shape
    is_split = whole_number(params.dual_dst_ctl, "FixpipeParams.dual_dst_ctl", 0, DUAL_DST_SPLIT_M)
    sub_block = whole_number(params.sub_block_id, "FixpipeParams.sub_block_id", 0, 1)
    if target.memory == "GM":
        if is_split or sub_block:
            raise InvalidArgument(f"dual_dst_ctl and sub_block_id are for CopyL0C2UB, not for {call}")
        require_one_shape(call, target.shape, shape)
        return [(slice(None), layout, layout.regions(target.pointer))]
    half = ceil_div(rows, 2)
    shares = {0: range(half), 1: range(half, rows)} if is_split else {sub_block: range(rows)}
    require_one_shape(call, target.shape, (half, columns) if is_split else shape)
    require_whole_blocks(call, target.window, target.dtype)
    parts = []
    for vector_core, share in shares.items():
        part = layout.window(0, 0, len(share), columns)
        parts.append(
            (slice(share.start, share.stop), part, part.regions(core.in_neighbour(target.pointer, vector_core)))
        )
    return parts
