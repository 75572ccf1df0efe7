"""The entries of a read in a loop. They are made only when the program has looked at its bytes, or used them."""

import time
from weakref import WeakKeyDictionary

import numpy as np

from pyshmem.base.pipes import S
from pyshmem.checker.journal import AccessEntry, DoubtfulPollEntry, WaitEntry
from pyshmem.checker.pipes import Pipes
from pyshmem.checker.shadow_memory import AWAITED, IN_LOOP, STALE, runs_of
from pyshmem.checker.writer import Writer, atomic_type
from pyshmem.events.kinds import Polled, Used
from pyshmem.events.terms import Condition, LoopRead


class _Held:
    def __init__(self, entry: AccessEntry, base: int, position: int) -> None:
        self.entry, self.base, self.position = entry, base, position
        self.views: dict[int, int] = {}  # by unit: the view after the wait for a flag in it


class LoopReads:
    """Those of one actor."""

    def __init__(self) -> None:
        self._held: WeakKeyDictionary[LoopRead, _Held] = WeakKeyDictionary()

    def hold(self, writer: Writer, read: LoopRead, entry: AccessEntry) -> None:
        """`entry` is what a plain read would have logged."""
        self._held[read] = _Held(entry, entry.spot.low - read.region.low, writer.length())

    def polled(self, writer: Writer, event: Polled) -> None:
        if isinstance(writer, Pipes):
            writer.drain(S)  # the scalar pipe cannot branch on a number before it has loaded it
        if (held := self._held.get(event.read)) is None:
            return
        if held.entry.spot.mode & STALE or event.read.is_cached:  # on hardware it may never see the flag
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
                writer.log(DoubtfulPollEntry(0, event.loop, False, waits, reads))
        elif has_passed:
            for condition in event.conditions:
                writer.log(_wait(writer, held, condition))
        if has_passed:
            self._after_waits(writer, held, event)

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

    def _insert(self, writer: Writer, held: _Held, entries: list[AccessEntry]) -> None:
        """The read goes where it happened, as whatever the actor has released since then follows it."""
        position = held.position
        for entry in entries:
            writer.insert(position, entry)
        for other in self._held.values():
            other.position += len(entries) * (other.position >= position)


def _wait(writer: Writer, held: _Held, condition: Condition) -> WaitEntry:
    _, own, stamp = writer.now()
    writer.times.append(time.time())
    space, values, dtype = held.entry.spot.space, condition.values, condition.dtype
    words = tuple(
        ((space, held.base + offset), values[at % len(values)]) for at, offset in enumerate(condition.offsets)
    )
    return WaitEntry(
        writer.next_view(0),
        own,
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
