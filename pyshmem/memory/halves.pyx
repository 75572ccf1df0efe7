# distutils: extra_compile_args = -O2 -ftree-vectorize
"""Casts between float32 and the two 16-bit floats, which NumPy does slowly."""

cimport numpy as cnp
from libc.stdint cimport uint16_t

from pyshmem.memory.headers cimport K_BFLOAT16, K_FLOAT16
from pyshmem.memory.allocations cimport data_type

import numpy as np

cnp.import_array()

cdef extern from "half.h" nogil:
    float half_to_float(uint16_t)
    uint16_t float_to_half(float)
    void widen_halves(float *, const uint16_t *, size_t)
    void narrow_halves(uint16_t *, const float *, size_t)
    void widen_bfloats(float *, const uint16_t *, size_t)
    void narrow_bfloats(uint16_t *, const float *, size_t)


cdef inline int kind_of(cnp.ndarray array) except -1:
    return data_type(<object>cnp.PyArray_DESCR(array)).kind


def widen(cnp.ndarray values not None, *, bint portable=False):
    """The values as float32: a new C-contiguous array, or `values` itself if it is float32.

    `portable` leaves the CPU's own conversion unused.
    """
    cdef int kind = kind_of(values)
    if kind != K_FLOAT16 and kind != K_BFLOAT16:
        return values.astype(np.float32, copy=False)
    cdef cnp.ndarray source = cnp.PyArray_FROM_OF(values, cnp.NPY_ARRAY_IN_ARRAY)
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(cnp.PyArray_NDIM(source), cnp.PyArray_DIMS(source), cnp.NPY_FLOAT32, 0)
    cdef const uint16_t *halves = <uint16_t *>cnp.PyArray_DATA(source)
    cdef float *floats = <float *>cnp.PyArray_DATA(result)
    cdef size_t i, count = cnp.PyArray_SIZE(source)
    if kind == K_BFLOAT16:
        widen_bfloats(floats, halves, count)
    elif portable:
        for i in range(count):
            floats[i] = half_to_float(halves[i])
    else:
        widen_halves(floats, halves, count)
    return result


def narrow(cnp.ndarray values not None, cnp.ndarray out not None, *, bint portable=False):
    """Do `out[...] = values`, quickly from float32 to float16 or bfloat16: ties go to even, and overflow to infinity."""
    cdef int kind = kind_of(out)
    if (kind != K_FLOAT16 and kind != K_BFLOAT16) or values.dtype != np.float32:
        out[...] = values
        return out
    cdef cnp.ndarray source = cnp.PyArray_FROM_OF(values, cnp.NPY_ARRAY_IN_ARRAY)
    cdef Py_ssize_t ahead = cnp.PyArray_BYTES(out) - cnp.PyArray_BYTES(source)
    cdef bint overlaps = -<Py_ssize_t>cnp.PyArray_NBYTES(out) < ahead < <Py_ssize_t>cnp.PyArray_NBYTES(source)
    cdef bint direct = cnp.PyArray_ISCARRAY(out) and cnp.PyArray_SAMESHAPE(source, out) and not overlaps
    cdef cnp.ndarray result = out if direct else np.empty_like(source, out.dtype)
    cdef const float *floats = <float *>cnp.PyArray_DATA(source)
    cdef uint16_t *halves = <uint16_t *>cnp.PyArray_DATA(result)
    cdef size_t i, count = cnp.PyArray_SIZE(source)
    if kind == K_BFLOAT16:
        narrow_bfloats(halves, floats, count)
    elif portable:
        for i in range(count):
            halves[i] = float_to_half(floats[i])
    else:
        narrow_halves(halves, floats, count)
    if not direct:
        out[...] = result
    return out
