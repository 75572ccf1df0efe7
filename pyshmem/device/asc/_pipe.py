# Compiled: every core of every launch sets up its buffers.
"""TPipe and TBufPool, which hand local memory to queues and buffers."""

from __future__ import annotations

from typing import Any, Final, final

from pyshmem.base.arguments import UINT32_MAX, Whole, member, whole_number
from pyshmem.base.pipes import MTE1, M
from pyshmem.device._instructions.atomic_mode import AtomicMode, set_atomic_none
from pyshmem.device._values.positions import HardEvent, TPosition, memory_at, pipes_of
from pyshmem.device._values.scalars import runtime_int32
from pyshmem.device._values.tensors import BLOCK
from pyshmem.device.asc._queues import (
    MOST_BUFFERS,
    TBuf,
    TQueBind,
    buffer_states,
    drain_queue,
    give_buffers,
    keep_event_ids,
)
from pyshmem.device.asc._vector.lanes import MaskRegister
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, OutOfMemory, WrongType
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import LocalMemory
from pyshmem.memory.allocations import Allocation

__all__ = ["TPipe", "TBufPool", "get_tpipe_ptr"]
__tracebackhide__ = True

_MOST_IN_POOL: Final = 16
_HELD_ON_CUBE: Final = 3  # a TPipe keeps this many ids of M_MTE1 for itself


@final
class Arena:
    """Hands out a memory, or a pool's part of it, from the bottom up. `top` is where the next buffer will start."""

    memory: LocalMemory
    pool: Allocation | None
    live: list[Allocation]
    top: int

    def __init__(self, memory: str, pool: Allocation | None = None) -> None:
        self.memory, self.pool = running_core().physical.memory(memory), pool
        self.clear()

    def clear(self) -> None:
        self.live = []
        self.top = 0 if self.pool is None else self.pool.offset

    def allocate(self, wanted: Whole, name: str) -> Allocation:
        start, pool, nbytes = self.top, self.pool, wanted + -wanted % BLOCK
        if pool is not None and start + nbytes > pool.offset + pool.nbytes:
            raise OutOfMemory(
                f"{nbytes} bytes do not fit in {pool}, of which {start - pool.offset} are taken"
                + "".join([f"\n  at {buffer.offset}: {buffer}" for buffer in self.live]),
                fix="give init_buf_pool more bytes, or use smaller tiles",
                code=KernelError.code,
            )
        buffer, end = self.memory.claim(start, nbytes, name, self.live), start + nbytes
        self.live.append(buffer)
        self.top = end + -end % self.memory.alignment
        return buffer


@final
class CoreMemory:
    """A core's TPipe, and the arenas that it shares with the tensors that the compiler would allocate."""

    pipe: TPipe | None
    _arenas: dict[str, Arena]

    def __init__(self) -> None:
        self._arenas = {}

    def arena(self, position: TPosition) -> Arena:
        name = memory_at(position)
        arena: Arena | None = self._arenas.get(name)
        if arena is None:
            arena = self._arenas[name] = Arena(name)
        return arena


class _Provider:
    """What TPipe and TBufPool have in common."""

    _most_buffers: int
    _buffers: int
    _queues: dict[TQueBind, None]
    _pools: dict[_Provider, None]
    __dict__: dict[str, Any]
    __weakref__: Any

    def init_buffer(
        self, que: Any = None, num: Whole | None = None, len: Whole | None = None, *, buf: Any = None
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
        arena: Arena = self._arena(holder.position)
        if self._buffers + count > self._most_buffers:
            raise KernelError(
                f"a {type(self).__name__} holds at most {self._most_buffers} buffers, but this makes "
                f"{self._buffers + count}",
                fix="take several tensors from one TBuf, with get_with_offset",
            )
        name = f"{holder.position._name_} {type(holder).__name__} buffer"
        if isinstance(holder, TBuf):
            plain: TBuf = holder
            plain._buffer = arena.allocate(nbytes, name)
        else:
            give_buffers(holder, [arena.allocate(nbytes, name) for _ in range(count)])
            self._queues[holder] = None
            if isinstance(self, TPipe):
                keep_event_ids(holder)
        self._buffers += count

    def init_buf_pool(self, buf_pool: Any, len: Whole = 0, share_buf: Any = None) -> None:
        """Give a pool `len` bytes: fresh ones, or those at the start of `share_buf`."""
        if not isinstance(buf_pool, TBufPool) or not (share_buf is None or isinstance(share_buf, TBufPool)):
            raise WrongType("init_buf_pool takes a TBufPool, its bytes, and perhaps a TBufPool to share them with")
        nbytes = whole_number(len, "init_buf_pool's len", 1, UINT32_MAX)
        pool: TBufPool = buf_pool
        shared: TBufPool | None = share_buf
        arena: Arena = self._arena(pool.position)
        if shared is not None:
            arena = Arena(arena.memory.name, shared._arena(pool.position).pool)
        pool._own = Arena(arena.memory.name, arena.allocate(nbytes, f"{pool.position.name} TBufPool"))
        pool._buffers, self._pools[pool] = 0, None

    def _arena(self, position: TPosition) -> Arena:
        raise NotImplementedError

    def _drain(self) -> None:
        pool: _Provider
        for queue in self._queues:
            drain_queue(queue)
        for pool in self._pools:
            pool._drain()
        self._buffers = 0


class TBufPool(_Provider):
    """A part of UB or L1, for one stage of a kernel. Pools that share their bytes take turns, with `reset` between."""

    position: TPosition
    _own: Arena | None

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: Whole = 4) -> None:
        self._most_buffers = whole_number(buf_id_size, "a TBufPool's buf_id_size", 1, _MOST_IN_POOL)
        self._queues, self._pools = {}, {}
        self.position = member(TPosition, pos, "a TBufPool's pos")
        if memory_at(self.position) not in ("UB", "L1"):
            raise InvalidArgument(f"a TBufPool must be in UB or L1, but {self.position.name} is not")

    def reset(self) -> None:
        """Wait for the queues' flags, and start again with an empty pool."""
        arena = self._arena(self.position)
        self._drain()
        arena.clear()

    def _arena(self, position: TPosition) -> Arena:
        if self._own is None:
            raise KernelError("this TBufPool has no memory", fix="call pipe.init_buf_pool(pool, nbytes) first")
        if memory_at(position) != self._own.memory.name:
            raise InvalidArgument(f"a TBufPool in {self._own.memory.name} has no memory for position {position.name}")
        return self._own


class TPipe(_Provider):
    """The owner of a core's local memory and event ids. A kernel has one, which is destroyed when the kernel ends."""

    _site: Site | None

    def __init__(self) -> None:
        self._most_buffers, self._queues, self._pools, self._site = MOST_BUFFERS, {}, {}, user_site()
        self.init()
        core: Core = running_core()
        core.at_end.append(self._destruct)
        _reset_registers(core)

    def init(self) -> None:
        """Start again after `destroy`. A live TPipe keeps its buffers and ids, which on hardware it forgets."""
        core: Core = running_core()
        memory: CoreMemory = core.state(CoreMemory)
        if memory.pipe is not None and memory.pipe is not self:
            raise InvalidState(
                f"a kernel has one TPipe at a time, and the one made at {memory.pipe._site} is live",
                fix="pass that one around, or call get_tpipe_ptr()",
            )
        if memory.pipe is None:
            core.free_event_ids()
        if core.physical.is_cube:
            core.flags.set_for_pipe((M, MTE1), _HELD_ON_CUBE)
        memory.pipe = self

    def reset(self) -> None:
        """Wait for the queues' flags, and start again with empty memories, free ids, no atomic mode and a full mask."""
        memory = self._own_memory()
        self._drain()
        memory._arenas.clear()
        core: Core = running_core()
        core.free_event_ids()
        _reset_registers(core)

    def destroy(self) -> None:
        """Wait for the queues' flags, give up the memories, and then drain every pipe."""
        if self._end():
            running_core().drain("TPipe.destroy")

    def destroy_without_pipe_all(self) -> None:
        """As `destroy`, but work still under way stays so. A SuperKernel's sub-function ends with this."""
        self._end()

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        """The lowest free id, which is reserved until `release_event_id`."""
        return runtime_int32(running_core().flags.reserve(pipes_of(event, "alloc_event_id")))

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Any:
        """The lowest free id, which is not reserved."""
        return runtime_int32(running_core().flags.free_id(pipes_of(event, "fetch_event_id")))

    def release_event_id(self, id: Whole, event: HardEvent = HardEvent.V_S) -> None:
        running_core().flags.release(pipes_of(event, "release_event_id"), id)

    def get_base_addr(self, logic_pos: TPosition) -> Any:
        """Every local memory starts at address 0."""
        memory_at(member(TPosition, logic_pos, "get_base_addr's logic_pos"))
        return runtime_int32(0)

    def _destruct(self) -> None:
        core: Core = running_core()
        if self._end() and core.launch.drains_at_end(self._site):
            core.drain("end of kernel")

    def _arena(self, position: TPosition) -> Arena:
        return self._own_memory().arena(position)

    def _end(self) -> bool:
        """Returns whether it was live."""
        core: Core = running_core()
        memory: CoreMemory = core.state(CoreMemory)
        if memory.pipe is not self:
            return False
        self._drain()
        memory._arenas.clear()
        memory.pipe = None
        if core.physical.is_cube:
            core.flags.wait_for_pipe((M, MTE1), _HELD_ON_CUBE, self._site)
        return True

    def _own_memory(self) -> CoreMemory:
        memory: CoreMemory = running_core().state(CoreMemory)
        if memory.pipe is not self:
            raise InvalidState("this TPipe was destroyed, or belongs to another core", fix="call pipe.init() first")
        return memory


def _reset_registers(core: Core) -> None:
    """As `init_soc_state`, but it makes no register that the kernel has not used."""
    if core.state_if_used(AtomicMode) is not None:
        set_atomic_none()
    mask = core.state_if_used(MaskRegister)
    if mask is not None:
        mask.reset()


def queue_states() -> dict[Allocation, str]:
    """For a debugger: the state of each buffer of the running core's queues."""
    pipe, states = running_core().state(CoreMemory).pipe, {}
    providers: list[_Provider] = [] if pipe is None else [pipe]
    provider: _Provider
    for provider in providers:
        providers += provider._pools
        for queue in provider._queues:
            states.update(buffer_states(queue))
    return states


def get_tpipe_ptr() -> TPipe:
    pipe: TPipe | None = running_core().state(CoreMemory).pipe
    if pipe is None:
        raise InvalidState("get_tpipe_ptr finds no TPipe in this kernel", fix="make one first, with asc.TPipe()")
    return pipe
