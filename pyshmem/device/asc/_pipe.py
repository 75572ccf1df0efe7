"""TPipe and TBufPool, which hand local memory to queues and buffers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.sites import Site, user_site
from pyshmem.device.asc._positions import PIPES_OF_EVENT, HardEvent, TPosition, member, memory_at
from pyshmem.device.asc._queues import MOST_BUFFERS, TBuf, TQueBind
from pyshmem.device.asc._scalars import runtime_int32
from pyshmem.device.asc._tensors import whole_blocks
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, OutOfMemory, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.flags import Event
from pyshmem.machine.local_memory import ALIGNMENTS
from pyshmem.machine.pipes import ALL, CUBE, MTE1, M
from pyshmem.native.memory import Allocation

__all__ = ["TPipe", "TBufPool", "get_tpipe_ptr"]
__tracebackhide__ = True

_MOST_IN_POOL = 16
_HELD_ON_CUBE = 0b111  # the ids of M_MTE1 that a TPipe keeps for itself


class Arena:
    """Hands out a memory, or a pool's part of it, from the bottom up."""

    def __init__(self, memory: str, pool: Allocation | None = None) -> None:
        self.memory, self._pool = running_core().physical.memory(memory), pool
        self.live: list[Allocation] = []

    @property
    def top(self) -> int:
        """Where the next buffer will start."""
        end = self.live[-1].offset + self.live[-1].nbytes if self.live else self._pool.offset if self._pool else 0
        return end + -end % ALIGNMENTS[self.memory.name]

    def allocate(self, nbytes: int, name: str) -> Allocation:
        start, nbytes, pool = self.top, whole_blocks(nbytes), self._pool
        if pool is not None and start + nbytes > pool.offset + pool.nbytes:
            raise OutOfMemory(
                f"{nbytes} bytes do not fit in {pool}, of which {start - pool.offset} are taken"
                + "".join(f"\n  at {buffer.offset}: {buffer}" for buffer in self.live),
                fix="give init_buf_pool more bytes, or use smaller tiles",
                code=KernelError.code,
            )
        self.live.append(self.memory.claim(start, nbytes, name, self.live))
        return self.live[-1]


class CoreMemory:
    """A core's TPipe, and the arenas that it shares with the tensors that the compiler would allocate."""

    def __init__(self) -> None:
        self.pipe: TPipe | None = None
        self.arenas: dict[str, Arena] = {}

    def arena(self, position: TPosition) -> Arena:
        name = memory_at(position)
        return self.arenas.get(name) or self.arenas.setdefault(name, Arena(name))


class _Provider:
    """What TPipe and TBufPool have in common."""

    def __init__(self, most_buffers: int) -> None:
        self._most_buffers, self._buffers = most_buffers, 0
        self._queues: dict[TQueBind, None] = {}
        self._pools: dict[TBufPool, None] = {}

    def init_buffer(
        self, que: TQueBind | TBuf | None = None, num: int | None = None, len: int | None = None, *, buf: Any = None
    ) -> None:
        """`init_buffer(que, num, len)` gives a queue `num` buffers of `len` bytes. A TBuf gets `num` bytes."""
        holder = buf if que is None else que
        if isinstance(holder, TBuf) and (num is None) != (len is None):
            count, nbytes = 1, len if num is None else num
        elif isinstance(holder, TQueBind) and num is not None and len is not None:
            count, nbytes = whole_number(num, "init_buffer's num", 1, MOST_BUFFERS), len
        else:
            raise WrongType("init_buffer takes a queue, a number of buffers and their bytes, or a TBuf and its bytes")
        nbytes = whole_number(nbytes, "init_buffer's length", 0, UINT32_MAX)
        arena = self._arena(holder.position)
        if self._buffers + count > self._most_buffers:
            raise KernelError(
                f"a {type(self).__name__} holds at most {self._most_buffers} buffers, but this makes "
                f"{self._buffers + count}",
                fix="take several tensors from one TBuf, with get_with_offset",
            )
        name = f"{holder.position.name} {type(holder).__name__} buffer"
        buffers = [arena.allocate(nbytes, name) for _ in range(count)]
        self._buffers += count
        if isinstance(holder, TQueBind):
            _drain(holder)
            self._queues[holder] = None
        holder._take(buffers)

    def init_buf_pool(self, buf_pool: TBufPool, len: int = 0, share_buf: TBufPool | None = None) -> None:
        """Give a pool `len` bytes: fresh ones, or those at the start of `share_buf`."""
        if not isinstance(buf_pool, TBufPool) or not isinstance(share_buf, TBufPool | None):
            raise WrongType("init_buf_pool takes a TBufPool, its bytes, and perhaps a TBufPool to share them with")
        nbytes = whole_number(len, "init_buf_pool's len", 1, UINT32_MAX)
        arena, name = self._arena(buf_pool.position), f"{buf_pool.position.name} TBufPool"
        if share_buf is not None:
            arena = Arena(arena.memory.name, share_buf._arena(buf_pool.position)._pool)
        buf_pool._own = Arena(arena.memory.name, arena.allocate(nbytes, name))
        buf_pool._buffers = 0
        self._pools[buf_pool] = None

    def _arena(self, position: TPosition) -> Arena:
        raise NotImplementedError

    def _drain(self) -> None:
        for queue in self._queues:
            _drain(queue)
        for pool in self._pools:
            pool._drain()
        self._buffers = 0


class TBufPool(_Provider):
    """A part of UB or L1, for one stage of a kernel. Pools that share their bytes take turns, with `reset` between."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        super().__init__(whole_number(buf_id_size, "a TBufPool's buf_id_size", 1, _MOST_IN_POOL))
        self.position = member(TPosition, pos, "a TBufPool's pos")
        if memory_at(self.position) not in ("UB", "L1"):
            raise InvalidArgument(f"a TBufPool must be in UB or L1, but {self.position.name} is not")
        self._own: Arena | None = None

    def reset(self) -> None:
        """Wait for the queues' flags, and start again with an empty pool."""
        arena = self._arena(self.position)
        self._drain()
        arena.live.clear()

    def _arena(self, position: TPosition) -> Arena:
        if self._own is None:
            raise KernelError("this TBufPool has no memory", fix="call pipe.init_buf_pool(pool, nbytes) first")
        if memory_at(position) != self._own.memory.name:
            raise InvalidArgument(f"a TBufPool in {self._own.memory.name} has no memory for position {position.name}")
        return self._own


class TPipe(_Provider):
    """The owner of a core's local memory and event ids. A kernel has one, which is destroyed when the kernel ends."""

    def __init__(self) -> None:
        super().__init__(MOST_BUFFERS)
        self._site: Site | None = user_site()
        self.init()
        running_core().at_end.append(self._destruct)

    def init(self) -> None:
        """Start again after `destroy`."""
        core = running_core()
        memory = core.state(CoreMemory)
        if memory.pipe not in (None, self):
            raise InvalidState(
                f"a kernel has one TPipe at a time, and the one made at {memory.pipe and memory.pipe._site} is live",
                fix="pass that one around, or call get_tpipe_ptr()",
            )
        memory.pipe = self
        if core.kind == CUBE:
            core.flags.ids((M, MTE1)).reserved |= _HELD_ON_CUBE

    def reset(self) -> None:
        """Wait for the queues' flags, and start again with empty memories."""
        memory = self._memory()
        self._drain()
        memory.arenas.clear()

    def destroy(self) -> None:
        """As `reset`, and then drain every pipe."""
        self._end(lambda site: True)

    def destroy_without_pipe_all(self) -> None:
        """As `destroy`, but work still under way stays so. A SuperKernel's sub-function ends with this."""
        self._end(lambda site: False)

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        """The lowest free id, which is reserved until `release_event_id`."""
        return runtime_int32(running_core().flags.reserve(pipes_of(event, "alloc_event_id")))

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        """The lowest free id, which is not reserved."""
        return runtime_int32(running_core().flags.free_id(pipes_of(event, "fetch_event_id")))

    def release_event_id(self, id: int, event: HardEvent = HardEvent.V_S) -> None:
        running_core().flags.release(pipes_of(event, "release_event_id"), id)

    def get_base_addr(self, logic_pos: TPosition) -> Any:
        """Every local memory starts at address 0."""
        memory_at(member(TPosition, logic_pos, "get_base_addr's logic_pos"))
        return runtime_int32(0)

    def _destruct(self) -> None:
        self._end(running_core().launch.drains_at_end)

    def _end(self, drains: Callable[[Site | None], bool]) -> None:
        core = running_core()
        memory = core.state(CoreMemory)
        if memory.pipe is self:
            self._drain()
            memory.arenas.clear()
            memory.pipe = None
            if core.kind == CUBE:
                core.flags.ids((M, MTE1)).reserved &= ~_HELD_ON_CUBE
            if drains(self._site):
                core.pipe_barrier(ALL)

    def _memory(self) -> CoreMemory:
        memory = running_core().state(CoreMemory)
        if memory.pipe is not self:
            raise InvalidState("this TPipe was destroyed, or belongs to another core", fix="call pipe.init() first")
        return memory

    def _arena(self, position: TPosition) -> Arena:
        return self._memory().arena(position)


def get_tpipe_ptr() -> TPipe:
    pipe = running_core().state(CoreMemory).pipe
    if pipe is None:
        raise InvalidState("get_tpipe_ptr finds no TPipe in this kernel", fix="make one first, with asc.TPipe()")
    return pipe


def pipes_of(event: HardEvent, call: str) -> Event:
    return PIPES_OF_EVENT[event if type(event) is HardEvent else member(HardEvent, event, f"{call}'s event")]


def _drain(queue: TQueBind) -> None:
    for buffer in queue._enqueued():
        raise KernelError(
            f"{buffer} is enqueued and never dequeued, so its flag is set and never waited for, "
            "and would release a later wait early",
            fix="call deque for every enque",
        )
    queue.free_all_event()
