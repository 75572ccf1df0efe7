from libc.stdint cimport uint32_t, uint64_t

from pyshmem.memory.allocations cimport DataType, Mapping, Window

cdef enum:
    BARRIER, SYNC, BROADCAST, ALLGATHER, ALLTOALL, ALLREDUCE, REDUCE_SCATTER, LABELLED


cdef class CollectiveGroup:
    cdef readonly int rank, size
    cdef readonly uint32_t rounds
    cdef public object stalled, mismatched, relay
    cdef Mapping board
    cdef Window heap
    cdef int *pes
    cdef char **sources
    cdef char **targets
    cdef bint crowded, busy, differs, has_targets
    cdef int awaited
    cdef uint64_t word
    # The call in progress.
    cdef int collective, op, root
    cdef size_t count
    cdef DataType dtype
    cdef object label

    cdef int synchronise(self, int collective) except -1
    cdef int transfer(self, int collective, char *target, char *source, size_t count, DataType dtype, int op,
                      int root) except -1
    cdef bint reduces(self, DataType dtype, int op) noexcept
    cdef int begin(self, int collective, uint64_t signature) except -1
    cdef int meet(self, size_t filled=*) except -1
    cdef bint all_arrived(self) noexcept nogil
    cdef char *slot(self, int member, uint32_t round) noexcept nogil
    cdef bint find_buffers(self, char *target, char *source, size_t nbytes) except -1
    cdef void move_directly(self, char *target, size_t nbytes) noexcept nogil
    cdef int move_through_slots(self, char *target, char *source, size_t nbytes) except -1
    cdef void reduce_share(self, char *target, size_t nbytes) noexcept nogil


cdef class Unwatched:
    cdef public CollectiveGroup world
