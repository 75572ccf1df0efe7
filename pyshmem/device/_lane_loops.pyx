# distutils: extra_compile_args = -O2 -ftree-vectorize
"""Loops over a few lanes, for which NumPy takes longer to be asked than to answer."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLongMask, PyLong_Check
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport DenseAction, Pointer, Region, Span, dense_region
from pyshmem.memory.headers cimport K_BFLOAT16, K_FLOAT16, K_FLOAT32, K_INT32, K_INT64, K_UINT32, K_UINT64
from pyshmem.memory.allocations cimport DataType

import numpy as np

cnp.import_array()

cdef extern from "_lane_loops.h" nogil:
    void half_lanes(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count)
    void axpy_floats(float *out, const float *source, float scalar, const float *sums, size_t count)
    void widen_halves(float *, const uint16_t *, size_t)
    void widen_bfloats(float *, const uint16_t *, size_t)
    void narrow_halves(uint16_t *, const float *, size_t)
    void narrow_bfloats(uint16_t *, const float *, size_t)
    void saturate_narrowed(uint16_t *out, const float *source, uint16_t infinity, size_t count)

cdef extern from "numpy/arrayobject.h":
    object PyArray_Scalar(void *, void *, void *)

cdef object FLOAT32 = cnp.PyArray_DescrFromType(cnp.NPY_FLOAT32)
HALF_OPERATIONS = ("add", "subtract", "multiply", "divide", "maximum", "minimum")  # in the order of lane_op_t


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


@cython.final
cdef class StoreWord(DenseAction):
    """The action that stores an integer's low bits in an element of 4 or 8 bytes."""

    cdef uint64_t bits

    cdef object run(self, const Span *spans):
        if spans[0].itemsize == 8:
            memcpy(spans[0].data, &self.bits, 8)
        else:
            memcpy(spans[0].data, &self.bits, 4)


cdef object LOAD_WORD = LoadWord(), LOAD_ANY = np.ndarray.item


cpdef object load_action(DataType dtype):
    """The action that gives one element as a Python number."""
    return LOAD_WORD if dtype.kind in (K_INT32, K_UINT32, K_FLOAT32) else LOAD_ANY


cpdef object word_store(value, DataType dtype):
    """The action that stores an int in an integer of 4 or 8 bytes. None for any other store."""
    if not PyLong_Check(value) or dtype.kind not in (K_INT32, K_UINT32, K_INT64, K_UINT64):
        return None
    cdef StoreWord action = StoreWord.__new__(StoreWord)
    action.operands, action.bits = 1, PyLong_AsUnsignedLongLongMask(value)
    return action


cpdef Region element_at(Pointer start, index):
    cdef int overflow
    cdef long long skipped = PyLong_AsLongLongAndOverflow(index, &overflow) if PyLong_Check(index) else -1
    if not 0 <= skipped < 0x7FFFFFFF:
        return (start + index).region(1)
    return dense_region(start.allocation, start.offset + skipped * start.dtype.itemsize, start.dtype, 1)


@cython.final
cdef class RaggedLoad(DenseAction):
    """The action of a load with no padding, which fills the rest of its last block with its first element."""

    def __cinit__(self):
        self.operands = 2

    cdef object run(self, const Span *spans):
        cdef Py_ssize_t at, size = spans[0].itemsize
        memcpy(spans[1].data, spans[0].data, spans[0].count * size)
        for at in range(spans[0].count, spans[1].count):
            memcpy(spans[1].data + at * size, spans[1].data, size)


cpdef object as_float32(float value):
    """As `np.float32(value)`."""
    return PyArray_Scalar(&value, <void *>FLOAT32, NULL)


cdef uint16_t *halves_of(cnp.ndarray array, Py_ssize_t count) except NULL:
    if cnp.PyArray_TYPE(array) != cnp.NPY_FLOAT16 or not cnp.PyArray_ISCARRAY_RO(array) or cnp.PyArray_SIZE(array) != count:
        raise ValueError("the operands must be contiguous float16 arrays of one size")
    return <uint16_t *>cnp.PyArray_DATA(array)


cdef class HalfArithmetic:
    """One of HALF_OPERATIONS, called like its ufunc with `out`, on contiguous float16 arrays."""

    cdef int op

    def __init__(self, str name):
        self.op = HALF_OPERATIONS.index(name)

    def __call__(self, cnp.ndarray left not None, right, cnp.ndarray out not None):
        cdef Py_ssize_t count = cnp.PyArray_SIZE(out)
        if not cnp.PyArray_ISWRITEABLE(out):
            raise ValueError("out is read-only")
        if cnp.PyArray_Check(right):
            half_lanes(self.op, halves_of(out, count), halves_of(left, count), halves_of(right, count), 0, count)
        else:
            half_lanes(self.op, halves_of(out, count), halves_of(left, count), NULL, right, count)


@cython.final
cdef class FloatAxpy(DenseAction):
    """out = source * scalar + sums, on float32. It takes source, sums and out."""

    cdef float scalar

    def __cinit__(self, float scalar):
        self.operands, self.scalar = 3, scalar

    @property
    def scalars(self):
        return (as_float32(self.scalar),)

    cdef object run(self, const Span *spans):
        for at in range(3):
            if spans[at].kind != K_FLOAT32 or spans[at].count != spans[0].count:
                raise ValueError("the operands must be float32 arrays of one size")
        axpy_floats(<float *>spans[2].data, <float *>spans[0].data, self.scalar, <float *>spans[1].data, spans[0].count)


@cython.final
cdef class Widening(DenseAction):
    """The cast from float16 or bfloat16 to float32, between operands that do not overlap."""

    def __cinit__(self):
        self.operands = 2

    cdef object run(self, const Span *spans):
        require_cast(spans[0], spans[1])
        if spans[0].kind == K_FLOAT16:
            widen_halves(<float *>spans[1].data, <uint16_t *>spans[0].data, spans[0].count)
        else:
            widen_bfloats(<float *>spans[1].data, <uint16_t *>spans[0].data, spans[0].count)


@cython.final
cdef class Narrowing(DenseAction):
    """The cast back, which rounds to nearest even and saturates."""

    def __cinit__(self):
        self.operands = 2

    cdef object run(self, const Span *spans):
        cdef float *floats = <float *>spans[0].data
        cdef uint16_t *halves = <uint16_t *>spans[1].data
        require_cast(spans[1], spans[0])
        if spans[1].kind == K_FLOAT16:
            narrow_halves(halves, floats, spans[0].count)
        else:
            narrow_bfloats(halves, floats, spans[0].count)
        saturate_narrowed(halves, floats, 0x7C00 if spans[1].kind == K_FLOAT16 else 0x7F80, spans[0].count)


cdef int require_cast(Span halves, Span floats) except -1:
    if halves.kind not in (K_FLOAT16, K_BFLOAT16) or floats.kind != K_FLOAT32 or halves.count != floats.count:
        raise ValueError("the operands must be a 16-bit float array and a float32 array of one size")
    return 0


cdef cnp.ndarray as_int64(indices):
    return cnp.PyArray_FROMANY(indices, cnp.NPY_INT64, 1, 1, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)


def are_below(indices, int64_t size):
    """Whether all of a vector's values are from 0 to `size - 1`."""
    cdef cnp.ndarray array = as_int64(indices)
    cdef int64_t *values = <int64_t *>cnp.PyArray_DATA(array)
    for at in range(cnp.PyArray_DIM(array, 0)):
        if not 0 <= values[at] < size:
            return False
    return True


def are_consecutive(indices):
    """Whether each of a vector's values is one more than the one before."""
    cdef cnp.ndarray array = as_int64(indices)
    cdef int64_t *values = <int64_t *>cnp.PyArray_DATA(array)
    for at in range(1, cnp.PyArray_DIM(array, 0)):
        if values[at] != values[0] + at:
            return False
    return True
