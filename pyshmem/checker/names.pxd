from libc.stdint cimport int64_t

from pyshmem.memory.allocations cimport Allocation


cdef class Names:
    cdef int64_t first, next
    cdef dict lanes, slots, located
    cdef object new_lane(self)
    cdef object lane_of(self, tuple name)
    cdef object slot_of(self, family, member)
    cdef tuple location(self, Allocation allocation)
