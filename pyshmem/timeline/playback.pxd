cimport cython
from libc.stdint cimport int64_t

from pyshmem.timeline.landings cimport Words
from pyshmem.timeline.legs cimport Doer, Legs
from pyshmem.timeline.resources cimport BandwidthQueue, CachedMemory, Rates
from pyshmem.timeline.simulation cimport Moment, Simulation
from pyshmem.timeline.tape cimport LANES, Rows, Step, Transfer

cpdef enum:  # the kinds of spans
    WORK, WAITING, LAUNCH, KERNEL, STUCK, LINK

cdef struct Pace:  # of a copy
    int64_t end  # when the slowest part of its way has passed it on
    int bound  # which part that is
    int64_t requests  # the time that its core takes to ask for its lines
    bint has_missed


@cython.final
cdef class Demand:
    cdef int64_t memory, l2, cube, vector
    cdef dict links


@cython.final
cdef class Path:
    cdef BandwidthQueue link, inlet  # the second only behind a switch
    cdef int source, target
    cdef int tracks[2]  # at the source and at the target, or -1
    cdef bint is_far
    cdef int64_t nbytes


@cython.final
cdef class Playback:
    cdef Simulation loop
    cdef Words words
    cdef Rows spans, arrows
    cdef readonly Legs legs
    cdef readonly dict handlers
    cdef dict servers, paths, links, memories
    cdef object track
    cdef bint is_far(self, one, other) except -1
    cdef CachedMemory memory(self, int pe)
    cdef Path path(self, Rates rates, int source, int target)
    cdef int64_t cross(
        self, Rates rates, Path path, int64_t nbytes, int64_t start, bint is_pulled, int label, Demand demand
    ) except -1
    cdef int show(self, int track, int lane, int64_t start, int64_t end, int label, int64_t size, int kind) except -1


@cython.final
cdef class TimedAgent:
    cdef readonly int pe
    cdef Doer doer  # its track, and the lane and label of the step being played
    cdef Rates rates
    cdef Demand run  # of a core's launch
    cdef Playback playback
    cdef CachedMemory memory
    cdef Moment free[LANES]  # when each can start an instruction
    cdef Moment done[LANES]  # when all that it has started is complete
    cdef int64_t last_missed[2]  # the line, in reading and in writing
    cdef Moment *flags  # when each last rose, once any has
    cdef Moment ready(self, unsigned lanes) noexcept
    cdef Moment can_start(self) noexcept
    cdef void hold(self, unsigned lanes, Moment until) noexcept
    cdef int wait_until(self, Moment end, int kind=*) except -1
    cdef int play_alone(self, Step *step) except -1
    cdef Moment start_of(self, Step *step, Transfer *transfer) noexcept
    cdef int move(self, Step *step, Py_ssize_t n_rows, Transfer *transfer, operand) except -1
    cdef int use_memory(self, Step *step, Py_ssize_t n_rows, int op, int pe, int64_t start, Pace *pace) except -1
    cdef list updated_words(self, wait)
    cdef int end_wait(self, list causes, bint is_read) except -1
