"""Matrices in any memory: an address, a layout, and slices of them."""

from __future__ import annotations

import sys
from enum import Enum
from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import OWNER_OF
from pyshmem.device._values.display import with_matrix
from pyshmem.device._values.positions import TPosition
from pyshmem.device._values.tensors import GlobalTensor, LocalTensor
from pyshmem.errors import InvalidArgument, Misaligned, NotModelled, OutOfBounds, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.layouts import LINE_BYTES, LINES, Axis, Layout, c0, nd, nz, zn
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.overrun import GOES_ON
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_pe

__all__ = [
    "Location",
    "LayoutPattern",
    "NDExtLayoutPtn",
    "DNExtLayoutPtn",
    "NZLayoutPtn",
    "ZNLayoutPtn",
    "FrameLayout",
    "Tensor",
    "make_frame_layout",
    "make_mem_ptr",
    "make_tensor",
]
__tracebackhide__ = True


class Location(Enum):
    GM = "GM"
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    L0C = "L0C"
    UB = "UB"
    BIAS = "BIAS"


class LayoutPattern(Enum):
    ND = "row-major"
    DN = "column-major"
    NZ = "strips of C0 columns, with the rows padded to 16"
    ZN = "NZ of the transpose"

    __hash__ = object.__hash__  # layouts are looked up for every tile, and Enum's own hash runs in Python


NDExtLayoutPtn, DNExtLayoutPtn = LayoutPattern.ND, LayoutPattern.DN
NZLayoutPtn, ZNLayoutPtn = LayoutPattern.NZ, LayoutPattern.ZN
_POSITIONS = {"L1": "A1", "L0A": "A2", "L0B": "B2", "L0C": "CO1", "UB": "VECCALC", "BIAS": "C2"}


class FrameLayout(NamedTuple):
    """A whole matrix. A `c0` of 0 follows from the tensor: 32 bytes of its elements, or 16 elements in L0C."""

    pattern: LayoutPattern
    rows: int
    cols: int
    c0: int = 0


class MemPtr(NamedTuple):
    """A byte offset in a local memory. It becomes a buffer once a layout gives it a size."""

    memory: str
    offset: int
    dtype: DataType
    name: str


class Window:
    """All that is known of a tensor apart from its address. Equal tiles share one, and with it their layouts."""

    __slots__ = ("is_aligned", "layout", "open_ends", "padded", "pattern", "shape")

    def __init__(self, pattern: LayoutPattern, layout: Layout, open_ends: tuple[bool, bool]) -> None:
        self.pattern, self.layout, self.shape = pattern, layout, layout.shape
        self.open_ends = open_ends  # whether only padding follows the last row, and the last column
        self.is_aligned = not (layout.rows.start or layout.columns.start)
        self.padded = Layout(*map(_padded, layout, open_ends))


def _padded(axis: Axis, is_open: bool) -> Axis:
    return axis._replace(size=round_up(axis.start + axis.size, axis.run) - axis.start) if is_open else axis


class Tensor:
    """A matrix, as `make_tensor` and `slice` give it. Its shape is logical: a transposed input is a layout."""

    __slots__ = ("memory", "pointer", "window")

    def __init__(self, pointer: Pointer, memory: str, window: Window) -> None:
        self.pointer, self.memory, self.window = pointer, memory, window

    @property
    def shape(self) -> tuple[int, int]:
        return self.window.shape

    @property
    def dtype(self) -> DataType:
        return self.pointer.dtype

    @property
    def location(self) -> Location:
        return Location(self.memory)

    @property
    def pattern(self) -> LayoutPattern:
        return self.window.pattern

    def slice(self, coord: Any, shape: Any) -> Tensor:
        """A view of `shape` elements, from row and column `coord`."""
        try:
            (row, column), (rows, columns) = map(index, coord), map(index, shape)
        except (TypeError, ValueError):
            raise WrongType(f"slice takes two pairs of integers, not {coord!r} and {shape!r}") from None
        (height, width), is_negative = self.window.shape, min(row, column, rows, columns) < 0
        if is_negative or row + rows > height or column + columns > width:
            error = OutOfBounds(
                f"a slice of {rows} x {columns} at ({row}, {column}) reaches outside its {height} x {width} tensor",
                fix="give the last tile its own, smaller shape",
            )
            if is_negative or self.memory != "GM":
                raise error
            this_pe().on_overrun(error, GOES_ON)
        skipped, window = _sliced(self.window, row, column, rows, columns)
        return Tensor(self.pointer + skipped, self.memory, window)

    def data(self) -> Any:
        """An `asc.GlobalTensor` or `asc.LocalTensor` that starts at the first element."""
        first = self.as_pointer()
        if self.memory == "GM":
            return GlobalTensor.at(first)
        return LocalTensor.at(first, None, TPosition[_POSITIONS[self.memory]])

    def as_pointer(self) -> Pointer:
        return self.pointer + self.window.layout.offset(0, 0)

    def __repr__(self) -> str:
        text = f"{self.shape[0]} x {self.shape[1]} {self.dtype} {self.pattern.name} tensor in {self.memory}"
        return f"<{with_matrix(text, self.pointer, self.window.layout, sys._getframe(1))}>"


def make_frame_layout(pattern: LayoutPattern, rows: int, cols: int, c0: int = 0) -> FrameLayout:
    return FrameLayout(
        checked_pattern(pattern, "make_frame_layout's pattern"),
        whole_number(rows, "a layout's rows", 0, UINT32_MAX),
        whole_number(cols, "a layout's cols", 0, UINT32_MAX),
        whole_number(c0, "a layout's c0", 0, LINE_BYTES),
    )


def make_mem_ptr(location: Location, address: Any, dtype: Any = None, name: str = "") -> Pointer | MemPtr:
    """`address` is a pointer, an array or an `asc` tensor; in a local memory, it may be a byte offset.

    `name` is what reports call the buffer at such an offset.
    """
    if not isinstance(location, Location):
        raise WrongType(f"make_mem_ptr's location must be a Location, not {location!r}")
    if location is not Location.GM and not hasattr(address, "as_pointer") and not isinstance(address, Pointer):
        if dtype is None:
            raise WrongType(f"make_mem_ptr needs a dtype for a byte offset in {location.name}")
        offset = whole_number(address, "make_mem_ptr's byte offset", 0, UINT32_MAX)
        return MemPtr(location.name, offset, _whole_bytes(DataType.of(dtype)), name or "tensor")
    pointer = as_pointer(address, "make_mem_ptr's address")
    if _memory_of(pointer) != location.name:
        raise InvalidArgument(f"make_mem_ptr is told {location.name}, but the address is in {_memory_of(pointer)}")
    return pointer if dtype is None else typed(pointer, DataType.of(dtype), "make_mem_ptr's address")


def make_tensor(ptr: Any, layout: FrameLayout) -> Tensor:
    if not isinstance(layout, FrameLayout):
        raise WrongType(f"make_tensor's layout must come from make_frame_layout, not {layout!r}")
    if isinstance(ptr, MemPtr):
        return local_tensor(ptr, layout)
    pointer = as_pointer(ptr, "make_tensor's ptr")
    memory = _memory_of(pointer)
    return Tensor(pointer, memory, _framed(layout, _whole_bytes(pointer.dtype), memory)[0])


def local_tensor(ptr: MemPtr, layout: FrameLayout) -> Tensor:
    memory, offset, dtype, name = ptr
    window, nbytes = _framed(layout, dtype, memory)
    pointer = Pointer(running_core().physical.memory(memory).claim(offset, nbytes, name), 0, dtype)
    require_aligned("make_tensor", pointer)
    return Tensor(pointer, memory, window)


def frame_bytes(layout: FrameLayout, dtype: DataType, memory: str = "GM") -> int:
    return _framed(layout, dtype, memory)[1]


def typed(pointer: Pointer, dtype: DataType, role: str) -> Pointer:
    if pointer.dtype not in (dtype, uint8):
        raise WrongType(
            f"{role} points to {pointer.dtype}, but {dtype} is wanted", fix="convert it, or change the type"
        )
    return pointer.view(dtype)


def checked_pattern(pattern: Any, what: str) -> LayoutPattern:
    if not isinstance(pattern, LayoutPattern):
        raise WrongType(f"{what} must be NDExtLayoutPtn, DNExtLayoutPtn, NZLayoutPtn or ZNLayoutPtn, not {pattern!r}")
    return pattern


def operand(call: str, role: str, tensor: Any, memory: str, patterns: tuple[LayoutPattern, ...]) -> Tensor:
    """An instruction's operand, which in a local memory starts on a fractal, or on a 32-byte block."""
    if type(tensor) is not Tensor:
        raise WrongType(f"{call}'s {role} must be a blaze.Tensor, not {type(tensor).__name__}", fix="use make_tensor")
    if tensor.memory != memory or tensor.window.pattern not in patterns:
        wanted = " or ".join(pattern.name for pattern in patterns)
        raise InvalidArgument(f"{call}'s {role} must be {wanted} in {memory}, but it is {tensor}")
    if memory != "GM":
        if not tensor.window.is_aligned:
            down, across = tensor.window.layout
            raise InvalidArgument(
                f"{call}'s {role}, {tensor}, starts inside a fractal",
                fix=f"slice at a multiple of {down.run} rows and {across.run} columns",
            )
        require_aligned(call, tensor.pointer)
    return tensor


def require_one_shape(call: str, target: tuple[int, int], source: tuple[int, int]) -> None:
    if target != source:
        raise InvalidArgument(
            f"{call} copies {source[0]} x {source[1]} elements, but its dst is {target[0]} x {target[1]}",
            fix="slice the larger tensor",
        )


def require_whole_blocks(call: str, window: Window, dtype: DataType) -> None:
    rows = window.layout.rows
    if window.pattern is NDExtLayoutPtn and rows.size > 1 and rows.jump * dtype.itemsize % LINE_BYTES:
        raise Misaligned(
            f"{call} needs rows in UB that are 32-byte aligned, but they are {rows.jump * dtype.itemsize} bytes apart",
            fix=f"make the tensor with {round_up(rows.jump, c0(dtype))} columns, and slice it",
        )


def _whole_bytes(dtype: DataType) -> DataType:
    if dtype.name == "int4":
        raise NotModelled("a Blaze tensor of int4 is not modelled", fix="make a uint8 tensor of the packed bytes")
    return dtype


def _memory_of(pointer: Pointer) -> str:
    space = pointer.allocation.space
    return space if space in OWNER_OF else "GM"


@lru_cache(maxsize=1024)
def _framed(frame: FrameLayout, dtype: DataType, memory: str) -> tuple[Window, int]:
    """The window over a whole matrix, and its bytes."""
    pattern, rows, columns, given = make_frame_layout(*frame)
    line = LINES if memory == "L0C" else c0(dtype)
    if given and given != line:
        raise InvalidArgument(f"C0 is {line} for {dtype} in {memory}, but the layout has {given}")
    if pattern in (NZLayoutPtn, ZNLayoutPtn):
        layout = (nz if pattern is NZLayoutPtn else zn)(rows, columns, line)
    else:
        layout = nd(rows, columns) if pattern is NDExtLayoutPtn else nd(columns, rows).transposed()
    window = _window(pattern, layout, (True, True))
    nbytes = window.padded.rows.size * window.padded.columns.size * dtype.itemsize
    return window, nbytes if memory == "GM" else round_up(nbytes, LINE_BYTES)


_window = lru_cache(maxsize=1024)(Window)


@lru_cache(maxsize=4096)
def _sliced(whole: Window, row: int, column: int, rows: int, columns: int) -> tuple[int, Window]:
    """The elements to skip, which are whole fractals, and the window from there."""
    height, width = whole.shape
    layout = whole.layout.window(row, column, rows, columns)
    near = Layout(*(axis._replace(start=axis.start % axis.run) for axis in layout))
    open_ends = whole.open_ends[0] and row + rows == height, whole.open_ends[1] and column + columns == width
    return layout.offset(0, 0) - near.offset(0, 0), _window(whole.pattern, near, open_ends)
