"""Atomic updates, conditions on words, and the doorbell that waiters sleep on."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport DenseAction, Region, Span
from pyshmem.memory.headers cimport *
from pyshmem.memory.allocations cimport DataType, Mapping, data_type

from pyshmem.errors import InvalidArgument, Misaligned, WrongType

cnp.import_array()

cdef extern from "words.h" nogil:
    uint64_t word_load(const void *word, int size)
    uint64_t word_update(void *word, int op, uint64_t operand, uint64_t expected, int kind, int size)
    bint word_compares(uint64_t a, int cmp, uint64_t b, int kind, int size)
    bint is_real(int kind)
    int64_t sign_extend(uint64_t bits, int size)
    double real_from_bits(uint64_t bits, int kind)
    uint64_t real_to_bits(double value, int kind)

cdef dict OPERATIONS = {
    "add": OP_SUM, "min": OP_MIN, "max": OP_MAX, "and": OP_AND, "or": OP_OR, "xor": OP_XOR,
    "fetch": OP_FETCH, "swap": OP_SWAP, "compare_swap": OP_COMPARE_SWAP,
}


cdef int require_word(DataType dtype, size_t address) except -1:
    if dtype.kind > K_FLOAT64:
        raise WrongType(f"atomics and waits need an integer or a float of at most 8 bytes, not {dtype}")
    if address % dtype.itemsize:
        raise Misaligned(f"an atomic or awaited {dtype} must be {dtype.itemsize}-byte aligned, "
                         f"but its address is {address % dtype.itemsize} past a multiple of {dtype.itemsize}")
    return 0


cdef uint64_t encode(value, DataType dtype) except? 0:
    """As in C, a signed and an unsigned number with the same bits are the same operand."""
    cdef int overflow
    cdef long small = PyLong_AsLongAndOverflow(value, &overflow) if isinstance(value, int) else -1
    if dtype.is_integer and 0 <= small < (128 if dtype.itemsize < 4 else 0x7FFFFFFF):
        return small
    try:
        if is_real(dtype.kind):
            return real_to_bits(value, dtype.kind)
        whole = int(value) if isinstance(value, float) and value.is_integer() else PyNumber_Index(value)
    except TypeError:
        raise WrongType(f"{value!r} is not a value for a word of {dtype}") from None
    span = <object>1 << 8 * dtype.itemsize
    if not -span // 2 <= whole < span:
        raise InvalidArgument(f"{value} does not fit a word of {dtype}")
    return whole % span


cdef object decode(uint64_t bits, DataType dtype):
    if is_real(dtype.kind):
        return real_from_bits(bits, dtype.kind)
    if dtype.kind <= K_INT64:
        return sign_extend(bits, dtype.itemsize)
    return bits


cdef class Atomic(DenseAction):
    """The action of an atomic update of one word. Called on a view of the word, it returns the old value."""

    def __init__(self, str operation, value=0, expected=0):
        self.operation, self.op, self.value, self.expected = operation, OPERATIONS[operation], value, expected
        self.operands = 1

    cpdef check(self, Region word):
        """Raise what the update would raise, without making it."""
        self.check_at(word.dtype, word.allocation.offset + word.offset if word.allocation.window else
                      <size_t>word.allocation.data + word.offset)
        encode(self.value, word.dtype)
        if self.op == OP_COMPARE_SWAP:
            encode(self.expected, word.dtype)

    cdef int check_at(self, DataType dtype, size_t address) except -1:
        if is_real(dtype.kind) and OP_AND <= self.op <= OP_XOR:
            raise WrongType(f"atomic {self.operation} needs an integer, not {dtype}")
        return require_word(dtype, address)

    cdef object run(self, const Span *spans):
        cdef DataType dtype = <DataType>spans[0].dtype
        if spans[0].count != 1:
            raise ValueError("an atomic acts on one word")
        self.check_at(dtype, <size_t>spans[0].data)
        cdef uint64_t operand = encode(self.value, dtype)
        cdef uint64_t expected = encode(self.expected, dtype) if self.op == OP_COMPARE_SWAP else 0
        return decode(word_update(spans[0].data, self.op, operand, expected, dtype.kind, dtype.itemsize), dtype)

    def __reduce__(self):
        return Atomic, (self.operation, self.value, self.expected)


cpdef Atomic atomic_update(str operation, value):
    """`Atomic(operation, value)`, without the cost of calling a class."""
    cdef Atomic made = Atomic.__new__(Atomic)
    made.operation, made.op, made.value, made.expected, made.operands = operation, OPERATIONS[operation], value, 0, 1
    return made


cdef class Accumulate:
    """The action of a copy that adds to its target, or keeps the minimum or maximum. Each element is atomic."""

    def __init__(self, str operation):
        self.operation = operation

    def __call__(self, cnp.ndarray source not None, cnp.ndarray target not None):
        cdef DataType dtype = data_type(<object>cnp.PyArray_DESCR(target))
        cdef cnp.flatiter reading = cnp.PyArray_IterNew(source), writing = cnp.PyArray_IterNew(target)
        cdef uint64_t operand = 0
        cdef int op = OPERATIONS[self.operation]
        if source.dtype != target.dtype or source.size != target.size:
            raise ValueError("an accumulation needs operands of one dtype and size")
        require_word(dtype, <size_t>cnp.PyArray_DATA(target))
        while cnp.PyArray_ITER_NOTDONE(writing):
            memcpy(&operand, cnp.PyArray_ITER_DATA(reading), dtype.itemsize)
            word_update(cnp.PyArray_ITER_DATA(writing), op, operand, 0, dtype.kind, dtype.itemsize)
            cnp.PyArray_ITER_NEXT(reading)
            cnp.PyArray_ITER_NEXT(writing)

    def __reduce__(self):
        return Accumulate, (self.operation,)


cdef class Watch:
    """Compares the words of a dense region with a value each, and remembers those that have matched.

    `comparison` counts EQ, NE, GT, GE, LT, LE from 0. A non-zero entry of `excluded` leaves a word out.
    """

    def __init__(self, Region words not None, int comparison, list values not None, list excluded, bint needs_all):
        if not (words.dense and words.reachable(False)) or len(values) not in (1, words.count):
            raise ValueError("a watch needs mapped words, and one value or one for each")
        require_word(words.dtype, <size_t>words.allocation.data + words.offset)
        self.words, self.comparison, self.values, self.needs_all = words, comparison, values, needs_all
        self.encoded = bytearray(8 * len(values))
        cdef uint64_t *encoded = <uint64_t *><char *>self.encoded
        cdef Py_ssize_t i
        for i in range(len(values)):
            encoded[i] = encode(values[i], words.dtype)
        self.pending = [i for i in range(words.count) if excluded is None or not excluded[i]]
        self.matched = []

    def ready(self):
        """Look at the pending words once. True if the condition has been met, or there is no word to look at."""
        cdef DataType dtype = self.words.dtype
        cdef char *first = self.words.allocation.data + self.words.offset
        cdef const uint64_t *values = <uint64_t *><char *>self.encoded
        cdef Py_ssize_t i, kept = 0
        cdef uint64_t bits, value
        for position in self.pending:
            i = position
            bits = word_load(first + i * dtype.itemsize, dtype.itemsize)
            value = values[0 if len(self.values) == 1 else i]
            if word_compares(bits, self.comparison, value, dtype.kind, dtype.itemsize):
                self.matched.append(position)
                self.seen = decode(bits, dtype)
            else:
                self.pending[kept] = position
                kept += 1
        del self.pending[kept:]
        return kept == 0 or (not self.needs_all and len(self.matched) > 0)


cdef class Bell:
    """A doorbell in shared memory. To wait: `seen = arm()`, check the condition, then `sleep(seen, seconds)`."""

    cdef bell_t *bell
    cdef Mapping mapping

    def __cinit__(self, Mapping mapping not None, Py_ssize_t offset=0):
        if not 0 <= offset <= mapping.nbytes - <Py_ssize_t>sizeof(bell_t):
            raise ValueError("the bell is outside the mapping")
        self.mapping, self.bell = mapping, <bell_t *>(mapping.data + offset)

    def arm(self):
        return bell_arm(self.bell)

    def sleep(self, uint32_t seen, double seconds):
        with nogil:
            bell_sleep(self.bell, seen, seconds)

    def ring(self):
        bell_ring(self.bell)


def poll_briefly(ready, bint crowded):
    """Call `ready` until it holds, letting other threads and PEs run. False when it is time to sleep instead."""
    cdef int64_t since = now_ns()
    cdef bint patient = True
    while patient:
        with nogil:
            patient = linger(since, crowded)
        if ready():
            return True
    return False
