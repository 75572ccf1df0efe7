# distutils: extra_compile_args = -O2
"""The quick question that a checked run asks of every operand: may any of its bytes be unwritten?"""

cimport cython
cimport numpy as cnp
from libc.string cimport memset

import numpy as np

cnp.import_array()

cdef uint64_t ONES = ~<uint64_t>0


@cython.final
cdef class SuspectBytes:
    """A bit for each byte of a local memory. It is set if the byte is unwritten, or was made from such bytes."""

    def __init__(self, Py_ssize_t nbytes):
        self.bits = np.full(nbytes // 64 + 1, ONES, np.uint64).view(np.uint8)
        self.words, self.nbytes = <uint64_t *>cnp.PyArray_DATA(self.bits), nbytes

    cpdef reset(self):
        memset(self.words, 0xFF, (self.reach + 7) // 8)
        self.reach = 0

    cpdef bint meets(self, Region region) except -1:
        return self.visit(region, False)

    cpdef clear(self, Region region):
        self.reach = min(max(self.reach, region.allocation.offset + region.high), self.nbytes)
        self.visit(region, True)

    cdef bint visit(self, Region region, bint clears) except -1:
        cdef Py_ssize_t base = region.allocation.offset, size = region.dtype.itemsize, start
        if region.dense:
            return self.visit_run(base + region.low, base + region.high, clears)
        if not self.visit_run(base + region.low, base + region.high, False):
            return False
        if region.low < 0 or base + region.high > self.nbytes:  # the door is about to refuse it
            return False
        if region.indices is None:
            return self.visit_axis(region, 0, base + region.offset, clears)
        cdef int64_t[::1] starts = region.offsets().ravel()
        for at in range(starts.shape[0]):
            if self.visit_run(base + starts[at], base + starts[at] + size, clears):
                return True
        return False

    cdef bint visit_axis(self, Region region, int axis, Py_ssize_t start, bint clears) noexcept:
        cdef Py_ssize_t size = region.dtype.itemsize, at
        if axis == region.axes:
            return self.visit_run(start, start + size, clears)
        if axis == region.axes - 1 and region.steps[axis] == size:
            return self.visit_run(start, start + region.extents[axis] * size, clears)
        for at in range(region.extents[axis] if region.steps[axis] else min(region.extents[axis], 1)):
            if self.visit_axis(region, axis + 1, start + at * region.steps[axis], clears):
                return True
        return False

    cdef bint visit_run(self, Py_ssize_t start, Py_ssize_t stop, bint clears) noexcept:
        """Clear the bits and return False, or return whether any is set."""
        start, stop = max(start, 0), min(stop, self.nbytes)
        if start >= stop:
            return False
        cdef Py_ssize_t first = start >> 6, last = (stop - 1) >> 6, at
        cdef uint64_t head = ONES << (start & 63), tail = ONES >> (63 - ((stop - 1) & 63)), found
        if first == last:
            head = tail = head & tail
        if clears:
            self.words[first] &= ~head
            self.words[last] &= ~tail
            if last > first + 1:
                memset(self.words + first + 1, 0, 8 * (last - first - 1))
            return False
        found = self.words[first] & head | self.words[last] & tail
        for at in range(first + 1, last):
            found |= self.words[at]
        return found != 0


@cython.final
cdef class SuspectSpan:
    """The part of a heap in which any PE has ever held unwritten data.

    `ends` has its start's distance from the heap's end, and its stop. So both only rise, and zeros mean no part.
    """

    def __init__(self, window, cnp.ndarray ends not None):
        self.window, self.owner, self.ends = window, ends, <int64_t *>cnp.PyArray_DATA(ends)

    cpdef bint meets(self, Region region) except -1:
        cdef Py_ssize_t base = region.allocation.offset
        if base + region.low >= self.ends[1] or region.allocation.window is not self.window:
            return False
        return base + region.high > region.allocation.window.nbytes - self.ends[0]
