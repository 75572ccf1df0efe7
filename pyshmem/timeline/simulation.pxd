cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

cdef struct Moment:
    int64_t time
    int64_t leg  # the one that ends then, or -1: see `Legs`

cdef struct Due:
    int64_t time, order
    PyObject *event


cdef class Callback:
    cdef int happen(self, Simulation loop) except -1


@cython.final
cdef class Gate:
    cdef readonly bint is_open
    cdef Moment moment
    cdef public object give_up
    cdef list waiters


@cython.final
cdef class Simulation:
    cdef Due *due  # a binary heap
    cdef Py_ssize_t count, room
    cdef int64_t order
    cdef dict closed
    cpdef int start(self, event, int64_t time) except -1
    cdef int open(self, Gate gate, Moment moment) except -1
    cdef bint is_next(self, int64_t time) noexcept
    cdef object take(self)
    cdef int resume(self, process) except -1
    cdef bint unblock(self) except -1


cdef inline Moment later(Moment one, Moment other) noexcept:
    return other if other.time > one.time else one
