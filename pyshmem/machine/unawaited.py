# Compiled: every blocking transfer of the host is noted here.
"""Work that is done here when its call returns, but that hardware only queues."""

from collections.abc import Iterable
from typing import Any, final

from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Region
from pyshmem.memory.spaces import ARRAY_SPACE

__tracebackhide__ = True


def names_null_stream(shape: object) -> bool:
    """Whether a launch's brackets do. With no stream at all, a launch blocks."""
    return isinstance(shape, tuple) and shape[-1] is None


@final
class QueuedAccess:
    what: str
    site: Site | None
    region: Region
    writes: bool


@final
class Unawaited:
    """The latest such work on each buffer, since the host last waited for its queue."""

    by_buffer: dict[Allocation, QueuedAccess]
    latest: Any  # what `add` was last given, and its line
    _last_noted: QueuedAccess | None
    _pe: PE
    _rule: str

    def __init__(self, pe: PE, rule: str) -> None:
        self._pe, self._rule, self.by_buffer = pe, rule, {}

    def add(self, what: str, reads: Iterable[Region], writes: Iterable[Region]) -> None:
        site = user_site()
        self.latest = what, site
        for regions, is_written in ((reads, False), (writes, True)):
            for region in regions:
                self.note(what, region, is_written, site)

    def note(self, what: str, region: Region, writes: bool, site: Site | None = None) -> None:
        """One access, which the host need not wait for unless it uses the same bytes."""
        access: QueuedAccess | None = self._last_noted
        if access is None or access.region.allocation is not region.allocation:
            if region.allocation.space == ARRAY_SPACE:
                return
            access = self.by_buffer.get(region.allocation)
            if access is None:
                access = self.by_buffer[region.allocation] = QueuedAccess.__new__(QueuedAccess)
            self._last_noted = access
        access.what, access.site, access.region, access.writes = what, site, region, writes

    def clear(self) -> None:
        self.by_buffer.clear()
        self.latest = self._last_noted = None

    def check(self, call: str, reads: tuple[Region, ...], writes: tuple[Region, ...]) -> None:
        """The host now makes an access that waits for no queue."""
        region: Region
        for region in reads:
            self._check_overlap(call, region, False)
        for region in writes:
            self._check_overlap(call, region, True)

    def _check_overlap(self, call: str, region: Region, writes: bool) -> None:
        queued: QueuedAccess | None = self.by_buffer.get(region.allocation)
        if queued is None or not (writes or queued.writes):
            return
        if queued.region.low < region.high and region.low < queued.region.high:
            self.clear()  # one report will do
            place = "" if queued.site is None else f" at {queued.site}"
            message = f"{call} uses {region.allocation}, but on hardware {queued.what}{place} may be unfinished"
            warn_hardware(self._pe, self._rule, message)

    def require_none(self) -> None:
        """The program ends, or leaves its world."""
        work = self.latest
        self.clear()
        if work is not None:
            warn_hardware(self._pe, self._rule, f"the host never waits for {work[0]}", work[1])
