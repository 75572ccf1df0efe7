"""Synchronisation between the cores of a launch."""

from typing import Any

from pyshmem.base.arguments import UINT16_MAX, member, whole_number
from pyshmem.base.pipes import ALL, CUBE, MTE3, VECTOR, KernelType, PipeID, S
from pyshmem.device._instructions.library_flags import (
    has_mode_4,
    note_own_set,
    pass_vector_barrier,
    take_sync_all_flags,
)
from pyshmem.device._instructions.sync_workspaces import checked_mailbox, sync_in_software
from pyshmem.device._values.tensors import GlobalTensor, LocalTensor
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cross_core import IDS_PER_MODE, MODE_4, CoreId, cross_core_of, report_dropped
from pyshmem.machine.launch import Launch
from pyshmem.machine.stalls import LaunchWait

__all__ = [
    "sync_all",
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "ib_set",
    "ib_wait",
]
__tracebackhide__ = True


def sync_all(
    gm_workspace: Any = None, ub_workspace: LocalTensor | None = None, used_cores: int = 0, is_aiv_only: bool = True
) -> None:
    """A barrier over the vector cores, or with `is_aiv_only=False` over all cores.

    `sync_all(is_aiv_only)` is the hardware's. The software form takes int32 workspaces of 32 bytes for each core, and
    joins the first `used_cores`; its global workspace must start zeroed.
    """
    core = running_core()
    if isinstance(gm_workspace, int) and ub_workspace is None:
        gm_workspace, is_aiv_only = None, bool(gm_workspace)
    launch = core.launch
    if gm_workspace is not None or ub_workspace is not None:
        sync_in_software(core, gm_workspace, ub_workspace, used_cores)
    elif not is_aiv_only and not launch.is_mix:
        detail = f"is_aiv_only=False needs cube and vector cores, but this is a {launch.kernel_type.name} kernel"
        core.wait_for(LaunchWait("waits in sync_all", bool, lambda: detail))
    elif not is_aiv_only:
        take_sync_all_flags(core, "sync_all", False)
        cross_core_of(core).barrier(core, "sync_all", (CUBE, VECTOR))
    elif core.kind == VECTOR:
        take_sync_all_flags(core, "sync_all", True)
        cross_core_of(core).barrier(core, "sync_all", (VECTOR,))
    elif launch.is_mix:
        pass_vector_barrier(core, "sync_all")
    else:
        if core.launch.chip.generation == "A5":
            warn_hardware(core.pe, "cube-sync-all", f"on the {launch.chip.name}, a cube core skips sync_all()")
        else:
            _require_scheduler(core, "sync_all")
            pass_vector_barrier(core, "sync_all")
        cross_core_of(core).barrier(core, "sync_all", (CUBE,))


def _require_scheduler(core: Core, call: str) -> None:
    """Hardware starts some kernels without the unit that counts cross-core flags. A SuperKernel has it."""
    if type(core.launch) is Launch and core.launch.kernel_type in (KernelType.AIV_ONLY, KernelType.AIC_ONLY):
        message = f"the vendor's manual does not allow {call} in an {core.launch.kernel_type.name} kernel"
        warn_hardware(core.pe, "sync-needs-mix", message)


def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Signal once the earlier work of `pipe` is complete.

    Mode 0 joins all cores of this kind; 1, the vector cores of a block; 2, a block's cube core and its vector cores;
    4 (950 only), the cube core and one vector core, where the cube core adds 16 to the id for the second.
    """
    call, core = "cross_core_set_flag", running_core()
    if not set_between_cores(call, flag_id, mode_id, pipe, _is_dropped(call, core, pipe)):
        return
    _require_scheduler(core, call)
    if mode_id != 4 and pipe == S:
        warn_hardware(core.pe, "sync-mode", f"{call} can follow PIPE_S only in mode 4, not in mode {mode_id}")
    elif mode_id == 4 and core.launch.vectors_per_block != 2:
        message = f"{call} in mode 4 needs a MIX_AIC_1_2 kernel, not {core.launch.kernel_type.name}"
        warn_hardware(core.pe, "sync-mode", message)


def set_between_cores(call: str, flag_id: int, mode_id: int, pipe: PipeID, is_dropped: bool = False) -> bool:
    """Returns whether this kind of core makes the set."""
    core, pipe = running_core(), member(PipeID, pipe, f"{call}'s pipe")
    if pipe is ALL or (pipe is S and core.launch.chip.generation != "A5"):
        raise InvalidArgument(f"{call} cannot follow {pipe.name}", fix="name the pipe that writes the data")
    mode, given = _mode(call, core, mode_id), whole_number(flag_id, f"{call}'s flag_id", 0, UINT16_MAX)
    if core.skips(call, pipe) or (is_dropped and mode == 1):
        return False
    senders, receivers = _parties(call, core, mode)
    shared, site, flag = cross_core_of(core), user_site() or core.site, _flag(call, core, given, mode, is_dropped)
    first = MODE_4 if mode == 4 else 0
    own = sent = first + flag % IDS_PER_MODE
    if mode == 4 and core.kind == CUBE:
        receivers = receivers[flag // IDS_PER_MODE :][:1]
    elif mode == 4:
        sent, senders = own + IDS_PER_MODE * core.sub_block, [(VECTOR, core.index)]
    shared.set_flag(core, ~sent if is_dropped else sent, pipe, senders, receivers, call, site)
    if not is_dropped:
        note_own_set(core, own, site)
        shared.use(core, [(kind, own) for kind in ((core.kind,) if mode < 2 else (CUBE, VECTOR))], site)
    return not is_dropped


def cross_core_wait_flag(flag_id: int, mode_id: int = 0, pipe: PipeID = S) -> None:
    """Wait until every sender has set the flag. On a 950 that holds only `pipe`; on other chips, the whole core."""
    call, core = "cross_core_wait_flag", running_core()
    if pipe == ALL and core.launch.chip.generation == "A5":
        warn_hardware(core.pe, "sync-mode", f"on the {core.launch.chip.name}, {call} on PIPE_ALL does not wait")
    wait_between_cores(call, flag_id, mode_id, pipe, _is_dropped(call, core, pipe))


def wait_between_cores(call: str, flag_id: int, mode_id: int, pipe: PipeID, is_dropped: bool = False) -> None:
    core, pipe = running_core(), member(PipeID, pipe, f"{call}'s pipe")
    mode, given = _mode(call, core, mode_id), whole_number(flag_id, f"{call}'s flag_id", 0, UINT16_MAX)
    if core.launch.chip.generation != "A5" or pipe is ALL:
        pipe = S
    if is_dropped:
        flag = _flag(call, core, given, mode, is_dropped)
        cross_core_of(core).drop_wait(core, flag + MODE_4 * (mode == 4))
    elif not core.skips(call, pipe):
        flag = _flag(call, core, given, mode)
        cross_core_of(core).wait_flag(core, flag + MODE_4 * (mode == 4), pipe, f"waits in {call}({flag})")


def _is_dropped(call: str, core: Core, pipe: PipeID) -> bool:
    """On a 950, Ascend C leaves a call on MTE3 to the vector cores, if the kernel has any."""
    if pipe != MTE3 or core.launch.chip.generation != "A5":
        return False
    if core.launch.is_mix:
        cross_core_of(core).note_mte3_call(core, call)
        return core.kind == CUBE
    if core.kind == CUBE:
        report_dropped(core.pe, call, None)
    return False


def ib_set(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Say that core `block_idx`, which is normally this one, has finished. It waits if the last was not yet taken."""
    core = running_core()
    if core.kind == VECTOR:
        mailbox = checked_mailbox("ib_set", core, gm_workspace, ub_workspace, block_idx, event_id)
        cross_core_of(core).post(core, f"ib_set({block_idx}, {event_id})", mailbox)


def ib_wait(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Wait for the `ib_set` with the same `block_idx` and `event_id`. One set releases one wait."""
    core = running_core()
    if core.kind == VECTOR:
        mailbox = checked_mailbox("ib_wait", core, gm_workspace, ub_workspace, block_idx, event_id)
        cross_core_of(core).take(core, f"ib_wait({block_idx}, {event_id})", mailbox, (VECTOR, int(block_idx)))


def _mode(call: str, core: Core, mode_id: int) -> int:
    modes = (0, 1, 2, 4) if core.launch.chip.generation == "A5" else (0, 1, 2)
    mode = whole_number(mode_id, f"{call}'s mode_id")
    if mode not in modes:
        raise InvalidArgument(f"{call} has modes {modes} on the {core.launch.chip.name}, but is given {mode}")
    return mode


def _flag(call: str, core: Core, flag: int, mode: int, is_dropped: bool = False) -> int:
    flags = 2 * IDS_PER_MODE if mode == 4 and core.kind == CUBE and has_mode_4(core.launch) else IDS_PER_MODE
    if flag >= flags and not is_dropped:
        if mode == 4:
            message = f"{call} has flag ids 0 to {flags - 1} here, not {flag}; pyshmem takes it as flag {flag % flags}"
        else:
            message = f"{call} keeps only the low 4 bits of flag id {flag}, so it means flag {flag % flags}"
        warn_hardware(core.pe, "narrowed-integer", message)
    return flag % flags


def _parties(call: str, core: Core, mode: int) -> tuple[list[CoreId], list[CoreId]]:
    """Those who must set a flag, and those whom it then releases."""
    launch = core.launch
    if mode == 0:
        everyone = cross_core_of(core).members(core.kind)
        return everyone, everyone
    if not launch.is_mix or (mode == 1 and core.kind == CUBE):
        joined = "the vector cores of a block" if mode == 1 else "a block's cube core and its vector cores"
        raise KernelError(
            f"{call} in mode {mode} joins {joined}, but is called on a {core.kind} of a "
            f"{launch.kernel_type.name} kernel",
            fix="use kernel_type=KernelType.MIX_AIC_1_2, and branch on ascend_is_aiv(); in PyPTO Pro, give the kernel "
            "a section of each kind",
        )
    first, cube = core.block * launch.vectors_per_block, [(CUBE, core.block)]
    vectors = [(VECTOR, first + sub_block) for sub_block in range(launch.vectors_per_block)]
    if mode == 1:
        return vectors, vectors
    return (cube, vectors) if core.kind == CUBE else (vectors, cube)
