# Compiled: a checked run passes here for every call of the host.
"""The entries of a host, or of a stream."""

import threading
from typing import final

from pyshmem.checker.advice import QUIET_AFTER_PUT, QUIET_BEFORE_REUSE, QUIET_ON_STREAM
from pyshmem.checker.handovers import DeviceWork
from pyshmem.checker.journal import LATEST, AccessEntry, Change, Clock, Origin, Spot, Stamp, Stamps, UpdateEntry
from pyshmem.checker.loop_reads import LoopReads
from pyshmem.checker.names import Names
from pyshmem.checker.packing import record
from pyshmem.checker.results import is_result_used
from pyshmem.checker.shadow_memory import WORD_GET, WORD_PUT, WRITE
from pyshmem.checker.writer import Writer, atomic_of, change_by_put, change_of, old_value
from pyshmem.events.kinds import Access
from pyshmem.events.routes import Engine, Route
from pyshmem.events.terms import Exchange
from pyshmem.location.sites import Site
from pyshmem.memory.access import Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region

_GETS, _IN_ORDER = "gets", "in order"  # a context's lanes, beside one for each PE
_NONE, _IN_ORDER_ENGINE = Engine.NONE, Engine.HOST_IN_ORDER


@final
class HostWriter(Writer):
    """All threads of a host count as one, in the order that `HostWitness` gives their events."""

    open: dict[object, Clock]  # by context: its transfers that are not complete
    inherited: Clock  # the host's transfers, which a quiet on this stream completes too
    _device: DeviceWork
    _fenced: dict[object, Clock]
    _payloads: dict[object, Clock]  # by thread: that of a put whose signal comes next
    _event: Access | None  # the access that is being logged

    def __init__(self, names: Names, name: str, device: DeviceWork) -> None:
        super().__init__(names, name, names.fresh())
        self._device = device
        self.open, self.inherited, self._fenced, self._payloads = {}, {}, {}, {}

    def quiet(self, context: object) -> None:
        done = self.inherited | self.open.pop(context, {})
        self.inherited = {}
        self._fenced.pop(context, None)
        self._reuse_slots(done)
        if done:
            self.learn(done)

    def quiet_all(self) -> None:
        for context in tuple(self.open):
            self.quiet(context)

    def fence(self, context: object) -> None:
        self._fenced[context] = lanes = dict(self.open.get(context, {}))
        self._reuse_slots(lanes)

    def access(self, event: Access) -> None:
        self._event = event
        self._access(event)
        self._event = None

    def _access(self, event: Access) -> None:
        site, call, route, reads, writes = event.site, event.call, event.route, event.reads, event.writes
        if route.engine is _NONE:
            self._load_and_store(site, call, reads, writes, event.action)
        elif isinstance(event.action, Atomic):
            self._atomic(site, call, event.action, (reads or writes)[0], route, old_value(event))
        elif route.engine is _IN_ORDER_ENGINE:
            self._transfer_in_order(site, call, reads[0], writes[0], route)
        elif not route.fetches:
            self._put(site, call, reads[0], writes[0], route)
        else:
            stamp = self.now()[2]
            stamps = (stamp if route.blocking else self._begin(route.context, _GETS),)
            origin = self.origin(site, call, "" if route.blocking else QUIET_BEFORE_REUSE)
            self._note(reads[0], 0, origin, None, stamps, stamp)
            self._note(writes[0], WRITE, origin, None, stamps, stamp)

    def give(self, site: Site | None, call: str, key: object, part: Exchange) -> None:
        """In a collective, each member follows those whose data it gets."""
        if part.source is not None:
            self._load_and_store(site, call, (part.source,), (), None)
            self.release(key)

    def take(self, site: Site | None, call: str, key: object, part: Exchange) -> None:
        self.acquire(key, part.givers)
        self._load_and_store(site, call, (), (part.target,), None)

    def _load_and_store(self, site: Site | None, call: str, reads: Regions, writes: Regions, action: object) -> None:
        """These are complete at once."""
        stamp, origin = self.now()[2], self.origin(site, call)
        for region in reads:
            self._note(region, 0, origin, None, (stamp,), stamp)
        for region in writes:
            self._note(region, WRITE, origin, None, (stamp,), stamp, atomic_of(action, region))

    def _note(
        self,
        region: Region,
        mode: int,
        origin: Origin,
        own: Clock | None,
        stamps: Stamps,
        issue: Stamp,
        atomic: int = 0,
    ) -> None:
        is_complete: bool = stamps[0] is issue
        if not region.count or (
            region.allocation.window is None and is_complete and not self.open and self._device.is_known
        ):
            return  # nothing else can be using it
        spot, last = self.spot(region, mode, atomic, origin), self.last_entry()
        event: Access | None = self._event
        if event is not None and event.loop_read is not None and region is event.loop_read.region and not mode & WRITE:
            self.loop_reads = self.loop_reads or LoopReads()
            self.loop_reads.hold(self, event.loop_read, record(AccessEntry, (LATEST, own, stamps, issue, spot)))
            return
        if event is not None and mode & WRITE and len(event.writes) == 1 and (not is_complete or event.new_bytes):
            self.keep_contents(event, stamps[0], {**(own or {}), issue[0]: issue[1]}, 0)
        if is_complete and own is None and type(last) is AccessEntry and _can_grow(last, spot):
            grown = spot.space, min(last.spot.low, spot.low), max(last.spot.high, spot.high), *spot[3:]
            self.entries[-1] = record(AccessEntry, (LATEST, None, stamps, issue, record(Spot, grown)))
        else:
            self.log(record(AccessEntry, (LATEST, own, stamps, issue, spot)))

    def _begin(self, context: object, path: object) -> Stamp:
        """The stamp of an operation that a quiet of the context completes."""
        lane = self.names.lane(self.lane, context, path)
        self.open.setdefault(context, {})[lane] = self.count
        return lane, self.count

    def _after_fence(self, context: object, pe: int) -> Clock:
        lane = self.names.lane(self.lane, context, pe)
        count = self._fenced.get(context, {}).get(lane)
        return {lane: count} if count else {}

    def _reuse_slots(self, lanes: Clock) -> None:
        for lane in lanes:
            self.names.reuse_slots(lane)

    def _put(self, site: Site | None, call: str, source: Region, target: Region, route: Route) -> None:
        issue, pe = self.now()[2], target.allocation.pe
        fenced, stamp = self._after_fence(route.context, pe), self._begin(route.context, pe)
        stamps: Stamps = (stamp,)
        if route.is_signalled:
            # Two payloads to the same bytes either race or are ordered, so they can share a lane.
            lane = self.names.slot(stamp[0], (target.allocation, target.low, target.high))
            stamps, self._payloads[threading.get_ident()] = (stamp, (lane, self.count)), {lane: self.count}
        origin = self.origin(site, call, QUIET_AFTER_PUT)
        if route.blocking:
            self._note(source, 0, self.origin(site, call), None, (issue,), issue)
        else:
            self._note(source, 0, self.origin(site, call, QUIET_BEFORE_REUSE), None, stamps, issue)
        self._write(source, target, origin, fenced, stamps, issue)

    def _transfer_in_order(self, site: Site | None, call: str, source: Region, target: Region, route: Route) -> None:
        """ACLSHMEM's host calls run one after another."""
        lane = self.names.lane(self.lane, None, _IN_ORDER)
        earlier = {lane: self.count} if lane in self.open.get(None, ()) else {}
        issue = self.now()[2]
        stamps = (issue if route.blocking else self._begin(None, _IN_ORDER),)
        origin = self.origin(site, call, "" if route.blocking else QUIET_ON_STREAM)
        self._note(
            source, WORD_GET if route.fetches and source.count == 1 else 0, origin, earlier or None, stamps, issue
        )
        if route.fetches:
            self._note(target, WRITE, origin, earlier or None, stamps, issue)
        else:
            self._write(source, target, origin, earlier, stamps, issue)

    def _write(self, source: Region, target: Region, origin: Origin, own: Clock, stamps: Stamps, issue: Stamp) -> None:
        assert self._event is not None
        if change := change_by_put(self._event):
            self._update(target, WORD_PUT, 0, origin, own, stamps, issue, change)
        else:
            self._note(target, WRITE, origin, own or None, stamps, issue)

    def _atomic(self, site: Site | None, call: str, action: Atomic, word: Region, route: Route, old: object) -> None:
        change, is_fetch = change_of(action, word, old), route.fetches
        if change is None and self.is_repeated_poll(site, word, old):
            return
        fenced = self._after_fence(route.context, word.allocation.pe)
        is_complete = route.blocking and (is_fetch or route.engine is _IN_ORDER_ENGINE)
        if is_complete and fenced:
            self.learn(fenced)
        is_used = is_fetch and (not route.blocking or is_result_used())
        turn = self.fetched(site, call, word, old, change) if is_used and is_complete else None
        issue = self.now()[2]
        stamps = (issue if is_complete else self._begin(route.context, word.allocation.pe),)
        origin, atomic = self.origin(site, call, "" if is_complete else QUIET_AFTER_PUT), atomic_of(action, word)
        if change is None:
            self._note(word, 0, origin, fenced, stamps, issue, atomic)
        else:
            own = fenced | self._payloads.pop(threading.get_ident(), {}) if route.is_signalled else fenced
            self._update(word, 0, atomic, origin, own, stamps, issue, change)
        if turn is not None:
            self.end_turn(turn)
        if is_used and not is_complete and change is None:
            self.fetched(site, call, word, old, None)
        if change is None:
            self.note_poll(site, word, old)

    def _update(
        self,
        word: Region,
        mode: int,
        atomic: int,
        origin: Origin,
        own: Clock,
        stamps: Stamps,
        issue: Stamp,
        change: Change,
    ) -> None:
        """A wait that needs this update learns that it is complete, and nothing of its neighbours on the lane."""
        where, published = self.word(word), own | dict([issue, *stamps[1:]])
        if stamps[0] is not issue:
            lane = self.names.slot(self.lane, where)
            stamps, published[lane] = (*stamps, (lane, issue[1])), issue[1]
        self.log(record(AccessEntry, (LATEST, own, stamps, issue, self.spot(word, WRITE | mode, atomic, origin))))
        self.log(record(UpdateEntry, (LATEST, published, stamps, where, change)))


def _can_grow(last: AccessEntry, spot: Spot) -> bool:
    """Whether an entry is the same line's access to the bytes beside these, as in a loop over an array."""
    other = last.spot
    if last.own is not None or last.stamps[0] is not last.issue or other.space != spot.space or spot.runs is not None:
        return False
    return spot.low <= other.high and other.low <= spot.high and other[3:] == spot[3:]  # alike in all but the bytes
