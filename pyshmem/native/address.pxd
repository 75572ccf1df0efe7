cimport numpy as cnp

from pyshmem.native.memory cimport Allocation, DataType

cdef enum:
    MAX_AXES = 6


cdef class Pointer:
    cdef readonly Allocation allocation
    cdef readonly Py_ssize_t offset
    cdef readonly DataType dtype
    cpdef Region region(self, count)


cdef class Region:
    cdef readonly Allocation allocation
    cdef readonly DataType dtype
    cdef readonly Py_ssize_t offset, count, low, high
    cdef readonly object indices
    cdef int axes
    cdef cnp.npy_intp extents[MAX_AXES]
    cdef cnp.npy_intp steps[MAX_AXES]
    cdef readonly bint dense
    cdef bint reachable(self, bint writing) noexcept
    cdef object make_view(self, array_type, bint writing)
