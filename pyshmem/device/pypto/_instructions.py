"""Issuing PyPTO's instructions, with the mutexes of their tiles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.pipes import FIX, MTE3, M, PipeID
from pyshmem.device._instructions.mutexes import lock, unlock
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.events.routes import DIRECT, Route
from pyshmem.machine import cube
from pyshmem.machine.core import Core
from pyshmem.machine.layouts import Layout
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.fractals import assign
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


class KernelState:
    """What a core knows of the PyPTO kernel that it runs."""

    def __init__(self) -> None:
        self.auto_mutex = True
        self.has_one_kind_of_section = False
        self.names: dict[str, Any] = {}  # tiling-key fields and datatype variables
        self.spins = 0


class Matrix(NamedTuple):
    """The part of a tile or a tensor that an instruction touches."""

    pointer: Pointer
    layout: Layout
    mutexes: tuple[int, ...] = ()

    def window(self, row: int, column: int, rows: int, columns: int) -> Matrix:
        return self._replace(layout=self.layout.window(row, column, rows, columns))


def issue(
    core: Core,
    call: str,
    pipe: PipeID,
    action: Action,
    reads: Regions,
    writes: Regions,
    mutexes: Sequence[int] = (),
    size: int = 0,
    route: Route = DIRECT,
) -> Any:
    mutexes_matter = core.door.is_watched or pipe is MTE3 or core.open_writes.transfer is not None
    if not mutexes_matter or core.skips(call, pipe, reads + writes):
        return core.issue(call, pipe, action, reads, writes, size, route)
    if pipe is M:
        core.pipe_barrier(pipe)  # PyPTO's programs need no barrier between multiplications
    lock(core, pipe, mutexes)
    result = core.issue(call, pipe, action, reads, writes, size, route)
    unlock(core, pipe, mutexes)
    return result


def transfer(call: str, pipe: PipeID, source: Matrix, target: Matrix) -> None:
    """One instruction that copies between two memories, with no change of dtype."""
    reads, writes = source.layout.regions(source.pointer), target.layout.regions(target.pointer)
    if len(reads) == len(writes) == 1 and reads[0].shape == writes[0].shape:
        issue(kernel_core(call), call, pipe, _assign_piece, reads, writes, source.mutexes + target.mutexes)
    else:
        run(call, pipe, np.asarray, [source], target)


def _assign_piece(source: NDArray[Any], target: NDArray[Any]) -> None:
    assign(target, source)


def run(
    call: str,
    pipe: PipeID,
    compute: Callable[..., NDArray[Any]],
    sources: Sequence[Matrix],
    target: Matrix,
    *,
    scratch: Matrix | None = None,
    atomic: str | None = None,
    unit_flag: int = 0,
    size: int = 0,
) -> None:
    """One instruction: `target = compute(*sources)`, on 2-D arrays. `scratch` is left holding poison."""
    core = kernel_core(call)
    inputs = [source.layout.regions(source.pointer) for source in sources]
    reads, writes = sum(inputs, ()), target.layout.regions(target.pointer)
    spoiled = scratch.layout.regions(scratch.pointer) if scratch else ()
    if not writes:
        return

    def action(*views: NDArray[Any]) -> None:
        operands, at = [], 0
        for source, regions in zip(sources, inputs, strict=True):
            operands.append(source.layout.gather(views[at : at + len(regions)], source.pointer.dtype.dtype))
            at += len(regions)
        result = compute(*operands)
        # A view may be of a source that the target overlaps.
        result = result.astype(target.pointer.dtype.dtype, order="C", copy=result.base is not None)
        for view in views[at + len(writes) :]:
            view.view(f"i{view.itemsize}")[...] = -1
        cube.store(target.layout, result, views[at : at + len(writes)], atomic)

    mutexes = [mutex for matrix in (*sources, target, scratch) if matrix for mutex in matrix.mutexes]
    with unit_flag_turn(core, pipe, unit_flag, reads if pipe is FIX else writes):
        issue(
            core,
            call,
            pipe,
            cube.AtomicAction(atomic, action) if atomic else action,
            reads,
            writes + spoiled,
            mutexes,
            size,
        )


def fetch(call: str, pipe: PipeID, sources: Sequence[Matrix]) -> list[NDArray[Any]] | None:
    """Read the operands of an instruction whose target depends on them. None if it is for the other kind of core."""
    core, values = kernel_core(call), []
    for pointer, layout, mutexes in sources:
        views = issue(core, call, pipe, lambda *views: [*map(np.copy, views)], layout.regions(pointer), (), mutexes)
        if views is None:
            return None
        values.append(layout.gather(views, pointer.dtype.dtype))
    return values
