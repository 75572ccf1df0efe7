"""A core as a kernel sees it. Its door, `issue`, is native; here is what the door does in unusual cases."""

from typing import Any

from pyshmem.base.events import Access, Route, site_of
from pyshmem.base.pipes import ALL, CORES_PER_BLOCK, OWNER_OF, PIPES_OF, PipeID, S
from pyshmem.errors import KernelError
from pyshmem.machine import _cores as cores
from pyshmem.machine._cores import LeaveKernel as LeaveKernel
from pyshmem.machine._cores import running_core as running_core
from pyshmem.machine.flags import Flags
from pyshmem.machine.overrun import run_checked, within_bounds
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


class Core(cores.Core):
    __slots__ = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.index}"

    def skips(self, call: str, pipe: PipeID, regions: Regions = ()) -> bool:
        """Whether an instruction is for the other kind of core, going by its pipe and its first local operand.

        A mix kernel is compiled once for each kind, with the other's instructions left out, so it need not branch.
        In any other kernel no core would run the instruction, which is an error.
        """
        if pipe in PIPES_OF[self.kind]:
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

    def _run_irregular(
        self, call: str, pipe: PipeID, action: Action, reads: Regions, writes: Regions
    ) -> tuple[Any, Regions, Regions]:
        """The result of an instruction that has a region with no plain view, and the regions for observers."""
        result = run_checked(self.pe, call, pipe, action, reads, writes)
        return (result, within_bounds(reads), within_bounds(writes)) if self.pe.observers else (result, reads, writes)

    def _notify(
        self,
        call: str,
        pipe: PipeID,
        action: Action,
        reads: Regions,
        writes: Regions,
        size: int,
        route: Route | None,
        result: Any,
    ) -> None:
        size = size or max((region.nbytes for region in reads + writes), default=0)
        site = site_of(self)
        self.pe.notify(Access(self, site, call, pipe, action, reads, writes, size, route, result))


cores.define_cores(Core, Flags, S, ALL, CORES_PER_BLOCK)
