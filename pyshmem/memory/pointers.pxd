cimport cython

from pyshmem.memory.allocations cimport Allocation, DataType

cdef enum:
    MAX_AXES = 6
    MAX_SPANS = 3

ctypedef struct Span:
    char *data
    Py_ssize_t count, itemsize
    int kind
    void *dtype  # borrowed


@cython.final
cdef class Pointer:
    cdef readonly Allocation allocation
    cdef readonly Py_ssize_t offset
    cdef readonly DataType dtype
    cpdef Pointer view(self, dtype)
    cpdef Pointer on(self, int pe)
    cpdef Region region(self, count)


@cython.final
cdef class Region:
    cdef readonly Allocation allocation
    cdef readonly DataType dtype
    cdef readonly Py_ssize_t offset, count, low, high
    cdef readonly object indices
    cdef int axes
    cdef Py_ssize_t extents[MAX_AXES]
    cdef Py_ssize_t steps[MAX_AXES]
    cdef readonly bint dense
    cpdef bint reachable(self, bint writing) noexcept
    cpdef check(self, str call, bint writing)
    cpdef bytes span(self)
    cdef object make_view(self, array_type, bint writing)


cdef class DenseAction:
    cdef int operands
    cdef object run(self, const Span *spans)


cpdef bint is_local(Allocation allocation) except -1
cpdef object run_access(action, tuple reads, tuple writes)


cdef inline Region dense_region(Allocation allocation, Py_ssize_t offset, DataType dtype, Py_ssize_t count):
    """The caller knows that the count is not negative, and far from overflowing."""
    cdef Region region = Region.__new__(Region)
    region.allocation, region.dtype, region.offset, region.low = allocation, dtype, offset, offset
    region.count = region.extents[0] = count
    region.steps[0], region.axes, region.dense, region.high = dtype.itemsize, 1, True, offset + count * dtype.itemsize
    return region
