cimport cython
from libc.stdint cimport int64_t, uint64_t

from pyshmem.memory.pointers cimport Region


@cython.final
cdef class SuspectBytes:
    cdef readonly object bits
    cdef uint64_t *words
    cdef Py_ssize_t nbytes, reach
    cpdef reset(self)
    cpdef bint meets(self, Region region) except -1
    cpdef clear(self, Region region)
    cdef bint visit(self, Region region, bint clears) except -1
    cdef bint visit_axis(self, Region region, int axis, Py_ssize_t start, bint clears) noexcept
    cdef bint visit_run(self, Py_ssize_t start, Py_ssize_t stop, bint clears) noexcept


@cython.final
cdef class SuspectSpan:
    cdef readonly object window
    cdef object owner
    cdef int64_t *ends
    cpdef bint meets(self, Region region) except -1
