cimport cython
from libc.stdint cimport int64_t

from pyshmem.checker.core_writer cimport CoreWriter
from pyshmem.checker.writer cimport Writer


@cython.final
cdef class LaunchRecord:
    cdef Writer parent
    cdef object lane
    cdef int64_t last_count
    cdef dict lane_counts, memories, unfinished, counts, raised
    cdef list journal
    cdef readonly object start, end
    cdef readonly tuple stamp  # stands for all that the launch does
    cdef readonly dict cores  # those that run
    cdef readonly list actors
    cdef readonly dict beyond  # for a barrier of cores, the meeting of PEs within it
    cdef public bint has_suspects
    cdef CoreWriter start_core(self, core)
    cdef int end_core(self, core) except -1
    cdef Py_ssize_t count(self, name) except -1
    cdef tuple next_key(self, user, tuple name)
