"""Symmetric arrays. Making and freeing one is collective, and every PE's is filled before any PE returns."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import whole_number
from pyshmem.errors import InvalidArgument, NotSymmetric, WrongType
from pyshmem.fabric.pointers import as_array, as_pointer, is_torch_tensor, on_pe
from pyshmem.host._fresh_memory import allocate_symmetric, note_unwatched
from pyshmem.memory.arrays import SymmetricArray
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Pointer
from pyshmem.session import joined_world, this_pe

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

__all__ = [
    "SymmetricArray",
    "empty",
    "zeros",
    "ones",
    "full",
    "array",
    "asarray",
    "new_array",
    "del_array",
    "alloc",
    "fromalloc",
    "free",
    "ptr",
    "addr_accessible",
]

Shape = int | Sequence[int]
Order = Literal["C", "F"]

_CACHE_LINE = 64
_ALL_HINTS = 3


def empty(
    shape: Shape, dtype: DTypeLike = float, order: Order = "C", *, align: int | None = None, hints: int | None = None
) -> NDArray[Any]:
    """A symmetric array that holds whatever its memory held."""
    return _make(shape, dtype, order, align, hints)


def zeros(
    shape: Shape, dtype: DTypeLike = float, order: Order = "C", *, align: int | None = None, hints: int | None = None
) -> NDArray[Any]:
    """A symmetric array of zeros."""
    return _make(shape, dtype, order, align, hints, clear=True)


def ones(
    shape: Shape, dtype: DTypeLike = float, order: Order = "C", *, align: int | None = None, hints: int | None = None
) -> NDArray[Any]:
    """A symmetric array of ones."""
    return _make(shape, dtype, order, align, hints, values=np.array(1))


def full(
    shape: Shape,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    align: int | None = None,
    hints: int | None = None,
) -> NDArray[Any]:
    """A symmetric array of `fill_value`, which is cast as in C. Each PE may give its own."""
    values = as_array(fill_value, "full's fill_value")
    return _make(shape, values.dtype if dtype is None else dtype, order, align, hints, values=values)


def array(
    obj: Any,
    dtype: DTypeLike | None = None,
    *,
    order: Literal["K", "A", "C", "F"] = "K",
    align: int | None = None,
    hints: int | None = None,
) -> NDArray[Any]:
    """A symmetric copy of an array, a tensor or nested lists. Each PE gives its own, of the same size."""
    values = as_array(obj, "array's obj", None if dtype is None else DataType.of(dtype).dtype)
    layout = ("F" if values.flags.fnc else "C") if order in ("K", "A") else order
    return _make(values.shape, values.dtype, layout, align, hints, values=values)


def asarray(obj: Any, name: str = "asarray's argument") -> NDArray[Any]:
    """An array over the bytes of whatever calls take: an array, a tensor, a buffer or a pointer. It never copies.

    A pointer gives the rest of its allocation. `name` is what errors call `obj`.
    """
    pointer = as_pointer(obj, name)
    pointer.region(0).check(name, False)
    if isinstance(obj, np.ndarray):
        return obj
    if is_torch_tensor(obj):
        return pointer.numpy(obj.numel()).reshape(obj.shape)
    return pointer.numpy(obj.nbytes // pointer.dtype.itemsize if isinstance(obj, memoryview) else None)


def new_array(
    shape: Shape,
    dtype: DTypeLike = float,
    order: Order = "C",
    *,
    align: int | None = None,
    hints: int | None = None,
    clear: bool = True,
) -> NDArray[Any]:
    """`zeros`, or `empty` if `clear` is false."""
    return _make(shape, dtype, order, align, hints, clear)


def alloc(
    count: int, size: int = 1, align: int | None = None, hints: int | None = None, clear: bool = True
) -> memoryview:
    """Symmetric bytes for `count` items of `size` bytes."""
    nbytes = whole_number(count, "alloc's count") * whole_number(size, "alloc's size")
    block = _make(nbytes, np.uint8, "C", align, hints, clear)
    note_unwatched(as_pointer(block, "alloc's block"))
    return block.data


def fromalloc(
    mem: memoryview, shape: Shape | None = None, dtype: DTypeLike | None = None, order: Order = "C"
) -> NDArray[Any]:
    """An array over all the bytes that `alloc` or `aclshmem_malloc` gave. It is not collective."""
    first = _symmetric(mem, "fromalloc's mem").view(float if dtype is None else dtype)
    nbytes = first.view(np.uint8).room if isinstance(mem, Pointer) else memoryview(mem).nbytes
    extents = _extents(nbytes // first.dtype.itemsize if shape is None else shape)
    if prod(extents) * first.dtype.itemsize != nbytes:
        raise InvalidArgument(f"fromalloc's {nbytes} bytes are not an array of {first.dtype} with shape {extents}")
    return first.numpy(prod(extents)).reshape(extents, order=order)


def free(mem: Any) -> None:
    """Give symmetric memory back. Dropping the array does not: a destructor cannot be collective."""
    require_host("free")
    block = _symmetric(mem, "free's argument")
    block.region(0).check("free", False)
    world = this_pe().require_world("free")
    next((heap for heap in world.heaps if heap.window is block.allocation.window), world.heap).free(block)


def del_array(a: NDArray[Any]) -> None:
    """Another name for `free`."""
    free(a)


def ptr(target: NDArray[Any], pe: int) -> NDArray[Any] | None:
    """An array over PE `pe`'s copy of `target`, for plain loads and stores. None if that PE is on another host."""
    if not isinstance(target, np.ndarray):
        raise WrongType(f"ptr's target must be a symmetric array, not {type(target).__name__}")
    first = on_pe(as_pointer(target, "ptr's target"), pe, "ptr's target")
    first.region(0).check("ptr", False)
    if not first.allocation.address:
        return None
    theirs = first.numpy(target.size).reshape(target.shape, order="F" if target.flags.fnc else "C")
    theirs.flags.writeable = target.flags.writeable
    return theirs


def addr_accessible(addr: Any, pe: int) -> bool:
    """Whether `addr` is live symmetric memory, and `pe` a PE."""
    allocation = as_pointer(addr, "addr_accessible's addr").allocation
    number = whole_number(pe, "addr_accessible's pe", -(2**63))
    window = allocation.window
    return window is not None and not (allocation.freed or allocation.is_peers) and 0 <= number < window.n_pes


def _make(
    shape: Any, dtype: Any, order: str, align: Any, hints: Any, clear: bool = False, values: NDArray[Any] | None = None
) -> NDArray[Any]:
    require_host("making a symmetric array")
    extents = _extents(shape)
    element, count = DataType.of(float if dtype is None else dtype), prod(extents)
    alignment = whole_number(align or _CACHE_LINE, "align")
    if alignment & (alignment - 1):
        raise InvalidArgument(f"align must be a power of two, but it is {align}")
    if order not in ("C", "F"):
        raise InvalidArgument(f"order must be 'C' or 'F', not {order!r}")
    whole_number(hints or 0, "hints", 0, _ALL_HINTS)

    def shaped(block: Pointer) -> NDArray[Any]:
        return block.view(element).numpy(count).reshape(extents, order="F" if order == "F" else "C")

    def fill(block: Pointer) -> None:
        np.copyto(shaped(block), values, casting="unsafe")  # type: ignore[arg-type]

    heap, nbytes, filler = joined_world().heap, count * element.itemsize, None if values is None else fill
    return shaped(allocate_symmetric(heap, nbytes, max(alignment, _CACHE_LINE), clear, filler, element))


def _extents(shape: Any) -> tuple[int, ...]:
    return tuple(whole_number(extent, "an array's extent") for extent in (shape if np.iterable(shape) else [shape]))


def _symmetric(value: Any, role: str) -> Pointer:
    pointer = as_pointer(value, role)
    if pointer.allocation.window is None:
        raise NotSymmetric(f"{role} must be symmetric, but it is {pointer.allocation}")
    return pointer
