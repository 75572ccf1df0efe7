# distutils: extra_compile_args = -O2
# cython: binding=True, cdivision=True
"""The common case of the hottest NumPy API calls, with no Python frame.

A shortcut acts only when its arguments are plainly right. Anything else, every error included, goes to the
general Python function that it stands in for.
"""

cimport numpy as cnp
from cpython.contextvars cimport get_value_no_default
from cpython.long cimport PyLong_AsLongAndOverflow
from libc.limits cimport LONG_MAX
from libc.stdint cimport int64_t, uint64_t

from pyshmem.memory.headers cimport K_UINT64, OP_SUM, OP_SWAP, bell_ring, linger, now_ns
from pyshmem.fabric.collectives cimport ALLGATHER, ALLREDUCE, ALLTOALL, BARRIER, BROADCAST, REDUCE_SCATTER, SYNC, CollectiveGroup, Unwatched
from pyshmem.memory.allocations cimport Allocation, DataType, allocation_behind, data_type, move

from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.fabric.collectives import COLLECTIVES, REDUCTIONS, UNWATCHED

cnp.import_array()
__tracebackhide__ = True

cdef extern from "words.h" nogil:
    uint64_t word_load(const void *word, int size)
    uint64_t word_update(void *word, int op, uint64_t operand, uint64_t expected, int kind, int size)
    bint word_compares(uint64_t a, int cmp, uint64_t b, int kind, int size)

cdef dict GENERAL = {}
cdef dict OPS = {name: code for code, name in enumerate(REDUCTIONS)}
cdef Unwatched unwatched = UNWATCHED
cdef object running_agent = RUNNING_AGENT
cdef DataType last_type = data_type("uint8")


def shortcut(general):
    """Decorator: put the shortcut of the same name in front of a general function."""
    GENERAL[general.__name__] = general
    quick = globals()[general.__name__]
    quick.__doc__, quick.__module__, quick.__wrapped__ = general.__doc__, "pyshmem", general
    return quick


cdef inline bint is_open() except -1:
    """Whether shortcuts are on, and the host is calling."""
    return unwatched.world is not None and get_value_no_default(running_agent) is None


cdef inline bint plain_pair(target, source) except -1:
    """Two C-contiguous arrays of one dtype, the first writable."""
    return (
        is_open() and cnp.PyArray_Check(target) and cnp.PyArray_Check(source)
        and cnp.PyArray_DESCR(<cnp.ndarray>target) == cnp.PyArray_DESCR(<cnp.ndarray>source)
        and cnp.PyArray_CHKFLAGS(<cnp.ndarray>target, cnp.NPY_ARRAY_C_CONTIGUOUS | cnp.NPY_ARRAY_WRITEABLE)
        and cnp.PyArray_IS_C_CONTIGUOUS(<cnp.ndarray>source)
    )


cdef inline bint is_live(array) except -1:
    cdef Allocation allocation = allocation_behind(array)
    return allocation is None or allocation.usable()


cdef inline long as_pe(number) except? -1:
    cdef int overflow
    cdef long pe = PyLong_AsLongAndOverflow(number, &overflow) if type(number) is int else -1
    return pe if pe < unwatched.world.size else -1


cdef inline bint apart(char *a, size_t a_bytes, char *b, size_t b_bytes) noexcept:
    return a + a_bytes <= b or b + b_bytes <= a


cdef bint transferred(target, source, number, bint is_put) except -1:
    if not plain_pair(target, source):
        return False
    cdef Allocation remote = allocation_behind(target if is_put else source)
    cdef long pe = as_pe(number)
    cdef size_t nbytes = cnp.PyArray_NBYTES(<cnp.ndarray>source)
    cdef char *to = cnp.PyArray_BYTES(<cnp.ndarray>target)
    cdef char *origin = cnp.PyArray_BYTES(<cnp.ndarray>source)
    if (pe < 0 or remote is None or remote.window is not unwatched.world.heap or remote.local is not None or not remote.usable()
            or nbytes > <size_t>cnp.PyArray_NBYTES(<cnp.ndarray>target) or not is_live(source if is_put else target)):
        return False
    cdef Py_ssize_t distance = remote.window.bases[pe] - remote.window.bases[remote.pe]
    if is_put:
        to += distance
    else:
        origin += distance
    if not apart(to, nbytes, origin, nbytes):
        return False
    mappings = remote.window.mappings  # another thread may finalize during a long move
    move(to, origin, nbytes)
    if remote.window.closed:
        return False
    if is_put:
        bell_ring(remote.window.bells[pe])
    return True


cdef bint collected(CollectiveGroup group, int collective, target, source, int op, long root) except -1:
    global last_type
    if not (plain_pair(target, source) and is_live(target) and is_live(source) and op >= 0 and root >= 0):
        return False
    cdef size_t written = cnp.PyArray_SIZE(<cnp.ndarray>target), read = cnp.PyArray_SIZE(<cnp.ndarray>source)
    cdef char *to = cnp.PyArray_BYTES(<cnp.ndarray>target)
    cdef char *origin = cnp.PyArray_BYTES(<cnp.ndarray>source)
    if <void *>cnp.PyArray_DESCR(<cnp.ndarray>source) != <void *>last_type.dtype:
        last_type = data_type(<object>cnp.PyArray_DESCR(<cnp.ndarray>source))
    cdef size_t blocks_read = group.size if collective in (ALLTOALL, REDUCE_SCATTER) else 1
    cdef size_t blocks_written = group.size if collective in (ALLGATHER, ALLTOALL) else 1
    cdef size_t count = read if blocks_read == 1 else read // blocks_read, block = count * last_type.itemsize
    if read != count * blocks_read or written != count * blocks_written:
        return False
    if (not apart(to, block * blocks_written, origin, block * blocks_read)
            and origin != to + (group.rank * block if collective == ALLGATHER else 0)):
        return False
    if collective >= ALLREDUCE and not group.reduces(last_type, op):
        return False
    group.transfer(collective, to, origin, count, last_type, op, root)
    return True


cdef inline int op_code(op) except? -1:
    return OPS.get(op, -1) if isinstance(op, str) else -1


def barrier_all():
    cdef CollectiveGroup group = unwatched.world
    if not is_open():
        return GENERAL["barrier_all"]()
    group.synchronise(BARRIER)


def sync_all():
    cdef CollectiveGroup group = unwatched.world
    if not is_open():
        return GENERAL["sync_all"]()
    group.synchronise(SYNC)


def put(target, source, pe, size=None, ctx=None):
    if not (size is None and ctx is None and transferred(target, source, pe, True)):
        GENERAL["put"](target, source, pe, size, ctx)


def get(target, source, pe, size=None, ctx=None):
    if not (size is None and ctx is None and transferred(target, source, pe, False)):
        GENERAL["get"](target, source, pe, size, ctx)


def put_nbi(target, source, pe, size=None, ctx=None):
    if not (size is None and ctx is None and transferred(target, source, pe, True)):
        GENERAL["put_nbi"](target, source, pe, size, ctx)


def get_nbi(target, source, pe, size=None, ctx=None):
    if not (size is None and ctx is None and transferred(target, source, pe, False)):
        GENERAL["get_nbi"](target, source, pe, size, ctx)


def quiet(ctx=None):
    if not is_open() or ctx is not None:  # otherwise every transfer ended with a fence
        GENERAL["quiet"](ctx)


def broadcast(target, source, root, size=None, team=None):
    if not (size is None and team is None and unwatched.world is not None
            and collected(unwatched.world, BROADCAST, target, source, OP_SUM, as_pe(root))):
        GENERAL["broadcast"](target, source, root, size, team)


def allgather(target, source, size=None, team=None):
    if not (size is None and team is None and collected(unwatched.world, ALLGATHER, target, source, OP_SUM, 0)):
        GENERAL["allgather"](target, source, size, team)


def alltoall(target, source, size=None, team=None):
    if not (size is None and team is None and collected(unwatched.world, ALLTOALL, target, source, OP_SUM, 0)):
        GENERAL["alltoall"](target, source, size, team)


def allreduce(target, source, op="sum", size=None, team=None):
    if not (size is None and team is None and collected(unwatched.world, ALLREDUCE, target, source, op_code(op), 0)):
        GENERAL["allreduce"](target, source, op, size, team)


def reduce_scatter(target, source, op="sum", size=None, team=None):
    if not (size is None and team is None and collected(unwatched.world, REDUCE_SCATTER, target, source, op_code(op), 0)):
        GENERAL["reduce_scatter"](target, source, op, size, team)


def collected_on(CollectiveGroup group not None, str collective, target, source, op, root):
    """The shortcut of a collective on another team. False, having done nothing, leaves it to the general function."""
    return collected(group, COLLECTIVES.index(collective), target, source, op_code(op), small_number(root, group.size - 1))


# Signals


cdef inline long small_number(number, long limit) except? -1:
    """The value of an int from 0 to `limit`, or -1."""
    cdef int overflow
    cdef long value = PyLong_AsLongAndOverflow(number, &overflow) if isinstance(number, int) else -1
    return value if 0 <= value <= limit else -1


cdef char *signal_word(signal) except? NULL:
    """The address of one live, aligned uint64 in this PE's heap, or NULL."""
    if not (is_open() and cnp.PyArray_Check(signal) and cnp.PyArray_ISCARRAY(<cnp.ndarray>signal)
            and cnp.PyArray_TYPE(<cnp.ndarray>signal) == cnp.NPY_UINT64 and cnp.PyArray_SIZE(<cnp.ndarray>signal) == 1):
        return NULL
    cdef Allocation home = allocation_behind(signal)
    if home is None or home.window is not unwatched.world.heap or home.local is not None or not home.usable():
        return NULL
    return cnp.PyArray_BYTES(<cnp.ndarray>signal)


cdef bint signalled(target, source, number, signal, value, sigop) except -1:
    cdef char *word = signal_word(signal)
    cdef long operand = small_number(value, LONG_MAX), adds = small_number(sigop, 1)
    if not (word and operand >= 0 and adds >= 0 and cnp.PyArray_Check(target)
            and apart(word, 8, cnp.PyArray_BYTES(<cnp.ndarray>target), cnp.PyArray_NBYTES(<cnp.ndarray>target))):
        return False
    cdef CollectiveGroup group = unwatched.world
    if not transferred(target, source, number, True):
        return False
    cdef long pe = number
    word_update(word + (group.heap.bases[pe] - group.heap.bases[group.heap.me]),
                OP_SUM if adds else OP_SWAP, operand, 0, K_UINT64, 8)
    bell_ring(group.heap.bells[pe])
    return True


def put_signal(target, source, pe, signal, value, sigop, size=None, ctx=None):
    if not (size is None and ctx is None and signalled(target, source, pe, signal, value, sigop)):
        GENERAL["put_signal"](target, source, pe, signal, value, sigop, size, ctx)


def put_signal_nbi(target, source, pe, signal, value, sigop, size=None, ctx=None):
    if not (size is None and ctx is None and signalled(target, source, pe, signal, value, sigop)):
        GENERAL["put_signal_nbi"](target, source, pe, signal, value, sigop, size, ctx)


def prompt_signal(signal, cmp, value):
    """What a signal holds, if it compares as asked before it is time to sleep. None leaves it to the general wait."""
    cdef char *word = signal_word(signal)
    cdef long comparison = small_number(cmp, 5), operand = small_number(value, LONG_MAX)
    if not (word and comparison >= 0 and operand >= 0):
        return None
    cdef bint crowded = unwatched.world.crowded
    cdef uint64_t seen = word_load(word, 8)
    cdef int64_t since
    if not word_compares(seen, comparison, operand, K_UINT64, 8):
        with nogil:
            since = now_ns()
            while not word_compares(seen, comparison, operand, K_UINT64, 8) and linger(since, crowded):
                seen = word_load(word, 8)
    return seen if word_compares(seen, comparison, operand, K_UINT64, 8) else None
