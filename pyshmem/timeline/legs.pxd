cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from pyshmem.timeline.simulation cimport Moment

cdef enum:  # what takes a leg's time, as `format.BOUNDS` names them
    BY_PIPE, BY_LATENCY, BY_MEMORY, BY_L2, BY_LINK, BY_SYNC, BY_LAUNCH

cdef struct Doer:
    int32_t track, lane, label

cdef struct Leg:
    int64_t end
    int32_t before, track, label
    uint8_t lane, bound


@cython.final
cdef class Legs:
    cdef Leg *legs
    cdef Py_ssize_t count, room
    cdef Moment last
    cdef Moment add(self, Moment start, int64_t end, Doer doer, int bound) except *
