"""Synchronisation between the cores of a launch."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT16_MAX, member, whole_number
from pyshmem.base.pipes import ALL, CUBE, MTE2, MTE3, VECTOR, KernelType, PipeID, S
from pyshmem.device._values.tensors import BLOCK, GlobalTensor, LocalTensor, global_tensor, local_tensor
from pyshmem.errors import InvalidArgument, KernelError, WrongType
from pyshmem.events.routes import BOOKKEEPING
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cross_core import MODE_4, CoreId, cross_core_of, report_clash, report_dropped
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import require_aligned
from pyshmem.machine.stalls import LaunchWait
from pyshmem.memory.dtypes import int32, uint8
from pyshmem.memory.pointers import Pointer

__all__ = [
    "sync_all",
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "ib_set",
    "ib_wait",
]
__tracebackhide__ = True

_FLAGS = 16
_BARRIER_FLAGS = {CUBE: 11, VECTOR: 14}  # on which the vendor's barriers join the cores of one kind
_HAND_OVER_FLAGS = {VECTOR: 12, CUBE: 13}  # on which that kind then releases the other
_REGISTRATION_FLAG = 15  # of a Matmul
_WORDS = BLOCK // int32.itemsize  # a core's share of a workspace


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
        _sync_in_software(core, gm_workspace, ub_workspace, used_cores)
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
        if _is_on_950(core):
            warn_hardware(core.pe, "cube-sync-all", f"on the {launch.chip.name}, a cube core skips sync_all()")
        else:
            _require_scheduler(core, "sync_all")
            pass_vector_barrier(core, "sync_all")
        cross_core_of(core).barrier(core, "sync_all", (CUBE,))


def pass_vector_barrier(core: Core, call: str, times: int = 1) -> None:
    """A 950's cube core skips it. On other chips the cube cores meet in it, which no manual promises."""
    if not _is_on_950(core):
        core.pipe_barrier(ALL)
        cross_core_of(core).reserve(core, call, [(CUBE, _BARRIER_FLAGS[VECTOR])])
        cross_core_of(core).count_cube_sync(core, call, times)


def take_sync_all_flags(core: Core, call: str, is_aiv_only: bool) -> None:
    if is_aiv_only:
        take_barrier_flags(core, call, (VECTOR,))
    else:
        take_barrier_flags(core, call, (CUBE,))
        take_hand_over_flags(core, call, (VECTOR, CUBE), core.launch)


def take_barrier_flags(core: Core, call: str, kinds: tuple[str, ...]) -> None:
    """On hardware the call joins the cores of each of these kinds."""
    cross_core_of(core).reserve(core, call, [(kind, _BARRIER_FLAGS[kind]) for kind in kinds])


def take_hand_over_flags(core: Core, call: str, senders: tuple[str, ...], launch: Launch) -> None:
    """On hardware each of these kinds of core releases the other kind, in each block of that launch."""
    first = MODE_4 if _is_built_for_mode_4(launch) else 0
    flags = [first + _HAND_OVER_FLAGS[sender] for sender in senders]
    cross_core_of(core).reserve(core, call, product((CUBE, VECTOR), flags))


class _OwnSets(dict[int, Site | None]):
    """The flags that this core has set so far."""


def take_matmul_flags(core: Core, objects: int) -> None:
    """A build option decides whether a 950's Matmul uses mode 4, so both sets of flags count."""
    flags, registration = [*range(2 * objects)], [_REGISTRATION_FLAG]
    if _is_built_for_mode_4(core.launch):
        flags += range(MODE_4, MODE_4 + objects + 2)
        registration.append(MODE_4 + _REGISTRATION_FLAG)
    cross_core_of(core).reserve(core, "a Matmul", product((CUBE, VECTOR), flags))
    for flag, site in core.state(_OwnSets).items():
        if flag in registration:  # only some builds use it again afterwards
            report_clash(core, flag, "register_matmul", site)


def _is_on_950(core: Core) -> bool:
    return core.launch.chip.generation == "A5"


def _has_mode_4(launch: Launch) -> bool:
    return launch.chip.generation == "A5" and launch.vectors_per_block == 2


def _is_built_for_mode_4(launch: Launch) -> bool:
    """Library calls choose their flags when the kernel is compiled, so before a SuperKernel widens it."""
    return _has_mode_4(launch) and not launch.is_widened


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
    if pipe is ALL or (pipe is S and not _is_on_950(core)):
        raise InvalidArgument(f"{call} cannot follow {pipe.name}", fix="name the pipe that writes the data")
    mode, given = _mode(call, core, mode_id), whole_number(flag_id, f"{call}'s flag_id", 0, UINT16_MAX)
    if core.skips(call, pipe) or (is_dropped and mode == 1):
        return False
    senders, receivers = _parties(call, core, mode)
    shared, site, flag = cross_core_of(core), user_site() or core.site, _flag(call, core, given, mode, is_dropped)
    first = MODE_4 if mode == 4 else 0
    own = sent = first + flag % _FLAGS
    if mode == 4 and core.kind == CUBE:
        receivers = receivers[flag // _FLAGS :][:1]
    elif mode == 4:
        sent, senders = own + _FLAGS * core.sub_block, [(VECTOR, core.index)]
    shared.set_flag(core, ~sent if is_dropped else sent, pipe, senders, receivers, call, site)
    if not is_dropped:
        core.state(_OwnSets)[own] = site
        shared.use(core, [(kind, own) for kind in ((core.kind,) if mode < 2 else (CUBE, VECTOR))], site)
    return not is_dropped


def cross_core_wait_flag(flag_id: int, mode_id: int = 0, pipe: PipeID = S) -> None:
    """Wait until every sender has set the flag. On a 950 that holds only `pipe`; on other chips, the whole core."""
    call, core = "cross_core_wait_flag", running_core()
    if pipe == ALL and _is_on_950(core):
        warn_hardware(core.pe, "sync-mode", f"on the {core.launch.chip.name}, {call} on PIPE_ALL does not wait")
    wait_between_cores(call, flag_id, mode_id, pipe, _is_dropped(call, core, pipe))


def wait_between_cores(call: str, flag_id: int, mode_id: int, pipe: PipeID, is_dropped: bool = False) -> None:
    core, pipe = running_core(), member(PipeID, pipe, f"{call}'s pipe")
    mode, given = _mode(call, core, mode_id), whole_number(flag_id, f"{call}'s flag_id", 0, UINT16_MAX)
    if not _is_on_950(core) or pipe is ALL:
        pipe = S
    if is_dropped:
        flag = _flag(call, core, given, mode, is_dropped)
        cross_core_of(core).drop_wait(core, flag + MODE_4 * (mode == 4))
    elif not core.skips(call, pipe):
        flag = _flag(call, core, given, mode)
        cross_core_of(core).wait_flag(core, flag + MODE_4 * (mode == 4), pipe, f"waits in {call}({flag})")


def _is_dropped(call: str, core: Core, pipe: PipeID) -> bool:
    """A 950's cube core has no MTE3, so Ascend C leaves such a call to the vector cores, if the kernel has any."""
    if pipe != MTE3 or not _is_on_950(core):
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
        mailbox = _mailbox("ib_set", core, gm_workspace, ub_workspace, block_idx, event_id)
        cross_core_of(core).post(core, f"ib_set({block_idx}, {event_id})", mailbox)


def ib_wait(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int, is_aiv_only: bool = True
) -> None:
    """Wait for the `ib_set` with the same `block_idx` and `event_id`. One set releases one wait."""
    core = running_core()
    if core.kind == VECTOR:
        mailbox = _mailbox("ib_wait", core, gm_workspace, ub_workspace, block_idx, event_id)
        cross_core_of(core).take(core, f"ib_wait({block_idx}, {event_id})", mailbox, (VECTOR, int(block_idx)))


def _mode(call: str, core: Core, mode_id: int) -> int:
    modes = (0, 1, 2, 4) if _is_on_950(core) else (0, 1, 2)
    mode = whole_number(mode_id, f"{call}'s mode_id")
    if mode not in modes:
        raise InvalidArgument(f"{call} has modes {modes} on the {core.launch.chip.name}, but is given {mode}")
    return mode


def _flag(call: str, core: Core, flag: int, mode: int, is_dropped: bool = False) -> int:
    flags = 2 * _FLAGS if mode == 4 and core.kind == CUBE and _has_mode_4(core.launch) else _FLAGS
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


def _sync_in_software(core: Core, gm_workspace: Any, ub_workspace: Any, used_cores: int) -> None:
    if core.skips("sync_all with workspaces", PipeID.PIPE_V):
        return
    cores = whole_number(used_cores, "sync_all's used_cores", 0, vector_cores(core)) or vector_cores(core)
    if core.index >= cores:
        raise KernelError(f"sync_all joins only the first {cores} cores, but {core} calls it", fix="raise used_cores")
    shared, own = checked_workspaces("sync_all", gm_workspace, ub_workspace, cores, cores)
    _require_zeroed("sync_all", core, shared + core.index * _WORDS, own)
    cross_core_of(core).barrier(core, "sync_all", (VECTOR,), first=cores)


def _mailbox(call: str, core: Core, gm_workspace: Any, ub_workspace: Any, block_idx: int, event_id: int) -> int:
    cores = vector_cores(core)
    slot = whole_number(event_id, f"{call}'s event_id") * cores
    slot += whole_number(block_idx, f"{call}'s block_idx", 0, cores - 1)
    shared, own = checked_workspaces(call, gm_workspace, ub_workspace, slot + 1, 1)
    _require_zeroed(call, core, shared + slot * _WORDS, own)
    return int(shared + slot * _WORDS)


def vector_cores(core: Core) -> int:
    return core.launch.blocks * core.launch.vectors_per_block


def checked_workspaces(call: str, gm: Any, ub: Any, gm_blocks: int, ub_blocks: int) -> tuple[Pointer, Pointer]:
    shared, own = (
        global_tensor(gm, f"{call}'s gm_workspace").pointer,
        local_tensor(ub, f"{call}'s ub_workspace").pointer,
    )
    if shared.dtype is not int32 or own.dtype is not int32 or own.allocation.space != "UB":
        raise WrongType(f"{call} needs int32 workspaces in global memory and UB, but is given {gm!r} and {ub!r}")
    require_aligned(call, own)
    shared.region(gm_blocks * _WORDS).check(call, True)
    own.region(ub_blocks * _WORDS).check(call, True)
    return shared, own


def _load(source: NDArray[np.int32], target: NDArray[np.int32]) -> int:
    target[...] = source
    return int(source[0])


def poll_workspace(call: str, core: Core, workspace: Pointer, offset: int = 0) -> None:
    """On hardware the call polls the word at that byte. The checker must see that, to tell if nobody cleared it."""
    word = (workspace.view(uint8) + offset).region(int32.itemsize)
    if core.door.is_watched and word.in_bounds:
        core.issue(call, S, len, (word,), (), route=BOOKKEEPING)


def _require_zeroed(call: str, core: Core, slot: Pointer, own: Pointer) -> None:
    """The launch keeps the counts itself, so a workspace that started zeroed stays so."""
    core.pipe_barrier(ALL)
    found = core.issue(call, MTE2, _load, (slot.region(_WORDS),), (own.region(_WORDS),))
    core.pipe_barrier(ALL)
    if found:
        raise KernelError(
            f"{call} needs a zeroed gm_workspace, but byte {slot.offset} of {slot.allocation} holds {found}",
            fix="zero the workspace before the launch",
        )
