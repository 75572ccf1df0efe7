# Compiled: every instruction is issued here.
"""A core as a kernel sees it."""

from collections.abc import Callable
from typing import Any, TypeVar

from pyshmem.base.pipes import ALL, MTE3, OWNER_OF, PIPES_OF, PipeID, S
from pyshmem.errors import InvalidArgument, InvalidState, KernelError
from pyshmem.events.kinds import Acquire, Begin, End, Event, Flush, Release, new_drain
from pyshmem.events.routes import DIRECT, Route
from pyshmem.events.terms import Reach
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import running_agent
from pyshmem.machine.flags import Flags, PipePair, event_name
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.open_writes import OpenWrites
from pyshmem.machine.scheduler import Agent
from pyshmem.machine.spoiled_ub import SpoiledUb
from pyshmem.memory.access import Action, touches
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer, Region, is_local

__tracebackhide__ = True
_State = TypeVar("_State")


class LeaveKernel(BaseException):
    """Ends the running core's body as a return would."""


class Core(Agent):
    """One core's run of one kernel. `index` is what `get_block_idx()` gives."""

    launch: Launch
    physical: PhysicalCore
    block: int
    sub_block: int
    at_end: list[Callable[[], object]]  # destructors
    open_writes: OpenWrites
    last_local_write: Region | None
    _states: dict[Any, Any]
    _flags: Flags | None

    def __init__(self, launch: Launch, physical: PhysicalCore, block: int, sub_block: int) -> None:
        self.launch, self.site, self.physical, self.kind = launch, launch.site, physical, physical.kind
        self.block, self.sub_block, self.at_end, self._states = block, sub_block, [], {}
        self.index = block if physical.is_cube else block * launch.vectors_per_block + sub_block
        self.open_writes = OpenWrites.__new__(OpenWrites)
        physical.forget()  # now, because a neighbour may write here before this core has its first turn

    @property
    def flags(self) -> Flags:
        if self._flags is None:
            self._flags = Flags(self, self.launch, self.open_writes)
        return self._flags

    def issue(
        self,
        call: str,
        pipe: PipeID,
        action: Action,
        reads: tuple[Region, ...],
        writes: tuple[Region, ...],
        size: int = 0,
        route: Route = DIRECT,
    ) -> Any:
        """Run `action(*read_views, *write_views)` as an instruction of `pipe`, and return its result.

        `size` is the work done, for the cost model; 0 stands for the bytes of the largest region.
        An instruction that the core `skips` does nothing, and gives None.
        """
        may_skip: bool = (pipe is not S and pipe not in self.physical.pipes) or self.physical.names_foreign_memory
        if may_skip and self.skips(call, pipe, reads + writes):
            return None
        if self.physical.spoiled is not None:
            self.physical.spoiled.follow(self.pe, call, reads, writes)
        if pipe is S:
            self._follow_scalar(call, action, reads, writes, route)
        elif writes and pipe is MTE3 and _is_transfer(action, reads, writes):
            self.open_writes.start_transfer(call)
        if writes:
            target: Region = writes[0]
            if target.allocation.window is None and is_local(target.allocation):
                self.last_local_write = target
        return self.door.run(self, call, pipe, action, reads, writes, size, route)

    def _follow_scalar(
        self, call: str, action: Action, reads: tuple[Region, ...], writes: tuple[Region, ...], route: Route
    ) -> None:
        if writes and not reads and route is DIRECT and _is_symmetric(writes[0]) and type(action) is not Atomic:
            self.open_writes.store(writes[0])
        if self.open_writes.strided is not None and reads:
            self._follow_strided(call, reads[0])

    def _follow_strided(self, call: str, word: Region) -> None:
        for _, earlier, target, _ in self.open_writes.strided:
            if _share_bytes(word, target):
                warn_hardware(self.pe, "strided-no-quiet", f"on hardware {call} can read before {earlier} has written")
                break

    def tell(self, event: Event) -> None:
        if type(event) is Flush:
            flush: Flush = event
            self.open_writes.write_back(flush.lines)
        if self.door.is_watched:
            self.door.tell_for(self, event)

    def spoil(self, low: int, high: int, rule: str, call: str) -> None:
        """On hardware the call overwrites these bytes of UB, so a later read of them breaks the rule."""
        if self.physical.spoiled is None:
            self.physical.spoiled = SpoiledUb()
        self.physical.spoiled.add(low, high, rule, call)

    def free_event_ids(self) -> None:
        if self._flags is not None:  # a kernel that uses no flags is spared their checks
            self._flags.free_all_ids()

    def require_flag_down(self, call: str, event: PipePair, event_id: int) -> None:
        """On hardware the call sets this flag, and waits for it."""
        if self._flags is not None and self._flags.is_up(event, event_id):
            message = f"on hardware {call} sets flag {event_name(event)}, {event_id}, which the kernel has already set"
            warn_hardware(self.pe, "flag-clash", message)

    def release(self, key: object, pipe: PipeID, reach: Reach = Reach.PIPES) -> None:
        """Put all that `pipe` has been given so far before whatever acquires the key later. It never waits."""
        if pipe is ALL:
            self.drain()
        self.open_writes.release(_chain_of(key, reach), pipe)
        self.tell(Release(key, reach, S if pipe is ALL else pipe))

    def acquire(self, call: str, key: object, pipe: PipeID, reach: Reach = Reach.PIPES) -> None:
        """Put what `pipe` is given from now on after every release of the key so far. It never waits."""
        self.open_writes.acquire(_chain_of(key, reach), S if pipe is ALL else pipe)
        self.tell(Acquire(call, key, reach, S if pipe is ALL else pipe))

    def pipe_barrier(self, pipe: PipeID) -> None:
        if pipe is ALL:
            self.drain()
        elif pipe is S:
            raise InvalidArgument("pipe_barrier(PIPE_S) is not allowed: the scalar pipe always runs in order")
        elif self.door.is_watched and pipe in self.physical.pipes:  # otherwise there is nothing to drain
            self.door.tell_for(self, new_drain("pipe_barrier", pipe))

    def drain(self, call: str = "pipe_barrier") -> None:
        """Wait until every pipe has finished."""
        self.open_writes.drain()
        if self._flags is not None:
            self._flags.require_flowing()
        if self.door.is_watched:
            self.door.tell_for(self, new_drain(call, ALL))

    def state(self, kind: Callable[[], _State]) -> _State:
        """A front end's state for this core and kernel, made by `kind()` on first use."""
        state: _State | None = self._states.get(kind)
        if state is None:
            state = self._states[kind] = kind()
        return state

    def state_if_used(self, kind: Callable[[], _State]) -> _State | None:
        state: _State | None = self._states.get(kind)
        return state

    def skips(self, call: str, pipe: PipeID, regions: tuple[Region, ...] = ()) -> bool:
        """Whether an instruction is for the other kind of core, going by its pipe and its first local operand.

        A mix kernel is compiled once for each kind, with the other's instructions left out, so it need not branch.
        In any other kernel no core would run the instruction, which is an error.
        """
        if pipe in PIPES_OF[self.kind]:
            memories = [region.allocation.space for region in regions if is_local(region.allocation)]
            if pipe is S or not memories or OWNER_OF[memories[0]] == self.kind:
                return False
            need = f"uses {memories[0]}"
        else:
            need = f"runs on pipe {pipe.label}"
        if self.launch.is_mix:
            return True
        raise KernelError(
            f"{call} {need}, which a {self.kind} does not have, and this {self.launch.kernel_type.name} kernel "
            "starts no other kind of core",
            fix="give asc.jit a kernel_type with the cores that it needs, such as KernelType.MIX_AIC_1_2; "
            "in PyPTO Pro, move the call into the other kind of section",
        )

    def in_neighbour(self, pointer: Pointer, sub_block: int = 0) -> Pointer:
        """The same address in the core of this block that has such a memory: the cube core, or a vector core."""
        buffer = pointer.allocation
        physical = self.launch.seat(self.block, OWNER_OF[buffer.space], sub_block)
        if physical is None:
            raise KernelError(
                f"{buffer} is in another core's {buffer.space}, but a {self.launch.kernel_type.name} kernel "
                "starts no such core",
                fix="give asc.jit kernel_type=KernelType.MIX_AIC_1_2; "
                "in PyPTO Pro, give the kernel both a cube section and a vector section",
            )
        twin = physical.memory(buffer.space).claim(buffer.offset, buffer.nbytes, buffer.name)
        twin.site = buffer.site
        if physical.spoiled is not None and buffer.space == "UB":
            physical.spoiled.restore(twin.offset, twin.offset + twin.nbytes)
        return Pointer(twin, pointer.offset, pointer.dtype)

    def enter(self, launch: Launch) -> None:
        """Go into, or out of, one kernel of a SuperKernel. Each has its own states and flags."""
        self.launch, self._flags = launch, None
        self._states.clear()

    def main(self) -> None:
        if self.door.is_watched:
            self.door.tell_for(self, Begin())
        try:  # noqa: SIM105
            self.launch.body()
        except LeaveKernel:
            pass
        self.end_body()
        if self.door.is_watched:
            self.door.tell_for(self, End())

    def end_body(self) -> None:
        """Run the destructors, the last first, and refuse a flag that is left up."""
        while self.at_end:
            self.at_end.pop()()
        if self._flags is not None:
            self._flags.require_clear()

    def ended(self, error: BaseException | None) -> None:
        self._states.clear()
        self.last_local_write = self._flags = None  # they refer back to the core
        self.launch.core_ended(self, self.block, error)

    def stalled(self) -> bool:
        return self.launch.break_stall(self)


def running_core() -> Core:
    """The core whose kernel is calling."""
    agent = running_agent()
    if type(agent) is not Core:
        raise InvalidState(
            "this is a device call, but no kernel is running",
            fix="call it from an @asc.jit or @pl.jit function, launched as kernel[blocks](...); "
            "host calls are in pyshmem.host",
        )
    return agent


def _chain_of(key: object, reach: Reach) -> object:
    """What another core sends may be its answer to anything that this core has sent."""
    return key if reach is Reach.PIPES else reach


def _is_transfer(action: Action, reads: tuple[Region, ...], writes: tuple[Region, ...]) -> bool:
    """On hardware most atomics are the scalar unit's work, and leave nothing on a pipe."""
    target: Region = writes[0]
    is_shared: bool = _is_symmetric(target) or (len(reads) > 0 and _is_symmetric(reads[0]))
    return is_shared and target.count > 0 and type(action) is not Atomic


def _is_symmetric(region: Region) -> bool:
    return region.allocation.window is not None


def _share_bytes(word: Region, other: Region) -> bool:
    """Each use of an ordinary array makes an allocation of its own, so this goes by address."""
    one, two = word.allocation, other.allocation
    distance: int
    if one.address and two.address:
        distance = one.address - two.address
    elif one.window is two.window and one.pe == two.pe:  # on another host
        distance = one.offset - two.offset
    else:
        return False
    return touches(other, word.low + distance, word.high + distance)
