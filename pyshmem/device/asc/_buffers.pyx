"""Handing local memory to a kernel's queues and buffers: the parts of TPipe, TBufPool and TBuf that every core runs."""

cimport cython

from pyshmem.memory.pointers cimport Pointer
from pyshmem.machine.core cimport Core, running_core
from pyshmem.location.frames cimport user_site
from pyshmem.base.arguments cimport whole_number
from pyshmem.machine.local_memory cimport LocalMemory, PhysicalCore
from pyshmem.memory.allocations cimport Allocation, data_type

from math import prod

from pyshmem.errors import InvalidState, KernelError, OutOfMemory, WrongType
from pyshmem.device._scalars import plain
from pyshmem.machine._tensors import Queue

__tracebackhide__ = True

MOST_BUFFERS = 64

cdef enum:
    BLOCK = 32
    HELD_ON_CUBE = 0b111  # the ids of M_MTE1 that a TPipe keeps for itself

cdef object UINT32_MAX = 2**32 - 1
cdef object memory_at = None, local_tensor_at = None, M_MTE1 = None


def define_buffers(memory_of_position, make_local_tensor, m_mte1):
    """Give what names a position's memory, `LocalTensor.at`, and the event from pipe M to pipe MTE1."""
    global memory_at, local_tensor_at, M_MTE1
    memory_at, local_tensor_at, M_MTE1 = memory_of_position, make_local_tensor, m_mte1


@cython.final
cdef class Arena:
    """Hands out a memory, or a pool's part of it, from the bottom up."""

    cdef readonly LocalMemory memory
    cdef readonly Allocation pool
    cdef readonly list live

    def __init__(self, memory, Allocation pool=None):
        self.memory, self.pool, self.live = PhysicalCore.memory(running_core().physical, memory), pool, []

    @property
    def top(self):
        """Where the next buffer will start."""
        return self.next_start()

    cdef Py_ssize_t next_start(self) except -1:
        cdef Py_ssize_t end = 0 if self.pool is None else self.pool.offset
        if self.live:
            end = (<Allocation>self.live[-1]).offset + (<Allocation>self.live[-1]).nbytes
        return end + -end % self.memory.alignment

    cpdef Allocation allocate(self, wanted, name):
        cdef Py_ssize_t start = self.next_start()
        cdef Allocation pool = self.pool
        nbytes = wanted + -wanted % BLOCK
        if pool is not None and start + nbytes > pool.offset + pool.nbytes:
            raise OutOfMemory(
                f"{nbytes} bytes do not fit in {pool}, of which {start - pool.offset} are taken"
                + "".join([f"\n  at {buffer.offset}: {buffer}" for buffer in self.live]),
                fix="give init_buf_pool more bytes, or use smaller tiles",
                code=KernelError.code,
            )
        self.live.append(LocalMemory.claim(self.memory, start, nbytes, name, self.live))
        return self.live[-1]


@cython.final
cdef class CoreMemory:
    """A core's TPipe, and the arenas that it shares with the tensors that the compiler would allocate."""

    cdef readonly Pipe pipe
    cdef dict arenas

    def __init__(self):
        self.arenas = {}

    cpdef Arena arena(self, position):
        name = memory_at(position)
        arena = self.arenas.get(name)
        if arena is None:
            arena = self.arenas[name] = Arena(name)
        return arena


cdef class Buffer:
    """A TBuf's buffer, and the tensors over it."""

    cdef public object position
    cdef readonly Allocation _buffer

    def get(self, dtype, len=None, shape=None):
        """The whole buffer, or its first `len` elements."""
        if shape is None and isinstance(len, (tuple, list)):
            len, shape = None, len
        return Buffer._tensor(self, "TBuf.get", dtype, len or (shape and prod(map(plain, shape))) or None, 0)

    cpdef _tensor(self, call, dtype, size, Py_ssize_t offset):
        if self._buffer is None:
            raise KernelError("this TBuf has no memory", fix="call pipe.init_buffer(buf, nbytes) first")
        if dtype is None:
            raise WrongType(f"{call} needs a dtype, as a TBuf is only bytes", fix="give one, such as asc.float16")
        cdef Pointer pointer = Pointer.__new__(Pointer)
        pointer.allocation, pointer.offset, pointer.dtype = self._buffer, offset, data_type(dtype)
        if size is not None:
            size = whole_number(size, f"{call}'s length")
            pointer.region(size).check(call, False)
        return local_tensor_at(pointer, size, self.position)


cdef class Provider:
    """What TPipe and TBufPool have in common."""

    cdef int most_buffers, buffers
    cdef dict queues, pools

    def __init__(self, int most_buffers):
        self.most_buffers, self.queues, self.pools = most_buffers, {}, {}

    def init_buffer(self, que=None, num=None, len=None, *, buf=None):
        """`init_buffer(que, num, len)` gives a queue `num` buffers of `len` bytes. A TBuf gets `num` bytes."""
        cdef int count
        holder = buf if que is None else que
        if isinstance(holder, Buffer) and (num is None) != (len is None):
            count, nbytes = 1, len if num is None else num
        elif isinstance(holder, Queue) and num is not None and len is not None:
            count, nbytes = whole_number(num, "init_buffer's num", 1, MOST_BUFFERS), len
        else:
            raise WrongType("init_buffer takes a queue, a number of buffers and their bytes, or a TBuf and its bytes")
        nbytes = whole_number(nbytes, "init_buffer's length", 0, UINT32_MAX)
        cdef Arena arena = self._arena(holder.position)
        if self.buffers + count > self.most_buffers:
            raise KernelError(
                f"a {type(self).__name__} holds at most {self.most_buffers} buffers, but this makes "
                f"{self.buffers + count}",
                fix="take several tensors from one TBuf, with get_with_offset",
            )
        name = f"{holder.position._name_} {type(holder).__name__} buffer"
        buffers = [arena.allocate(nbytes, name) for _ in range(count)]
        self.buffers += count
        if isinstance(holder, Buffer):
            (<Buffer>holder)._buffer = buffers[0]
        else:
            drain_queue(holder)
            self.queues[holder] = None
            holder._take(buffers)

    def _adopt(self, Provider pool not None):
        """A pool has been given some of this one's memory."""
        pool.buffers, self.pools[pool] = 0, None

    cpdef Arena _arena(self, position):
        raise NotImplementedError

    cpdef _drain(self):
        for queue in self.queues:
            drain_queue(queue)
        for pool in self.pools:
            (<Provider>pool)._drain()
        self.buffers = 0


cdef class Pipe(Provider):
    """The life of a TPipe, which is destroyed when its kernel ends."""

    cdef object site

    def __init__(self):
        self.most_buffers, self.queues, self.pools, self.site = MOST_BUFFERS, {}, {}, user_site()
        self.init()
        running_core().at_end.append(self._destruct)

    cpdef init(self):
        """Start again after `destroy`."""
        cdef Core core = running_core()
        cdef CoreMemory memory = core.state(CoreMemory)
        if memory.pipe is not None and memory.pipe is not self:
            raise InvalidState(
                f"a kernel has one TPipe at a time, and the one made at {memory.pipe.site} is live",
                fix="pass that one around, or call get_tpipe_ptr()",
            )
        memory.pipe = self
        if core.physical.is_cube:
            core.flags.ids(M_MTE1).reserved |= HELD_ON_CUBE

    def reset(self):
        """Wait for the queues' flags, and start again with empty memories."""
        cdef CoreMemory memory = self.own_memory()
        self._drain()
        memory.arenas.clear()

    def destroy(self):
        """As `reset`, and then drain every pipe."""
        if self.end():
            running_core().drain()

    def destroy_without_pipe_all(self):
        """As `destroy`, but work still under way stays so. A SuperKernel's sub-function ends with this."""
        self.end()

    def _destruct(self):
        cdef Core core = running_core()
        if self.end() and core.launch.drains_at_end(self.site):
            core.drain()

    cpdef Arena _arena(self, position):
        return self.own_memory().arena(position)

    cdef bint end(self) except -1:
        """Returns whether it was live."""
        cdef Core core = running_core()
        cdef CoreMemory memory = core.state(CoreMemory)
        if memory.pipe is not self:
            return False
        Provider._drain(self)
        memory.arenas.clear()
        memory.pipe = None
        if core.physical.is_cube:
            core.flags.ids(M_MTE1).reserved &= ~HELD_ON_CUBE
        return True

    cdef CoreMemory own_memory(self):
        cdef CoreMemory memory = running_core().state(CoreMemory)
        if memory.pipe is not self:
            raise InvalidState("this TPipe was destroyed, or belongs to another core", fix="call pipe.init() first")
        return memory


cdef int drain_queue(queue) except -1:
    for buffer in queue._enqueued():
        raise KernelError(
            f"{buffer} is enqueued and never dequeued, so its flag is set and never waited for, "
            "and would release a later wait early",
            fix="call deque for every enque",
        )
    queue.free_all_event()
    return 0
