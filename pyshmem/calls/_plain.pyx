"""The faultless case of the ACLSHMEM calls that kernels make most.

Each function acts only when its arguments are plainly right, and otherwise leaves everything to the general call.
"""

from cpython.long cimport PyLong_AsLongAndOverflow
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t, uint64_t

from pyshmem.memory.pointers cimport Pointer
from pyshmem.memory.headers cimport K_INT32, K_UINT32, OP_SUM, OP_SWAP, bell_ring
from pyshmem.machine._cores cimport running_core
from pyshmem.memory.allocations cimport Allocation, DataType, move

cdef extern from "words.h" nogil:
    uint64_t word_update(void *word, int op, uint64_t operand, uint64_t expected, int kind, int size)


cdef inline long up_to(number, long most) except? -1:
    """The value of an int from 0 to `most`, or -1."""
    cdef int overflow
    cdef long value = PyLong_AsLongAndOverflow(number, &overflow) if isinstance(number, int) else -1
    return value if value <= most else -1


cdef inline char *span(Pointer pointer, Py_ssize_t nbytes) noexcept:
    """The address of live bytes of global memory, or NULL."""
    cdef Allocation allocation = pointer.allocation
    if not (allocation.usable() and 0 <= pointer.offset <= allocation.nbytes - nbytes):
        return NULL
    return allocation.data + pointer.offset


cdef inline char *span_on(Pointer pointer, Py_ssize_t nbytes, long pe) noexcept:
    """The same for this PE's symmetric address, on a PE of this host."""
    cdef Allocation allocation = pointer.allocation
    cdef char *here = span(pointer, nbytes)
    if not here or allocation.window is None or allocation.local is not None or not 0 <= pe < allocation.window.n_pes:
        return NULL
    cdef char **bases = allocation.window.bases
    return here + (bases[pe] - bases[allocation.pe]) if bases[pe] else NULL


def plain_put_signal(DataType dtype, dst, src, nelems, sig_addr, signal, sig_op, number):
    """Returns the signal word's old value, or None if it has done nothing. With no `dtype`, the pointers give the type."""
    if not (type(dst) is Pointer and type(src) is Pointer and type(sig_addr) is Pointer):
        return None
    cdef Pointer target = dst, source = src, word = sig_addr
    cdef long count = up_to(nelems, UINT32_MAX), value = up_to(signal, UINT32_MAX), adds = up_to(sig_op, 1)
    cdef long pe = up_to(number, UINT32_MAX)
    if (count | value | adds | pe) < 0 or source.dtype is not target.dtype or not (dtype is None or dtype is target.dtype):
        return None
    if word.dtype.kind != K_INT32 and word.dtype.kind != K_UINT32:
        return None
    cdef Py_ssize_t nbytes = count * target.dtype.itemsize
    cdef char *to = span_on(target, nbytes, pe)
    cdef char *origin = span(source, nbytes)
    cdef char *flag = span_on(word, 4, pe)
    if not (to and origin and flag) or <size_t>flag % 4 or (to < origin + nbytes and origin < to + nbytes):
        return None
    if source.allocation.window is None and source.allocation.space not in ("array", "device memory"):
        return None
    flags = running_core().made_flags
    if flags is not None and flags.stalls:  # the quiet before the signal would never end
        return None
    move(to, origin, nbytes)
    cdef uint32_t old = word_update(flag, OP_SUM if adds else OP_SWAP, value, 0, K_UINT32, 4)
    if word.allocation.window.bells[pe]:
        bell_ring(word.allocation.window.bells[pe])
    if word.dtype.kind == K_INT32:
        return <int32_t>old
    return old
