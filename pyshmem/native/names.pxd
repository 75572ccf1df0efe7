from libc.stdint cimport int64_t

from pyshmem.native.memory cimport Allocation


cdef class Names:
    cdef int64_t first, next
    cdef dict lanes, slots, located
    cdef object new_lane(self)
    cdef object lane_of(self, tuple name)
    cdef object slot_of(self, family, member)
    cdef tuple location(self, Allocation allocation)


cdef inline tuple line_of(site):
    """A plain tuple is much quicker to send than a Site."""
    return (site[0], site[1]) if site is not None else None
