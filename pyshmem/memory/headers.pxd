# Declarations of the C headers beside this file.
from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef extern from "sync.h" nogil:
    ctypedef struct bell_t:
        pass
    int64_t now_ns()
    void cpu_relax()
    void full_fence()
    bint linger(int64_t since, bint crowded)
    uint32_t bell_arm(bell_t *bell)
    void bell_sleep(bell_t *bell, uint32_t seen, double seconds)
    void bell_ring(bell_t *bell)
    uint64_t load_acquire(const uint64_t *word)
    void store_release(uint64_t *word, uint64_t value)

cdef extern from "spread.h" nogil:
    void spread(char **targets, int m, const char *source, size_t nbytes, bint streaming)
    void move_long(char *target, const char *source, size_t nbytes)
    bint outgrows_cache(size_t nbytes)

cdef extern from "kinds.h" nogil:
    enum:
        K_INT8, K_INT16, K_INT32, K_INT64, K_UINT8, K_UINT16, K_UINT32, K_UINT64
        K_FLOAT16, K_BFLOAT16, K_FLOAT32, K_FLOAT64
        K_LONGDOUBLE, K_COMPLEX64, K_COMPLEX128, K_CLONGDOUBLE, K_BOOL, K_OPAQUE
    enum:
        OP_SUM, OP_PROD, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR, OP_FETCH, OP_SWAP, OP_COMPARE_SWAP
