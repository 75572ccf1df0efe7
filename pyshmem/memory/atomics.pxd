from pyshmem.memory.allocations cimport DataType
from pyshmem.memory.pointers cimport DenseAction, Region


cdef class Atomic(DenseAction):
    cdef readonly str operation
    cdef readonly object value, expected
    cdef int op
    cpdef check(self, Region word)
    cdef int check_at(self, DataType dtype, size_t address) except -1


cpdef Atomic atomic_update(str operation, value)


cdef class Accumulate:
    cdef readonly str operation


cdef class Watch:
    cdef readonly Region words
    cdef readonly list values, pending, matched
    cdef readonly object seen
    cdef readonly int comparison
    cdef readonly bint needs_all
    cdef bytearray encoded
