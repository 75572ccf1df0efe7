"""Tiles: matrices at fixed addresses of a core's own memories."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import whole_number
from pyshmem.device._instructions.mutexes import MUTEXES
from pyshmem.device._values.display import with_matrix
from pyshmem.device.pypto._hazards import ignored
from pyshmem.device.pypto._instructions import KernelState, Matrix
from pyshmem.device.pypto._memory import Declared, Elements, Ptr, added, scaled
from pyshmem.device.pypto._scalars import culprit, is_float
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._types import (
    DN,
    ND,
    NN,
    NZ,
    ZN,
    ZZ,
    MemorySpace,
    TensorLayout,
    TilePad,
    data_type,
    require_member,
)
from pyshmem.errors import InvalidArgument, Misaligned, NotModelled, OutOfBounds, WrongType
from pyshmem.machine.layouts import LINES, Layout, c0, nd, nz, zz
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import ALIGNMENTS

__all__ = ["TileType", "Tile", "make_tile", "make_tile_group", "set_validshape"]
__tracebackhide__ = True

_USUAL_LAYOUTS = {MemorySpace.Mat: NZ, MemorySpace.Left: NZ, MemorySpace.Right: ZN, MemorySpace.Acc: NZ}


class TileType:
    """A tile's shape, element type, memory and layout. `fractal` and `compact` do not change where elements lie."""

    def __init__(
        self,
        shape: Sequence[Any],
        dtype: Any,
        target_memory: MemorySpace = MemorySpace.Vec,
        valid_shape: Sequence[Any] | None = None,
        layout: TensorLayout | None = None,
        fractal: int | None = None,
        pad: TilePad | None = None,
        compact: Any = None,
    ) -> None:
        require_member(MemorySpace, target_memory, "TileType's target_memory")
        if not isinstance(shape, list | tuple) or len(shape) != 2:
            raise InvalidArgument(f"a tile has two axes, but its shape is {shape!r}", fix="a row of n is [1, n]")
        self.shape = [whole_number(size, "a size in a tile's shape", 1) for size in shape]
        self.dtype, self.target_memory = data_type(dtype), target_memory
        self.valid_shape = _valid(self.shape, valid_shape, may_be_open=True) if valid_shape else self.shape[:]
        self.layout = layout or _USUAL_LAYOUTS.get(target_memory, ND)
        require_member(TensorLayout, self.layout, "TileType's layout")
        self.fractal, self.pad, self.compact = fractal, TilePad(pad) if pad else TilePad.null, compact
        self.nbytes = self.shape[0] * self.shape[1] * self.dtype.itemsize
        self.places = _places(*self.shape, self.dtype, target_memory is MemorySpace.Acc, self.layout)

    def pad_value(self) -> Any:
        dtype = self.dtype.dtype
        least, most = (-np.inf, np.inf) if is_float(dtype) else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return dtype.type({TilePad.zero: 0, TilePad.min: least, TilePad.max: most}[self.pad])


@lru_cache(maxsize=1024)
def _places(rows: int, columns: int, dtype: DataType, is_acc: bool, layout: TensorLayout) -> Layout:
    is_transposed = layout in (DN, ZN, NN)
    if is_transposed:
        rows, columns = columns, rows
    line = LINES if is_acc else c0(dtype)
    if layout in (ND, DN) or columns % line or (layout in (ZZ, NN) and rows % LINES):
        places = nd(rows, columns)  # a tile of broken fractals must still fit its size
    else:
        places = zz(rows, columns, line) if layout in (ZZ, NN) else nz(rows, columns, line, rows * line)
    return places.transposed() if is_transposed else places


def _valid(shape: Sequence[int], valid: Sequence[Any], may_be_open: bool = False) -> list[int]:
    if len(valid) != 2:
        raise InvalidArgument(f"a valid shape has two sizes, but {len(valid)} are given")
    return [
        whole if may_be_open and size == -1 else whole_number(size, f"a valid size of a {shape} tile", 0, whole)
        for size, whole in zip(valid, shape, strict=True)
    ]


class Tile(Elements):
    """`tile[r0:r1, c0:c1]` is a view, and `tile[i, j]` an element. As an annotation, it is `pl.Tile[shape, dtype]`."""

    def __init__(self, kind: TileType, pointer: Pointer, places: Layout, mutexes: tuple[int, ...]) -> None:
        self.type, self.pointer, self.places, self.mutexes = kind, pointer, places, mutexes
        self.space, self.shape, self.valid_shape = kind.target_memory, list(places.shape), kind.valid_shape

    def __class_getitem__(cls, items: Any) -> Any:
        return Declared.of(items, is_tile=True)

    def __repr__(self) -> str:
        buffer = self.pointer.allocation
        name = buffer.site and buffer.site.variable
        text = f"{self.space.name} tile {name or f'at {buffer.offset:#x}'} ({self.dtype}{self.shape})"
        return with_matrix(text, self.pointer, self.places, sys._getframe(1))

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not tuple or len(key) != 2 or slice not in map(type, key):
            return self.address(key).load()
        (row, rows), (column, columns) = map(self._span, key, self.shape)
        view = Tile(self.type, self.pointer, self.places.window(row, column, rows, columns), self.mutexes)
        left = zip((row, column), (rows, columns), self.valid_shape, strict=True)
        view.valid_shape = [max(min(size, valid - first), 0) for first, size, valid in left]
        return view

    def _span(self, part: Any, size: int) -> tuple[int, int]:
        part = part if type(part) is slice else slice(part, part + 1)
        first = whole_number(part.start or 0, "the start of a tile's slice", -(2**63))
        stop = size if part.stop is None else whole_number(part.stop, "the end of a tile's slice", -(2**63))
        if type(part.stop) is int:  # the compiler cuts a constant end short, as Python does
            stop = min(stop, size)
        if part.step not in (None, 1) or not 0 <= first <= stop <= size:
            raise OutOfBounds(
                f"{first}:{stop} is not a valid slice of {self!r}", fix="stay inside the tile, with a step of 1"
            )
        return first, stop - first

    @property
    def start(self) -> int:
        """Its byte address."""
        return self.pointer.allocation.offset + self.as_pointer().offset

    def read_as(self, shape: Sequence[int], layout: TensorLayout) -> Tile:
        """The same bytes, in another shape and layout."""
        kind = TileType(shape, self.dtype, self.space, layout=layout)
        return Tile(kind, self.as_pointer(), kind.places, self.mutexes)

    def as_pointer(self) -> Pointer:
        return self.pointer + self.places.offset(0, 0)

    def address(self, key: Any) -> Ptr:
        if self.space is not MemorySpace.Vec:
            raise InvalidArgument(f"only a Vec tile's elements can be reached one by one, not those of {self!r}")
        row, column = self._checked(key, self.shape)
        down, across = self.places
        if down.run == across.run == 1:
            first = down.start * down.jump + across.start * across.jump
            offsets = added(scaled(column, across.jump), added(scaled(row, down.jump), first))
        else:
            offsets = self.places.offset(row, column)
        if self.type.layout is not ND and min(self.type.shape) > 1:
            as_nd = self.places.offset(0, 0) + row * self.type.shape[1] + column  # a view starts by its layout
            if culprit(offsets != as_nd):
                ignored(f"the layout of {self!r}", "finds a single element as if the tile were ND")
        return Ptr(self.pointer, offsets, mutexes=self.mutexes)

    def matrix(self, shape: Sequence[int] | None = None, at: Sequence[Any] | None = None) -> Matrix:
        """A rectangle of the tile: by default, its valid part."""
        rows, columns = shape or self.valid_shape
        row, column = (0, 0) if at is None else [whole_number(offset, "an offset in a tile", -(2**63)) for offset in at]
        if min(row, column) < 0 or row + rows > self.shape[0] or column + columns > self.shape[1]:
            raise OutOfBounds(f"{rows} by {columns} elements from [{row}, {column}] do not fit {self!r}")
        return Matrix(self.pointer, self.places.window(row, column, rows, columns), self.mutexes)


def tile_in(value: Any, role: str, *spaces: MemorySpace) -> Tile:
    if type(value) is not Tile:
        fix = "take a tile from the group with next() or current()" if type(value) is TileGroup else ""
        raise WrongType(f"{role} must be a tile, not {value!r}", fix=fix)
    if spaces and value.space not in spaces:
        raise InvalidArgument(f"{role} must be in {' or '.join(space.name for space in spaces)}, but it is {value!r}")
    return value


def _place(kind: TileType, address: Any, nbytes: Any, mutexes: tuple[int, ...]) -> Tile:
    core = kernel_core("make_tile")
    if not isinstance(kind, TileType):
        raise WrongType(f"a tile is made from a pl.TileType, not from {kind!r}")
    space = kind.target_memory
    memory = space.value
    if memory not in core.launch.chip.memories:
        raise NotModelled(f"tiles in {space.name} are not modelled on the {core.launch.chip.name}", fix="use a 950")
    address, alignment = whole_number(address, "a tile's address"), ALIGNMENTS[memory]
    if address % alignment:
        raise Misaligned(f"a {space.name} tile's address must be a multiple of {alignment}, but it is {address:#x}")
    nbytes = whole_number(kind.nbytes if nbytes is None else nbytes, "a tile's size", kind.nbytes)
    buffer = core.physical.memory(memory).claim(address, nbytes, f"a {space.name} tile")
    return Tile(kind, Pointer(buffer, 0, kind.dtype), kind.places, mutexes)


def make_tile(tile_type: TileType, *, addr: int, size: int | None = None) -> Tile:
    """A tile at a byte address. Tiles may overlap, and nothing orders the pipes that use this one."""
    return _place(tile_type, addr, size, ())


class TileGroup:
    """Tiles that are used in turn. The cursor starts on the last, so the first `next()` gives the first."""

    def __init__(self, tiles: list[Tile]) -> None:
        self.tiles, self._cursor = tiles, len(tiles) - 1

    def __repr__(self) -> str:
        return f"a group of {len(self.tiles)} tiles"

    def __getitem__(self, index: Any) -> Tile:
        return self.tiles[whole_number(index, f"an index of {self!r}", 0, len(self.tiles) - 1)]

    def next(self) -> Tile:
        self._cursor = (self._cursor + 1) % len(self.tiles)
        return self.current()

    def current(self) -> Tile:
        return self.tiles[self._cursor]

    def previous(self) -> Tile:
        return self.tiles[self._cursor - 1]


class _AutomaticIds(list[int]):
    """The ids that "auto" has given out. They lie above the program's own, so the two never meet."""


def make_tile_group(
    *,
    type: TileType,
    addrs: Any,
    mutex_ids: Any = None,
    depth: int | None = None,
    fwd_ids: Any = None,
    bwd_ids: Any = None,
) -> TileGroup:
    """Tiles of one type, packed from one address or each at its own. Each call on one locks its mutex ids."""
    core = kernel_core("make_tile_group")
    if fwd_ids is not None or bwd_ids is not None:
        raise NotModelled("fwd_ids and bwd_ids serve pipeline=, which is not modelled", fix="use cross-core flags")
    is_automatic, has_list = isinstance(mutex_ids, str) and mutex_ids == "auto", isinstance(addrs, list | tuple)
    listed = [] if is_automatic else mutex_ids or []
    if not isinstance(listed, list | tuple):
        raise WrongType(f'mutex_ids is a list with an entry for each tile, or "auto", not {mutex_ids!r}')
    counts = {len(listed) or None, depth, len(addrs) if has_list else None} - {None}
    if len(counts) != 1:
        raise InvalidArgument(
            "a tile group needs mutex_ids or a depth, and mutex_ids, depth and a list of addrs must all give the "
            "same number of tiles"
        )
    count = whole_number(counts.pop(), "a tile group's depth", 1, 1 << 14)
    slots = [
        tuple(
            whole_number(each, "a mutex id", 0, MUTEXES - 1)
            for each in (ids if isinstance(ids, list | tuple) else [ids])
        )
        for ids in listed
    ]
    if is_automatic:
        given = core.state(_AutomaticIds)
        given += range(MUTEXES + len(given), MUTEXES + len(given) + count)
        slots = [(mutex,) for mutex in given[-count:]]
    if not slots or not core.state(KernelState).auto_mutex:
        slots = [()] * count
    first = _place(type, addrs[0] if has_list else addrs, None, slots[0])
    pitch = round_up(type.nbytes, ALIGNMENTS[first.space.value])
    others = (_place(type, addrs[at] if has_list else addrs + at * pitch, None, slots[at]) for at in range(1, count))
    return TileGroup([first, *others])


def set_validshape(tile: Tile | TileGroup, shape: Sequence[Any]) -> None:
    """Limit later calls to the first rows and columns of a tile, or of each tile of a group."""
    kernel_core("set_validshape")
    for each in tile.tiles if isinstance(tile, TileGroup) else [tile_in(tile, "set_validshape's tile")]:
        # Nothing checks a run-time size on hardware. One that is too large is an error in the call that uses it.
        sizes = zip(each.shape, shape, strict=False)
        limits = [max(most, int(size)) if isinstance(size, np.integer) else most for most, size in sizes]
        each.valid_shape = _valid(limits, shape)
