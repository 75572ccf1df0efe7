cimport cython
from libc.stdint cimport int64_t

from pyshmem.timeline.simulation cimport Callback, Moment, Simulation
from pyshmem.timeline.tape cimport Tape, WordUpdate


@cython.final
@cython.no_gc
cdef class Landing(Callback):
    cdef Moment moment
    cdef int64_t start  # of the transfer, like the track and the lane
    cdef int track, lane
    cdef WordUpdate update
    cdef object operand
    cdef list words


@cython.final
cdef class Word:
    cdef int64_t address, nbytes
    cdef object dtype, lowest, highest
    cdef dict coming, passed
    cdef Py_ssize_t n_coming, used
    cdef list landings, values, waiters
    cdef int expect(self, WordUpdate *update, operand, int count) except -1
    cdef int begin_wait(self, int comparison, value, launch, agent) except -1
    cdef Py_ssize_t satisfying(self, int comparison, value) except -2
    cdef bint may_yet_satisfy(self, int comparison, value) except -1
    cdef int append(self, Landing landing) except -1
    cdef object value_set_by(self, WordUpdate *update, operand)
    cdef object typed(self, value)


@cython.final
cdef class WindowWords:
    cdef dict words
    cdef list ordered  # by address, once all are known
    cdef list under(self, WordUpdate *update)


@cython.final
cdef class Words:
    cdef dict memories  # by PE, and then by window
    cdef WindowWords memory(self, int64_t pe, int64_t window)
    cdef list under(self, WordUpdate *update)
