"""Where a Matmul's matrices lie, and moving them through the door."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pyshmem.base.alignment import round_up
from pyshmem.base.pipes import ALL, CUBE, FIX, MTE2, MTE3
from pyshmem.device._instructions.cube_operands import operand
from pyshmem.device._values.enums import CubeFormat, LayoutMode
from pyshmem.device._values.positions import GM, MEMORY_AT
from pyshmem.device.asc.adv._matmul.types import MatmulType
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.events.terms import WholeInstruction
from pyshmem.machine.core import Core
from pyshmem.machine.cube import AtomicAction, store
from pyshmem.machine.layouts import LINES, Layout, nd, nz
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


class Matrix(NamedTuple):
    pointer: Pointer
    layout: Layout

    def window(self, row: int, column: int, rows: int, columns: int) -> Matrix:
        return Matrix(self.pointer, self.layout.window(row, column, rows, columns))


class Recipe(NamedTuple):
    """How a matrix that a Matmul holds was made: it is `compute` of the operands' contents."""

    operands: tuple[Matrix, ...]
    compute: Callable[..., NDArray[Any]]

    @classmethod
    def of(cls, source: Matrix | NDArray[Any]) -> Recipe:
        return cls((source,), lambda values: values) if isinstance(source, Matrix) else cls((), source.copy)

    def then(self, step: Callable[[NDArray[Any]], NDArray[Any]]) -> Recipe:
        return Recipe(self.operands, lambda *values: step(self.compute(*values)))

    def join(self, other: Recipe, step: Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]) -> Recipe:
        mine = len(self.operands)
        return Recipe(
            self.operands + other.operands,
            lambda *values: step(self.compute(*values[:mine]), other.compute(*values[mine:])),
        )

    def stored_in(self, target: Matrix, atomic: str | None) -> WholeInstruction:
        regions = [layout.regions(pointer) for pointer, layout in self.operands]

        def action(*views: NDArray[Any]) -> None:
            rest = iter(views)
            pairs = zip(self.operands, regions, strict=True)
            values = [one.layout.gather([*islice(rest, len(its))], one.pointer.dtype.dtype) for one, its in pairs]
            store(target.layout, self.compute(*values), list(rest), atomic)

        return WholeInstruction(action, sum(regions, ()))


class Held(NamedTuple):
    """A matrix between the loads that it came from and its store. It has a recipe only while values are observed."""

    values: NDArray[Any]
    recipe: Recipe | None

    def part(self, row: int, column: int, rows: int, columns: int) -> Held:
        place = slice(row, row + rows), slice(column, column + columns)
        return Held(self.values[place], self.recipe and self.recipe.then(lambda whole: whole[place]))


class Heads(NamedTuple):
    """A tensor of `batches` x `heads` matrices, each `rows` x `columns`."""

    batches: int
    rows: int
    heads: int
    columns: int


def memory_of(kind: MatmulType) -> str:
    return MEMORY_AT.get(kind.position, GM)


def typed_operand(call: str, tensor: Any, kind: MatmulType) -> Pointer:
    """A tensor's address, if it agrees with the MatmulType that was declared for it."""
    pointer, _ = operand(call, "tensor", tensor, memory_of(kind))
    if pointer.dtype is not kind.dtype:
        raise WrongType(f"{call} is given a {pointer.dtype} tensor, but its MatmulType says {kind.dtype}")
    return pointer


def stored(
    pointer: Pointer, kind: MatmulType, shape: tuple[int, int], line: int, index: int, stride: int, heads: Heads
) -> Matrix:
    """Matrix number `index` of a tensor. `stride`, if not 0, overrides the distance that the layout gives."""
    rows, columns = shape
    if kind.layout in (LayoutMode.BSNGD, LayoutMode.SBNGD):
        if kind.format is not CubeFormat.ND or min(heads) < 1:
            raise InvalidArgument(
                f"a Matmul operand in layout {kind.layout.name} must be ND, and the tiling must give its axes",
                fix="call set_a_layout, set_b_layout and set_c_layout before get_tiling",
            )
        pitch = heads.heads * heads.columns
        if kind.layout is LayoutMode.SBNGD:
            offset, pitch = index * heads.columns, heads.batches * pitch
        else:
            offset = index // heads.heads * heads.rows * pitch + index % heads.heads * heads.columns
        layout = nd(rows, columns, pitch)
    elif kind.format is CubeFormat.NZ:
        layout, offset = nz(rows, columns, line), index * round_up(rows, LINES) * round_up(columns, line)
    else:
        layout, offset = nd(rows, columns), index * rows * columns
    return Matrix(pointer + (index * stride if stride else offset), layout)


# On hardware a Matmul is a library that orders its own transfers, and for a vector core it runs on the block's cube
# core. Here the caller makes the transfers, between barriers that stand for that ordering.


def read(core: Core, call: str, source: Matrix) -> NDArray[Any]:
    core.pipe_barrier(ALL)
    values = load(core, call, source)
    core.pipe_barrier(ALL)
    return values


def load(core: Core, call: str, source: Matrix) -> NDArray[Any]:
    """A read whose barriers are left to the caller."""

    def gather(*views: NDArray[Any]) -> NDArray[Any]:
        return source.layout.gather(views, source.pointer.dtype.dtype).copy()

    reads = source.layout.regions(source.pointer)
    values: NDArray[Any] = core.issue(call, MTE2, gather, reads, (), sum(region.nbytes for region in reads))
    return values


def write(core: Core, call: str, target: Matrix, held: Held, atomic: str | None = None) -> None:
    def scatter(*views: NDArray[Any]) -> None:
        store(target.layout, held.values, views, atomic)

    action: Any = AtomicAction(atomic, scatter) if atomic else scatter
    if held.recipe is not None:
        action.as_one = held.recipe.stored_in(target, atomic)
    pipe = FIX if core.kind == CUBE else MTE2 if target.pointer.allocation.space == "UB" else MTE3
    core.pipe_barrier(ALL)
    writes = target.layout.regions(target.pointer)
    core.issue(call, pipe, action, (), writes, held.values.nbytes)
    core.pipe_barrier(ALL)
