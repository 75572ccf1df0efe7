from libc.stdint cimport uint64_t

cpdef uint64_t stack_key() except? 0


cdef inline uint64_t mixed(uint64_t key, uint64_t more) noexcept:
    key = (key ^ more) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 32
