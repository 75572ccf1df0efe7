"""The short way through a vector instruction's count form."""

cimport numpy as cnp
from cpython.number cimport PyIndex_Check
from libc.stdint cimport uint16_t

from pyshmem.native.address cimport Pointer, Region

cnp.import_array()

cdef extern from "lanes.h" nogil:
    void half_lanes(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count)

HALF_OPERATIONS = ("add", "subtract", "multiply", "divide", "maximum", "minimum")  # in the order of lane_op_t


cdef inline Py_ssize_t plain_address(pointer) except -2:
    """The address in UB of an aligned operand; -1 for anything else."""
    if type(pointer) is not Pointer or (<Pointer>pointer).allocation.space != "UB":
        return -1
    cdef Py_ssize_t address = (<Pointer>pointer).allocation.offset + (<Pointer>pointer).offset
    return -1 if address < 0 or address % 32 else address


def plain_regions(count, dst, *sources):
    """The reads and writes of `count` lanes, or None unless the operands need no further checks.

    They need none if they are aligned pointers of one dtype into UB, and each source is the destination or clear of it.
    """
    cdef Py_ssize_t start = plain_address(dst), other
    if start < 0 or not PyIndex_Check(count) or count.__index__() <= 0:
        return None
    cdef Region target = (<Pointer>dst).region(count)
    cdef list reads = []
    for source in sources:
        other = plain_address(source)
        if other < 0 or (<Pointer>source).dtype is not target.dtype or 0 < abs(other - start) < target.high - target.low:
            return None
        reads.append((<Pointer>source).region(count))
    return tuple(reads), (target,)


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
