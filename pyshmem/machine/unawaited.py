# Compiled: every blocking transfer of the host is noted here.
"""Work that is done here when its call returns, but that hardware only queues."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Final, final

from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.memory.access import touches
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Region
from pyshmem.memory.spaces import ARRAY_SPACE

__tracebackhide__ = True
_MOST_PER_BUFFER: Final = 64  # a copy of the host looks at them all


def names_null_stream(shape: object) -> bool:
    """Whether a launch's brackets do. With no stream at all, a launch blocks."""
    return isinstance(shape, tuple) and shape[-1] is None


@final
class QueuedAccess:
    what: str
    site: Site | None
    region: Region
    writes: bool
    number: int  # of the work that makes it


@final
class Unawaited:
    """The latest such work on each buffer, since the host last waited for its queue."""

    by_buffer: dict[Allocation, Any]  # a deque of QueuedAccess
    latest: Any  # what `add` was last given, and its line
    added: int
    _last_noted: QueuedAccess | None
    _pe: PE
    _rule: str

    def __init__(self, pe: PE, rule: str) -> None:
        self._pe, self._rule, self.by_buffer = pe, rule, {}

    def add(self, what: str, reads: Iterable[Region], writes: Iterable[Region]) -> None:
        site = user_site()
        self.latest, self._last_noted = (what, site), None
        self.added += 1
        for regions, is_written in ((reads, False), (writes, True)):
            for region in regions:
                self.note(what, region, is_written, site)

    def note(self, what: str, region: Region, writes: bool, site: Site | None = None) -> None:
        """One access, which the host need not wait for unless it uses the same bytes."""
        access: QueuedAccess | None = self._last_noted
        if access is not None and access.writes == writes and _is_same(access.region, region):
            return
        if region.allocation.space == ARRAY_SPACE:
            return
        access = self._last_noted = QueuedAccess.__new__(QueuedAccess)
        access.what, access.site, access.region, access.writes, access.number = what, site, region, writes, self.added
        accesses = self.by_buffer.get(region.allocation)
        if accesses is None:
            accesses = self.by_buffer[region.allocation] = deque(maxlen=_MOST_PER_BUFFER)
        accesses.append(access)

    def clear(self) -> None:
        self.by_buffer.clear()
        self.latest = self._last_noted = None

    def clear_first(self, count: int) -> None:
        """The host has waited for the work that `add` had been given when `added` was `count`."""
        if count == self.added:
            self.clear()
        for accesses in tuple(self.by_buffer.values()):
            while accesses and accesses[0].number <= count:
                accesses.popleft()

    def check(self, call: str, reads: tuple[Region, ...], writes: tuple[Region, ...]) -> None:
        """The host now makes an access that waits for no queue."""
        region: Region
        for region in reads:
            self._check_overlap(call, region, False)
        for region in writes:
            self._check_overlap(call, region, True)

    def _check_overlap(self, call: str, region: Region, writes: bool) -> None:
        queued: QueuedAccess
        for queued in tuple(self.by_buffer.get(region.allocation, ())):  # another thread may add to it
            if (writes or queued.writes) and region.count and touches(queued.region, region.low, region.high):
                self.clear()  # one report will do
                place = "" if queued.site is None else f" at {queued.site}"
                message = f"{call} uses {region.allocation}, but on hardware {queued.what}{place} may be unfinished"
                return warn_hardware(self._pe, self._rule, message)

    def require_none(self) -> None:
        """The program ends, or leaves its world."""
        work = self.latest
        self.clear()
        if work is not None:
            warn_hardware(self._pe, self._rule, f"the host never waits for {work[0]}", work[1])


def library_stream(pe: PE) -> Unawaited:
    """ACLSHMEM's own stream, which takes the host's calls that name no stream, or name None."""
    queued: Unawaited = pe.extras.get(Unawaited) or pe.extras.setdefault(Unawaited, Unawaited(pe, "host-transfer"))
    return queued


def _is_same(one: Region, other: Region) -> bool:
    is_same_span: bool = one.allocation is other.allocation and one.low == other.low and one.high == other.high
    return is_same_span and one.dense and other.dense
