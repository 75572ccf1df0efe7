# Compiled: a checked run passes here for every access to global memory.
"""What the world outside a core may see of it: its entries in the journal, behind its scalar cache."""

from collections.abc import Callable
from typing import Any, Final

from pyshmem.checker.core_findings import CACHED_STORE_WORDS, PIPE_WORDS
from pyshmem.checker.journal import (
    AccessEntry,
    Change,
    Clock,
    Entry,
    FusedKernel,
    Origin,
    ReleaseEntry,
    Spot,
    Stamp,
    Stamps,
    SuspectEntry,
    UpdateEntry,
)
from pyshmem.checker.loop_reads import CachedLine, LoopReads, OwnWrites
from pyshmem.checker.packing import record
from pyshmem.checker.pipes import Pipes
from pyshmem.checker.shadow_memory import CACHED, LINE, STALE, Touch, may_be_signals
from pyshmem.checker.vector_clocks import PIPES, PipeClock, S
from pyshmem.events.kinds import Access
from pyshmem.location.sites import Site
from pyshmem.memory.pointers import Region

MOST_FLAG_STORES: Final = 64
_NOT_YET = 1 << 62  # the number of a scalar store that is still in the cache


class CoreJournal(Pipes):
    has_suspects: bool
    _launch_stamp: Stamp  # stands for all that the launch does
    _enrol: Callable[[Any], None]
    _has_spoken: bool
    _last_release: int  # no instruction after it can be known outside
    _fused: list[tuple[int, FusedKernel]]  # in a SuperKernel, each with the count at which it begins
    _cached: dict[tuple[int, int], CachedLine]  # the scalar cache, by space and line
    _dirty: dict[tuple[int, int], list[Touch]]  # and the stores to it
    _last_stores: list[tuple[Access, Touch]]  # a flag is written back soon after it is stored

    def join_launch(self, stamp: Stamp, enrol: Callable[[Any], None]) -> None:
        """`enrol(self)` is called before its first entry."""
        self._launch_stamp, self._enrol, self._last_release = stamp, enrol, self.count
        self._fused, self._cached, self._dirty, self._last_stores = [], {}, {}, []

    def enter(self, fused: FusedKernel) -> None:
        self.count += 1
        self._fused.append((self.count, fused))

    def _fused_at(self, count: int) -> FusedKernel | None:
        for begins, fused in reversed(self._fused):
            if begins <= count:
                return fused
        return None

    # Entries

    def log(self, entry: Entry) -> None:
        if not self.entries:
            self._enrol(self)
        self.entries.append(entry)

    def last_entry(self) -> Entry | None:
        return None if self.pending or not self.entries else self.entries[-1]

    def now(self) -> tuple[int, Clock, Stamp]:
        self.publish(False)
        self.count += 1
        clock: PipeClock = self.clock(S)
        return clock.view, clock.lanes(self.lane), (self.lane, self.count)

    def stamps(self, stamp: Stamp) -> Stamps:
        return stamp, self._launch_stamp

    def origin(self, site: Site | None, call: str, completion: str = "") -> Origin:
        return record(Origin, (self.pe, self.name, "S", call, site, completion, self._fused_at(self.count)))

    def spot_of(self, touch: Touch) -> Spot:
        pipe, completion = CACHED_STORE_WORDS if touch.mode & CACHED else PIPE_WORDS[touch.pipe]
        who = self.pe, self.name, pipe, touch.about, touch.site, completion, self._fused_at(touch.issued)
        origin, space, buffer = record(Origin, who), touch.place.space, self.buffer_at(touch.place)
        return record(Spot, (space, touch.low, touch.high, touch.runs, touch.mode, touch.atomic, origin, buffer))

    def _stamps_of(self, touch: Touch) -> tuple[Stamp, ...]:
        return (touch.lane, touch.seq), self._launch_stamp

    def _entry_of(self, touch: Touch, stamps: Stamps) -> AccessEntry:
        return record(AccessEntry, (touch.view, None, stamps, (self.lane, touch.issued), self.spot_of(touch)))

    def publish(self, is_final: bool) -> None:
        """Log the pending touches."""
        touch: Touch
        if self.pending:
            touches, self.pending = self.pending, []
            for touch in self._merged(touches, is_final) if len(touches) > 1 else touches:
                self.log(self._entry_of(touch, self._stamps_of(touch)))

    def _merged(self, touches: list[Touch], is_final: bool) -> list[Touch]:
        """Neighbours that no later release could tell apart become one."""
        scalar: PipeClock = self.clock(S)
        merged: list[Touch] = []
        open_ends: dict[object, int] = {}
        touch: Touch
        for touch in touches:
            if touch.runs is None and (is_final or touch.seq <= scalar.at(touch.pipe)):
                manner: int = ((touch.view * PIPES + touch.pipe) << 16 | touch.mode) << 8 | touch.atomic
                kind = touch.site, touch.about, touch.place, manner, touch.issued if touch.mode & CACHED else 0
                at = open_ends.get(kind)
                if at is not None:
                    last: Touch = merged[at]
                    if touch.low <= last.high and last.low <= touch.high:
                        merged[at] = last.widened(touch)
                        continue
                open_ends[kind] = len(merged)
            merged.append(touch)
        return merged

    def unlogged(self) -> list[Entry]:
        """What a kernel that hangs has done since its last entry."""
        dirty = [touch for touches in list(self._dirty.values()) for touch in touches]
        return [self._entry_of(touch, self._stamps_of(touch)) for touch in [*self.pending, *dirty]]

    def unordered(self, earlier: Touch, later: Touch) -> None:
        other: CoreJournal = earlier.owner
        # Only the replay knows whether a wait reads a one-word put, and what the world outside has ordered.
        if may_be_signals(earlier, later) or (later.view and earlier.seq <= other._last_release):
            stamps = ((earlier.lane, earlier.seq),)
            self.log(SuspectEntry(later.view, stamps, other.spot_of(earlier), self.spot_of(later)))
            self.has_suspects = True
        else:
            later.place.memory.shadow.keep(earlier, later)
            self.findings.races(earlier, later, later.place.memory.shadow)

    # Synchronisation with the world outside

    def speak(self) -> None:
        self.publish(False)
        self._has_spoken, self._last_release = True, self.count

    def release(self, key: object, pipe: int = 0) -> None:
        self.speak()
        clock: PipeClock = self.finished(pipe)
        self.log(record(ReleaseEntry, (clock.view, clock.lanes(self.lane), key)))

    def publish_update(self, touch: Touch, change: Change) -> None:
        """The touch has just been made, and a wait may follow it."""
        self.pending.pop()
        self.speak()
        clock: PipeClock = self.clock(touch.pipe)
        word, stamps, own = (touch.place.space, touch.low), self._stamps_of(touch), clock.lanes(self.lane)
        if touch.pipe != S:  # a wait for it learns nothing of the other accesses on its pipe
            alone = self.names.slot(self.lane, word)
            stamps, own[alone] = (*stamps, (alone, touch.seq)), touch.seq
        self.log(self._entry_of(touch, stamps))
        self.log(record(UpdateEntry, (clock.view, own, stamps, word, change)))

    def publish_write(self, event: Access, touch: Touch) -> None:
        """The touch has just been made. It may be a flag, so it stays apart from those before and after it."""
        self.pending.pop()
        self.speak()
        self.log(self._entry_of(touch, self._stamps_of(touch)))
        known = self.clock(touch.pipe).lanes(self.lane)
        self.keep_contents(event, (touch.lane, touch.seq), known, event.agent.launch.chip.landing_unit)

    def hold_read(self, event: Access, touch: Touch) -> None:
        """The touch has just been made, in a loop that may be a poll."""
        if self.pending and self.pending[-1] is touch:
            self.pending.pop()
        line: CachedLine | None = self._cached.get((touch.place.space, touch.low // LINE)) if touch.pipe == S else None
        if line is not None and not touch.mode & STALE:
            line.is_reloaded = event.loop_read.is_repeat  # type: ignore[union-attr]
        elif line is not None and (line.is_reloaded or not event.loop_read.is_repeat):  # type: ignore[union-attr]
            touch.mode &= ~STALE  # the turn began with a fresh line, or the next one may
        own_writes = None
        if self.overtaken:
            writes = [(((earlier.lane, earlier.seq),), self.spot_of(earlier)) for earlier in self.overtaken]
            own_writes = OwnWrites(writes, self.clock(touch.pipe).lanes(self.lane))
            self.overtaken, self.has_suspects = [], True
        self.loop_reads = self.loop_reads or LoopReads()
        self.loop_reads.hold(self, event.loop_read, self._entry_of(touch, self._stamps_of(touch)), own_writes, line)

    def finish(self, key: object) -> None:
        """The core has ended, and releases the key if it has made any entry."""
        self.write_back(None)
        self.publish(True)
        clock: PipeClock = self.clock(S)
        if self.entries:
            # The lanes of a core that has told nobody anything are in no clock, and its launch's stamp does for them.
            self.log(record(ReleaseEntry, (clock.view, clock.lanes(self.lane) if self._has_spoken else {}, key)))
        self.forget()

    # The scalar cache

    def load(self, touch: Touch) -> bool:
        """A load of a cached line took place, in effect, when the line was loaded. Returns whether it was cached."""
        now: PipeClock = self.clock(S).copy()
        loaded: PipeClock = now
        is_awaited: bool = False
        at: int
        write: Touch
        for at in range(touch.low // LINE, (touch.high - 1) // LINE + 1):
            line: CachedLine | None = self._cached.get((touch.place.space, at))
            if line is None:
                self._cached[touch.place.space, at] = CachedLine(now)
                continue
            cached: PipeClock = line.loaded
            if cached.at(S) < loaded.at(S):
                loaded, is_awaited = cached, touch.low in line.awaited
        if loaded is now:
            return False
        if loaded.view != touch.view:
            touch.view, touch.mode = loaded.view, touch.mode | STALE
        elif is_awaited:
            self.pending.pop()  # it gets again what the poll got, whatever is written meanwhile
        for write in touch.place.memory.shadow.writers(touch):
            if write.pipe != S and loaded.at(write.pipe) < write.seq <= now.at(write.pipe):
                self.findings.reads_stale(write, touch)
        return True

    def store(self, event: Access, touch: Touch) -> None:
        touch.seq = _NOT_YET
        self._last_stores.append((event, touch))
        del self._last_stores[:-MOST_FLAG_STORES]
        self._dirty.setdefault((touch.place.space, touch.low // LINE), []).append(touch)

    def write_back(self, words: Region | None) -> None:
        """Write back and drop the lines of these words, or all lines."""
        if not self._cached and not self._dirty:
            return
        touch: Touch
        if words is None:
            lines = list(self._dirty)
            self._cached.clear()
        else:
            space, low = self.word(words)
            lines = [(space, at) for at in range(low // LINE, (low + words.high - words.low - 1) // LINE + 1)]
        known = self.clock(S).lanes(self.lane) if self._last_stores else {}
        self.count += 1
        for line in lines:
            self._cached.pop(line, None)
            for touch in self._dirty.pop(line, ()):
                touch.seq = self.count
                self.pending.append(touch)
        if self._last_stores:
            self._publish_stores(known)

    def _publish_stores(self, known: Clock) -> None:
        touch: Touch
        stores, self._last_stores = self._last_stores, []
        for event, touch in stores:
            if touch.seq == _NOT_YET:
                self._last_stores.append((event, touch))
            else:
                self.keep_contents(event, (touch.lane, touch.seq), known, 0)
        if len(self._last_stores) < len(stores):
            self.speak()
