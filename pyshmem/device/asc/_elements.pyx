"""`get_value` and `set_value`: the scalar unit's loads and stores of one element."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLongMask, PyLong_Check
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport DenseAction, Pointer, Region, Span, dense_region
from pyshmem.memory.headers cimport K_FLOAT32, K_INT32, K_INT64, K_UINT32, K_UINT64
from pyshmem.machine.core cimport Core, running_core
from pyshmem.device._scalars cimport number
from pyshmem.machine._tensors cimport Tensor

import numpy as np

from pyshmem.errors import InvalidArgument

__tracebackhide__ = True

cdef enum:
    TURN = 256  # a core that reads scalars may be spinning on one, so after this much reading the others get a turn
    REPEATED_READ = 8  # of a word of global memory: that is likely a flag, where the next word is likely a table

cdef object ITEM = np.ndarray.item
cdef object S = None, storing = None, poll = None


def define_elements(scalar_pipe, action_of_store, let_others_run):
    """Give the pipe, `action_of_store(value, dtype)` for any store, and `let_others_run(word, value)`."""
    global S, storing, poll
    S, storing, poll = scalar_pipe, action_of_store, let_others_run


@cython.final
cdef class Reading:
    cdef int amount
    cdef char *last_global


@cython.final
cdef class LoadWord(DenseAction):
    """The action that gives the value of an int32, a uint32 or a float32."""

    def __cinit__(self):
        self.operands = 1

    cdef object run(self, const Span *spans):
        cdef uint32_t bits
        cdef float real
        memcpy(&bits, spans[0].data, 4)
        memcpy(&real, &bits, 4)
        if spans[0].kind == K_FLOAT32:
            return real
        return <int64_t><int32_t>bits if spans[0].kind == K_INT32 else <int64_t>bits


cdef LoadWord LOAD_WORD = LoadWord()


@cython.final
cdef class StoreWord(DenseAction):
    """The action that stores an integer's low bits in an element of 4 or 8 bytes."""

    cdef uint64_t bits

    cdef object run(self, const Span *spans):
        if spans[0].itemsize == 8:
            memcpy(spans[0].data, &self.bits, 8)
        else:
            memcpy(spans[0].data, &self.bits, 4)


cdef class GlobalElements(Tensor):
    def get_value(self, offset):
        """The element at `offset`."""
        return load(pointer_of(self), offset)

    def set_value(self, offset, value):
        """Store one element at `offset`, converted as C does."""
        store(pointer_of(self), offset, value)


cdef class LocalElements(Tensor):
    def get_value(self, index):
        """The element at `index`."""
        return load(in_ub(self, "get_value"), index)

    def set_value(self, index, value):
        """Store one element at `index`, converted as C does."""
        store(in_ub(self, "set_value"), index, value)


cdef inline Pointer pointer_of(Tensor tensor):
    return tensor.start if tensor.start is not None else tensor.as_pointer()


cdef Pointer in_ub(Tensor tensor, str call):
    cdef Pointer pointer = pointer_of(tensor)
    if pointer.allocation.space != "UB":
        raise InvalidArgument(
            f"{call} reaches only UB and global memory, but is given {pointer.allocation}",
            fix="copy the data to global memory first, or look at it with dump_tensor",
        )
    return pointer


cdef Region element_at(Pointer start, index):
    cdef int overflow
    cdef long long skipped = PyLong_AsLongLongAndOverflow(index, &overflow) if PyLong_Check(index) else -1
    if not 0 <= skipped < 0x7FFFFFFF:
        return (start + index).region(1)
    return dense_region(start.allocation, start.offset + skipped * start.dtype.itemsize, start.dtype, 1)


cdef object load(Pointer start, index):
    cdef Core core = running_core()
    cdef Region word = element_at(start, index)
    action = LOAD_WORD if word.dtype.kind in (K_INT32, K_UINT32, K_FLOAT32) else ITEM
    value = Core.issue(core, "get_value", S, action, (word,), ())
    cdef Reading reading = core.state(Reading)
    cdef char *address = word.allocation.data + word.offset
    reading.amount += REPEATED_READ if address == reading.last_global else 1
    if word.allocation.space != "UB":
        reading.last_global = address
    if reading.amount >= TURN:
        reading.amount = 0
        poll(start + index, value)
    return number(value, word.dtype)


cdef int store(Pointer start, index, value) except -1:
    cdef Region word = element_at(start, index)
    if PyLong_Check(value) and word.dtype.kind in (K_INT32, K_UINT32, K_INT64, K_UINT64):
        action = StoreWord.__new__(StoreWord)
        (<StoreWord>action).operands, (<StoreWord>action).bits = 1, PyLong_AsUnsignedLongLongMask(value)
    else:
        action = storing(value, word.dtype)
    Core.issue(running_core(), "set_value", S, action, (), (word,))
    return 0
