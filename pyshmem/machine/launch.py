# Compiled: a short kernel's time is mostly that of its launch.
"""One launch of a kernel: starting its blocks as cores become free, and what its cores may ask of it."""

from collections.abc import Callable, Sequence
from typing import Any

from pyshmem.base.chips import Chip
from pyshmem.base.pipes import CORES_PER_BLOCK, KernelType
from pyshmem.errors import Error, HardwareWarning
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.scheduler import Agent, Scheduler
from pyshmem.machine.stalls import break_stall
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True
MAX_BLOCKS = 65535


class Launch:
    """Every core runs `body()`. With more blocks than the chip has cores, a block starts when another has ended."""

    name: str
    body: Callable[[], object]
    kernel_type: KernelType
    chip: Chip
    site: Site | None
    arguments: Sequence[Any]
    auto_sync: bool
    insert_sync: bool
    matmul_cube_only: bool
    is_widened: bool  # whether a SuperKernel runs this mix 1:1 kernel as 1:2
    blocks: int
    width: int  # blocks at once
    cubes_per_block: int
    vectors_per_block: int
    is_mix: bool
    workspace: Pointer | None
    cross_core: Any  # its barriers and flags, once a core has used one
    started_blocks: int
    cores: dict[Any, None]  # those that run
    is_done: bool
    error: BaseException | None
    taken: list[PhysicalCore] | None  # the cube cores of one round of blocks, followed by its vector cores
    _seats: dict[int, list[PhysicalCore]]  # by running block
    _unfinished: dict[int, int]
    _scheduler: Scheduler
    _make_core: Callable[..., Agent]
    _on_end: Callable[[Any], None] | None

    def __init__(self, name: str, body: Callable[[], object], kernel_type: KernelType, blocks: int, chip: Chip) -> None:
        self.name, self.body, self.kernel_type, self.blocks, self.chip = name, body, kernel_type, blocks, chip
        self.site, self.arguments, self.auto_sync = user_site(), (), True
        self.cubes_per_block, self.vectors_per_block = CORES_PER_BLOCK[kernel_type]
        self.is_mix = self.cubes_per_block > 0 and self.vectors_per_block > 0
        self.width = min(blocks, chip.cube_cores if self.cubes_per_block else chip.vector_cores)
        self.cores, self._seats, self._unfinished = {}, {}, {}

    def block_num(self) -> int:
        """What the kernel is told when it asks."""
        return self.blocks

    def drains_at_end(self, made: Site | None) -> bool:
        """Whether the destructor of a TPipe, which was made on that line, drains every pipe."""
        return True

    def seat(self, block: int, kind: str, sub_block: int = 0) -> PhysicalCore | None:
        """The core of that kind on which a running block sits, if it has one."""
        seats = [physical for physical in self._seats[block] if physical.kind == kind]
        return seats[sub_block] if sub_block < len(seats) else None

    def take(self, cores: list[PhysicalCore], on_end: Callable[[Any], None]) -> None:
        """Hold these cores until `on_end(self)` gives them back."""
        self.taken, self._on_end = cores, on_end

    def start(self, scheduler: Scheduler, make_core: Callable[..., Agent]) -> None:
        assert self.taken is not None
        self._scheduler, self._make_core = scheduler, make_core
        cubes, vectors = self.cubes_per_block, self.vectors_per_block
        block: int
        for block in range(self.width):
            at: int = self.width * cubes + block * vectors
            self._start_block(self.taken[block * cubes : (block + 1) * cubes] + self.taken[at : at + vectors])

    def core_ended(self, core: Agent, block: int, error: BaseException | None) -> None:
        del self.cores[core]
        self._scheduler.waits.progress += 1
        if error is not None:
            if not isinstance(error, Error):
                error.add_note(f"  in kernel {self.name}, on PE {core.pe.number}, {core}")
                if isinstance(error, AttributeError):
                    from pyshmem.machine.missing_names import add_fix

                    add_fix(error)
            self.finish(error)
            return
        others: int = self._unfinished.pop(block) - 1
        if others:
            self._unfinished[block] = others
            return
        seats = self._seats.pop(block)
        if self.started_blocks < self.blocks:
            self._start_block(seats)
        elif not self.cores:
            self.finish(self._leftover_flags(core) if self.cross_core is not None else None)

    def _leftover_flags(self, core: Agent) -> BaseException | None:
        try:
            self.cross_core.require_clear(core.pe)
        except HardwareWarning as error:  # under the strict setting, or a filter that makes it an error
            return error
        return None

    def break_stall(self, asking: Agent) -> bool:
        """No agent can run. Returns whether that has been dealt with. Only the first core does this."""
        return asking is next(iter(self.cores), None) and break_stall(self)

    def finish(self, error: BaseException | None) -> None:
        """End the launch, unwinding any core that still runs."""
        if self.is_done:
            return
        for core in tuple(self.cores):
            if core in self._scheduler.agents:
                self._scheduler.cancel(core)
        self.cores.clear()
        self.error, self.is_done = error, True
        if self._on_end is not None:
            self._on_end(self)

    def _start_block(self, seats: list[PhysicalCore]) -> None:
        block: int = self.started_blocks
        at: int
        self.started_blocks += 1
        self._seats[block], self._unfinished[block] = seats, len(seats)
        for at in range(len(seats)):
            core: Agent = self._make_core(self, seats[at], block, max(at - self.cubes_per_block, 0))
            self.cores[core] = None
            core.join(self._scheduler)
