"""Copies between memories, which change a matrix's layout on the way. None of them synchronises."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import round_up
from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, PipeID
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device.blaze._fixpipe import FLOATS, FixpipeParams, fixpipe
from pyshmem.device.blaze._tensors import (
    LayoutPattern,
    Tensor,
    Window,
    operand,
    require_one_shape,
    require_whole_blocks,
)
from pyshmem.errors import KernelError, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cube import store
from pyshmem.machine.layouts import Layout, c0
from pyshmem.memory.access import Action
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.fractals import assign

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
]
__tracebackhide__ = True

_ND, _DN, _NZ, _ZN = LayoutPattern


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
        fixpipe(core, call, target, source, FixpipeParams() if params is None else params)
        return
    if params is not None:
        raise WrongType(f"{call} takes no params")
    pointer, dtype = target.pointer, source.pointer.dtype
    widens_bias = op is CopyL12BT and dtype.name in FLOATS and pointer.dtype.name == "float32"
    if dtype is not pointer.dtype and not widens_bias:
        raise WrongType(f"{call} cannot convert {dtype} to {pointer.dtype}")
    action, written = _planned(op, source.window, target.window, dtype)
    if 0 in target.shape or (pipe is MTE3 and core.skips(call, MTE3, (source.pointer.region(0),))):
        return
    if op is CopyUB2L1:
        pointer = core.in_neighbour(pointer)
    elif op is CopyUB2GM and (atomic := core.state(AtomicMode).store_operation(call, dtype)):
        action = Accumulate(atomic)
    core.issue(call, pipe, action, source.window.layout.regions(source.pointer), written.regions(pointer))


def require_950(core: Core, what: str) -> None:
    chip = core.launch.chip
    if chip.generation != "A5":
        raise KernelError(
            f"{what} needs a 950: on the {chip.name}, cube and vector cores share only global memory",
            fix="unset PYSHMEM_CHIP, or set it to 950",
        )


@lru_cache(maxsize=1024)
def _planned(op: CopyOp, source: Window, target: Window, dtype: DataType) -> tuple[Action, Layout]:
    """The action of a copy, and all that it writes."""
    require_one_shape(op.name, target.shape, source.shape)
    for memory, window in ((op.source, source), (op.target, target)):
        if memory == "UB":
            require_whole_blocks(op.name, window, dtype)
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
