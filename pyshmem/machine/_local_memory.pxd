cimport numpy as cnp

from pyshmem.memory.allocations cimport Allocation


cdef class LocalMemory:
    cdef readonly str name
    cdef readonly Py_ssize_t capacity, alignment
    cdef readonly dict buffers
    cdef cnp.ndarray storage
    cdef Py_ssize_t poisoned
    cdef bint is_foreign
    cpdef Allocation claim(self, start, nbytes, name, list live=*)


cdef class PhysicalCore:
    cdef readonly str kind
    cdef readonly int number
    cdef readonly bint is_cube, names_foreign_memory
    cdef frozenset pipes
    cdef dict memories
    cdef int forget(self) except -1
    cpdef LocalMemory memory(self, name)
