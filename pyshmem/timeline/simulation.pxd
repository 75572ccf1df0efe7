cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

cdef struct Due:
    int64_t time, order
    PyObject *event


cdef class Callback:
    cdef int happen(self, Simulation loop) except -1


@cython.final
cdef class Gate:
    cdef readonly bint is_open
    cdef readonly int64_t time
    cdef public object give_up
    cdef list waiters


@cython.final
cdef class Simulation:
    cdef Due *due  # a binary heap
    cdef Py_ssize_t count, room
    cdef int64_t order
    cdef dict closed
    cpdef int start(self, event, int64_t time) except -1
    cpdef int open(self, Gate gate, int64_t time) except -1
    cdef object take(self)
    cdef int resume(self, process) except -1
    cdef bint unblock(self) except -1
