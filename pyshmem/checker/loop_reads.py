"""The entries of a read in a loop. They are made only when the program has looked at its bytes, or used them."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyshmem.base.constants import ACLSHMEM_CMP_EQ, ACLSHMEM_CMP_NE
from pyshmem.base.pipes import S
from pyshmem.checker.advice import overlap
from pyshmem.checker.journal import (
    AccessEntry,
    Clock,
    DoubtfulPollEntry,
    Entry,
    JoinEntry,
    Spot,
    Stamps,
    SuspectEntry,
    WaitEntry,
)
from pyshmem.checker.pipes import Pipes
from pyshmem.checker.shadow_memory import AWAITED, IN_LOOP, STALE, runs_of
from pyshmem.checker.vector_clocks import PipeClock
from pyshmem.checker.writer import Writer, atomic_type
from pyshmem.events.kinds import Polled, Used
from pyshmem.events.terms import Condition, LoopRead


class OwnWrites(NamedTuple):
    """A core's writes that its own read may overtake."""

    writes: Sequence[tuple[Stamps, Spot]]
    known: Clock  # what the read does follow. A drain between the read and the look at it comes too late


class CachedLine:
    """A line in a core's scalar cache."""

    def __init__(self, loaded: PipeClock) -> None:
        self.loaded = loaded
        self.is_reloaded = False  # by a later turn of a poll, which so has dropped it before
        self.awaited: tuple[int, ...] = ()  # where the words start that a poll has passed on


class _Held:
    def __init__(
        self, entry: AccessEntry, base: int, position: int, own_writes: OwnWrites | None, line: CachedLine | None
    ):
        self.entry, self.base, self.position, self.own_writes, self.line = entry, base, position, own_writes, line
        self.views: dict[int, int] = {}  # by unit: the view after the wait for a flag in it


class LoopReads:
    """Those of one actor."""

    def __init__(self) -> None:
        self._held: WeakKeyDictionary[LoopRead, _Held] = WeakKeyDictionary()
        self._missed: dict[object, set[Any]] = {}  # the values that the latest fetch of a word was not equal to

    def hold(
        self,
        writer: Writer,
        read: LoopRead,
        entry: AccessEntry,
        own_writes: OwnWrites | None = None,
        line: CachedLine | None = None,
    ) -> None:
        """`entry` is what a plain read would have logged, and that would have raced with the core's `own_writes`."""
        self._held[read] = _Held(entry, entry.spot.low - read.region.low, writer.length(), own_writes, line)

    def polled(self, writer: Writer, event: Polled) -> None:
        if isinstance(writer, Pipes):
            writer.drain(S)  # the scalar pipe cannot branch on a number before it has loaded it
        if (held := self._held.get(event.read)) is None:
            return
        is_old = held.line is not None and held.entry.view != writer.now()[0]  # it was cached before the last wait
        is_frozen = held.entry.spot.mode & STALE or event.read.is_cached  # on hardware it may never see the flag
        if is_frozen or (is_old and not event.is_certain):
            return self._insert(
                writer, held, [_read(held, each, STALE) for each in event.conditions if not event.is_repeat]
            )
        has_passed = event.ends is not False and not event.is_repeat
        if event.has_spun:
            writer.log(DoubtfulPollEntry(0, event.loop, True, (), ()))
        if not event.is_certain:
            reads = tuple(_read(held, each, IN_LOOP) for each in event.conditions if not event.is_repeat)
            waits = tuple(_wait(writer, held, each) for each in event.conditions if has_passed)
            if reads:
                writer.log(DoubtfulPollEntry(0, event.loop, False, waits, (*reads, *_suspects(held, reads))))
        elif has_passed:
            for condition in event.conditions:
                wait = self._with_other_exits(_wait(writer, held, condition), held, condition)
                writer.log(wait._replace(view=held.entry.view) if is_old else wait)
                if is_old:
                    writer.log(JoinEntry(writer.next_view(0), wait.view))
        elif event.ends is False:
            self._note_miss(held, event.conditions[0])
        if has_passed:
            self._after_waits(writer, held, event)
        if has_passed and event.is_certain and held.line is not None and not is_old:
            held.line.loaded.view = writer.now()[0]  # it came with the flag, and so with what was written before that
            held.line.awaited += (held.entry.spot.low,)

    def _note_miss(self, held: _Held, condition: Condition) -> None:
        if condition.is_exact and condition.comparison == ACLSHMEM_CMP_NE and len(condition.offsets) == 1:
            key = _fetch_of(held, condition)
            self._missed = {key: {*self._missed.get(key, ()), *condition.values}}

    def _with_other_exits(self, wait: WaitEntry, held: _Held, condition: Condition) -> WaitEntry:
        """A loop that accepts any of several values follows only what all of them prove."""
        others = self._missed.pop(_fetch_of(held, condition), None)
        if others is None or wait.comparison != ACLSHMEM_CMP_EQ or len(wait.words) > 1:
            return wait
        ((word, value),) = wait.words
        return wait._replace(needs_all=False, words=tuple((word, each) for each in sorted({value, *others})))

    def used(self, writer: Writer, event: Used) -> None:
        """What came in one unit with a flag was read after that flag was written."""
        if (held := self._held.get(event.read)) is None:
            return
        units = (event.offsets + held.base) // (event.read.unit or 1)
        views = np.full(units.shape, held.entry.view)
        for unit in np.unique(units).tolist() if held.views else ():
            views[units == unit] = held.views.get(unit, held.entry.view)
        reads = [
            _entry(held, event.offsets[views == view], 1)._replace(view=view) for view in np.unique(views).tolist()
        ]
        self._insert(writer, held, reads)

    def _after_waits(self, writer: Writer, held: _Held, event: Polled) -> None:
        view, own, stamp = writer.now()
        for condition in event.conditions:
            if event.ends and event.is_certain and condition.is_exact:  # nothing may take the flag away before this
                atomic = atomic_type(condition.dtype.kind != "f", condition.dtype.itemsize)
                spot = _read(held, condition, AWAITED).spot._replace(atomic=atomic)
                writer.log(AccessEntry(view, own, writer.stamps(stamp), stamp, spot))
            if unit := event.read.unit:
                held.views |= {(held.base + offset) // unit: view for offset in condition.offsets}
                held.position = writer.length()

    def _insert(self, writer: Writer, held: _Held, reads: list[AccessEntry]) -> None:
        """The read goes where it happened, as whatever the actor has released since then follows it."""
        position = held.position
        entries: list[Entry] = [*reads, *_suspects(held, reads)]
        for entry in entries:
            writer.insert(position, entry)
        for other in self._held.values():
            other.position += len(entries) * (other.position >= position)


def _fetch_of(held: _Held, condition: Condition) -> object:
    """Loads from one cached line are one fetch."""
    return held.line or held, held.base + condition.offsets[0]


def _suspects(held: _Held, reads: Sequence[AccessEntry]) -> list[SuspectEntry]:
    """Only a wait can have put the core's own writes before these reads."""
    return [
        SuspectEntry(read.view, stamps, write, read.spot)
        for read in reads
        for stamps, write in (held.own_writes.writes if held.own_writes else ())
        if overlap(write, read.spot)
    ]


def _wait(writer: Writer, held: _Held, condition: Condition) -> WaitEntry:
    _, own, stamp = writer.now()
    writer.times.append(time.time())
    space, values, dtype = held.entry.spot.space, condition.values, condition.dtype
    words = tuple(
        ((space, held.base + offset), values[at % len(values)]) for at, offset in enumerate(condition.offsets)
    )
    return WaitEntry(
        writer.next_view(0),
        held.own_writes.known if held.own_writes else own,
        stamp,
        True,
        condition.comparison,
        f"{dtype.kind}{dtype.itemsize}",
        words,
        held.entry.spot.origin,
    )


def _read(held: _Held, condition: Condition, mode: int) -> AccessEntry:
    entry = _entry(held, np.array(condition.offsets), condition.dtype.itemsize)
    return entry._replace(spot=entry.spot._replace(mode=entry.spot.mode | mode))


def _entry(held: _Held, offsets: "np.typing.NDArray[np.intp]", size: int) -> AccessEntry:
    low, high = held.base + int(offsets.min()), held.base + int(offsets.max()) + size
    runs = runs_of(offsets, size) if offsets.size > 1 else None
    return held.entry._replace(spot=held.entry.spot._replace(low=low, high=high, runs=runs))
