# distutils: extra_compile_args = -O2 -ftree-vectorize
"""Pointers, the regions that accesses name, and the running of an access."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_New, PyTuple_SET_ITEM
from cpython.type cimport PyType_Modified
from libc.stdint cimport uint64_t

from pyshmem.memory.headers cimport bell_ring, cpu_relax, now_ns
from pyshmem.memory.allocations cimport Allocation, DataType, Window, allocation_behind, data_type, move

import numpy as np

from pyshmem.errors import InvalidArgument, OutOfBounds, UseAfterFree, WrongType
from pyshmem.memory.spaces import ALIGNMENTS, ARRAY_SPACE

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    object PyArray_NewFromDescr(PyTypeObject *, void *, int, cnp.npy_intp *, cnp.npy_intp *, void *, int, void *)

cdef extern from "Python.h":
    ctypedef struct TypeWithDict "PyTypeObject":
        void *tp_dict

cdef Py_ssize_t FARTHEST = 1LL << 52  # keeps every sum and product of offsets inside 64 bits
cdef object NDARRAY = np.ndarray
cdef dict LOCAL_SPACES = ALIGNMENTS
cdef str ARRAYS = ARRAY_SPACE
ARRAY_TYPES = {}  # what `Pointer.numpy` gives outside the symmetric heaps, by space, if not a plain array


cdef object as_integer(number, str what):
    try:
        return PyNumber_Index(number)
    except TypeError:
        raise WrongType(f"{what} must be an integer, not {number!r}") from None


cdef Py_ssize_t scaled(number, Py_ssize_t scale, str what) except? -1:
    cdef int overflow
    if not PyLong_Check(number):
        number = as_integer(number, what)
    cdef Py_ssize_t value = PyLong_AsLongLongAndOverflow(number, &overflow)
    if overflow or not -FARTHEST < value < FARTHEST or <double>max(value, -value) * scale > FARTHEST:
        raise OutOfBounds(f"{what} of {number} is beyond any memory")
    return value * scale


cdef inline Pointer point(Allocation allocation, Py_ssize_t offset, DataType dtype):
    cdef Pointer pointer = Pointer.__new__(Pointer)
    pointer.allocation, pointer.offset, pointer.dtype = allocation, offset, dtype
    return pointer


cdef object not_indexed():
    return WrongType("a pointer cannot be indexed",
                     fix="on the host, index p.numpy(count); in a kernel, use an asc.GlobalTensor's get_value and "
                         "set_value; for the address of an element, write p + i")


@cython.final
@cython.freelist(32)
@cython.no_gc
cdef class Pointer:
    """A typed address that knows its allocation: `p + n` counts elements, `p.view(dtype)` casts."""

    __array_ufunc__ = None  # so that `np.int32(4) + p` is pointer arithmetic

    def __init__(self, Allocation allocation not None, Py_ssize_t offset, dtype):
        self.allocation, self.offset, self.dtype = allocation, offset, data_type(dtype)

    def __add__(self, count):
        return point(self.allocation, self.offset + scaled(count, self.dtype.itemsize, "an offset"), self.dtype)

    def __copy__(self):
        return point(self.allocation, self.offset, self.dtype)

    def __deepcopy__(self, memo):
        return self.__copy__()

    def __radd__(self, count):
        return self + count

    def __sub__(self, other):
        if not isinstance(other, Pointer):
            return point(self.allocation, self.offset - scaled(other, self.dtype.itemsize, "an offset"), self.dtype)
        return (int(self) - int(other)) // self.dtype.itemsize

    def __getitem__(self, index):
        raise not_indexed()

    def __setitem__(self, index, value):
        raise not_indexed()

    cpdef Pointer view(self, dtype):
        """The same address with another element type, as a C cast gives."""
        return point(self.allocation, self.offset, data_type(dtype))

    def numpy(self, count=None):
        """An array over `count` elements from here, or over the rest of the allocation. Nothing is copied."""
        cdef Region region = self.region(max(self.room, 0) if count is None else count)
        region.check("numpy()", False)
        window = self.allocation.window
        array_type = ARRAY_TYPES.get(self.allocation.space, NDARRAY) if window is None else window.array_type
        return region.make_view(array_type, self.allocation.writable)

    @property
    def room(self):
        """Whole elements between here and the allocation's end."""
        return (self.allocation.nbytes - self.offset) // self.dtype.itemsize

    cpdef Pointer on(self, int pe):
        """The same symmetric address on another PE."""
        return point(self.allocation.on(pe), self.offset, self.dtype)

    cpdef Region region(self, count):
        """The next `count` elements."""
        cdef Py_ssize_t nbytes = scaled(count, self.dtype.itemsize, "a count")
        if nbytes < 0:
            raise InvalidArgument(f"a count must not be negative, but it is {count}")
        return dense_region(self.allocation, self.offset, self.dtype, nbytes // self.dtype.itemsize)

    def strided(self, tuple shape not None, tuple strides not None):
        """The elements of an array of this shape, with strides in bytes."""
        cdef Region region = start_region(self)
        cdef Py_ssize_t reach
        if not 0 < len(shape) == len(strides) <= MAX_AXES:
            raise ValueError(f"a region has 1 to {MAX_AXES} axes, with a stride for each")
        region.axes, region.count = len(shape), 1
        for axis in range(region.axes):
            region.extents[axis] = scaled(shape[axis], 1, "a count")
            region.steps[axis] = scaled(strides[axis], 1, "a stride")
            if region.extents[axis] < 0:
                raise InvalidArgument(f"a count must not be negative, but it is {shape[axis]}")
            region.count = scaled(shape[axis], region.count, "a count")
            reach = scaled(strides[axis], max(region.extents[axis] - 1, 0), "a stride")
            region.low += min(reach, 0)
            region.high += max(reach, 0)
        region.high += self.dtype.itemsize
        if region.count == 0:
            region.low = region.high = self.offset
        return region

    def indexed(self, cnp.ndarray indices not None):
        """The elements at these distances from here, in the shape of `indices`."""
        cdef Region region = start_region(self)
        region.indices, region.count = indices, indices.size
        if region.count:
            region.low += scaled(int(indices.min()), self.dtype.itemsize, "an index")
            region.high += scaled(int(indices.max()) + 1, self.dtype.itemsize, "an index")
        return region

    def __int__(self):
        return <size_t>self.allocation.data + self.offset

    def __eq__(self, other):
        return int(self) == int(other) if isinstance(other, Pointer) else NotImplemented

    def __hash__(self):
        return hash(int(self))

    def __repr__(self):
        return f"<{self.dtype} pointer to byte {self.offset} of {self.allocation}>"


cdef inline Region start_region(Pointer pointer):
    cdef Region region = Region.__new__(Region)
    region.allocation, region.dtype = pointer.allocation, pointer.dtype
    region.offset = region.low = region.high = pointer.offset
    return region


@cython.final
@cython.freelist(32)
@cython.no_gc
cdef class Region:
    """The exact elements that an access touches. They lie in bytes `low` to `high` of the allocation."""

    def __init__(self):
        raise TypeError("regions come from pointers")

    @property
    def nbytes(self):
        return self.count * self.dtype.itemsize

    @property
    def shape(self):
        return self.indices.shape if self.indices is not None else tuple([self.extents[i] for i in range(self.axes)])

    @property
    def strides(self):
        return tuple([self.steps[i] for i in range(self.axes)])

    @property
    def in_bounds(self):
        return self.low >= 0 and self.high <= self.allocation.nbytes

    def offsets(self):
        """Each element's first byte in the allocation, in the region's shape."""
        if self.indices is not None:
            return self.offset + self.indices.astype(np.intp) * self.dtype.itemsize
        return self.offset + sum([axis * step for axis, step in zip(np.indices(self.shape, sparse=True), self.strides)])

    cpdef bint reachable(self, bint writing) noexcept:
        return (
            self.low >= 0 and self.high <= self.allocation.nbytes and self.allocation.usable()
            and self.indices is None and (self.allocation.writable or not writing)
        )

    cpdef check(self, str call, bint writing):
        """Raise unless `call` may touch every byte of the region."""
        if self.reachable(writing):
            return
        cdef Allocation allocation = self.allocation
        verb = "writes" if writing else "reads"
        if allocation.freed is not None:
            raise UseAfterFree(f"{call} {verb} {allocation}, which {allocation.freed}")
        if allocation.window is not None and allocation.window.closed:
            raise UseAfterFree(f"{call} {verb} {allocation}, whose heap went away at finalize")
        if writing and not allocation.writable:
            raise InvalidArgument(f"{call} writes {allocation}, which is read-only")
        if self.low < 0:
            raise OutOfBounds(f"{call} {verb} {self}, which start {-self.low} bytes before the buffer",
                              fix="check the offset: a negative one never counts from the end")
        if self.high > allocation.nbytes:
            offset = "offset (p + n and t[n:] count elements)" if self.low >= allocation.nbytes else "offset"
            unit = " (init_buffer takes bytes)" if allocation.name.endswith(("TBuf buffer", "TQue buffer")) else ""
            raise OutOfBounds(f"{call} {verb} {self}: it needs {self.high} bytes, {self.high - allocation.nbytes} more",
                              fix=f"check the {offset} and the count, or make the buffer larger{unit}")

    def view(self, bint writing=False):
        """An array over a dense or strided region of mapped memory."""
        if not self.reachable(writing):
            self.check("an access", writing)
            raise ValueError("the region has no view")
        return self.make_view(NDARRAY, writing)

    cpdef bytes span(self):
        """A copy of the bytes from `low` to `high` of a region that has a view."""
        if not self.reachable(False):
            raise ValueError("the region has no view")
        return self.allocation.data[self.low:self.high]

    cdef object make_view(self, array_type, bint writing):
        Py_INCREF(self.dtype.dtype)
        view = PyArray_NewFromDescr(
            <PyTypeObject *>array_type, <void *>self.dtype.dtype, self.axes, <cnp.npy_intp *>self.extents, <cnp.npy_intp *>self.steps,
            self.allocation.data + self.offset, cnp.NPY_ARRAY_WRITEABLE if writing else 0, NULL,
        )
        cnp.set_array_base(view, self.allocation)
        return view

    def __str__(self):
        return f"bytes [{self.low}, {self.high}) of {self.allocation}"


def _refuse_bare_new(cls, *args, **keywords):
    raise WrongType(f"{cls.__name__}.__new__ would make an address that belongs to no memory",
                    fix="pass an array to the kernel, or use the pointer that an allocation returns")


cdef hide_new(type cls):
    """Only Python code finds `__new__` by name. Calls of the class and compiled code use its slot, which stays."""
    (<dict>(<TypeWithDict *>cls).tp_dict)["__new__"] = staticmethod(_refuse_bare_new)
    PyType_Modified(cls)


hide_new(Pointer)
hide_new(Region)


def pointer_into(cnp.ndarray array not None):
    """A pointer to an array's first element, if the array is a view of an allocation; otherwise None."""
    cdef Allocation allocation = allocation_behind(array)
    if allocation is None:
        return None
    return point(allocation, cnp.PyArray_BYTES(array) - allocation.data, data_type(<object>cnp.PyArray_DESCR(array)))


cpdef bint is_local(Allocation allocation) except -1:
    """Whether it lies in one of a core's own memories. The commonest cases need no look-up."""
    if allocation.window is not None or allocation.space is ARRAYS:
        return False
    return allocation.space is "UB" or allocation.space in LOCAL_SPACES


def copy(source, target):
    """The action of a plain copy."""
    target[...] = source


cdef class DenseAction:
    """An action on `operands` contiguous operands, which it takes as addresses: arrays cost more than a short action."""

    cdef object run(self, const Span *spans):
        raise NotImplementedError

    def __call__(self, *views):
        cdef Span[MAX_SPANS] spans
        cdef cnp.ndarray view
        cdef DataType dtype
        if len(views) != self.operands:
            raise TypeError(f"{type(self).__name__} takes {self.operands} arrays")
        for at, view in enumerate(views):
            if view is None or not cnp.PyArray_IS_C_CONTIGUOUS(view):
                raise ValueError("the operands must be contiguous arrays")
            dtype = data_type(<object>cnp.PyArray_DESCR(view))
            spans[at] = Span(cnp.PyArray_BYTES(view), cnp.PyArray_SIZE(view), dtype.itemsize, dtype.kind, <void *>dtype)
        return self.run(spans)


cdef inline bint find_spans(Span *spans, tuple regions) noexcept:
    """False if a region is not dense."""
    for at in range(len(regions)):
        region = <Region>PyTuple_GET_ITEM(regions, at)
        if not region.dense:
            return False
        data = region.allocation.data + region.offset
        spans[at] = Span(data, region.count, region.dtype.itemsize, region.dtype.kind, <void *>region.dtype)
    return True


cdef object COPY = copy, TO_BYTES = np.ndarray.tobytes
IRREGULAR = object()
cdef object DECLINED = IRREGULAR


cdef inline void ring(Allocation allocation) noexcept:
    if allocation.window is not None and allocation.window.bells[allocation.pe]:
        bell_ring(allocation.window.bells[allocation.pe])


def ring_owner(Allocation allocation not None):
    """Wake the PE that owns a symmetric allocation, as it may be waiting for a write."""
    ring(allocation)


# An MTE write lands in whole units, and kernels pack a flag beside its payload. A CPU's copy promises no such thing, so
# the copies that touch the same stripe of a PE's heap take turns. Their latch is in the line after that PE's doorbell,
# and has a bit for every 64th stripe.

cdef extern from *:
    """
    static inline int try_to_set(uint64_t *word, uint64_t bits) {
        uint64_t held = __atomic_load_n(word, __ATOMIC_RELAXED);
        return !(held & bits) && __atomic_compare_exchange_n(word, &held, held | bits, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    }
    static inline void clear_bits(uint64_t *word, uint64_t bits) { __atomic_fetch_and(word, ~bits, __ATOMIC_RELEASE); }
    """
    bint try_to_set(uint64_t *word, uint64_t bits) nogil
    void clear_bits(uint64_t *word, uint64_t bits) nogil
    int sched_yield() nogil

cdef enum:
    LATCH_OFFSET = 64
    STRIPE_BITS = 14  # a stripe holds whole units
    LONGEST_LATCHED = 256 * 1024  # bytes; no instruction moves more
    LATCH_SPIN_NS = 20000  # as long as a long copy; a yield would hand the CPU, and its cache, to another PE
    LATCH_PATIENCE_NS = 1000000000  # its holder may have been killed, or stopped in a debugger
    LONGEST_RINGING = 4096  # bytes. A longer write is data, and its flag follows; a sleeper would wake up for nothing

cdef struct Latch:
    uint64_t *word  # NULL if the access needs none
    uint64_t stripes


cdef inline Latch latch_of(Region region) noexcept:
    cdef Latch latch = Latch(NULL, 0)
    if region.allocation.window is None or region.count < 2 or region.count * region.dtype.itemsize > LONGEST_LATCHED:
        return latch
    cdef char *bell = <char *>region.allocation.window.bells[region.allocation.pe]
    cdef Py_ssize_t first = (region.allocation.offset + region.low) >> STRIPE_BITS
    cdef Py_ssize_t last = (region.allocation.offset + region.high - 1) >> STRIPE_BITS
    cdef uint64_t run = ~<uint64_t>0 >> (63 - min(last - first, 63))
    if bell:
        latch.word, latch.stripes = <uint64_t *>(bell + LATCH_OFFSET), run << (first & 63) | run >> (-first & 63)
    return latch


cdef inline void take(Latch latch) noexcept:
    cdef long long since
    if latch.word and not try_to_set(latch.word, latch.stripes):
        with nogil:
            since = now_ns()
            while not try_to_set(latch.word, latch.stripes) and now_ns() - since < LATCH_PATIENCE_NS:
                if now_ns() - since < LATCH_SPIN_NS:
                    cpu_relax()
                else:
                    sched_yield()


cdef inline void give_back(Latch latch) noexcept:
    if latch.word:
        clear_bits(latch.word, latch.stripes)


cpdef object run_access(action, tuple reads, tuple writes):
    """Return `action(*read_views, *write_views)`, or IRREGULAR, having done nothing, if a region has no plain view."""
    cdef Latch first = Latch(NULL, 0), second = first
    if not (are_reachable(reads, False) and are_reachable(writes, True)):
        return DECLINED
    if len(reads) == len(writes) == 1:
        source, target = <Region>PyTuple_GET_ITEM(reads, 0), <Region>PyTuple_GET_ITEM(writes, 0)
        first, second = latch_of(source), latch_of(target)
        if source.allocation.pe > target.allocation.pe:  # every PE takes them in one order
            first, second = second, first
        if first.word == second.word:
            first.stripes |= second.stripes
            second.word = NULL
    take(first)
    take(second)
    try:
        result = run_on_views(action, reads, writes)
    finally:
        give_back(second)
        give_back(first)
    for at in range(len(writes)):
        target = <Region>PyTuple_GET_ITEM(writes, at)
        if target.count * target.dtype.itemsize <= LONGEST_RINGING:
            ring(target.allocation)
    return result


cdef inline bint are_reachable(tuple regions, bint writing) except -1:
    for at in range(len(regions)):
        region = <Region?>PyTuple_GET_ITEM(regions, at)
        if not region.reachable(writing):
            return False
    return True


cdef inline object run_on_views(action, tuple reads, tuple writes):
    cdef Region region, source, target
    cdef Py_ssize_t at
    cdef Span[MAX_SPANS] spans
    if action is COPY and len(reads) == len(writes) == 1:
        source, target = <Region>PyTuple_GET_ITEM(reads, 0), <Region>PyTuple_GET_ITEM(writes, 0)
        if source.dense and target.dense and source.high - source.low == target.high - target.low:
            move(target.allocation.data + target.low, source.allocation.data + source.low, source.high - source.low)
            return None
    if action is TO_BYTES and len(reads) == 1 and not writes:
        source = reads[0]
        if source.dense:
            return source.allocation.data[source.low:source.high]
    if (
        isinstance(action, DenseAction) and len(reads) + len(writes) == (<DenseAction>action).operands
        and find_spans(spans, reads) and find_spans(spans + len(reads), writes)
    ):
        return (<DenseAction>action).run(spans)
    views = PyTuple_New(len(reads) + len(writes))
    for at in range(len(reads) + len(writes)):
        region = <Region>(reads[at] if at < len(reads) else writes[at - len(reads)])
        view = region.make_view(NDARRAY, at >= len(reads))
        Py_INCREF(view)
        PyTuple_SET_ITEM(views, at, view)
    return action(*views)
