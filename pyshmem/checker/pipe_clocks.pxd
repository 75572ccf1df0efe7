cimport cython
from libc.stdint cimport int64_t

from pyshmem.memory.pointers cimport Region
from pyshmem.memory.allocations cimport Allocation
from pyshmem.checker.shadow_memory cimport Memory, Place, Touch
from pyshmem.checker.writer cimport Writer

cdef enum:
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    S_LOCAL = 6  # the scalar pipe's accesses to local memory, which later instructions do not wait for
    FIX = 10
    PIPES = 11

cdef struct Counts:
    int64_t done[PIPES]  # how far each pipe of a core is known to have finished
    int view  # names what is known of the world outside


cdef inline dict lanes_of(Counts *clock, int64_t first):
    cdef dict lanes = {}
    cdef int pipe
    for pipe in range(PIPES):
        if clock.done[pipe]:
            lanes[first + pipe] = clock.done[pipe]
    return lanes


@cython.final
cdef class Token:
    cdef Counts clock


cdef class Pipes(Writer):
    cdef Counts clocks[PIPES]
    cdef list views  # for each, the last acquisition on each pipe in it
    cdef list pending  # touches of global memory that are not logged yet
    cdef dict places, memories, local_memories
    cdef readonly dict tokens
    cdef int pe
    cdef bint orders_all, orders_scalar, orders_vector
    cpdef follow_options(self, core, launch)
    cdef int merge(self, Counts *into, Counts *other) except -1
    cdef int join_views(self, int one, int other) except -1
    cdef Counts *clock(self, int pipe) except NULL
    cdef Counts finished(self, int pipe) except *
    cpdef Token token(self, int pipe)
    cpdef learn(self, int pipe, Token token)
    cdef int order(self, int first, int second) except -1
    cpdef drain(self)
    cdef int set_flag(self, tuple event, int event_id) except -1
    cdef int wait_flag(self, tuple event, int event_id) except -1
    cdef Place place(self, Allocation allocation)
    cdef Touch new_touch(self, site, str call, int pipe, Region region, int mode)
    cdef Touch touch(self, site, str call, int pipe, Region region, int mode, int atomic, bint is_stored)
    cdef int follow_contents(self, Memory memory, Touch touch, bint is_stored) except -1
    cdef bint is_ordered(self, Touch earlier, Touch later, Counts *clock) except -1
    cdef int unordered(self, Touch earlier, Touch later) except -1
