# distutils: extra_compile_args = -O2 -ftree-vectorize
"""The short way through a vector instruction's count form."""

cimport cython
cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from libc.stdint cimport uint16_t

from pyshmem.memory.pointers cimport DenseAction, Pointer, Region, Span, dense_region
from pyshmem.memory.headers cimport K_BFLOAT16, K_FLOAT16, K_FLOAT32
from pyshmem.machine.core cimport Core, running_core
from pyshmem.memory.allocations cimport DataType
from pyshmem.machine._tensors cimport Tensor

cnp.import_array()

cdef extern from "lanes.h" nogil:
    void half_lanes(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count)
    void axpy_floats(float *out, const float *source, float scalar, const float *sums, size_t count)
    void widen_halves(float *, const uint16_t *, size_t)
    void widen_bfloats(float *, const uint16_t *, size_t)
    void narrow_halves(uint16_t *, const float *, size_t)
    void narrow_bfloats(uint16_t *, const float *, size_t)
    void saturate_narrowed(uint16_t *out, const float *source, uint16_t infinity, size_t count)

cdef extern from "numpy/arrayobject.h":
    object PyArray_Scalar(void *, void *, void *)

HALF_OPERATIONS = ("add", "subtract", "multiply", "divide", "maximum", "minimum")  # in the order of lane_op_t

cdef object V = None, mask_register = None, ALL_LANES = None, scalar_of = None


def define_count_forms(vector_pipe, kind_of_mask, all_lanes, convert_scalar):
    """Give the pipe, the kind of a core's state that holds its mask, the mask's first value, and `scalar_of`."""
    global V, mask_register, ALL_LANES, scalar_of
    V, mask_register, ALL_LANES, scalar_of = vector_pipe, kind_of_mask, all_lanes, convert_scalar


cdef inline Py_ssize_t address_of(Pointer pointer) noexcept:
    return pointer.allocation.offset + pointer.offset


cpdef Pointer aligned_in_ub(tensor):
    """The pointer of a tensor that starts at a block of UB; None for anything else."""
    cdef Pointer pointer = (<Tensor>tensor).start if isinstance(tensor, Tensor) else None
    return None if pointer is None or pointer.allocation.space != "UB" or address_of(pointer) % 32 else pointer


cdef Region plain_target(tuple form, dict named, dst):
    """What a call that ends in just a count writes, if that is aligned in UB."""
    cdef int overflow
    cdef Pointer target = aligned_in_ub(dst)
    if target is None or len(form) + len(named) != 1:
        return None
    given = form[0] if form else named.get("count")
    if not (PyLong_Check(given) or isinstance(given, cnp.integer)):
        return None
    cdef long long count = PyLong_AsLongLongAndOverflow(given, &overflow)
    return dense_region(target.allocation, target.offset, target.dtype, count) if 0 < count <= 0x7FFFFFFF else None


cdef Region plain_source(tensor, Region written):
    """What it reads of a source, if that is aligned in UB, and is the destination or clear of it."""
    cdef Pointer source = aligned_in_ub(tensor)
    if source is None or written is None:
        return None
    cdef Region read = dense_region(source.allocation, source.offset, source.dtype, written.count)
    cdef Py_ssize_t ahead = address_of(source) - written.allocation.offset - written.offset
    if read.low - read.high < ahead < written.high - written.low and (ahead or source.dtype is not written.dtype):
        return None
    return read


@cython.final
cdef class CountForm:
    """One instruction's count form. A method that returns False has done nothing: its operands need a closer look.

    `action_for(dtypes, generation)` takes dst's dtype and the sources', and may give None. For an instruction with a
    scalar it gives what makes the action from that scalar.
    """

    cdef object call, action_for, action, chip
    cdef bint reads_dst
    cdef tuple dtypes  # with `chip`, what `action` is for

    def __init__(self, call, action_for, bint reads_dst=False):
        self.call, self.action_for, self.reads_dst = call, action_for, reads_dst

    def unary(self, tuple form not None, dict named not None, dst, src):
        cdef Region written = plain_target(form, named, dst), read = plain_source(src, written)
        return read is not None and self.issue((read,), written, None)

    def binary(self, tuple form not None, dict named not None, dst, src0, src1):
        cdef Region written = plain_target(form, named, dst)
        cdef Region left = plain_source(src0, written), right = plain_source(src1, written)
        return left is not None and right is not None and self.issue((left, right), written, None)

    def with_scalar(self, tuple form not None, dict named not None, dst, src, scalar):
        cdef Region written = plain_target(form, named, dst), read = plain_source(src, written)
        return read is not None and scalar is not None and self.issue((read,), written, scalar)

    def from_scalar(self, tuple form not None, dict named not None, dst, scalar):
        cdef Region written = plain_target(form, named, dst)
        return written is not None and scalar is not None and self.issue((), written, scalar)

    cdef bint issue(self, tuple reads, Region written, scalar) except -1:
        cdef Core core = running_core()
        action = self.action_of(reads, written, core.launch.chip)
        if action is None:
            return False
        if scalar is not None:
            action = action(self.converted(scalar, (<Region>reads[0] if reads else written).dtype))
        writes = (written,)
        Core.issue(core, self.call, V, action, reads + writes if self.reads_dst else reads, writes)
        mask = core.state(mask_register)  # a count form leaves it as it is at a kernel's start
        mask.counting, mask.value = False, ALL_LANES
        return True

    cdef object action_of(self, tuple reads, Region written, chip):
        cdef Py_ssize_t at
        if chip is self.chip and len(self.dtypes) == 1 + len(reads) and self.dtypes[0] is written.dtype:
            for at in range(len(reads)):
                if self.dtypes[1 + at] is not (<Region>reads[at]).dtype:
                    break
            else:
                return self.action
        dtypes = tuple([(<Region>region).dtype for region in (written,) + reads])
        action = self.action_for(dtypes, chip.generation)
        self.dtypes, self.chip, self.action = dtypes, chip, action
        return action

    cdef object converted(self, scalar, DataType dtype):
        if dtype.kind != K_FLOAT32 or not PyFloat_Check(scalar):
            return scalar_of(self.call, scalar, dtype)
        cdef float value = <float>PyFloat_AS_DOUBLE(scalar)
        return PyArray_Scalar(&value, <void *>dtype.dtype, NULL)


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


@cython.final
cdef class FloatAxpy(DenseAction):
    """out = source * scalar + sums, on float32. It takes source, sums and out."""

    cdef float scalar

    def __cinit__(self, float scalar):
        self.operands, self.scalar = 3, scalar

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
