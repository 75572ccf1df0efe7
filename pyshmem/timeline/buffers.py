"""Addresses for the model of L2, which are the same wherever the host has put its arrays."""

from weakref import ref

import numpy as np

from pyshmem.memory.allocations import Allocation

_SPAN, _MOST = 1 << 40, 1 << 21  # bytes for each buffer, and buffers before an address is used again


class BufferAddresses:
    """Each window and each of the host's arrays gets addresses of its own. An array's views share them."""

    def __init__(self) -> None:
        self._arrays: dict[int, tuple[ref[object], int]] = {}  # by id: the array, and what to add to its addresses
        self._count = 0

    def base_of(self, allocation: Allocation) -> int:
        if allocation.window is not None:
            return 2 * (allocation.window.number % _MOST) * _SPAN + allocation.offset
        array = allocation.owner
        while isinstance(array.base, np.ndarray):
            array = array.base
        known = self._arrays.get(id(array))
        if known is None or known[0]() is not array:
            self._count += 1
            base = (2 * (self._count % _MOST) + 1) * _SPAN
            known = self._arrays[id(array)] = ref(array), base - array.ctypes.data
        return allocation.address + known[1]
