cimport cython
from libc.stdint cimport int32_t, int64_t

from pyshmem.checker.pipe_clocks cimport Counts

cdef struct Numbers:
    int64_t low, high, seq, issued
    int64_t pe, lane, launch_lane, launch_count
    int64_t alone  # a lane that no other access is on, or 0
    int32_t mode, atomic, pipe, view


@cython.final
cdef class AccessNote:
    cdef Numbers numbers
    cdef object space, runs, buffer, name, call, site, stage
    cdef tuple words  # the pipe's label, and what completes the access
    cdef tuple spot(self)
    cdef tuple stamps(self)
    cdef tuple entry(self)


@cython.final
cdef class UpdateNote:
    cdef AccessNote access
    cdef Counts clock
    cdef object operation, value, old
    cdef tuple entry(self)
