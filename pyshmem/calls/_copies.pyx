# cython: cdivision=True
"""The short way through a contiguous copy or transfer whose arguments are plainly right. It still takes the door."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport DenseAction, Pointer, Region, Span, dense_region
from pyshmem.machine._cores cimport Core, running_core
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


cdef inline Pointer pointer_of(operand):
    return operand if type(operand) is Pointer else (<Tensor>operand).start if isinstance(operand, Tensor) else None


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
        if is_store and (mode := core.state_of(self.atomic_mode)).action is not COPY:
            action = mode.store_action(call, target.dtype)
        pipe = self.storing_pipe if is_store else self.loading_pipe
        Core.issue(core, call, pipe, action, (region_of(source, nbytes // size),), (region_of(target, filled // size),))
        return True


@cython.final
cdef class OneHop:
    """ACLSHMEM's put_nbi from UB and get_nbi into it, which take this `route`."""

    cdef object loading_pipe, storing_pipe, route

    def __init__(self, loading_pipe, storing_pipe, route):
        self.loading_pipe, self.storing_pipe, self.route = loading_pipe, storing_pipe, route

    def transfer(self, call, DataType dtype, bint is_void, dst, src, count, number, bint putting):
        """If it returns False, it has done nothing."""
        cdef Pointer local = pointer_of(src if putting else dst)
        if local is None or not starts_block_of_ub(local):
            return False
        cdef tuple sides = plain_sides(dtype, is_void, dst, src, count, number, putting)
        if sides is None:
            return False
        pipe = self.storing_pipe if putting else self.loading_pipe
        Core.issue(running_core(), call, pipe, COPY, (sides[0],), (sides[1],), 0, self.route)
        return True


cpdef tuple plain_sides(DataType dtype, bint is_void, dst, src, count, number, bint putting):
    """The source and the target of an ACLSHMEM transfer between two allocations, or None if they need a closer look."""
    cdef Pointer target = pointer_of(dst), source = pointer_of(src)
    cdef long long elements = up_to(count, MOST_ELEMENTS)
    if target is None or source is None or elements < 0:
        return None
    if not is_void:
        if source.dtype is not target.dtype or not (dtype is None or dtype is target.dtype):
            return None
        dtype = target.dtype
    cdef Allocation to = target.allocation, origin = source.allocation, symmetric = to if putting else origin
    if symmetric.window is None or symmetric.local is not None:
        return None
    cdef long long pe = up_to(number, symmetric.window.n_pes - 1)
    if pe < 0:
        return None
    if putting:
        to = to.on(pe)
    else:
        origin = origin.on(pe)
    if to is origin:
        return None
    return dense_region(origin, source.offset, dtype, elements), dense_region(to, target.offset, dtype, elements)
