"""The integer addresses of local tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyshmem.device._values.scalars import number
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.dtypes import uint64
from pyshmem.memory.pointers import Pointer


class AddressedTypes(dict[Allocation, DataType]):
    """The dtype that each buffer had when its address was last taken: an address stored in a tensor has none."""


class LocalAddress(int):
    """A byte address in a local memory. It is an integer, as in pyasc, that also goes wherever a pointer does."""

    _pointer: Pointer

    def as_pointer(self) -> Pointer:
        return self._pointer

    def view(self, dtype: Any) -> Pointer:
        return self._pointer.view(dtype)

    def cast(self, dtype: Any) -> Any:
        return number(int(self), dtype)

    def __add__(self, nbytes: int) -> LocalAddress:
        pointer = self._pointer
        return local_address((pointer.view(np.uint8) + nbytes).view(pointer.dtype))

    def __truediv__(self, divisor: Any) -> Any:
        return self.cast(uint64) / divisor


def local_address(pointer: Pointer) -> LocalAddress:
    address = LocalAddress(pointer.allocation.offset + pointer.offset)
    address._pointer = pointer
    return address
