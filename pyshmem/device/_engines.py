"""Transfers on a chosen engine. All are forms of one transfer; each engine has its own quiet."""

from enum import IntEnum
from functools import cache
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.constants import ACLSHMEM_TEAM_WORLD
from pyshmem.base.pipes import S
from pyshmem.base.text import format_size
from pyshmem.calls.barrier import meet
from pyshmem.calls.config import LEAST_UB_BYTES, event_id, ub_range
from pyshmem.calls.operands import GET, PUT, FamilyCall, peer, regions
from pyshmem.calls.reach import check_engine, check_local_side, check_started
from pyshmem.calls.teams import team_unless_invalid
from pyshmem.device._caller import core_caller
from pyshmem.device._context import ub_buffer
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.events.routes import Engine, Route
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import as_pointer, on_pe, typed_pointer
from pyshmem.machine.core import running_core
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.dtypes import int64, uint64
from pyshmem.memory.pointers import Region, copy
from pyshmem.memory.spaces import ALIGNMENTS

__all__ = [
    "ACLSHMEMCMOTYPE",
    "aclshmemx_mte_put_nbi",
    "aclshmemx_mte_get_nbi",
    "aclshmemx_mte_quiet",
    "aclshmemx_sdma_put_nbi",
    "aclshmemx_sdma_get_nbi",
    "aclshmemx_sdma_quiet",
    "aclshmemx_sdma_notify_record",
    "aclshmemx_cmo_nbi",
    "aclshmemx_roce_put_nbi",
    "aclshmemx_roce_get_nbi",
    "aclshmemx_roce_quiet",
    "aclshmemx_roce_barrier",
    "aclshmemx_roce_barrier_all",
    "aclshmemx_roce_team_sync",
    "aclshmemx_roce_sync_all",
    "aclshmemx_udma_put_nbi",
    "aclshmemx_udma_get_nbi",
    "aclshmemx_udma_relay_put_nbi",
    "aclshmemx_udma_relay_get_nbi",
    "aclshmemx_udma_put_signal_nbi",
    "aclshmemx_udma_quiet",
    "aclshmemx_set_mte_config",
    "aclshmemx_set_sdma_config",
    "aclshmemx_set_udma_config",
]

_MOST_UDMA_BYTES = 256 << 20

# C++ overloads. A tensor knows its size, so its forms have no ub_size.
_BUFFERED = ("dst src buf ub_size elem_size pe sync_id", "dst src buf elem_size pe sync_id")
_MTE_FORMS = (*_BUFFERED, "dst src elem_size pe sync_id")
_WORKSPACE = ("buf ub_size sync_id", "buf sync_id")


class ACLSHMEMCMOTYPE(IntEnum):
    CMO_TYPE_PREFETCH = 6
    CMO_TYPE_WRITEBACK = 7
    CMO_TYPE_INVALID = 8
    CMO_TYPE_FLUSH = 9


def aclshmemx_mte_put_nbi(*args: Any, **named: Any) -> None:
    """(dst, src, buf, [ub_size,] elem_size, pe, sync_id), or from UB (dst, src, elem_size, pe, sync_id)."""
    _overloaded("aclshmemx_mte_put_nbi", Engine.MTE, PUT, _MTE_FORMS, args, named)


def aclshmemx_mte_get_nbi(*args: Any, **named: Any) -> None:
    """(dst, src, buf, [ub_size,] elem_size, pe, sync_id), or into UB (dst, src, elem_size, pe, sync_id)."""
    _overloaded("aclshmemx_mte_get_nbi", Engine.MTE, GET, _MTE_FORMS, args, named)


def aclshmemx_mte_quiet() -> None:
    core_caller().quiet()


def aclshmemx_sdma_put_nbi(*args: Any, **named: Any) -> None:
    """(dst, src, buf, [ub_size,] elem_size, pe, sync_id). `aclshmemx_sdma_quiet` completes it."""
    _overloaded("aclshmemx_sdma_put_nbi", Engine.SDMA, PUT, _BUFFERED, args, named)


def aclshmemx_sdma_get_nbi(*args: Any, **named: Any) -> None:
    """(dst, src, buf, [ub_size,] elem_size, pe, sync_id). `aclshmemx_sdma_quiet` completes it."""
    _overloaded("aclshmemx_sdma_get_nbi", Engine.SDMA, GET, _BUFFERED, args, named)


def aclshmemx_sdma_quiet(*args: Any, **named: Any) -> None:
    """(buf, [ub_size,] sync_id). Complete this core's SDMA transfers."""
    call = "aclshmemx_sdma_quiet"
    _command(call, Engine.SDMA, **_bind(call, _WORKSPACE, args, named))
    core_caller().complete(Engine.SDMA, None)


def aclshmemx_sdma_notify_record(*args: Any, **named: Any) -> None:
    """(buf, [ub_size,] sync_id). It completes nothing in the kernel; the kernel's end does."""
    call = "aclshmemx_sdma_notify_record"
    _command(call, Engine.SDMA, **_bind(call, _WORKSPACE, args, named))
    core_caller().other_engines().has_notified = True


def aclshmemx_cmo_nbi(src: Any, elem_size: int, cmo_type: int, *args: Any, **named: Any) -> None:
    """(src, elem_size, cmo_type, buf, [ub_size,] sync_id). Prefetch into L2, which changes no data."""
    call, caller = "aclshmemx_cmo_nbi", core_caller()
    buffer = _command(call, Engine.SDMA, **_bind(call, _WORKSPACE, args, named))
    if cmo_type != ACLSHMEMCMOTYPE.CMO_TYPE_PREFETCH:
        raise InvalidArgument(f"{call} takes only ACLSHMEMCMOTYPE.CMO_TYPE_PREFETCH, not {cmo_type!r}")
    fetched = as_pointer(src, f"{call}'s source").region(whole_number(elem_size, f"{call}'s count", 0, UINT32_MAX))
    fetched.check(call, False)
    caller.core.issue(
        call, S, bool, (), (), fetched.nbytes, caller.route(Engine.SDMA, False, True, fetched.nbytes, buffer)
    )


def aclshmemx_roce_put_nbi(dst: Any, src: Any, buf: Any, elem_size: int, pe: int, sync_id: int = 0) -> None:
    """`aclshmemx_roce_quiet` for that PE completes it."""
    _transfer("aclshmemx_roce_put_nbi", Engine.ROCE, PUT, dst, src, elem_size, pe, sync_id, buf)


def aclshmemx_roce_get_nbi(dst: Any, src: Any, buf: Any, elem_size: int, pe: int, sync_id: int = 0) -> None:
    """`aclshmemx_roce_quiet` for that PE completes it."""
    _transfer("aclshmemx_roce_get_nbi", Engine.ROCE, GET, dst, src, elem_size, pe, sync_id, buf)


def aclshmemx_roce_quiet(pe: int, buf: Any = None, sync_id: int = 0) -> None:
    """Complete this core's RoCE operations with PE `pe`."""
    call = "aclshmemx_roce_quiet"
    _command(call, Engine.ROCE, buf, sync_id)
    core_caller().complete(Engine.ROCE, peer(call, pe))


def aclshmemx_roce_barrier(team: int, buf: Any = None, sync_id: int = 0) -> int:
    """Complete this core's RoCE operations with the team, then wait for one core of each member."""
    return _roce_meeting("aclshmemx_roce_barrier", team, "barrier", buf, sync_id)


def aclshmemx_roce_barrier_all(buf: Any = None, sync_id: int = 0) -> int:
    return _roce_meeting("aclshmemx_roce_barrier_all", ACLSHMEM_TEAM_WORLD, "barrier", buf, sync_id)


def aclshmemx_roce_team_sync(team: int, buf: Any = None, sync_id: int = 0) -> int:
    """Wait for one core of each member. It completes no transfer."""
    return _roce_meeting("aclshmemx_roce_team_sync", team, "sync", buf, sync_id)


def aclshmemx_roce_sync_all(buf: Any = None, sync_id: int = 0) -> int:
    return _roce_meeting("aclshmemx_roce_sync_all", ACLSHMEM_TEAM_WORLD, "sync", buf, sync_id)


def aclshmemx_udma_put_nbi(dst: Any, src: Any, buf: Any, elem_size: int, pe: int, sync_id: int = 0) -> None:
    """At most 256 MiB. `aclshmemx_udma_quiet` for that PE completes it."""
    _transfer("aclshmemx_udma_put_nbi", Engine.UDMA, PUT, dst, src, elem_size, pe, sync_id, buf)


def aclshmemx_udma_get_nbi(dst: Any, src: Any, buf: Any, elem_size: int, pe: int, sync_id: int = 0) -> None:
    """At most 256 MiB. `aclshmemx_udma_quiet` for that PE completes it."""
    _transfer("aclshmemx_udma_get_nbi", Engine.UDMA, GET, dst, src, elem_size, pe, sync_id, buf)


def aclshmemx_udma_relay_put_nbi(
    dst: Any, src: Any, buf: Any, elem_size: int, pe: int, relay_pe: int, sync_id: int = 0
) -> None:
    """As `aclshmemx_udma_put_nbi`, over the links of a third PE."""
    _relay("aclshmemx_udma_relay_put_nbi", PUT, dst, src, buf, elem_size, pe, relay_pe, sync_id)


def aclshmemx_udma_relay_get_nbi(
    dst: Any, src: Any, buf: Any, elem_size: int, pe: int, relay_pe: int, sync_id: int = 0
) -> None:
    """As `aclshmemx_udma_get_nbi`, over the links of a third PE."""
    _relay("aclshmemx_udma_relay_get_nbi", GET, dst, src, buf, elem_size, pe, relay_pe, sync_id)


def aclshmemx_udma_put_signal_nbi(
    dst: Any, src: Any, elem_size: int, sig_addr: Any, signal: int, pe: int, buf: Any = None, sync_id: int = 0
) -> None:
    """Put, and set a 64-bit signal word once the data has landed."""
    call, caller = _call("aclshmemx_udma_put_signal_nbi"), core_caller()
    first = as_pointer(sig_addr, call.signal_word)
    first = first if first.dtype is int64 else typed_pointer(first, uint64, call.signal_word)
    word, update = on_pe(first, pe, call.signal_word).region(1), Atomic("swap", signal)
    word.check(call.name, True)
    update.check(word)
    caller.require_rerouted_complete(call.name, word.allocation.pe)
    _transfer(call.name, Engine.UDMA, PUT, dst, src, elem_size, pe, sync_id, buf, is_signalled=True)
    caller.follow_strided(call.name, word, True)
    caller.core.issue(call.name, S, update, (), (word,), 0, Route(Engine.UDMA, False, is_signalled=True))


def aclshmemx_udma_quiet(pe: int) -> None:
    """Complete this core's UDMA operations with PE `pe`."""
    call, core = "aclshmemx_udma_quiet", running_core()
    core_caller().complete(Engine.UDMA, peer(call, pe))
    check_started(core.pe, core.launch.chip, call, Engine.UDMA)


def aclshmemx_set_mte_config(offset: int, ub_size: int, sync_id: int) -> None:
    """Choose the UB that this core's generic transfers pass through. Later kernels use it too."""
    _configure("aclshmemx_set_mte_config", Engine.MTE, offset, ub_size, sync_id)


def aclshmemx_set_sdma_config(offset: int, ub_size: int, sync_id: int) -> None:
    _configure("aclshmemx_set_sdma_config", Engine.SDMA, offset, ub_size, sync_id)


def aclshmemx_set_udma_config(offset: int, ub_size: int, sync_id: int) -> None:
    _configure("aclshmemx_set_udma_config", Engine.UDMA, offset, ub_size, sync_id)


@cache
def _call(name: str) -> FamilyCall:
    return FamilyCall(name, core_caller)


def _bind(call: str, forms: tuple[str, ...], args: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """The arguments by name, under the form that they fit."""
    for names in map(str.split, forms):
        if len(args) <= len(names) and set(names[len(args) :]) == named.keys():
            return dict(zip(names, args, strict=False)) | named
    raise WrongType(f"{call} takes " + " or ".join(f"({form.replace(' ', ', ')})" for form in forms))


def _overloaded(
    call: str, engine: Engine, putting: bool, forms: tuple[str, ...], args: tuple[Any, ...], named: dict[str, Any]
) -> None:
    _transfer(call, engine, putting, **_bind(call, forms, args, named))


def _workspace(call: str, engine: Engine, buf: Any, sync_id: Any, ub_size: Any = None) -> Region | None:
    """None stands for the engine's configured buffer."""
    event_id(call, sync_id)
    if buf is None:
        return None
    if engine in (Engine.MTE, Engine.SDMA):
        return ub_buffer(call, buf, ub_size, LEAST_UB_BYTES[engine])
    return ub_buffer(call, buf, min(ub_buffer(call, buf).nbytes, LEAST_UB_BYTES[engine]))


def _command(call: str, engine: Engine, buf: Any, sync_id: Any, ub_size: Any = None) -> Region | None:
    """A call that gives the engine work, but moves no data of the program's. It returns the call's UB."""
    caller = core_caller()
    buffer = _workspace(call, engine, buf, sync_id, ub_size)
    check_started(caller.pe, caller.core.launch.chip, call, engine)
    _post(call, engine, buffer, sync_id)
    return buffer


def _post(call: str, engine: Engine, buffer: Region | None, sync_id: Any) -> None:
    """A RoCE call that is given no buffer takes the configured id too."""
    is_configured = buffer is None and engine is Engine.ROCE and not sync_id
    core_caller().other_engines().post(call, engine, buffer, None if is_configured else int(sync_id))


def _transfer(
    call: str,
    engine: Engine,
    putting: bool,
    dst: Any,
    src: Any,
    elem_size: Any,
    pe: Any,
    sync_id: Any,
    buf: Any = None,
    ub_size: Any = None,
    is_signalled: bool = False,
) -> None:
    caller = core_caller()
    buffer = _workspace(call, engine, buf, sync_id, ub_size)
    source, target = regions(_call(call), dst, src, elem_size, pe, putting, UINT32_MAX)
    if engine is Engine.MTE:
        return caller.transfer_through(buffer, int(sync_id), call, source, target, False, not putting)
    local = (source if putting else target).allocation
    if local.space in ALIGNMENTS or not source.dense:
        raise InvalidArgument(f"{call} moves only contiguous global memory", fix="use the aclshmemx_mte_ call")
    if engine is Engine.UDMA and source.nbytes > _MOST_UDMA_BYTES:
        raise InvalidArgument(f"{call} moves at most 256 MiB, but is given {format_size(source.nbytes)}")
    if source.count or engine is not Engine.SDMA:  # which sends no request if it has no data
        check_engine(caller.pe, caller.core.launch.chip, call, engine, int(pe))
        check_local_side(caller.pe, call, engine, source if putting else target)
        if buffer is not None or engine is not Engine.UDMA:  # otherwise the scalar unit writes the request
            _post(call, engine, buffer, sync_id)
    route = caller.route(engine, False, not putting, source.nbytes, buffer)
    caller.core.issue(
        call, S, copy, (source,), (target,), 0, route._replace(is_signalled=True) if is_signalled else route
    )


def _relay(call: str, putting: bool, dst: Any, src: Any, buf: Any, count: Any, pe: Any, via: Any, sync_id: Any) -> None:
    me = core_caller().pe
    if peer(call, via, "relay_pe") in (peer(call, pe), me.number):
        message = f"on hardware {call}'s relay_pe must be a third PE, but PE {via} is an end of the transfer"
        warn_hardware(me, "relay-pe", message)
    _transfer(call, Engine.UDMA, putting, dst, src, count, pe, sync_id, buf)


def _roce_meeting(call: str, handle: int, kind: str, buf: Any, sync_id: Any) -> int:
    caller, team = core_caller(), team_unless_invalid(call, handle)
    (_command if team is not None and team.size > 1 else _workspace)(call, Engine.ROCE, buf, sync_id)
    if team is not None:
        for member in team.members if kind == "barrier" else ():
            core_caller().complete(Engine.ROCE, member)
        meet(caller.pe, call, team, kind, caller.wait)
    return 0


def _configure(call: str, engine: Engine, offset: int, ub_size: int, sync_id: int) -> None:
    caller = core_caller()
    caller.choose(engine, ub_range(call, engine, caller.core.launch.chip, offset, ub_size, sync_id))
