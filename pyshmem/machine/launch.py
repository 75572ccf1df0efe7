"""One launch of a kernel: what its cores may ask of it, and how it looks when they are stuck."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from types import FrameType

from pyshmem.base.frames import user_site
from pyshmem.base.pipes import CUBE, VECTOR, S
from pyshmem.base.sites import Site
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.fabric.status import is_in_debugger
from pyshmem.machine import _cores as cores
from pyshmem.machine.core import Core
from pyshmem.machine.cross_core import CrossCore, LaunchWait
from pyshmem.machine.local_memory import PhysicalCore

MAX_BLOCKS = 65535


class Launch(cores.Launch):
    is_widened = False  # whether a SuperKernel runs this mix 1:1 kernel as 1:2

    @cached_property
    def cross_core(self) -> CrossCore:
        return CrossCore(self)

    def block_num(self) -> int:
        """What the kernel is told when it asks."""
        return self.blocks

    def drains_at_end(self, made: Site | None) -> bool:
        """Whether the destructor of a TPipe, which was made on that line, drains every pipe."""
        return True

    def seat(self, block: int, kind: str, sub_block: int = 0) -> PhysicalCore | None:
        """The core of that kind on which a running block sits, if it has one."""
        seats = [physical for physical in self.seats[block] if physical.kind == kind]
        return seats[sub_block] if sub_block < len(seats) else None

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

    def rows(self, pe: int, running: FrameType | None) -> list[Row]:
        """What each core is doing. The thread that runs them is at frame `running`."""
        rows = []
        started = tuple(self.cores)
        for core in started:
            worker, wait, polling = core.worker, core.wait, core.polling
            frame = worker and (worker.gr_frame or running)
            site = user_site(frame) if frame else None
            if wait is not None:
                rows.append(Row(pe, core.kind, core.index, site, wait.doing, wait.detail()))
            elif polling is not None:
                doing = polling.doing.replace("waits in", "spins on")
                rows.append(Row(pe, core.kind, core.index, site, doing, polling.detail()))
            else:
                doing = "sits in a debugger" if frame and is_in_debugger(frame) else "is running"
                rows.append(Row(pe, core.kind, core.index, site, doing if worker else "has not had its turn"))
        for kind, per_block in ((CUBE, self.cubes_per_block), (VECTOR, self.vectors_per_block)):
            live = sorted(core.index for core in started if core.kind == kind)
            gaps = (range(low + 1, high) for low, high in pairwise([-1, *live, self.started_blocks * per_block]))
            rows.extend(Row(pe, kind, gap, None, f"has returned from kernel {self.name}") for gap in gaps if gap)
        return rows
