"""A block of SIMT threads on one vector core.

All its threads run in lockstep. Where a loop may be waiting for another thread, each warp runs on its own instead.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from greenlet import getcurrent, greenlet

from pyshmem.base.arguments import whole_number
from pyshmem.device.pypto._races import ThreadLog
from pyshmem.errors import InvalidArgument, KernelError, WrongType
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.fabric.waits import Until
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import Core
from pyshmem.session import this_session

__tracebackhide__ = True

MOST_THREADS = 2048
WARP = 32


class Dim3(NamedTuple):
    x: Any
    y: Any
    z: Any

    def position(self, linear: Any) -> Dim3:
        """The coordinates of a linear index. x is the fastest."""
        if self.y == self.z == 1:
            return Dim3(linear, 0, 0)
        return Dim3(linear % self.x, linear // self.x % self.y, linear // (self.x * self.y))


def checked_sizes(sizes: Any, what: str, most: int, limit: str) -> Dim3:
    """One to three sizes, whose product is at most `most`. `what` is the plural of what they count."""
    if type(sizes) is int and 1 <= sizes <= most:
        return Dim3(sizes, 1, 1)
    given = tuple(sizes) if isinstance(sizes, tuple | list) else (sizes,)
    if not 1 <= len(given) <= 3:
        raise WrongType(f"a launch gives its {what} as one to three sizes, not as {sizes!r}")
    numbers = [whole_number(size, f"a launch's number of {what}", -(2**63)) for size in given]
    if min(numbers) < 1:
        raise InvalidArgument(f"a launch's number of {what} must be at least 1, but it is {min(numbers)}")
    if math.prod(numbers) > most:
        raise InvalidArgument(f"a launch asks for {math.prod(numbers)} {what}, but {limit}", fix=f"launch fewer {what}")
    return Dim3(*numbers, *[1] * (3 - len(numbers)))


class _Pause(NamedTuple):
    """Why a warp has let the others run."""

    reason: str  # "barrier", "stuck" or "busy"
    thread: int
    site: Site | None


class Block:
    def __init__(self, core: Core, name: str, sizes: Dim3, grid: Dim3) -> None:
        chip = core.launch.chip
        if chip.generation != "A5":
            raise KernelError(f"{name} is SIMT code, which the {chip.name} cannot run", fix="set PYSHMEM_CHIP=950")
        self.core, self.name, self.sizes, self.grid = core, name, sizes, grid
        self.size = math.prod(sizes)
        self.changes = 0  # grows whenever a thread changes memory
        self.looked_outside = False  # whether a thread has lately read memory that other cores can write
        self.log = ThreadLog(core, name, self.size, self.name_of) if this_session().checker else None
        self.has_fenced = False  # whether its atomics hand its earlier accesses over to other blocks
        self._hub: Any = None

    def name_of(self, thread: int) -> str:
        position = self.sizes.position(int(thread))
        name = f"thread {position.x if self.sizes.x == self.size else tuple(position)}"
        return name if math.prod(self.grid) == 1 else f"{name} of block {self.core.index}"

    def run(self, lockstep: Callable[[int, int], None], may_wait: bool) -> None:
        """`lockstep(first, size)` runs that many threads together."""
        if may_wait:
            self._run_warps(lockstep)
        else:
            lockstep(0, self.size)
        self._order_everyone()

    def barrier(self, first: int) -> None:
        """All the threads in lockstep with thread `first` have arrived."""
        if self._hub is None:
            self._order_everyone()
        else:
            self._hub.switch(_Pause("barrier", first, user_site()))

    def pause(self, thread: int, is_stuck: bool) -> None:
        pause = _Pause("stuck" if is_stuck else "busy", thread, user_site())
        if self._hub is None:
            self._let_cores_run(pause)
        else:
            self._hub.switch(pause)

    def _run_warps(self, lockstep: Callable[[int, int], None]) -> None:
        def work(first: int) -> None:
            np.seterr(all="ignore")
            RUNNING_AGENT.set(self.core)
            lockstep(first, min(WARP, self.size - first))

        self._hub = getcurrent()
        warps = {first: greenlet(work) for first in range(0, self.size, WARP)}
        pauses: dict[int, _Pause] = {}
        try:
            while any(not warp.dead for warp in warps.values()):
                changes, self.looked_outside = self.changes, False
                for first, warp in warps.items():
                    if not warp.dead and (first not in pauses or pauses[first].reason != "barrier"):
                        pauses[first] = warp.switch(first)
                        if warp.dead:
                            del pauses[first]
                self._end_round(pauses, [first for first in warps if first not in pauses], changes != self.changes)
        finally:
            for warp in warps.values():
                if warp:
                    warp.throw()

    def _end_round(self, pauses: dict[int, _Pause], ended: list[int], has_changed: bool) -> None:
        waiting = [pause for pause in pauses.values() if pause.reason == "barrier"]
        looping = [pause for pause in pauses.values() if pause.reason != "barrier"]
        if waiting:
            absent = ended + [pause.thread for pause in waiting if pause.site != waiting[0].site]
            if absent:
                raise self.absence("syncthreads", waiting[0].thread, absent[0], waiting[0].site)
        if not looping:
            pauses.clear()
            self._order_everyone()
        elif has_changed or self.looked_outside or any(pause.reason == "busy" for pause in looping):
            self._let_cores_run(looping[0])
        else:
            core = self.core
            doing = {"stuck": "spins in a loop", "barrier": "waits in syncthreads"}
            rows = [
                Row(core.pe.number, core.kind, core.index, site, f"{self.name_of(thread)} {doing[reason]}")
                for reason, thread, site in pauses.values()
            ]
            fix = "the threads of a warp take turns only at branches, so none can wait in a loop for another of them"
            raise deadlock(rows, f"the threads of {self.name} wait for each other", fix)

    def _let_cores_run(self, pause: _Pause) -> None:
        self.core.poll(Until("waits in a SIMT loop", bool, lambda: f"{self.name_of(pause.thread)}, at {pause.site}"))

    def _order_everyone(self) -> None:
        if self.log is not None:
            self.log.settle()

    def absence(self, call: str, present: int, absent: int, site: Site | None) -> KernelError:
        return KernelError(
            f"{self.name_of(present)} waits in {call} at {site}, which {self.name_of(absent)} does not reach",
            fix="every thread must reach the same call: move it out of the branch, and let no thread return before it",
        )
