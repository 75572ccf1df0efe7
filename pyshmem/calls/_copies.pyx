# cython: cdivision=True
"""The short way through a contiguous copy or transfer whose arguments are plainly right. It still takes the door."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport DenseAction, Pointer, Region, Span, dense_region
from pyshmem.machine.core cimport Core, running_core
from pyshmem.memory.allocations cimport Allocation, DataType
from pyshmem.machine._tensors cimport Tensor

from pyshmem.memory.pointers import copy

__tracebackhide__ = True

cdef enum:
    BLOCK = 32

cdef long long MOST_ELEMENTS = 0xFFFFFFFF
cdef object COPY = copy


cdef inline long long up_to(number, long long most) except? -1:
    """The value of an int from 0 to `most`, or a negative number."""
    cdef int overflow
    cdef long long value = PyLong_AsLongLongAndOverflow(number, &overflow) if PyLong_Check(number) else -1
    return value if value <= most else -1


cdef inline bint starts_block_of_ub(Pointer pointer) except -1:
    return pointer.allocation.space == "UB" and not (pointer.allocation.offset + pointer.offset) % BLOCK


cdef inline Region region_of(Pointer pointer, Py_ssize_t count):
    return dense_region(pointer.allocation, pointer.offset, pointer.dtype, count)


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


cdef RaggedLoad RAGGED_LOAD = RaggedLoad()


@cython.final
cdef class PlainCopies:
    """Copies between global memory and UB. A method that returns False has done nothing.

    `atomic_mode` is the kind of a core's state that says what its stores do.
    """

    cdef object loading_pipe, storing_pipe, atomic_mode

    def __init__(self, loading_pipe, storing_pipe, atomic_mode):
        self.loading_pipe, self.storing_pipe, self.atomic_mode = loading_pipe, storing_pipe, atomic_mode

    def counted(self, dst, src, count):
        """`data_copy` of whole blocks."""
        if not (isinstance(dst, Tensor) and isinstance(src, Tensor)) or (<Tensor>src).start is None:
            return False
        cdef long long nbytes = up_to(count, MOST_ELEMENTS) * (<Tensor>src).start.dtype.itemsize
        return not nbytes % BLOCK and self.issue("data_copy", <Tensor>dst, <Tensor>src, nbytes)

    def padded(self, dst, src, params, long long longest, pad_params):
        """`data_copy_pad` of one run, of at most `longest` bytes, that asks for no padding."""
        if not (isinstance(dst, Tensor) and isinstance(src, Tensor)) or (<Tensor>dst).start is None:
            return False
        if up_to(params.block_count, 1) != 1 or up_to(params.src_stride, 0) or up_to(params.dst_stride, 0):
            return False
        cdef long long nbytes = up_to(params.block_len, longest)
        cdef bint is_load = (<Tensor>dst).start.allocation.space == "UB"
        if pad_params is not None and (
            not is_load or pad_params.is_pad or up_to(pad_params.left_padding, 0) or up_to(pad_params.right_padding, 0)
        ):
            return False
        return self.issue("data_copy_pad", <Tensor>dst, <Tensor>src, nbytes)

    cdef bint issue(self, str call, Tensor dst, Tensor src, long long nbytes) except -1:
        cdef Pointer target = dst.start, source = src.start
        if nbytes <= 0 or target is None or source is None or target.dtype is not source.dtype:
            return False
        cdef bint is_store = source.allocation.space == "UB"
        cdef Pointer local = source if is_store else target
        cdef Py_ssize_t size = local.dtype.itemsize
        cdef bint other_is_global = not (dst if is_store else src).position  # GM is position 0
        if not (other_is_global and starts_block_of_ub(local)) or BLOCK % size or nbytes % size:
            return False
        cdef Core core = running_core()
        cdef Py_ssize_t filled = nbytes if is_store else (nbytes + BLOCK - 1) // BLOCK * BLOCK
        action = COPY if filled == nbytes else RAGGED_LOAD
        if is_store and (mode := core.state(self.atomic_mode)).action is not COPY:
            action = mode.store_action(call, target.dtype)
        pipe = self.storing_pipe if is_store else self.loading_pipe
        Core.issue(core, call, pipe, action, (region_of(source, nbytes // size),), (region_of(target, filled // size),))
        return True
