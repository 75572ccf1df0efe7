"""The exact bytes of an allocation that a NumPy array, or an index into it, names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.errors import Error
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region, pointer_into

_MOST_AXES = 6  # of a strided region


def plain(array: NDArray[Any]) -> NDArray[Any]:
    return np.ndarray.view(array, np.ndarray)


def start_of(array: NDArray[Any]) -> Pointer | None:
    """Where an array starts, if it lies in a live allocation. A dtype that pointers lack gives a byte pointer."""
    try:
        first = pointer_into(array)
    except Error:
        first = None if array.dtype.hasobject else pointer_into(plain(array)[..., None].view(np.uint8))
    return None if first is None or first.allocation.freed else first


def whole(array: NDArray[Any]) -> Region | None:
    """All of an array's elements, each once and from the lowest address up."""
    first = start_of(array)
    if first is None or not array.size:
        return None
    itemsize = first.dtype.itemsize
    if array.flags.forc:
        return first.region(array.nbytes // itemsize)
    steps = zip((*array.strides, itemsize), (*array.shape, array.itemsize // itemsize), strict=True)
    axes = [(stride, extent) for stride, extent in steps if stride and extent > 1]
    if len(axes) > _MOST_AXES:
        return at_offsets(array, offsets_of(array))
    lowest = first.offset + sum(stride * (extent - 1) for stride, extent in axes if stride < 0)
    first = Pointer(first.allocation, lowest, first.dtype)
    if not axes:
        return first.region(1)
    strides, shape = zip(*sorted(((abs(stride), extent) for stride, extent in axes), reverse=True), strict=True)
    return first.region(shape[0]) if strides == (itemsize,) else first.strided(shape, strides)


def selected(array: NDArray[Any], key: Any) -> Region | None:
    """The elements of `array[key]`."""
    if start_of(array) is None:
        return None
    parts = key if isinstance(key, tuple) else (key,)
    if isinstance(key, str) or (isinstance(key, list) and key and isinstance(key[0], str)):  # fields of records
        return whole(plain(array)[key])
    if not all(part is None or part is ... or type(part) in (int, slice) for part in parts):
        return at_offsets(array, offsets_of(array, key))
    return whole(plain(array)[parts if ... in parts else (*parts, ...)])  # the ellipsis keeps one element a view


def masked(array: NDArray[Any], mask: Any) -> Region | None:
    """The elements that a `where=` argument lets through. The array may be broadcast against it."""
    if mask is True or start_of(array) is None:
        return whole(array)
    offsets, chosen = np.broadcast_arrays(offsets_of(array), np.asarray(mask, bool))
    return at_offsets(array, offsets[chosen])


def offsets_of(array: NDArray[Any], key: Any = ...) -> NDArray[np.intp]:
    """For each element of `array[key]`, its distance in bytes from the array's start."""
    offsets = np.broadcast_to(np.intp(0), array.shape)[key]
    axes: tuple[NDArray[np.intp], ...] = np.indices(array.shape, np.intp, sparse=True)
    for positions, stride in zip(axes, array.strides, strict=True):
        offsets = offsets + np.broadcast_to(positions, array.shape)[key] * stride
    return np.asarray(offsets)


def at_offsets(array: NDArray[Any], offsets: Any) -> Region | None:
    """The elements at these distances in bytes from the array's start."""
    first, offsets = start_of(array), np.ravel(offsets)
    if first is None or not offsets.size:
        return None
    if first.dtype.itemsize == array.itemsize and not (offsets % array.itemsize).any():
        return first.indexed(offsets // array.itemsize)
    return first.view(uint8).indexed((offsets[:, None] + np.arange(array.itemsize)).ravel())
