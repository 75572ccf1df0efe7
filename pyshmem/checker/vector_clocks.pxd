cimport cython
from libc.stdint cimport int64_t

cpdef enum:
    S = 0  # these are the numbers of PipeID
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    S_LOCAL = 6  # the scalar pipe's accesses to local memory, which later instructions do not wait for
    FIX = 10
    PIPES = 11


@cython.final
cdef class PipeClock:
    cdef int64_t done[PIPES]
    cdef public int view
    cdef int acquired[PIPES]  # the last acquisition of each pipe that is in the view
    cdef int64_t at(self, int pipe) noexcept
    cdef void put(self, int pipe, int64_t count) noexcept
    cdef void raise_to(self, PipeClock other) noexcept
    cdef void acquire(self, int pipe, int view) noexcept
    cdef bint take_newer_view(self, PipeClock other) noexcept
    cdef PipeClock copy(self)
    cdef dict lanes(self, int64_t first)
