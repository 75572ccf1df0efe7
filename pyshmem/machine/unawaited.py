"""Work that is done here when its call returns, but that hardware only queues."""

from collections.abc import Iterable
from typing import NamedTuple

from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Region
from pyshmem.memory.spaces import ARRAY_SPACE

__tracebackhide__ = True


class _Work(NamedTuple):
    what: str
    site: Site | None
    low: int
    high: int
    writes: bool


class Unawaited:
    """The latest such work on each buffer, since the host last waited for its queue."""

    def __init__(self, pe: PE, rule: str) -> None:
        self._pe, self._rule = pe, rule
        self._by_buffer: dict[Allocation, _Work] = {}
        self.latest: _Work | None = None

    def add(self, what: str, reads: Iterable[Region], writes: Iterable[Region]) -> None:
        site = user_site()
        self.latest = _Work(what, site, 0, 0, False)
        for regions, is_written in ((reads, False), (writes, True)):
            for region in regions:
                if region.allocation.space != ARRAY_SPACE:
                    self._by_buffer[region.allocation] = _Work(what, site, region.low, region.high, is_written)

    def clear(self) -> None:
        self._by_buffer.clear()
        self.latest = None

    def check(self, call: str, region: Region, writes: bool) -> None:
        """The host now makes an access that waits for no queue."""
        work = self._by_buffer.get(region.allocation)
        if work is not None and (writes or work.writes) and work.low < region.high and region.low < work.high:
            self.latest = None  # one report will do
            message = f"{call} uses {region.allocation}, but on hardware {work.what} at {work.site} may be unfinished"
            warn_hardware(self._pe, self._rule, message)

    def require_none(self) -> None:
        """The program ends, or leaves its world."""
        work = self.latest
        self.clear()
        if work is not None:
            warn_hardware(self._pe, self._rule, f"the host never waits for {work.what}", work.site)
