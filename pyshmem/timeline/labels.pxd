cimport cython
from libc.stdint cimport uint64_t

cdef enum:
    REMEMBERED = 1024


@cython.final
cdef class Labels:
    cdef readonly list listed
    cdef dict numbers, stacks
    cdef uint64_t keys[REMEMBERED]
    cdef int recent[REMEMBERED]
    cpdef int alone(self, str call, site) except -1
    cpdef int in_kernel(self, str call, site, int launch) except -1
    cpdef int on_host(self, str call, site) except -1
    cdef int number(self, str call, site, tuple callers) except -1
