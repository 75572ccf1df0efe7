cimport cython
from libc.stdint cimport int64_t

from pyshmem.timeline.landings cimport Words
from pyshmem.timeline.simulation cimport Simulation
from pyshmem.timeline.tape cimport LANES, Rows, Step, Transfer

cpdef enum:  # the kinds of spans
    WORK, WAITING, LAUNCH, KERNEL, STUCK, LINK


@cython.final
cdef class Rates:
    cdef readonly object costs
    cdef int64_t launch, team_barrier, write, remote_read, scalar_read, between_servers
    cdef double link, network
    cdef bint is_switched  # a PE's peers in its server share one link


@cython.final
cdef class ModelledLink:
    cdef int64_t free  # from when


@cython.final
cdef class Path:
    cdef ModelledLink link
    cdef int source, target
    cdef int tracks[2]  # at the source and at the target, or -1
    cdef bint is_far
    cdef int64_t nbytes


@cython.final
cdef class Playback:
    cdef Simulation loop
    cdef Words words
    cdef Rows spans, arrows
    cdef readonly dict handlers
    cdef dict servers, paths, ports
    cdef object track
    cdef bint is_far(self, one, other) except -1
    cdef Path path(self, int source, int target, bint is_switched)
    cdef int64_t cross(self, Rates rates, Path path, int64_t nbytes, int64_t start, bint is_pulled, int label) except -1
    cdef int show(self, int track, int lane, int64_t start, int64_t end, int label, int64_t size, int kind) except -1


@cython.final
cdef class TimedAgent:
    cdef readonly int pe, track, lane, label  # the last two are those of the step being played
    cdef readonly Rates rates
    cdef readonly object run, core  # what stands for a core's launch, and its name there
    cdef Playback playback
    cdef int64_t times[LANES]
    cdef int64_t *flags  # when each last rose, once any has
    cpdef int64_t ready(self, unsigned lanes) noexcept
    cdef void hold(self, unsigned lanes, int64_t until) noexcept
    cdef int note(self, int kind, int64_t start, int64_t end, int64_t size=*) except -1
    cdef int play_alone(self, Step *step) except -1
    cdef int transfer(self, Step *step, Transfer *transfer, operand, int64_t start) except -1
    cdef list updated_words(self, wait)
    cdef int end_wait(self, int64_t start, list causes, bint is_read) except -1
