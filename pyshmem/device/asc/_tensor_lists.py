"""Lists of tensors, as an operator with a varying number of inputs receives them.

A list is an array of uint64 in global memory. Word 0 is the byte offset of the tensors' addresses. Between lies a
record for each tensor: a word with the number of dimensions in its low half, then the dimensions. The high half of
the first record's word is the number of tensors; if that is 0, the last record's holds the last tensor's index.
"""

from math import prod
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import S
from pyshmem.device._values.scalars import number
from pyshmem.device._values.shapes import MOST_DIMS
from pyshmem.device._values.tensors import GlobalTensor
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.heap import find_symmetric
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.memory.allocations import DataType
from pyshmem.memory.dtypes import float32, int64, uint32, uint64
from pyshmem.memory.pointers import Pointer

__all__ = ["TensorDesc", "ListTensorDesc"]
__tracebackhide__ = True


class TensorDesc:
    """One tensor of a list, once `ListTensorDesc.get_desc` has filled it in."""

    def __init__(self, dtype: Any = float32) -> None:
        self.dtype = DataType.of(dtype)
        self._index, self._shape = 0, list[int]()
        self._data: Pointer | None = None

    def set_shape_addr(self, shape_ptr: Any) -> None:
        """C needs room for the shape; here the descriptor has its own."""

    def get_dim(self) -> Any:
        return number(len(self._shape), uint64)

    def get_index(self) -> Any:
        return number(self._index, uint64)

    def get_shape(self, offset: int) -> Any:
        self.get_data_ptr()
        return number(self._shape[whole_number(offset, "get_shape's offset", 0, len(self._shape) - 1)], int64)

    def get_data_ptr(self) -> Pointer:
        if self._data is None:
            raise InvalidState("this TensorDesc is empty", fix="fill it with ListTensorDesc.get_desc(desc, index)")
        return self._data

    def get_data_obj(self) -> GlobalTensor:
        return GlobalTensor.at(self.get_data_ptr(), prod(self._shape))


class ListTensorDesc:
    def __init__(self, data: Any = None, length: int = UINT32_MAX, shape_size: int = UINT32_MAX) -> None:
        self._count = 0
        if data is not None:
            self.init(data, length, shape_size)

    def init(self, data: Any, length: int = UINT32_MAX, shape_size: int = UINT32_MAX) -> None:
        """If both are given, `length` and `shape_size` must be the list's bytes and its number of tensors."""
        self._start = as_pointer(data, "a ListTensorDesc's data").view(uint64)
        table_offset, head = self._words(0, 2)
        self._table, self._dims = table_offset // 8, head & UINT32_MAX
        self._record = 1 + (self._dims or 1)
        if table_offset % 8 or self._dims > MOST_DIMS or self._table <= self._record:
            raise InvalidArgument(f"{self._start.allocation} does not start with a list of tensors")
        count = head >> 32 or (self._words(self._table - self._record, 1)[0] >> 32) + 1
        nbytes = table_offset + 8 * count
        if UINT32_MAX not in (length, shape_size) and (length, shape_size) != (nbytes, count):
            raise InvalidArgument(f"the list has {count} tensors in {nbytes} bytes, not {shape_size} in {length}")
        self._count = count

    def get_size(self) -> Any:
        return number(self._count, uint32)

    def get_data_ptr(self, index: int, dtype: Any) -> Pointer:
        if whole_number(index, "a tensor's index in its list") >= self._count:
            raise InvalidArgument(f"the list has {self._count} tensors, so none has index {index}")
        (address,) = self._words(self._table + index, 1)
        return _pointer_at(address).view(dtype)

    def get_desc(self, desc: TensorDesc, index: int) -> None:
        data = self.get_data_ptr(index, desc.dtype)
        if not self._dims:
            raise InvalidArgument("this list holds only addresses, and no shapes", fix="call get_data_ptr")
        desc._index, desc._data, desc._shape = index, data, self._words(2 + index * self._record, self._dims)

    def _words(self, first: int, count: int) -> list[int]:
        region = (self._start + first).region(count)
        words: list[int] = running_core().issue("ListTensorDesc", S, np.ndarray.tolist, (region,), ())
        return words


def _pointer_at(address: int) -> Pointer:
    core = running_core()
    passed = [value.allocation for value in core.launch.arguments if isinstance(value, Pointer)]
    for allocation in (*passed, *core.pe.device_allocations):
        if 0 <= address - allocation.address < allocation.nbytes:
            return Pointer(allocation, address - allocation.address, np.uint8)
    found = find_symmetric(address)
    if not found:
        raise InvalidArgument(
            f"a list of tensors holds the address {address:#x}, which is in no memory that the kernel can reach",
            fix="store int(p) of memory from aclrtMalloc or aclshmem_malloc, or pass the array to the kernel too",
        )
    return found
