# distutils: extra_compile_args = -O2 -ftree-vectorize
"""Assignment between the 4-D pieces of matrices. NumPy is slow on their short rows."""

cimport numpy as cnp
from libc.stddef cimport ptrdiff_t

from pyshmem.memory.headers cimport K_BFLOAT16, K_FLOAT16
from pyshmem.memory.allocations cimport data_type

import numpy as np

cnp.import_array()

cdef extern from "fractals.h" nogil:
    cdef enum move:
        MOVE_1, MOVE_2, MOVE_4, MOVE_8, MOVE_HALF, MOVE_BFLOAT, ADD_FLOAT, ADD_INT
    void move_rows(move, char *, const char *, const ptrdiff_t *, const ptrdiff_t *, const ptrdiff_t *)


def assign(cnp.ndarray target not None, cnp.ndarray source not None):
    """`target[...] = source`, for arrays that do not overlap."""
    cdef int size = cnp.PyArray_ITEMSIZE(target), kind
    cdef bint done = False
    cdef move how
    if cnp.PyArray_DESCR(target) == cnp.PyArray_DESCR(source):
        if size in (1, 2, 4, 8):
            how = MOVE_1 if size == 1 else MOVE_2 if size == 2 else MOVE_4 if size == 4 else MOVE_8
            done = run(how, target, source)
    elif cnp.PyArray_TYPE(target) == cnp.NPY_FLOAT32:
        kind = data_type(<object>cnp.PyArray_DESCR(source)).kind
        if kind == K_FLOAT16 or kind == K_BFLOAT16:
            done = run(MOVE_HALF if kind == K_FLOAT16 else MOVE_BFLOAT, target, source)
    if not done:
        target[...] = source


def add(cnp.ndarray target not None, cnp.ndarray source not None):
    """`target += source`, for arrays that do not overlap."""
    cdef int kind = cnp.PyArray_TYPE(target)
    cdef bint is_sum = kind == cnp.PyArray_TYPE(source) and kind in (cnp.NPY_FLOAT32, cnp.NPY_INT32)
    if not (is_sum and run(ADD_FLOAT if kind == cnp.NPY_FLOAT32 else ADD_INT, target, source)):
        np.add(target, source, target)


cdef bint run(move how, cnp.ndarray target, cnp.ndarray source) noexcept:
    """Go through the target in memory's order. False, with nothing done, if the arrays need NumPy."""
    cdef ptrdiff_t shape[4]
    cdef ptrdiff_t to[4]
    cdef ptrdiff_t origin[4]
    cdef int axis, at
    if cnp.PyArray_NDIM(target) != 4 or not cnp.PyArray_SAMESHAPE(target, source):
        return False
    if not (cnp.PyArray_ISBEHAVED(target) and cnp.PyArray_ISBEHAVED_RO(source)):
        return False
    for axis in range(4):
        at = axis
        while at and shape[at - 1] > 1 and (
            cnp.PyArray_DIM(target, axis) == 1 or to[at - 1] < cnp.PyArray_STRIDE(target, axis)
        ):
            shape[at], to[at], origin[at] = shape[at - 1], to[at - 1], origin[at - 1]
            at -= 1
        shape[at] = cnp.PyArray_DIM(target, axis)
        to[at], origin[at] = cnp.PyArray_STRIDE(target, axis), cnp.PyArray_STRIDE(source, axis)
    if how > MOVE_8 and (to[3] != cnp.PyArray_ITEMSIZE(target) or origin[3] != cnp.PyArray_ITEMSIZE(source)):
        return False
    move_rows(how, cnp.PyArray_BYTES(target), cnp.PyArray_BYTES(source), shape, to, origin)
    return True
