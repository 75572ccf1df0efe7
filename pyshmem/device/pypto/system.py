"""`pl.system`: synchronisation between pipes and between cores."""

from collections.abc import Callable, Sequence
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.base.missing import no_other_names
from pyshmem.base.naming import published
from pyshmem.base.pipes import ALL, CUBE, PIPES_OF, VECTOR, PipeID
from pyshmem.device._instructions.core_sync import set_between_cores, wait_between_cores
from pyshmem.device._instructions.early_start import set_next_task_start, wait_pre_task_end
from pyshmem.device._instructions.library_flags import take_barrier_flags, take_sync_all_flags
from pyshmem.device._instructions.mutexes import lock_by_hand, unlock_by_hand
from pyshmem.device._instructions.sync_workspaces import poll_workspace
from pyshmem.device.pypto._hazards import refused
from pyshmem.device.pypto._instructions import KernelState
from pyshmem.device.pypto._memory import Elements, Tensor, as_ptr, strided_address
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._types import (
    CacheLine,
    CrossCoreSyncMode,
    DcciDst,
    PipeType,
    SyncAllMode,
    SyncCoreType,
    require_member,
)
from pyshmem.errors import InvalidArgument
from pyshmem.events.kinds import Flush
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core
from pyshmem.machine.cross_core import cross_core_of
from pyshmem.machine.flags import Dialect
from pyshmem.memory.spaces import ALIGNMENTS

__all__ = [
    "sync_src", "sync_dst", "bar_all", "bar_v", "bar_m", "bar_mte1", "bar_mte2", "bar_mte3", "bar_fix", "mutex_lock",
    "mutex_unlock", "set_cross_core", "wait_cross_core", "sync_all", "dcci", "set_mm_layout_transform",
    "set_next_task_start", "wait_pre_task_end",
]  # fmt: skip
__getattr__ = no_other_names(__name__)
__tracebackhide__ = True

_EVENT_IDS = 16
_PYPTO = Dialect("sync_src", "sync_dst", _EVENT_IDS, "set_pipe={}, wait_pipe={}, event_id={}")
_HARDWARE_MODES = (0, 1, 2, 4)  # by CrossCoreSyncMode
_KINDS = {SyncCoreType.AIV_ONLY: (VECTOR,), SyncCoreType.AIC_ONLY: (CUBE,), SyncCoreType.MIX: (CUBE, VECTOR)}


def _pipe(pipe: Any, role: str) -> PipeID:
    require_member(PipeType, pipe, role)
    number: PipeID = pipe._value_
    return number


def _event(core: Core, call: str, set_pipe: PipeType, wait_pipe: PipeType) -> tuple[PipeID, PipeID]:
    event = _pipe(set_pipe, f"{call}'s set_pipe"), _pipe(wait_pipe, f"{call}'s wait_pipe")
    if set_pipe is wait_pipe or ALL in event:
        message = f"{call} joins two different pipes, not {set_pipe.name} and {wait_pipe.name}"
        raise InvalidArgument(message, fix="use a barrier, such as pl.system.bar_all()")
    if not PIPES_OF[core.kind].issuperset(event):
        for pipe in event:
            core.skips(call, pipe)  # refuses a pipe that no core of the kernel has
    return event


def sync_src(*, set_pipe: PipeType, wait_pipe: PipeType, event_id: int) -> None:
    """Raise a one-bit flag once the earlier work of `set_pipe` is complete."""
    core = kernel_core("sync_src")
    core.flags.set(_event(core, "sync_src", set_pipe, wait_pipe), event_id, _PYPTO)


def sync_dst(*, set_pipe: PipeType, wait_pipe: PipeType, event_id: int) -> None:
    """Hold `wait_pipe` until the flag is up, and lower it."""
    core = kernel_core("sync_dst")
    core.flags.wait(_event(core, "sync_dst", set_pipe, wait_pipe), event_id, _PYPTO)


def _barrier(pipe: PipeType) -> Callable[[], None]:
    call = f"bar_{pipe.name.lower()}"

    def barrier() -> None:
        """Complete the pipe's earlier instructions before its later ones start."""
        kernel_core(call).pipe_barrier(pipe.value)

    return published(barrier, call)


bar_all, bar_v, bar_m, bar_fix = map(_barrier, (PipeType.ALL, PipeType.V, PipeType.M, PipeType.FIX))
bar_mte1, bar_mte2, bar_mte3 = map(_barrier, (PipeType.MTE1, PipeType.MTE2, PipeType.MTE3))


def mutex_lock(*, pipe: PipeType, mutex_id: int) -> None:
    """Hold `pipe` until the pipe that last locked this mutex has unlocked it."""
    lock_by_hand(kernel_core("mutex_lock"), _pipe(pipe, "mutex_lock's pipe"), mutex_id)


def mutex_unlock(*, pipe: PipeType, mutex_id: int) -> None:
    """Free the mutex once the earlier work of `pipe` is complete."""
    unlock_by_hand(kernel_core("mutex_unlock"), _pipe(pipe, "mutex_unlock's pipe"), mutex_id)


def _cross_core(
    act: Callable[..., object], call: str, pipe: PipeType, event_id: int, sync_mode: CrossCoreSyncMode
) -> None:
    require_member(CrossCoreSyncMode, sync_mode, f"{call}'s sync_mode")
    core = kernel_core(call)
    names_either = core.kind == CUBE and sync_mode is CrossCoreSyncMode.UNICAST_BLOCK
    flag = whole_number(event_id, f"{call}'s event_id", 0, _EVENT_IDS * (1 + names_either) - 1)
    flags = [flag]
    if sync_mode is CrossCoreSyncMode.INTRA_BLOCK and core.launch.chip.generation == "A5" and core.launch.is_mix:
        # PyPTO builds this mode from one flag for each vector core, so a program may mix the two modes.
        sync_mode, flags = CrossCoreSyncMode.UNICAST_BLOCK, [flag, flag + _EVENT_IDS] if core.kind == CUBE else flags
    for each in flags:
        act(call, each, _HARDWARE_MODES[sync_mode], _pipe(pipe, f"{call}'s pipe"))
    if core.launch.chip.generation != "A5" and core.state(KernelState).has_one_kind_of_section:
        refused(f"on the {core.launch.chip.name}, {call} in a kernel that lacks a cube section or a vector section")


def set_cross_core(
    *, pipe: PipeType, event_id: int, sync_mode: CrossCoreSyncMode = CrossCoreSyncMode.INTRA_BLOCK
) -> None:
    """Signal once the earlier work of `pipe` is complete. By default, a cube core and its two vector cores meet."""
    _cross_core(set_between_cores, "set_cross_core", pipe, event_id, sync_mode)


def wait_cross_core(
    *, pipe: PipeType, event_id: int, sync_mode: CrossCoreSyncMode = CrossCoreSyncMode.INTRA_BLOCK
) -> None:
    """Hold `pipe` until every sender has set the flag."""
    _cross_core(wait_between_cores, "wait_cross_core", pipe, event_id, sync_mode)


def sync_all(
    workspaces: Sequence[Any] | None = None,
    *,
    core_type: SyncCoreType = SyncCoreType.MIX,
    mode: SyncAllMode = SyncAllMode.HARD,
) -> None:
    """A barrier over the kernel's cores of that type.

    The soft mode takes a tensor and tiles, which it leaves unchanged, and perhaps the number of cores that meet.
    """
    require_member(SyncAllMode, mode, "sync_all's mode")
    if bool(workspaces) != (mode is SyncAllMode.SOFT):
        raise InvalidArgument("sync_all needs workspaces in the soft mode, and takes none in the hard mode")
    numbers = [each for each in workspaces or () if not isinstance(each, Elements)]
    used = whole_number(numbers[0], "sync_all's number of cores") if numbers else 0
    require_member(SyncCoreType, core_type, "sync_all's core_type")
    core = kernel_core("sync_all")
    kinds = _KINDS[core_type]
    if core.kind in kinds:
        if core_type is SyncCoreType.MIX and not (core.launch.is_mix or used):
            message = f"on hardware sync_all with core_type MIX waits for both kinds of core, but only {core.kind}s run"
            warn_hardware(core.pe, "sync-needs-mix", message)
        if mode is SyncAllMode.SOFT:
            for counter in [each for each in workspaces or () if isinstance(each, Tensor)]:
                poll_workspace("sync_all", core, counter.as_pointer())
        elif core_type is SyncCoreType.MIX:
            take_sync_all_flags(core, "sync_all", False)
        else:
            take_barrier_flags(core, "sync_all", kinds)
        cross_core_of(core).barrier(core, "sync_all", kinds if core.launch.is_mix else (core.kind,), first=used)
    else:
        core.pipe_barrier(ALL)  # the library drains the pipes before it looks at the kind of core


def dcci(
    target: Elements,
    offset: Any = None,
    *,
    cache_line: CacheLine = CacheLine.ENTIRE_DATA_CACHE,
    dst: DcciDst = DcciDst.AUTO,
) -> None:
    """Write back and drop the scalar cache, or its line for one element. Memory here stays coherent."""
    require_member(CacheLine, cache_line, "dcci's cache_line")
    require_member(DcciDst, dst, "dcci's dst")
    if isinstance(target, Tensor) and isinstance(offset, list | tuple):
        pointer = strided_address(target, offset).as_pointer()
    else:
        pointer = (as_ptr(target, "dcci's target") + (offset or 0)).as_pointer()
    core = kernel_core("dcci")
    if pointer.allocation.space not in ALIGNMENTS and dst is not DcciDst.CACHELINE_UB:
        core.tell(Flush(None if cache_line is CacheLine.ENTIRE_DATA_CACHE else pointer.region(1)))


def set_mm_layout_transform(*, enabled: bool) -> None:
    """Choose the order in which the cube unit fills its result, which changes no value."""
    kernel_core("set_mm_layout_transform")
