from libc.stdint cimport int64_t

cpdef enum:
    RUN  # the lane works for `amount` picoseconds
    SET  # flag `amount` rises once the lane is idle
    WAIT  # the lane waits for flag `amount`
    FOLLOW  # the lane waits for the lanes in the mask `amount`
    SHARED  # the next of the steps that involve other agents


cdef class Quota:
    cdef readonly int64_t left


cdef class Tape:
    cdef bytearray steps
    cdef readonly list shared
    cdef Quota quota
    cpdef int add(self, int op, int lane, int64_t amount, int label, int64_t size=*) except -1
    cpdef int share(self, step, int lane, int label) except -1
