"""Copies between memories, which change a matrix's layout on the way. None of them synchronises."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import whole_number
from pyshmem.base.dtypes import DataType, uint64
from pyshmem.device.asc._atomics import AtomicMode
from pyshmem.device.asc._cube.operands import unit_flag_of, wrong_params
from pyshmem.device.blaze._tensors import LayoutPattern, Tensor, Window, operand
from pyshmem.errors import InvalidArgument, KernelError, Misaligned, WrongType
from pyshmem.fabric.access import Action
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cube import AtomicAction, converted, store
from pyshmem.machine.layouts import LINE_BYTES, Layout, c0
from pyshmem.machine.pipes import FIX, MTE1, MTE2, MTE3, PipeID
from pyshmem.native.address import Region
from pyshmem.native.fractals import assign
from pyshmem.native.words import Accumulate

__all__ = [
    "copy",
    "make_copy",
    "CopyGM2L1",
    "CopyL12L0A",
    "CopyL12L0B",
    "CopyL12BT",
    "CopyL0C2GM",
    "CopyL0C2UB",
    "CopyGM2UB",
    "CopyUB2GM",
    "CopyUB2L1",
    "FixpipeParams",
    "DUAL_DST_DISABLE",
    "DUAL_DST_SPLIT_M",
]
__tracebackhide__ = True

DUAL_DST_DISABLE, DUAL_DST_SPLIT_M = 0, 1
_ND, _DN, _NZ, _ZN = LayoutPattern
_FLOATS = ("float32", "float16", "bfloat16")
# What the fixpipe can make of each type of sum, without a scale and with one.
_RESULTS = {
    ("float32", False): _FLOATS,
    ("int32", False): ("int32",),
    ("float32", True): (*_FLOATS, "int8"),
    ("int32", True): (*_FLOATS, "int8"),
}


class CopyOp(NamedTuple):
    name: str
    pipe: PipeID
    source: str
    source_patterns: tuple[LayoutPattern, ...]
    target: str
    target_patterns: tuple[LayoutPattern, ...]


CopyGM2L1 = CopyOp("CopyGM2L1", MTE2, "GM", (_ND, _DN, _NZ, _ZN), "L1", (_NZ, _ZN, _ND))
CopyL12L0A = CopyOp("CopyL12L0A", MTE1, "L1", (_NZ, _ZN), "L0A", (_NZ,))
CopyL12L0B = CopyOp("CopyL12L0B", MTE1, "L1", (_NZ, _ZN), "L0B", (_ZN,))
CopyL12BT = CopyOp("CopyL12BT", MTE1, "L1", (_ND,), "BIAS", (_ND,))
CopyL0C2GM = CopyOp("CopyL0C2GM", FIX, "L0C", (_NZ,), "GM", (_ND, _DN, _NZ))
CopyL0C2UB = CopyOp("CopyL0C2UB", FIX, "L0C", (_NZ,), "UB", (_ND,))
CopyGM2UB = CopyOp("CopyGM2UB", MTE2, "GM", (_ND,), "UB", (_ND,))
CopyUB2GM = CopyOp("CopyUB2GM", MTE3, "UB", (_ND,), "GM", (_ND,))
CopyUB2L1 = CopyOp("CopyUB2L1", MTE3, "UB", (_ND, _NZ, _ZN), "L1", (_NZ, _ZN))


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


def make_copy(op: CopyOp) -> CopyOp:
    if type(op) is not CopyOp:
        raise WrongType(f"a copy is one of blaze's operations, such as CopyGM2L1, not {op!r}")
    return op


def copy(op: CopyOp, dst: Tensor, src: Tensor, params: FixpipeParams | None = None) -> None:
    """Copy a matrix into one of its shape. In a local memory, zeros fill the rest of the last fractals or blocks."""
    call, pipe, origin, origin_patterns, destination, destination_patterns = make_copy(op)
    source = operand(call, "src", src, origin, origin_patterns)
    target = operand(call, "dst", dst, destination, destination_patterns)
    core = running_core()
    if op is CopyL0C2UB or op is CopyUB2L1:
        require_950(core, call)
    if pipe is FIX:
        _carry_out(core, call, target, source, FixpipeParams() if params is None else params)
        return
    if params is not None:
        raise WrongType(f"{call} takes no params")
    pointer, dtype = target.pointer, source.pointer.dtype
    widens_bias = op is CopyL12BT and dtype.name in _FLOATS and pointer.dtype.name == "float32"
    if dtype is not pointer.dtype and not widens_bias:
        raise WrongType(f"{call} cannot convert {dtype} to {pointer.dtype}")
    action, written = _planned(op, source.window, target.window, dtype)
    if 0 in target.shape or (pipe is MTE3 and core.skips(call, MTE3, (source.pointer.region(0),))):
        return
    if op is CopyUB2L1:
        pointer = core.in_neighbour(pointer)
    elif op is CopyUB2GM and (atomic := _atomic_mode(core, call, dtype)):
        action = Accumulate(atomic)
    core.issue(call, pipe, action, source.window.layout.regions(source.pointer), written.regions(pointer))


def require_950(core: Core, what: str) -> None:
    chip = core.launch.chip
    if chip.generation != "A5":
        raise KernelError(
            f"{what} needs a 950: on the {chip.name}, cube and vector cores share only global memory",
            fix="unset PYSHMEM_CHIP, or set it to 950",
        )


def require_result_type(what: str, sums: DataType, result: DataType, is_scaled: bool) -> None:
    allowed = _RESULTS.get((sums.name, is_scaled))
    if allowed is None:
        raise WrongType(f"{what} takes float32 or int32 sums, not {sums}")
    if result.name not in allowed:
        raise WrongType(
            f"{what} cannot turn {sums} sums into {result} {'with' if is_scaled else 'without'} a scale",
            fix=f"make the result {' or '.join(allowed)}" + ("" if is_scaled else ", or give a scale"),
        )


@lru_cache(maxsize=1024)
def _planned(op: CopyOp, source: Window, target: Window, dtype: DataType) -> tuple[Action, Layout]:
    """The action of a copy, and all that it writes."""
    _require_one_shape(op.name, target.shape, source.shape)
    for memory, window in ((op.source, source), (op.target, target)):
        if memory == "UB":
            _require_whole_blocks(op.name, window, dtype)
    read, written = source.layout, target.padded if op.target != "GM" else target.layout
    rows, columns = read.shape
    if op.target == "UB" and written.rows.jump % c0(dtype) == 0:
        written = written.window(0, 0, rows, round_up(columns, c0(dtype)))
    pieces, is_padded = read.pieces(), written.shape != read.shape

    def move(*views: NDArray[Any]) -> None:
        matrix = read.gather(views[: len(pieces)], dtype.dtype)
        if is_padded:
            inner, matrix = matrix, np.zeros(written.shape, dtype.dtype)
            matrix[:rows, :columns] = inner
        store(written, matrix, views[len(pieces) :])

    return _move_alike if len(pieces) == 1 and pieces == written.pieces() else move, written


def _move_alike(source: NDArray[Any], target: NDArray[Any]) -> None:
    assign(target, source)


def _require_one_shape(call: str, target: tuple[int, int], source: tuple[int, int]) -> None:
    if target != source:
        raise InvalidArgument(
            f"{call} copies {source[0]} x {source[1]} elements, but its dst is {target[0]} x {target[1]}",
            fix="slice the larger tensor",
        )


def _require_whole_blocks(call: str, window: Window, dtype: DataType) -> None:
    rows = window.layout.rows
    if window.pattern is _ND and rows.size > 1 and rows.jump * dtype.itemsize % LINE_BYTES:
        raise Misaligned(
            f"{call} needs rows in UB that are 32-byte aligned, but they are {rows.jump * dtype.itemsize} bytes apart",
            fix=f"make the tensor with {round_up(rows.jump, c0(dtype))} columns, and slice it",
        )


def _atomic_mode(core: Core, call: str, dtype: DataType) -> str | None:
    action = core.state(AtomicMode).store_action(call, dtype)
    return action.operation if isinstance(action, Accumulate) else None


def _carry_out(core: Core, call: str, target: Tensor, source: Tensor, params: FixpipeParams) -> None:
    """The fixpipe."""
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
    atomic = _atomic_mode(core, call, target.dtype) if target.memory == "GM" else None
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
    if unit_flag:
        core.pe.synchronised("unit_flag_wait", FIX, unit_flag, *whole)
    core.issue(call, FIX, AtomicAction(atomic, move) if atomic else move, reads + words, writes)
    if unit_flag == 3:
        core.pe.synchronised("unit_flag_set", FIX, unit_flag, *whole)


def _scale(call: str, scale: Any, columns: int) -> tuple[NDArray[np.uint64] | None, tuple[Region, ...]]:
    """The one quantisation word, or the region that holds a word for each column."""
    if scale is None:
        return None, ()
    if isinstance(scale, Real):
        return np.array([scale], np.float32).view(np.uint32).astype(np.uint64), ()
    words = operand(call, "scale", scale, "L1", (_ND,))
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
        _require_one_shape(call, target.shape, shape)
        return [(slice(None), layout, layout.regions(target.pointer))]
    half = ceil_div(rows, 2)
    shares = {0: range(half), 1: range(half, rows)} if is_split else {sub_block: range(rows)}
    _require_one_shape(call, target.shape, (half, columns) if is_split else shape)
    _require_whole_blocks(call, target.window, target.dtype)
    parts = []
    for vector_core, share in shares.items():
        part = layout.window(0, 0, len(share), columns)
        parts.append(
            (slice(share.start, share.stop), part, part.regions(core.in_neighbour(target.pointer, vector_core)))
        )
    return parts
