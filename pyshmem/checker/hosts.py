"""The entries of a host, or of a stream."""

from __future__ import annotations

import pickle
import threading
import zlib
from collections import deque
from typing import TYPE_CHECKING, Any

from pyshmem.base.events import Route
from pyshmem.checker.host_journal import HostJournal
from pyshmem.checker.journal import Clock, Entry, Line, Origin, Stamp, Stamps
from pyshmem.checker.results import is_result_used
from pyshmem.checker.shadow_memory import WORD_PUT, WRITE
from pyshmem.checker.writer import ACCESS, LATEST, LEARN, UPDATE, atomic_of, is_word, update_of
from pyshmem.memory.access import Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region

if TYPE_CHECKING:
    from pyshmem.checker.recorder import Recorder

_QUIET = "call quiet() on its context before the signal or the reuse, or use a barrier"
_FENCE = "call fence() or quiet() on its context after it, or use put_signal or a barrier"
_GETS, _IN_ORDER = "gets", "in order"  # a context's lanes, beside one for each PE


class HostWriter(HostJournal):
    """All threads of a host count as one, in the order that their calls end."""

    def __init__(self, recorder: Recorder, name: str) -> None:
        super().__init__(recorder, name)
        self.tasks: deque[tuple[object, int, Clock]] = (
            deque()
        )  # of a stream: each with its key, and the host's transfers
        self.inherited: Clock = {}  # the host's transfers, which a quiet on this stream completes too
        self._fenced: dict[object, Clock] = {}
        self._payload: Clock = {}
        self.packed_count = 0
        self.packed: list[bytes] = []  # the entries before `entries`
        self._packing = threading.Lock()
        recorder.actors.append((self.lane, None, self.entries, self.times))

    def pack(self) -> None:
        """Compress the entries so far, as a loop with no barrier cannot drop them."""
        with self._packing:
            entries = self.entries[:-1]  # the last may still grow
            self.packed.append(zlib.compress(pickle.dumps(entries), 1))
            self.packed_count += len(entries)
            del self.entries[: len(entries)]

    def all_entries(self) -> list[Entry]:
        with self._packing:
            return [entry for part in self.packed for entry in pickle.loads(zlib.decompress(part))] + self.entries

    def quiet(self, context: object) -> None:
        done = self.inherited | self.open.pop(context, {})
        self.inherited = {}
        self._fenced.pop(context, None)
        self._reuse_slots(context, done)
        if done:
            self.extend(LEARN, done)

    def quiet_all(self) -> None:
        for context in tuple(self.open):
            self.quiet(context)

    def fence(self, context: object) -> None:
        self._fenced[context] = lanes = dict(self.open.get(context, {}))
        self._reuse_slots(context, lanes)

    def transfer(
        self,
        site: Line | None,
        call: str,
        action: object,
        reads: Regions,
        writes: Regions,
        route: Route,
        old: Any,
    ) -> None:
        if isinstance(action, Atomic):
            self._atomic(site, call, action, (reads or writes)[0], route, old)
        elif call.startswith("aclshmem"):
            self._transfer_in_order(site, call, reads[0], writes[0], route)
        elif "put" in call:
            self._put(site, call, reads[0], writes[0], route)
        else:
            stamp = self.now()[2]
            stamps = (stamp if route.blocking else self._begin(route.context, _GETS),)
            origin = self.origin(site, call, "" if route.blocking else _QUIET)
            self.note(reads[0], 0, origin, None, stamps, stamp)
            self.note(writes[0], WRITE, origin, None, stamps, stamp)

    def _begin(self, context: object, path: object) -> Stamp:
        """The stamp of an operation that a quiet of the context completes."""
        lane = self.names.lane(self.lane, context, path)
        self.open.setdefault(context, {})[lane] = self.count
        return lane, self.count

    def _after_fence(self, context: object, pe: int) -> Clock:
        lane = self.names.lane(self.lane, context, pe)
        count = self._fenced.get(context, {}).get(lane)
        return {lane: count} if count else {}

    def _reuse_slots(self, context: object, lanes: Clock) -> None:
        for lane in lanes:
            self.names.reuse_slots(lane)

    def _put(self, site: Line | None, call: str, source: Region, target: Region, route: Route) -> None:
        issue, pe = self.now()[2], target.allocation.pe
        fenced, stamp = self._after_fence(route.context, pe), self._begin(route.context, pe)
        stamps: Stamps = (stamp,)
        if "signal" in call:
            # Two payloads to the same bytes either race or are ordered, so they can share a lane.
            lane = self.names.slot(stamp[0], (target.allocation, target.low, target.high))
            stamps, self._payload = (stamp, (lane, self.count)), {lane: self.count}
        origin = self.origin(site, call, _FENCE)
        if route.blocking:
            self.note(source, 0, self.origin(site, call), None, (issue,), issue)
        else:
            self.note(source, 0, self.origin(site, call, _QUIET), None, stamps, issue)
        self._write(source, target, origin, fenced, stamps, issue)

    def _transfer_in_order(self, site: Line | None, call: str, source: Region, target: Region, route: Route) -> None:
        """ACLSHMEM's host calls run one after another."""
        lane = self.names.lane(self.lane, None, _IN_ORDER)
        earlier = {lane: self.count} if lane in self.open.get(None, ()) else {}
        issue = self.now()[2]
        stamps = (issue if route.blocking else self._begin(None, _IN_ORDER),)
        origin = self.origin(
            site, call, "" if route.blocking else "call aclshmemx_quiet_on_stream or a barrier after it"
        )
        self.note(source, 0, origin, earlier or None, stamps, issue)
        if "get" in call or call.endswith("_g"):
            self.note(target, WRITE, origin, earlier or None, stamps, issue)
        else:
            self._write(source, target, origin, earlier, stamps, issue)

    def _write(self, source: Region, target: Region, origin: Origin, own: Clock, stamps: Stamps, issue: Stamp) -> None:
        if is_word(target) and source.dtype is target.dtype and source.allocation.address:
            self._update(target, WORD_PUT, 0, origin, own, stamps, issue, ("swap", source.view().item(), None))
        else:
            self.note(target, WRITE, origin, own or None, stamps, issue)

    def _atomic(self, site: Line | None, call: str, action: Atomic, word: Region, route: Route, old: Any) -> None:
        update, is_fetch = update_of(action, word, old), "fetch" in call or "swap" in call
        if update is None and self.is_repeated_poll(site, word, old):
            return
        fenced = self._after_fence(route.context, word.allocation.pe)
        is_complete = route.blocking and (is_fetch or call.startswith("aclshmem"))
        if is_complete and fenced:
            self.extend(LEARN, fenced)
        is_used = is_fetch and (not route.blocking or is_result_used())
        turn = self.fetched(site, call, word, old, update) if is_used and is_complete else None
        issue = self.now()[2]
        stamps = (issue if is_complete else self._begin(route.context, word.allocation.pe),)
        origin, atomic = self.origin(site, call, "" if is_complete else _FENCE), atomic_of(action, word)
        if update is None:
            self.note(word, 0, origin, fenced, stamps, issue, atomic)
        else:
            own = fenced | self._payload if "put_signal" in call else fenced
            self._update(word, 0, atomic, origin, own, stamps, issue, (*update, old))
        self._payload = {}
        if turn is not None:
            self.end_turn(turn)
        if is_used and not is_complete and update is None:
            self.fetched(site, call, word, old, None)
        if update is None:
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
        change: tuple[str, Any, Any],
    ) -> None:
        """A wait that needs this update learns that it is complete, and nothing of its neighbours on the lane."""
        where, published = self.word(word), own | dict([issue, *stamps[1:]])
        if stamps[0] is not issue:
            lane = self.names.slot(self.lane, where)
            stamps, published[lane] = (*stamps, (lane, issue[1])), issue[1]
        self.write(ACCESS, LATEST, own, stamps, issue, self.spot(word, WRITE | mode, atomic, origin))
        self.write(UPDATE, LATEST, published, stamps, where, *change)
