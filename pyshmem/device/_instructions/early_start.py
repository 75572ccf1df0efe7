"""Letting one kernel of a SuperKernel overlap the next. In a launch of its own, these calls have no effect."""

from pyshmem.base.arguments import member
from pyshmem.base.pipes import CUBE, FIX, MTE3, PIPES_OF, VECTOR, PipeID
from pyshmem.device._instructions.library_flags import take_barrier_flags, take_hand_over_flags
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.fusion.members import Mask
from pyshmem.machine.fusion.walk import SET_CALL, WAIT_CALL, SubLaunch

__all__ = ["set_next_task_start", "wait_pre_task_end"]
__tracebackhide__ = True


def set_next_task_start(aiv_pipe: PipeID = MTE3, aic_pipe: PipeID = FIX, force: bool = False) -> None:
    """Let the next sub-kernel go on once this pipe's earlier work is complete. It needs bit 2 of the mask."""
    core, pipes = running_core(), {}
    for kind, name, given in ((VECTOR, "aiv_pipe", aiv_pipe), (CUBE, "aic_pipe", aic_pipe)):
        pipe = pipes[kind] = member(PipeID, given, f"{SET_CALL}'s {name}")
        if pipe not in PIPES_OF[kind]:
            raise InvalidArgument(f"{SET_CALL}'s {name} must be one pipe of a {kind}, not {pipe.name}")
    if isinstance(core.launch, SubLaunch):
        _check_enabled(core, core.launch, SET_CALL, Mask.EARLY_START_SET, force)
        if (after := core.launch.after) and core.launch.sets_early:
            take_barrier_flags(core, SET_CALL, after.boundary.barriers)
        core.launch.start_next(core, pipes[core.kind])


def wait_pre_task_end(force: bool = False) -> None:
    """Wait for the previous sub-kernel, which all that came before may overlap. It needs bit 1 of the mask."""
    core = running_core()
    if isinstance(core.launch, SubLaunch):
        _check_enabled(core, core.launch, WAIT_CALL, Mask.EARLY_START_WAIT, force)
        if (before := core.launch.before) and core.launch.waits_late:
            take_barrier_flags(core, WAIT_CALL, before.boundary.barriers)
            take_hand_over_flags(core, WAIT_CALL, before.boundary.hand_overs, core.launch.whole)
        core.launch.wait_for_previous(core)


class SkInitState:
    is_done = False


def _check_enabled(core: Core, launch: SubLaunch, call: str, bit: Mask, force: bool) -> None:
    """The framework prepares the sub-functions that it generates. One that is written by hand must do so itself."""
    if launch.member.is_by_hand and launch.whole.group.has_early_start and bit in launch.member.mask:
        lacks = ["force=True"] * (not force) + ["SkInit() before it"] * (not core.state(SkInitState).is_done)
        if lacks:
            message = f"in a hand-written sub-function, hardware's {call} needs {' and '.join(lacks)}"
            warn_hardware(core.pe, "early-start-off", message)
