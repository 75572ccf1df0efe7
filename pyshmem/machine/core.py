"""A core as a kernel sees it, with the one door through which every instruction reaches memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from pyshmem.base.events import RUNNING_AGENT, Access, Route
from pyshmem.base.sites import user_site
from pyshmem.errors import InvalidArgument, InvalidState, KernelError
from pyshmem.fabric.access import Action, Regions
from pyshmem.machine.flags import Flags
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.overrun import run_checked, within_bounds
from pyshmem.machine.pipes import ALL, OWNER_OF, PIPES_OF, VECTOR, PipeID, S
from pyshmem.machine.scheduler import Agent, Scheduler
from pyshmem.native.address import IRREGULAR, Pointer, run_access
from pyshmem.native.helpers import Agents

if TYPE_CHECKING:
    from pyshmem.machine.launch import Launch

__tracebackhide__ = True
_State = TypeVar("_State")


class LeaveKernel(BaseException):
    """Ends the running core's body as a return would."""


class Core(Agent):
    """One core's run of one kernel. `index` is what `get_block_idx()` gives."""

    __slots__ = ("_pipes", "_states", "at_end", "block", "flags", "index", "kind", "launch", "physical", "sub_block")

    def __init__(
        self, scheduler: Scheduler, launch: Launch, physical: PhysicalCore, block: int, sub_block: int
    ) -> None:
        super().__init__(scheduler)
        self.launch, self.physical, self.kind = launch, physical, physical.kind
        self.block, self.sub_block = block, sub_block
        self.index = block * launch.vectors_per_block + sub_block if self.kind == VECTOR else block
        self.flags = Flags(self)
        self.at_end: list[Callable[[], None]] = []  # destructors; the last runs first
        self._pipes = PIPES_OF[self.kind]
        self._states: dict[Any, Any] = {}
        physical.forget()  # now, because a neighbour may write here before this core has its first turn

    def __str__(self) -> str:
        return f"{self.kind} {self.index}"

    def issue(
        self,
        call: str,
        pipe: PipeID,
        action: Action,
        reads: Regions,
        writes: Regions,
        size: int = 0,
        route: Route | None = None,
    ) -> Any:
        """The door: run `action(*read_views, *write_views)` as an instruction of `pipe`, and return its result.

        `size` is the work done, for the cost model; 0 stands for the bytes of the largest region.
        An instruction that the core `skips` does nothing, and gives None.
        """
        if (pipe not in self._pipes or self.physical.names_foreign_memory) and self.skips(call, pipe, reads + writes):
            return None
        hostile = self.pe.hostile
        if hostile is not None and hostile.holds_in_kernel(self, call, pipe, action, reads, writes, route):
            result = None
        else:
            result = run_access(action, reads, writes)
        if result is IRREGULAR:
            result = run_checked(self.pe, call, pipe, action, reads, writes)
            if self.pe.observers:
                reads, writes = within_bounds(reads), within_bounds(writes)
        if not self.pe.observers:
            return result
        if self.pe.scribe is not None:
            self.pe.scribe.issued(self, call, pipe, action, reads, writes, size, route)
        elif self.pe.switchboard is not None:
            self.pe.switchboard.issued(self, call, pipe, action, reads, writes, size, route, result)
        else:
            size = size or max((region.nbytes for region in reads + writes), default=0)
            site = user_site() or self.launch.site  # a library's kernel has no line of the user's
            self.pe.notify(Access(self, site, call, pipe, action, reads, writes, size, route, result))
        return result

    def skips(self, call: str, pipe: PipeID, regions: Regions = ()) -> bool:
        """Whether an instruction is for the other kind of core, going by its pipe and its first local operand.

        A mix kernel is compiled once for each kind, with the other's instructions left out, so it need not branch.
        In any other kernel no core would run the instruction, which is an error.
        """
        if pipe in self._pipes:
            memory = next((region.allocation.space for region in regions if region.allocation.space in OWNER_OF), None)
            if pipe is S or memory is None or OWNER_OF[memory] == self.kind:
                return False
            need = f"uses {memory}"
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
                fix="give asc.jit kernel_type=KernelType.MIX_AIC_1_2",
            )
        twin = physical.memory(buffer.space).claim(buffer.offset, buffer.nbytes, buffer.name)
        twin.site = buffer.site
        return Pointer(twin, pointer.offset, pointer.dtype)

    def pipe_barrier(self, pipe: PipeID) -> None:
        if pipe is ALL:
            self.flags.require_flowing()
        elif pipe is S:
            raise InvalidArgument("pipe_barrier(PIPE_S) is not allowed: the scalar pipe always runs in order")
        elif pipe not in self._pipes:
            return  # there is nothing to drain
        self.pe.synchronised("pipe_barrier", pipe)

    def state(self, kind: Callable[[], _State]) -> _State:
        """A front end's state for this core and kernel, made by `kind()` on first use."""
        state = self._states.get(kind)
        if state is None:
            state = self._states[kind] = kind()
        return state

    def renew(self) -> None:
        """Forget one kernel, to run the next of a SuperKernel."""
        self._states.clear()
        self.flags = Flags(self)
        self.physical.forget()

    def main(self) -> None:
        self.pe.synchronised("core_start", self.launch)
        try:  # noqa: SIM105 (suppress costs a microsecond on every core)
            self.launch.body()
        except LeaveKernel:
            pass
        while self.at_end:
            self.at_end.pop()()
        self.flags.require_clear()
        self.pe.synchronised("core_end", self.launch)

    def ended(self, error: BaseException | None) -> None:
        self._states.clear()
        del self.flags  # it refers back to the core
        self.launch.core_ended(self, error)

    def stalled(self) -> bool:
        return self.launch.break_stall(self)


def _refuse_the_host() -> NoReturn:
    raise InvalidState(
        "this is a device call, but no kernel is running",
        fix="call it from an @asc.jit or @pl.jit function, launched as kernel[blocks](...); "
        "host calls are in pyshmem.host",
    )


running_core = Agents(RUNNING_AGENT, Core, _refuse_the_host).running  # gives the core whose kernel is calling
