"""What every kernel does with a core's own memories: claiming buffers, and forgetting them."""

cimport numpy as cnp
from libc.string cimport memset

from pyshmem.memory.pointers cimport Pointer
from pyshmem.base.frames cimport user_site
from pyshmem.memory.allocations cimport Allocation

import numpy as np

from pyshmem.errors import Misaligned

cnp.import_array()

POISON = 0xFF  # a NaN in every float type
ALIGNMENTS = {"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64, "BIAS": 64}
ALIGNMENTS |= dict.fromkeys(["SCALING", "L0A_MX", "L0B_MX"], 32)

cdef enum:
    WIDEST_ALIGNMENT = 512

__tracebackhide__ = True


cdef class LocalMemory:
    """One memory of one physical core. Bytes are poisoned as a kernel first claims them, not all at each launch.

    A subclass gives `_overflow(start, nbytes, live)`, the error for a buffer that does not fit.
    """

    def __init__(self, str name, Py_ssize_t capacity, bint is_foreign):
        cdef cnp.ndarray raw = np.empty(capacity + WIDEST_ALIGNMENT, np.uint8)
        cdef Py_ssize_t skip = -<Py_ssize_t>cnp.PyArray_DATA(raw) % WIDEST_ALIGNMENT
        self.name, self.capacity, self.alignment, self.is_foreign = name, capacity, ALIGNMENTS[name], is_foreign
        self.storage = raw[skip:skip + capacity]
        self.buffers = {}  # the latest over each range, oldest first

    cpdef Allocation claim(self, start, nbytes, name, list live=None):
        """A buffer over some of the bytes. `live` holds the buffers to list if it does not fit."""
        end = start + nbytes  # it may be too long for C
        if end > self.capacity:
            raise self._overflow(start, nbytes, live or [])
        cdef Py_ssize_t stop = end
        if stop > self.poisoned:
            memset(cnp.PyArray_BYTES(self.storage) + self.poisoned, POISON, stop - self.poisoned)
            self.poisoned = stop
        span = start, end
        self.buffers.pop(span, None)
        buffer = self.buffers[span] = Allocation(self.storage, self.name, name, user_site(), start, nbytes)
        return buffer


cdef class PhysicalCore:
    """A core of the chip. A subclass gives `_make_memory(name)`, which is called when a kernel first uses one."""

    def __init__(self, str kind, int number, bint is_cube, frozenset pipes not None):
        self.kind, self.number, self.is_cube, self.pipes, self.memories = kind, number, is_cube, pipes, {}

    cdef int forget(self) except -1:
        """A new kernel starts, and must not find what the last one left."""
        cdef LocalMemory memory
        self.names_foreign_memory = False
        for memory in self.memories.values():
            memory.poisoned = 0
            memory.buffers.clear()
        return 0

    cpdef LocalMemory memory(self, name):
        cdef LocalMemory memory = self.memories.get(name)
        if memory is None:
            memory = self.memories[name] = self._make_memory(name)
        self.names_foreign_memory |= memory.is_foreign  # a mix kernel makes all its tensors on both kinds of core
        return memory


def require_aligned(call, Pointer pointer not None, alignment=None):
    """Refuse an operand in local memory that lacks its memory's alignment, or the one given."""
    cdef Allocation buffer = pointer.allocation
    cdef Py_ssize_t needed = alignment or ALIGNMENTS[buffer.space]
    if (buffer.offset + pointer.offset) % needed:
        raise Misaligned(
            f"{call} needs {buffer.space} addresses that are {needed}-byte aligned, but is given byte offset "
            f"{pointer.offset} (element {pointer.offset // pointer.dtype.itemsize}) of {buffer}",
            fix=f"start at a multiple of {max(needed // pointer.dtype.itemsize, 1)} {pointer.dtype} elements",
        )
