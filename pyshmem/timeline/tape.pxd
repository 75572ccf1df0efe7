cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from pyshmem.memory.pointers cimport Region

cpdef enum:
    RUN  # the lane works for the latency, and for `amount` at the rate
    SET  # flag `amount` rises once the lane is idle
    WAIT  # the lane waits for flag `amount`
    FOLLOW  # the lane waits for the lanes in the mask `amount`
    SHARED  # the next of the steps that involve other agents
    COPY  # `size` bytes move between a core and its own PE's global memory
    TRANSFER  # the next transfer, of `size` bytes; if it passes through UB, in `amount` pieces
    READS, WRITES  # rows of global memory that the copy or transfer before them touches: see `Tape.touch`

cpdef enum:
    SMALL = 64  # bytes; a read or write of global memory up to this size may be a hand-made flag

cpdef enum:  # lanes: those of pipes have the numbers of PipeID
    S = 0
    V = 1
    M = 2
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    FIRST_ENGINE_LANE = 11
    HOST_LANE = 14
    MATMUL_LANE = 15
    LANES = 16

cpdef enum:
    FLAG_SLOTS = 256

cdef enum:  # the operations of updates
    NO_UPDATE, STORE, SWAP, COMPARE_SWAP, ADD, AND, OR, XOR, MIN, MAX

cdef struct Step:
    int64_t amount, size
    int32_t label
    uint8_t op, lane, latency, rate  # the last two are the numbers of constants

cdef struct WordUpdate:  # a write that a wait may see
    int64_t address, nbytes
    int32_t pe, window, operation

cdef struct Transfer:  # an instruction or a host call that uses a link, or that makes an update
    WordUpdate update
    int32_t source, target
    uint16_t lanes  # a mask of those that it holds


cdef class Quota:
    cdef readonly int64_t left


@cython.final
cdef class Tape:
    cdef bytearray steps, transfers  # each with room to spare
    cdef Py_ssize_t count  # of the steps
    cdef list operands  # one for each transfer
    cdef readonly list shared
    cdef Quota quota
    cpdef int add(self, int op, int lane, int64_t amount, int label, int64_t size=*, int latency=*, int rate=*) except -1
    cpdef int share(self, step, int lane, int label) except -1
    cpdef transfer(self, int lanes, int source, int target, update)
    cpdef int touch(self, Region region, int64_t base, bint writes) except -1
    cdef int add_rows(self, int op, int64_t address, int64_t length, int64_t *counts, int64_t *steps, int axes) except -1
    cdef Py_ssize_t length(self) noexcept
    cdef Step *step_at(self, Py_ssize_t at) noexcept
    cdef Transfer *transfer_at(self, Py_ssize_t at) noexcept


@cython.final
cdef class Rows:
    cdef bytearray numbers
    cdef Py_ssize_t width, count  # the second of all the numbers
    cdef int64_t *append(self) except NULL
