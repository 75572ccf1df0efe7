"""`get_value` and `set_value`: the scalar unit's loads and stores of one element."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsUnsignedLongLongMask, PyLong_Check
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from pyshmem.native.address cimport Pointer
from pyshmem.native.c cimport K_INT32, K_INT64, K_UINT32, K_UINT64
from pyshmem.native.cores cimport Core, running_core

import numpy as np

from pyshmem.native.scalars import number

cnp.import_array()
__tracebackhide__ = True

cdef enum:
    TURN = 256  # a core that reads scalars may be spinning on one, so after this much reading the others get a turn
    REPEATED_READ = 8  # of a word of global memory: that is likely a flag, where the next word is likely a table

cdef object ITEM = np.ndarray.item


@cython.final
cdef class Reading:
    cdef int amount
    cdef char *last_global


@cython.final
cdef class StoreWord:
    """The action that stores an integer's low bits in an element of 4 or 8 bytes."""

    cdef uint64_t bits

    def __call__(self, cnp.ndarray target not None):
        cdef uint32_t low = <uint32_t>self.bits
        if cnp.PyArray_NBYTES(target) == 8:
            memcpy(cnp.PyArray_DATA(target), &self.bits, 8)
        elif cnp.PyArray_NBYTES(target) == 4:
            memcpy(cnp.PyArray_DATA(target), &low, 4)


@cython.final
@cython.auto_pickle(False)
cdef class ElementAccess:
    """`storing(value, dtype)` gives the action of any store, and `poll(word, value)` lets the other cores run."""

    cdef object pipe, storing, poll

    def __init__(self, pipe, storing, poll):
        self.pipe, self.storing, self.poll = pipe, storing, poll

    def load(self, Pointer start not None, index):
        cdef Core core = running_core()
        cdef Pointer word = start + index
        value = core.issue("get_value", self.pipe, ITEM, (word.region(1),), ())
        cdef Reading reading = core.state_of(Reading)
        cdef char *address = word.allocation.data + word.offset
        reading.amount += REPEATED_READ if address == reading.last_global else 1
        if word.allocation.space != "UB":
            reading.last_global = address
        if reading.amount >= TURN:
            reading.amount = 0
            self.poll(word, value)
        return number(value, word.dtype)

    def store(self, Pointer start not None, index, value):
        cdef Pointer word = start + index
        if PyLong_Check(value) and word.dtype.kind in (K_INT32, K_UINT32, K_INT64, K_UINT64):
            action = StoreWord.__new__(StoreWord)
            (<StoreWord>action).bits = PyLong_AsUnsignedLongLongMask(value)
        else:
            action = self.storing(value, word.dtype)
        running_core().issue("set_value", self.pipe, action, (), (word.region(1),))
