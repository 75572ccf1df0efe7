"""One launch of a kernel: its blocks, the cores that they take, and how it ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from types import FrameType
from typing import TYPE_CHECKING

from pyshmem.base.chips import Chip
from pyshmem.base.sites import Site, user_site
from pyshmem.errors import Error
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.fabric.status import is_in_debugger
from pyshmem.fabric.waits import Wait
from pyshmem.machine.core import Core
from pyshmem.machine.cross_core import CrossCore, LaunchWait
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.pipes import CORES_PER_BLOCK, CUBE, VECTOR, KernelType, S
from pyshmem.machine.scheduler import Scheduler
from pyshmem.native.address import Pointer

if TYPE_CHECKING:
    from pyshmem.machine.npu import Npu

MAX_BLOCKS = 65535


class Launch:
    """Every core runs `body()`. With more blocks than the chip has cores, a block starts when another has ended."""

    matmul_cube_only = False  # whether cube cores run a Matmul for themselves, even in a mix kernel
    auto_sync = True  # whether the compiler orders V with V, and S with the other pipes, on a vector core
    insert_sync = False  # whether it replaces all of the kernel's synchronisation within a core with its own
    is_widened = False  # whether a SuperKernel runs this mix 1:1 kernel as 1:2
    arguments: Sequence[object] = ()

    def __init__(self, name: str, body: Callable[[], object], kernel_type: KernelType, blocks: int, chip: Chip) -> None:
        self.name, self.body, self.kernel_type, self.blocks, self.chip = name, body, kernel_type, blocks, chip
        self.site: Site | None = user_site()
        self.cubes_per_block, self.vectors_per_block = CORES_PER_BLOCK[kernel_type]
        self.is_mix = bool(self.cubes_per_block and self.vectors_per_block)
        self.width = min(blocks, chip.cube_cores if self.cubes_per_block else chip.vector_cores)  # blocks at once
        self.started_blocks = 0
        self.cores: dict[Core, None] = {}  # those that run
        self.error: BaseException | None = None
        self.is_done = False
        self.workspace: Pointer | None = None  # global memory that its cores share, made on first use
        self._taken: list[PhysicalCore] = []
        self._unfinished: dict[int, int] = {}  # cores, by block
        self._seats: dict[int, list[PhysicalCore]] = {}  # by block

    @cached_property
    def cross_core(self) -> CrossCore:
        return CrossCore(self)

    def block_num(self) -> int:
        """What the kernel is told when it asks."""
        return self.blocks

    def drains_at_end(self, made: Site | None) -> bool:
        """Whether the destructor of a TPipe, which was made on that line, drains every pipe."""
        return True

    def reserve(self, npu: Npu) -> bool:
        """Take the cores for one round of blocks, if they are free."""
        if not self._taken:
            self._npu = npu
            self._taken = npu.take_cores(self, self.width * self.cubes_per_block, self.width * self.vectors_per_block)
        return bool(self._taken)

    def start(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        cubes, vectors = self.cubes_per_block, self.vectors_per_block
        first_vector = self.width * cubes
        for block in range(self.width):
            at = first_vector + block * vectors
            self._start_block(self._taken[block * cubes : (block + 1) * cubes] + self._taken[at : at + vectors])

    def seat(self, block: int, kind: str, sub_block: int = 0) -> PhysicalCore | None:
        """The core of that kind on which a running block sits, if it has one."""
        seats = [physical for physical in self._seats[block] if physical.kind == kind]
        return seats[sub_block] if sub_block < len(seats) else None

    def core_ended(self, core: Core, error: BaseException | None) -> None:
        del self.cores[core]
        core.pe.waits.progress += 1
        if error is not None:
            if not isinstance(error, Error):
                error.add_note(f"  in kernel {self.name}, on PE {core.pe.number}, {core}")
            self.finish(error)
            return
        self._unfinished[core.block] -= 1
        if not self._unfinished[core.block]:
            del self._unfinished[core.block]
            seats = self._seats.pop(core.block)
            if self.started_blocks < self.blocks:
                self._start_block(seats)
            elif not self.cores:
                self.finish(None)

    def finish(self, error: BaseException | None) -> None:
        """End the launch, unwinding any core that still runs."""
        if self.is_done:
            return
        for core in tuple(self.cores):
            if core in self._scheduler.agents:
                self._scheduler.cancel(core)
        self.cores.clear()
        self.error, self.is_done = error, True
        if self._taken:
            self._npu.return_cores(self, self._taken)

    def break_stall(self, asking: Core) -> bool:
        """If the cores wait only for each other, nothing outside can help, so say so at once."""
        if asking is not next(iter(self.cores), None):
            return False  # once for the launch, not once for each core
        waits = [core.wait for core in self.cores if isinstance(core.wait, LaunchWait)]
        if len(waits) < len(self.cores):
            return False
        for wait in waits:
            if wait.pipe is not S:
                wait.is_skipped = True
                return True
        fix = "every core must reach each barrier, so launch no more blocks than run at once, and let none return early"
        self.finish(
            deadlock(self.rows(asking.pe.number, None), f"the cores of kernel {self.name} wait for each other", fix)
        )
        return True

    def rows(self, pe: int, running: FrameType | None, blocked: Wait | None = None) -> list[Row]:
        """What each core is doing. The thread that runs them is at frame `running`, and perhaps `blocked`."""
        rows = []
        cores = tuple(self.cores)
        for core in cores:
            worker, wait, polling = core.worker, core.wait, core.polling
            frame = worker and (worker.gr_frame or running)
            site = user_site(frame) if frame else None
            if frame and frame is running:  # a host call blocks the thread, not just its core
                wait = wait or blocked
            if wait is not None:
                rows.append(Row(pe, core.kind, core.index, site, wait.doing, wait.detail()))
            elif polling is not None:
                doing = polling.doing.replace("waits in", "spins on")
                rows.append(Row(pe, core.kind, core.index, site, doing, polling.detail()))
            else:
                doing = "sits in a debugger" if frame and is_in_debugger(frame) else "is running"
                rows.append(Row(pe, core.kind, core.index, site, doing if worker else "has not had its turn"))
        for kind, per_block in ((CUBE, self.cubes_per_block), (VECTOR, self.vectors_per_block)):
            live = sorted(core.index for core in cores if core.kind == kind)
            gaps = (range(low + 1, high) for low, high in pairwise([-1, *live, self.started_blocks * per_block]))
            rows.extend(Row(pe, kind, gap, None, f"has returned from kernel {self.name}") for gap in gaps if gap)
        return rows

    def _start_block(self, seats: list[PhysicalCore]) -> None:
        block = self.started_blocks
        self.started_blocks += 1
        self._seats[block], self._unfinished[block] = seats, len(seats)
        for at, physical in enumerate(seats):
            core = Core(self._scheduler, self, physical, block, max(at - self.cubes_per_block, 0))
            self.cores[core] = None
            self._scheduler.spawn(core)
