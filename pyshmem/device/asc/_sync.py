"""Synchronisation between the pipes of a core, and the scalar unit's cache."""

from typing import Any

from pyshmem.base.arguments import member, whole_number
from pyshmem.base.pipes import PipeID
from pyshmem.device._values.positions import HardEvent, pipes_of
from pyshmem.device._values.tensors import GlobalTensor, Tensor
from pyshmem.errors import WrongType
from pyshmem.events.kinds import Drain, Flush
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.flags import EVENT_IDS, PipePair, event_name
from pyshmem.memory.dtypes import uint8

__all__ = ["set_flag", "wait_flag", "pipe_barrier", "data_sync_barrier", "data_cache_clean_and_invalid"]
__tracebackhide__ = True
_FREE_IDS = 6
_ON_NO_CORE = frozenset([HardEvent.M_V, HardEvent.V_M, HardEvent.MTE1_V, HardEvent.V_MTE1])
_ON_NO_950_CORE = _ON_NO_CORE | {HardEvent.MTE3_MTE1, HardEvent.MTE1_MTE3, HardEvent.FIX_MTE3}


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """For event `SRC_DST`, raise a one-bit flag once the earlier work of pipe SRC is complete."""
    core, pipes = running_core(), pipes_of(event, "set_flag")
    if pipes[0] is pipes[1]:
        _order_one_pipe("set_flag", core, pipes, event_id, is_barrier=True)
        return
    core.flags.set(pipes, event_id)
    if event_id >= _FREE_IDS or event in _ON_NO_950_CORE:
        _check_flag(core, pipes, event_id)


def _order_one_pipe(call: str, core: Core, pipes: PipePair, event_id: int, is_barrier: bool) -> None:
    """`V_V` and `FIX_FIX` have no flags. Their calls are barriers of that pipe, but the wait for `V_V` does nothing."""
    whole_number(event_id, f"the event id of {call}({event_name(pipes)})", 0, EVENT_IDS - 1)
    if is_barrier:
        core.pipe_barrier(pipes[0])


def _check_flag(core: Core, pipes: PipePair, event_id: int) -> None:
    name, ids, chip = event_name(pipes), core.flags.ids(pipes), core.launch.chip
    if HardEvent[name] in (_ON_NO_950_CORE if chip.generation == "A5" else _ON_NO_CORE):
        warn_hardware(core.pe, "no-such-event", f"no core of the {chip.name} has both pipes of event {name}")
    elif event_id >= _FREE_IDS and not (ids.is_ignored or ids.given_out >> int(event_id) & 1):
        warn_hardware(core.pe, "reserved-event-id", f"event id {event_id} of {name} is kept for the system")


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """For event `SRC_DST`, hold pipe DST until the flag is up, and lower it."""
    core, pipes = running_core(), pipes_of(event, "wait_flag")
    if pipes[0] is pipes[1]:
        _order_one_pipe("wait_flag", core, pipes, event_id, is_barrier=pipes[0] is PipeID.PIPE_FIX)
    else:
        core.flags.wait(pipes, event_id)


def pipe_barrier(pipe: PipeID) -> None:
    """Complete a pipe's earlier instructions before its later ones start. `PIPE_ALL` drains the core."""
    running_core().pipe_barrier(member(PipeID, pipe, "pipe_barrier's pipe"))


def data_sync_barrier(arg0: Any) -> None:
    """Complete the scalar unit's earlier accesses to the memory that a `MemDsbT` names."""
    from pyshmem.device._values.enums import MemDsbT

    core = running_core()
    if member(MemDsbT, arg0, "data_sync_barrier's argument") is not MemDsbT.DDR:  # no pipe waits for its stores to that
        core.tell(Drain("data_sync_barrier", PipeID.PIPE_S))


def data_cache_clean_and_invalid(entire_type: Any, dst: Any = None, dcci_dst: Any = None) -> None:
    """Write back and drop the scalar cache's line that holds `dst`, or all its lines. Memory here stays coherent."""
    from pyshmem.device._values.enums import CacheLine, DcciDst

    call = "data_cache_clean_and_invalid"
    if isinstance(dcci_dst, Tensor):  # pyasc documents both orders
        dst, dcci_dst = dcci_dst, dst
    is_entire = member(CacheLine, entire_type, f"{call}'s entire_type") is CacheLine.ENTIRE_DATA_CACHE
    scope = member(DcciDst, dcci_dst or 0, f"{call}'s dcci_dst")
    if not isinstance(dst, Tensor):
        raise WrongType(f"{call}'s dst must be a tensor, not {dst!r}")
    core = running_core()
    if scope in (DcciDst.CACHELINE_ALL, DcciDst.CACHELINE_OUT) and isinstance(dst, GlobalTensor):
        core.tell(Flush(None if is_entire else dst.pointer.view(uint8).region(1)))
