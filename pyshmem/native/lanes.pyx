"""The short way through a vector instruction's count form."""

cimport numpy as cnp
from cpython.number cimport PyIndex_Check, PyNumber_Index
from libc.stdint cimport uint16_t

from pyshmem.native.address cimport Pointer, Region
from pyshmem.native.cores cimport Core, running_core

cnp.import_array()

cdef extern from "lanes.h" nogil:
    void half_lanes(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count)
    void axpy_floats(float *out, const float *source, float scalar, const float *sums, size_t count)

HALF_OPERATIONS = ("add", "subtract", "multiply", "divide", "maximum", "minimum")  # in the order of lane_op_t


cdef inline Py_ssize_t address_of(Pointer pointer) noexcept:
    return pointer.allocation.offset + pointer.offset


cpdef Pointer aligned_in_ub(tensor):
    """The pointer of a tensor that starts at a block of UB; None for anything else."""
    pointer = getattr(tensor, "pointer", None)
    if type(pointer) is not Pointer or (<Pointer>pointer).allocation.space != "UB" or address_of(pointer) % 32:
        return None
    return pointer


def plain_regions(tuple form not None, dict named not None, dst, *sources):
    """The dtypes, reads and writes of a call that ends in just a count, or None if its operands need a closer look.

    They need none if they are aligned in UB, and each source is the destination or clear of it. dst's dtype is first.
    """
    if len(form) + len(named) != 1:
        return None
    count = form[0] if form else named.get("count")
    cdef Pointer source, target = aligned_in_ub(dst)
    if target is None or not PyIndex_Check(count) or PyNumber_Index(count) <= 0:
        return None
    cdef Region read, written = target.region(count)
    cdef list reads = [], dtypes = [target.dtype]
    cdef Py_ssize_t ahead
    for tensor in sources:
        source = aligned_in_ub(tensor)
        if source is None:
            return None
        read, ahead = source.region(count), address_of(source) - address_of(target)
        if read.low - read.high < ahead < written.high - written.low and (ahead or source.dtype is not target.dtype):
            return None
        reads.append(read)
        dtypes.append(source.dtype)
    return tuple(dtypes), tuple(reads), (written,)


cdef class CountForms:
    """`mask_register` is the kind of a core's state that holds its mask."""

    cdef object pipe, mask_register, all_lanes

    def __init__(self, pipe, mask_register, all_lanes):
        self.pipe, self.mask_register, self.all_lanes = pipe, mask_register, all_lanes

    def issue(self, call, action, reads, writes):
        """Issue a count form, which leaves the mask as it is at a kernel's start."""
        cdef Core core = running_core()
        core.issue(call, self.pipe, action, reads, writes)
        mask = core.state_of(self.mask_register)
        mask.counting, mask.value = False, self.all_lanes


cdef class HoldingScalar:
    """An action that takes a scalar after its first operand, as one that takes only operands."""

    cdef object action, scalar

    def __cinit__(self, action, scalar):
        self.action, self.scalar = action, scalar

    def __call__(self, source, *rest):
        return self.action(source, self.scalar, *rest)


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


cdef float *floats_of(cnp.ndarray array, Py_ssize_t count) except NULL:
    if cnp.PyArray_TYPE(array) != cnp.NPY_FLOAT32 or not cnp.PyArray_ISCARRAY_RO(array) or cnp.PyArray_SIZE(array) != count:
        raise ValueError("the operands must be contiguous float32 arrays of one size")
    return <float *>cnp.PyArray_DATA(array)


def float_axpy(cnp.ndarray source not None, float scalar, cnp.ndarray sums not None, cnp.ndarray out not None):
    """out = source * scalar + sums, on contiguous float32 arrays."""
    cdef Py_ssize_t count = cnp.PyArray_SIZE(out)
    if not cnp.PyArray_ISWRITEABLE(out):
        raise ValueError("out is read-only")
    axpy_floats(floats_of(out, count), floats_of(source, count), scalar, floats_of(sums, count), count)
