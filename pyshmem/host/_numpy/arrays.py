"""Symmetric arrays. Making and freeing one is collective."""

from collections.abc import Sequence
from math import prod
from typing import Any

from numpy.typing import DTypeLike, NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.base.arrays import SymmetricArray
from pyshmem.base.dtypes import DataType
from pyshmem.fabric.pe import this_pe
from pyshmem.fabric.pointers import as_pointer

__all__ = ["SymmetricArray", "zeros", "free"]


def zeros(shape: int | Sequence[int], dtype: DTypeLike = float) -> NDArray[Any]:
    """A symmetric array of zeros. It is filled on every PE before any returns."""
    extents = [
        whole_number(extent, "an array's extent") for extent in (shape if isinstance(shape, Sequence) else [shape])
    ]
    element = DataType.of(dtype)
    block = this_pe().joined_world().heap.allocate(prod(extents) * element.itemsize, 64, clear=True)
    return block.view(element).numpy(prod(extents)).reshape(extents)


def free(mem: Any) -> None:
    """Give a symmetric array's memory back. Dropping the array does not: a destructor cannot be collective."""
    block = as_pointer(mem, "free's argument")
    block.region(0).check("free", False)
    this_pe().require_world("free").heap.free(block)
