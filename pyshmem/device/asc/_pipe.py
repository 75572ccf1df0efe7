"""TPipe and TBufPool, which hand local memory to queues and buffers."""

from __future__ import annotations

from typing import Any

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import MTE1, M
from pyshmem.device.asc._buffers import Arena as Arena
from pyshmem.device.asc._buffers import CoreMemory as CoreMemory
from pyshmem.device.asc._buffers import Pipe, Provider, define_buffers
from pyshmem.device.asc._positions import PIPES_OF_EVENT, HardEvent, TPosition, member, memory_at
from pyshmem.device.asc._scalars import runtime_int32
from pyshmem.device.asc._tensors import LocalTensor
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.flags import PipePair

__all__ = ["TPipe", "TBufPool", "get_tpipe_ptr"]
__tracebackhide__ = True

_MOST_IN_POOL = 16

define_buffers(memory_at, LocalTensor.at, (M, MTE1))


class _Provider(Provider):
    def init_buf_pool(self, buf_pool: TBufPool, len: int = 0, share_buf: TBufPool | None = None) -> None:
        """Give a pool `len` bytes: fresh ones, or those at the start of `share_buf`."""
        if not isinstance(buf_pool, TBufPool) or not isinstance(share_buf, TBufPool | None):
            raise WrongType("init_buf_pool takes a TBufPool, its bytes, and perhaps a TBufPool to share them with")
        nbytes = whole_number(len, "init_buf_pool's len", 1, UINT32_MAX)
        arena, name = self._arena(buf_pool.position), f"{buf_pool.position.name} TBufPool"
        if share_buf is not None:
            arena = Arena(arena.memory.name, share_buf._arena(buf_pool.position).pool)
        buf_pool._own = Arena(arena.memory.name, arena.allocate(nbytes, name))
        self._adopt(buf_pool)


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


class TPipe(Pipe, _Provider):
    """The owner of a core's local memory and event ids. A kernel has one, which is destroyed when the kernel ends."""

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


def get_tpipe_ptr() -> TPipe:
    pipe = running_core().state(CoreMemory).pipe
    if pipe is None:
        raise InvalidState("get_tpipe_ptr finds no TPipe in this kernel", fix="make one first, with asc.TPipe()")
    return pipe


def pipes_of(event: HardEvent, call: str) -> PipePair:
    return PIPES_OF_EVENT[event if type(event) is HardEvent else member(HardEvent, event, f"{call}'s event")]
