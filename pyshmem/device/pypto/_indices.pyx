# distutils: extra_compile_args = -O2 -ftree-vectorize
"""Questions about the indices that SIMT threads use, which NumPy takes longer to be asked than to answer."""

cimport numpy as cnp
from libc.stdint cimport int64_t

cnp.import_array()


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
