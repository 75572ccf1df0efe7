from pyshmem.memory.pointers cimport Pointer
from pyshmem.memory.allocations cimport DataType


cdef class Tensor:
    cdef Pointer start
    cdef public object size, position, shape_info
    cdef public DataType declared_dtype  # of a tensor that has no memory yet
    cpdef Pointer as_pointer(self)
