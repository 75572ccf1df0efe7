"""ACLSHMEM calls that run in stream order. Their arguments are checked at once; with None, they run at once too."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pyshmem.base.constants import ACLSHMEM_TEAM_WORLD
from pyshmem.calls.barrier import meet
from pyshmem.calls.operands import GET, PUT, FamilyCall, regions
from pyshmem.calls.reach import check_started
from pyshmem.calls.teams import team_unless_invalid
from pyshmem.calls.waiting import signal_wait
from pyshmem.events.kinds import Waited
from pyshmem.events.routes import Engine
from pyshmem.fabric.signals import signal_update
from pyshmem.fabric.waits import Wait
from pyshmem.host._caller import host_caller
from pyshmem.location.frames import user_site
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.session import this_npu

__all__ = [
    "aclshmem_handle_t",
    "aclshmemx_putmem_on_stream",
    "aclshmemx_getmem_on_stream",
    "aclshmemx_quiet_on_stream",
    "aclshmemx_signal_op_on_stream",
    "aclshmemx_signal_wait_until_on_stream",
    "aclshmemx_barrier_on_stream",
    "aclshmemx_barrier_all_on_stream",
    "aclshmemx_handle_wait",
]

_Block = Callable[[Wait], None]


@dataclass(slots=True)
class aclshmem_handle_t:
    team_id: int = ACLSHMEM_TEAM_WORLD


def aclshmemx_putmem_on_stream(dst: Any, src: Any, elem_size: int, pe: int, stream: Stream | None = None) -> None:
    """Put `elem_size` bytes on PE `pe`."""
    _transfer("aclshmemx_putmem_on_stream", PUT, dst, src, elem_size, pe, stream)


def aclshmemx_getmem_on_stream(dst: Any, src: Any, elem_size: int, pe: int, stream: Stream | None = None) -> None:
    """Get `elem_size` bytes from PE `pe`."""
    _transfer("aclshmemx_getmem_on_stream", GET, dst, src, elem_size, pe, stream)


def aclshmemx_quiet_on_stream(stream: Stream | None = None) -> None:
    caller = host_caller()
    _submit("aclshmemx_quiet_on_stream", stream, lambda block: caller.quiet())


def aclshmemx_signal_op_on_stream(
    sig_addr: Any, signal: int, sig_op: int, pe: int, stream: Stream | None = None
) -> None:
    """Set or add to a signal word on PE `pe`, after the stream's earlier work."""
    call, caller = "aclshmemx_signal_op_on_stream", host_caller()
    update, word = signal_update(call, sig_addr, signal, sig_op, pe)
    caller.check_signal(call, update, word)

    def work(block: _Block) -> None:
        caller.quiet()
        caller.update_signal(call, update, word)

    _submit(call, stream, work)


def aclshmemx_signal_wait_until_on_stream(sig_addr: Any, cmp: int, value: int, stream: Stream | None = None) -> None:
    """Hold the stream's later work until `word cmp value` holds."""
    call, pe = "aclshmemx_signal_wait_until_on_stream", host_caller().pe
    wait = signal_wait(call, sig_addr, cmp, value)

    def work(block: _Block) -> None:
        wait.watch.words.check(call, False)
        block(wait)
        pe.door.tell(Waited(call, wait.watch))

    _submit(call, stream, work)


def aclshmemx_barrier_on_stream(team: int, stream: Stream | None = None) -> None:
    """Hold the stream until every member has reached a barrier of this team on a stream or in a kernel."""
    _barrier("aclshmemx_barrier_on_stream", team, stream)


def aclshmemx_barrier_all_on_stream(stream: Stream | None = None) -> None:
    _barrier("aclshmemx_barrier_all_on_stream", ACLSHMEM_TEAM_WORLD, stream)


def aclshmemx_handle_wait(handle: aclshmem_handle_t | int, stream: Stream | None = None) -> None:
    """Complete the stream's transfers to the handle's team, then meet the team."""
    team = handle.team_id if isinstance(handle, aclshmem_handle_t) else handle
    _barrier("aclshmemx_handle_wait", team, stream, is_by_roce=True)


def _transfer(call: str, putting: bool, dst: Any, src: Any, nbytes: int, pe: int, stream: Stream | None) -> None:
    caller = host_caller()
    source, target = regions(
        FamilyCall(call, host_caller, "uint8", True), dst, src, nbytes, pe, putting, caller.most_elements
    )
    source.check(call, False)
    target.check(call, True)
    caller.check_generic(call, source, target, not putting)
    caller.pe.door.lend((source, target))
    _submit(call, stream, lambda block: caller.move(call, source, target, True, not putting))
    if not stream:
        caller.still_queued().note(call, source if putting else target, not putting)


def _barrier(call: str, handle: int, stream: Stream | None, is_by_roce: bool = False) -> None:
    caller, team = host_caller(), team_unless_invalid(call, handle)
    if team is not None and not is_by_roce:
        caller.check_barrier(call, team)
    elif team is not None and team.size > 1:
        check_started(caller.pe, this_npu().chip(), call, Engine.ROCE)
    site = user_site() if team is not None and team.is_local else None  # a stream's thread has no line of the user's

    def work(block: _Block) -> None:
        if team is not None:
            caller.quiet()
            meet(caller.pe, call, team, "barrier", block, site)

    done = threading.Event()
    _submit(call, stream, work, done)
    if stream and team is not None and team.handle != ACLSHMEM_TEAM_WORLD:
        team.queued_barriers[stream] = done


def _submit(
    call: str, stream: Stream | None, work: Callable[[_Block], None], done: threading.Event | None = None
) -> None:
    caller = host_caller()
    caller.pe.require_world(call)
    if created := checked_stream(stream, call):
        created.submit(lambda runner: work(runner.wait_for), done)
    else:
        this_npu().streams.run_on_default(lambda: work(caller.wait))
