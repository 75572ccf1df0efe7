"""The fused launch. Its cores walk the sub-functions, and only cross-core flags order one with the next."""

from __future__ import annotations

from collections.abc import Callable

from pyshmem.base.pipes import ALL, CUBE, FIX, MTE3, VECTOR, PipeID, S
from pyshmem.base.text import counted
from pyshmem.errors import Deadlock, KernelError
from pyshmem.events.kinds import Flush, SubKernel
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core, LeaveKernel, running_core
from pyshmem.machine.cross_core import FLAG_IDS, CoreId, CrossCore
from pyshmem.machine.fusion.members import Mask, kinds_of, take_options
from pyshmem.machine.fusion.plan import OTHER, Boundary, FusedGroup, Shape
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.scheduler import Agent

__tracebackhide__ = True

SET_CALL, WAIT_CALL = "set_next_task_start", "wait_pre_task_end"
_SIGNAL_PIPES = {CUBE: FIX, VECTOR: MTE3}


class SuperLaunch(Launch):
    def __init__(self, group: FusedGroup) -> None:
        super().__init__(f"SuperKernel {group.name}", self._walk, group.kernel_type, group.blocks, group.chip)
        self.group, self.site = group, group.members[0].launch.site
        self.arguments = [argument for member in group.members for argument in member.launch.arguments]
        self.cross_core = CrossCore(self)
        self.crossings = [Crossing(self, at, boundary) for at, boundary in enumerate(group.boundaries)]
        self.subs = [SubLaunch(self, at) for at in range(len(group.members))]

    def break_stall(self, asking: Agent) -> bool:
        waiting = {core.launch for core in self.cores}
        has_acted = super().break_stall(asking)
        if isinstance(self.error, Deadlock):
            advice = (sub.advice() for sub in self.subs if sub in waiting)
            self.error.fix = next(filter(None, advice), self.error.fix)
        return has_acted

    def _walk(self) -> None:
        core = running_core()
        for sub in self.subs:
            before, after = sub.before, sub.after
            takes_part = core.index < sub.shape.cores(core.kind)
            if before and not (takes_part and sub.waits_late):
                before.wait(core)
            core.site = sub.site
            if takes_part:
                sub.run(core)
            if after and not (takes_part and sub.sets_early):
                after.signal(core, _SIGNAL_PIPES[core.kind])
        core.pipe_barrier(ALL)


class Crossing:
    """A boundary at run time. Every core calls `signal` and later `wait`, whether or not it runs either kernel."""

    def __init__(self, launch: SuperLaunch, at: int, boundary: Boundary) -> None:
        self._launch, self.boundary = launch, boundary
        self._barrier_flag, self._hand_over_flag = FLAG_IDS + 2 * at, FLAG_IDS + 2 * at + 1
        self._doing = f"waits for every core to finish sub-kernel {launch.group.kernels[at]}"
        self._call = f"barrier after {launch.group.members[at].launch.name}"
        self._everyone = {kind: launch.cross_core.members(kind) for kind in boundary.barriers}

    def signal(self, core: Core, pipe: PipeID) -> None:
        if self.boundary.drains:
            core.pipe_barrier(ALL)
        if everyone := self._everyone.get(core.kind):
            self._launch.cross_core.set_flag(core, self._barrier_flag, pipe, everyone, everyone)

    def wait(self, core: Core) -> None:
        flags, boundary, kind = self._launch.cross_core, self.boundary, core.kind
        if kind in boundary.barriers:
            flags.wait_flag(core, self._barrier_flag, S, self._doing, self._call)
        if kind in boundary.hand_overs:
            # What follows an early signal is free to overlap the next kernel, so the hand-over must not wait for it.
            pipe = S if boundary.sets_early else _SIGNAL_PIPES[kind]
            flags.set_flag(core, self._hand_over_flag, pipe, self._block(core, kind), self._block(core, OTHER[kind]))
        if OTHER[kind] in boundary.hand_overs:
            flags.wait_flag(core, self._hand_over_flag, S, self._doing, self._call)

    def _block(self, core: Core, kind: str) -> list[CoreId]:
        """The cores of one kind in this core's block."""
        vectors = self._launch.vectors_per_block
        block = core.index // vectors if core.kind == VECTOR else core.index
        count = vectors if kind == VECTOR else 1
        return [(kind, block * count + at) for at in range(count)]


class _Calls(set[str]):
    """The early start calls that this core has made in this sub-kernel."""


class SubLaunch(Launch):
    """What a core has for its launch while it is in a sub-function: that kernel's own type, blocks and options."""

    def __init__(self, whole: SuperLaunch, at: int) -> None:
        self.whole, self.place, self.member = whole, at, whole.group.members[at]
        self.shape, launch = whole.group.shape_of(self.member), self.member.launch
        super().__init__(launch.name, launch.body, self.shape.kernel_type, self.shape.blocks, whole.chip)
        take_options(self, launch)
        self.is_widened = self.kernel_type is not launch.kernel_type
        self.before = whole.crossings[at - 1] if at else None
        self.after = whole.crossings[at] if at < len(whole.crossings) else None
        self.waits_late = self.before is not None and self.before.boundary.waits_late
        self.sets_early = self.after is not None and self.after.boundary.sets_early
        self.cores, self.started_blocks = whole.cores, self.blocks
        self.cross_core = self._shared = _SharedCrossCore(self)

    def run(self, core: Core) -> None:
        member, place = self.member, (core.block, core.sub_block)
        core.enter(self)
        if not self.is_mix:
            core.block, core.sub_block = core.index, 0
        try:
            self._tell_progress(core)
            self._call(core, member.splits[core.physical.number % len(member.splits)])
            if Mask.DISABLE_DCCI not in member.mask:
                core.tell(Flush(None))
        except Exception as error:
            widened = ", which runs this mix 1:1 kernel on both vector cores of each block" * self.is_widened
            error.add_note(f"  in sub-kernel {self.name} of {self.whole.name}{widened}")
            raise
        finally:
            core.enter(self.whole)
            core.block, core.sub_block = place
        core.physical.forget()

    def start_next(self, core: Core, pipe: PipeID) -> None:
        if self._takes_effect(core, SET_CALL, Mask.EARLY_START_SET) and self.after and self.sets_early:
            self.after.signal(core, pipe)
            self._tell_progress(core)

    def wait_for_previous(self, core: Core) -> None:
        if self._takes_effect(core, WAIT_CALL, Mask.EARLY_START_WAIT) and self.before and self.waits_late:
            self.before.wait(core)
            self._tell_progress(core)

    def advice(self) -> str:
        """Why the cores that wait in this sub-kernel might not have, had it been launched alone."""
        for kind in self._shared.gathered:
            own, everyone = self.shape.cores(kind), Shape.of(self.whole).cores(kind)
            if own < everyone:
                return (
                    f"sync_all and similar barriers wait for all {everyone} {kind}s of {self.whole.name}, but "
                    f"sub-kernel {self.name} is narrower, and runs on {own}. Mark it with sk.schedmode(1) and leave "
                    "bit 8 out of its mask, so that the scope is cut there; or set bit 16, so that it runs on them all"
                )
        if self.is_widened:
            return (
                f"sub-kernel {self.name} is mix 1:1, but {self.whole.name} is mix 1:2, so it runs on both vector "
                "cores of each block. Let both take part in its cross-core flags"
            )
        return ""

    # What differs from a launch of its own

    def block_num(self) -> int:
        if self.member.is_by_hand:
            raise KernelError(
                f"SuperKernel rule 4: the sub-function of {self.name} calls get_block_num(), which on hardware counts "
                f"the {counted(self.whole.blocks, 'block')} of the whole SuperKernel, not this kernel's {self.blocks}",
                fix="give the sub-function a second parameter, an sk.SkSystemArgs, and use its skNumBlocks or "
                "SkGetNumBlocks(); on the vector cores of a mix 1:2 kernel they are twice the number of blocks",
            )
        return self.blocks

    def drains_at_end(self, made: Site | None) -> bool:
        if self.member.is_by_hand:
            message = (
                f"SuperKernel rule 5: the sub-function of {self.name} leaves this TPipe to its destructor, which "
                "drains every pipe and so costs time; call pipe.destroy_without_pipe_all() before it returns"
            )
            running_core().pe.warn("rule 5", message, made)
        return self.member.is_by_hand

    def seat(self, block: int, kind: str, sub_block: int = 0) -> PhysicalCore | None:
        if self.is_mix:
            return self.whole.seat(block, kind, sub_block)
        if sub_block or kind not in kinds_of(self):
            return None
        block, sub_block = divmod(block, self.whole.vectors_per_block if kind == VECTOR else 1)
        return self.whole.seat(block, kind, sub_block)

    def break_stall(self, asking: Agent) -> bool:
        return self.whole.break_stall(asking)

    def _call(self, core: Core, split: Callable[[], object]) -> None:
        try:
            split()
        except LeaveKernel:  # a library ends this core's part, and so owes the calls that it cuts off
            for call, make in ((WAIT_CALL, self.wait_for_previous), (SET_CALL, self._start_next_as_usual)):
                if call in self._owed(core):
                    make(core)
        core.end_body()
        for call in self._owed(core):
            row = Row(core.pe.number, core.kind, core.index, self.site, f"has returned from {self.name} without {call}")
            raise deadlock(
                [row],
                f"the mask of sub-kernel {self.name} says that the kernel calls {call} itself, but one core never "
                "calls it",
                f"call {call}() exactly once on every core and in every branch, "
                f"or take bit {1 if call == WAIT_CALL else 2} out of the mask",
            )

    def _tell_progress(self, core: Core) -> None:
        owed = self._owed(core)
        core.tell(SubKernel(WAIT_CALL in owed, self.sets_early and SET_CALL not in owed))

    def _start_next_as_usual(self, core: Core) -> None:
        self.start_next(core, _SIGNAL_PIPES[core.kind])

    def _owed(self, core: Core) -> list[str]:
        calls = [WAIT_CALL] * self.waits_late + [SET_CALL] * self.sets_early
        return [call for call in calls if call not in core.state(_Calls)]

    def _takes_effect(self, core: Core, call: str, bit: Mask) -> bool:
        """Record an early start call, and say whether it can have an effect."""
        if not self.whole.group.has_early_start:
            return False
        if bit not in self.member.mask:
            core.pe.warn("early start", f"{call} has no effect, as the mask of {self.name} lacks bit {bit:d}")
            return False
        if call in core.state(_Calls):
            raise KernelError(
                f"sub-kernel {self.name} calls {call} twice on one core, so on hardware the SuperKernel would hang",
                fix="call it exactly once on every core, outside any loop",
            )
        core.state(_Calls).add(call)
        return True


class _SharedCrossCore(CrossCore):
    """Barriers and flags are the hardware's, so they span the whole SuperKernel, whichever cores run the kernel."""

    def __init__(self, sub: SubLaunch) -> None:
        super().__init__(sub)
        self._whole: CrossCore = sub.whole.cross_core
        self._kinds = kinds_of(sub)
        self.set_flag, self.wait_flag = self._whole.set_flag, self._whole.wait_flag  # type: ignore[method-assign]
        self.count_cube_sync = self._whole.count_cube_sync  # type: ignore[method-assign]
        self.note_mte3_call = self._whole.note_mte3_call  # type: ignore[method-assign]
        self.drop_wait = self._whole.drop_wait  # type: ignore[method-assign]
        self.gathered: set[str] = set()  # the kinds of core that the kernel has asked to meet all of

    def members(self, *kinds: str) -> list[CoreId]:
        self.gathered.update(kinds)
        return self._whole.members(*kinds)

    def barrier(
        self,
        core: Core,
        call: str,
        kinds: tuple[str, ...],
        on_full: Callable[[], None] | None = None,
        first: int = 0,
        completes: bool = True,
    ) -> None:
        kinds = tuple(kind for kind in kinds if kind in self._kinds)
        self.gathered.update(() if first else kinds)
        self._whole.barrier(core, call, kinds, on_full, first, completes)
