"""Signals, quiet and barriers in a kernel, and the addresses and numbers of other PEs."""

from functools import partial
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.base.constants import ACLSHMEM_TEAM_WORLD
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.calls.barrier import meet
from pyshmem.calls.reach import check_barrier_reach
from pyshmem.calls.teams import team_unless_invalid, world_pe
from pyshmem.device._caller import core_caller
from pyshmem.device._instructions.library_flags import pass_vector_barrier, take_sync_all_flags
from pyshmem.events.kinds import Flush
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import as_pointer, on_pe
from pyshmem.fabric.signals import signal_update
from pyshmem.fabric.teams import Team
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cross_core import cross_core_of
from pyshmem.memory.pointers import Pointer

__all__ = [
    "aclshmemx_signal_op",
    "aclshmem_quiet",
    "aclshmem_fence",
    "aclshmem_barrier",
    "aclshmem_barrier_all",
    "aclshmemx_barrier_vec",
    "aclshmemx_barrier_all_vec",
    "aclshmem_sync",
    "aclshmem_sync_all",
    "util_set_ffts_config",
    "aclshmem_ptr",
    "aclshmem_roce_ptr",
    "aclshmem_team_pe_mapping",
]


def aclshmemx_signal_op(sig_addr: Any, signal: int, sig_op: int, pe: int) -> None:
    """Set or add to a signal word on PE `pe`. An ADD drains the core's pipes first; a SET completes nothing."""
    call = "aclshmemx_signal_op"
    core_caller().signal(call, *signal_update(call, sig_addr, signal, sig_op, pe))


def aclshmem_quiet() -> None:
    """Complete this core's MTE transfers and scalar stores. It covers no other core, and no other engine."""
    core_caller().quiet()


def aclshmem_fence() -> None:
    """The same as `aclshmem_quiet`."""
    core_caller().quiet()


def aclshmem_barrier(team: int) -> None:
    """Quiet, then wait for every core of the kernel on every PE of the team."""
    _join("aclshmem_barrier", team, (CUBE, VECTOR), "barrier")


def aclshmem_barrier_all() -> None:
    """Quiet, then wait for every core of the kernel on every PE."""
    _join("aclshmem_barrier_all", ACLSHMEM_TEAM_WORLD, (CUBE, VECTOR), "barrier")


def aclshmemx_barrier_vec(team: int) -> None:
    """As `aclshmem_barrier`, for vector cores. A cube core passes."""
    _join("aclshmemx_barrier_vec", team, (VECTOR,), "barrier")


def aclshmemx_barrier_all_vec() -> None:
    """As `aclshmem_barrier_all`, for vector cores. A cube core passes."""
    _join("aclshmemx_barrier_all_vec", ACLSHMEM_TEAM_WORLD, (VECTOR,), "barrier")


def aclshmem_sync(team: int) -> None:
    """As `aclshmem_barrier`, but it completes no transfer."""
    _join("aclshmem_sync", team, (CUBE, VECTOR), "sync")


def aclshmem_sync_all() -> None:
    """As `aclshmem_barrier_all`, but it completes no transfer."""
    _join("aclshmem_sync_all", ACLSHMEM_TEAM_WORLD, (CUBE, VECTOR), "sync")


class _FftsConfig:
    is_set = False


def util_set_ffts_config(config: int) -> None:
    """Hardware needs the host's `util_get_ffts_config()` before a barrier."""
    state = running_core().state(_FftsConfig)
    whole_number(config, "util_set_ffts_config's config")
    state.is_set = True


def aclshmem_ptr(ptr: Any, pe: int) -> Pointer | None:
    """The address of the same symmetric data on PE `pe`, or None if that PE is on another host."""
    remote = _translated("aclshmem_ptr's pointer", ptr, pe)
    return remote if remote.allocation.address else None


def aclshmem_roce_ptr(ptr: Any, pe: int) -> Pointer:
    """The address of the same symmetric data on PE `pe`, wherever that PE is."""
    return _translated("aclshmem_roce_ptr's pointer", ptr, pe)


def aclshmem_team_pe_mapping(team: int, pe: int) -> int:
    """The world number of the team's PE `pe`, or -1."""
    return world_pe("aclshmem_team_pe_mapping", team, pe)


def _translated(role: str, ptr: Any, pe: int) -> Pointer:
    return on_pe(as_pointer(ptr, role), pe, role)


def _join(call: str, handle: int, kinds: tuple[str, ...], kind: str) -> None:
    caller, team = core_caller(), team_unless_invalid(call, handle)
    core = caller.core
    if kind == "sync":
        warn_hardware(core.pe, "device-sync", f"the library declares {call} for kernels, but does not implement it")
    if team is None:
        return
    if core.kind not in kinds:
        if core.launch.is_mix:
            _check_ffts_config(core, call)
            pass_vector_barrier(core, call, times=2)  # before and after the PEs meet
        return
    if kind == "barrier":
        _check_barrier(core, call, team, kinds)
        caller.require_rerouted_complete(call)
        caller.quiet()
    else:
        core.tell(Flush(None))  # a sync completes scalar stores, and no transfer
    meet_the_others = partial(meet, core.pe, call, team, kind, core.wait_for)
    cross_core_of(core).barrier(core, call, kinds, meet_the_others, completes=kind == "barrier")


def _check_ffts_config(core: Core, call: str) -> None:
    if core.launch.chip.generation != "A5" and not core.state(_FftsConfig).is_set:
        warn_hardware(core.pe, "no-ffts-config", f"{core} reaches {call} without having called util_set_ffts_config")


def _check_barrier(core: Core, call: str, team: Team, kinds: tuple[str, ...]) -> None:
    """The library joins the cores with sync_all in a mix build, and otherwise by scalar polling.

    Its source does not say which builds those are. pyasc asks for one if the kernel has both kinds of core.
    """
    pe = core.pe
    if core.launch.is_mix:
        _check_ffts_config(core, call)
        take_sync_all_flags(core, call, CUBE not in kinds)
    elif core.open_writes.transfer and not core.launch.insert_sync:
        message = f"on hardware {call} drains no pipe of this kernel, so {core.open_writes.transfer} may be unfinished"
        warn_hardware(pe, "barrier-no-quiet", message)
    if word := core.open_writes.cached_word():
        message = f"on hardware {call} leaves the scalar store to byte {word.low} of {word.allocation} in the cache"
        warn_hardware(pe, "barrier-no-quiet", message)
    check_barrier_reach(pe, core.launch.chip, call, team)
