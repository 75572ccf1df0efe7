"""Work that is done here when its call returns, but that hardware only queues."""

from collections.abc import Iterable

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


class Unawaited:
    """The latest such work on each buffer, since the host last waited for its queue."""

    def __init__(self, pe: PE, rule: str) -> None:
        self._pe, self._rule = pe, rule
        self.by_buffer: dict[Allocation, tuple[str, Site | None, Region, bool]] = {}
        self.latest: tuple[str, Site | None] | None = None

    def add(self, what: str, reads: Iterable[Region], writes: Iterable[Region]) -> None:
        site = user_site()
        self.latest = what, site
        for regions, is_written in ((reads, False), (writes, True)):
            for region in regions:
                self.note(what, region, is_written, site)

    def note(self, what: str, region: Region, writes: bool, site: Site | None = None) -> None:
        """One access, which the host need not wait for unless it uses the same bytes."""
        if region.allocation.space != ARRAY_SPACE:
            self.by_buffer[region.allocation] = what, site, region, writes

    def clear(self) -> None:
        self.by_buffer.clear()
        self.latest = None

    def check(self, call: str, reads: Iterable[Region], writes: Iterable[Region]) -> None:
        """The host now makes an access that waits for no queue."""
        for regions, is_written in ((reads, False), (writes, True)):
            for region in regions:
                if region.allocation in self.by_buffer:
                    self._check_overlap(call, region, is_written)

    def _check_overlap(self, call: str, region: Region, writes: bool) -> None:
        what, site, queued, is_written = self.by_buffer[region.allocation]
        if (writes or is_written) and queued.low < region.high and region.low < queued.high:
            self.clear()  # one report will do
            place = "" if site is None else f" at {site}"
            message = f"{call} uses {region.allocation}, but on hardware {what}{place} may be unfinished"
            warn_hardware(self._pe, self._rule, message)

    def require_none(self) -> None:
        """The program ends, or leaves its world."""
        work = self.latest
        self.clear()
        if work is not None:
            warn_hardware(self._pe, self._rule, f"the host never waits for {work[0]}", work[1])
