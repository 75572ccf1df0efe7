cimport cython
from libc.stdint cimport int64_t, uint32_t

from pyshmem.timeline.tape cimport Step

cdef struct Busy:
    int64_t start, end

cdef struct Traffic:  # what the rows of a copy ask of one PE's memory
    int64_t nbytes
    double cached  # lines that are not waited for: hits and writes. Of each, only the sectors in use count
    int64_t missed  # lines that a read waits for
    int64_t fetched  # bytes from or to global memory
    int64_t first_line, last_line  # of those


@cython.final
cdef class Rates:
    cdef readonly object costs
    cdef double of[256]  # by the number of a constant
    cdef int64_t launch, core_barrier, team_barrier, write, remote_read, cached_read, between_servers, copy
    cdef double link, network, memory, l2, cached_line, missed_line
    cdef int64_t l2_lines, sector, unaligned_row, jump
    cdef int local_read_number, staged_number
    cdef bint is_switched


@cython.final
cdef class BandwidthQueue:
    cdef Busy *busy  # in order, and none touches the next
    cdef Py_ssize_t count, room
    cdef int64_t serve(self, int64_t start, int64_t duration) except -1
    cdef int64_t free_from(self) noexcept


@cython.final
cdef class CachedMemory:
    cdef BandwidthQueue global_memory, l2
    cdef dict pages
    cdef uint32_t filled
    cdef int touch(self, Rates rates, Step *rows, Traffic *traffic) except -1
    cdef uint32_t *page(self, int64_t number) except NULL
