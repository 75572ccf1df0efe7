"""A launch whose cores wait for each other, and how a report shows what its cores are doing."""

from collections.abc import Callable
from itertools import pairwise
from types import FrameType
from typing import Any, Protocol

from pyshmem.base.pipes import CUBE, VECTOR, PipeID, S
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.fabric.status import is_in_debugger
from pyshmem.fabric.waits import Wait
from pyshmem.location.frames import user_site


class Running(Protocol):
    """A launch, as far as it matters here."""

    name: str
    cores: dict[Any, None]
    started_blocks: int
    cubes_per_block: int
    vectors_per_block: int

    def finish(self, error: BaseException | None) -> None: ...


class LaunchWait(Wait):
    """A wait that only another core of the same launch can end."""

    spins = False
    pipe: PipeID = S  # on hardware it holds just this pipe, unless that is the scalar one
    is_skipped = False  # the core goes on with that pipe stalled, to show whether hardware would hang too

    def __init__(self, doing: str, ready: Callable[[], bool], detail: Callable[[], str]) -> None:
        self.doing, self._ready = doing, ready
        self.detail = detail  # type: ignore[method-assign]

    def ready(self) -> bool:
        return self.is_skipped or self._ready()

    def give_way(self) -> bool:
        """No core can move. Returns whether this wait now accepts something that hardware would not."""
        return False


def give_way(launch: Running) -> bool:
    """Nothing else can end the launch's waits. Returns whether one now accepts something that hardware would not."""
    waits = [core.wait for core in tuple(launch.cores)]
    return any(wait.give_way() for wait in waits if isinstance(wait, LaunchWait) and not wait.ready())


def break_stall(launch: Running) -> bool:
    """If the cores wait only for each other, nothing outside can help, so say so at once."""
    waits = [core.wait for core in launch.cores if isinstance(core.wait, LaunchWait)]
    if len(waits) < len(launch.cores):
        return False
    if give_way(launch):
        return True
    for wait in waits:
        if wait.pipe is not S:
            wait.is_skipped = True
            return True
    rows = rows_of(launch, next(iter(launch.cores)).pe.number, None)
    fix = (
        "give each wait its counterpart on another core. Every core must reach each barrier, "
        "so launch no more blocks than run at once, and let none return early"
    )
    launch.finish(deadlock(rows, f"the cores of kernel {launch.name} wait for each other", fix))
    return True


def rows_of(launch: Running, pe: int, running: FrameType | None) -> list[Row]:
    """What each core is doing. The thread that runs them is at frame `running`."""
    rows = []
    started = tuple(launch.cores)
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
    for kind, per_block in ((CUBE, launch.cubes_per_block), (VECTOR, launch.vectors_per_block)):
        live = sorted(core.index for core in started if core.kind == kind)
        gaps = (range(low + 1, high) for low, high in pairwise([-1, *live, launch.started_blocks * per_block]))
        rows.extend(Row(pe, kind, gap, None, f"has returned from kernel {launch.name}") for gap in gaps if gap)
    return rows
