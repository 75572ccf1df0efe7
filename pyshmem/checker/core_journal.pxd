from libc.stdint cimport int64_t

from pyshmem.memory.pointers cimport Region
from pyshmem.checker.notes cimport AccessNote
from pyshmem.checker.pipe_clocks cimport Pipes
from pyshmem.checker.shadow_memory cimport Touch


cdef class CoreJournal(Pipes):
    cdef readonly object record
    cdef int64_t launch_lane, launch_count
    cdef bint has_spoken
    cdef int64_t last_release  # no instruction after it can be known outside
    cdef list stages  # in a SuperKernel, each with the count at which it begins
    cdef dict cached, dirty  # the scalar cache, by space and line: the token of its loading; the stores to it
    cdef object stage_at(self, int64_t count)
    cdef AccessNote note_of(self, Touch touch)
    cpdef tuple spot_of(self, Touch touch)
    cdef int publish(self, bint is_final) except -1
    cdef widen(self, AccessNote note, Touch touch)
    cpdef speak(self)
    cdef int update(self, Touch touch, operation, value, old) except -1
    cdef int finish(self) except -1
    cdef int load(self, Touch touch) except -1
    cdef int store(self, Touch touch) except -1
    cpdef write_back(self, Region words)
