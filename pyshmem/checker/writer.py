# Compiled: a checked run passes here for every access to global memory.
"""What hosts, streams and cores have in common as they write the journal."""

import time
from typing import Any

import numpy as np

from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.checker.journal import (
    LATEST,
    AccessEntry,
    AcquireEntry,
    Actor,
    Change,
    Clock,
    Contents,
    Entry,
    LearnEntry,
    Origin,
    ReleaseEntry,
    Spot,
    Stamp,
    Stamps,
    Turn,
    TurnEntry,
    WaitEntry,
    Word,
)
from pyshmem.checker.names import Names
from pyshmem.checker.packing import record
from pyshmem.checker.results import is_result_used
from pyshmem.checker.shadow_memory import AWAITED, COMBINES, WRITE, footprint
from pyshmem.events.kinds import Access, Waited
from pyshmem.events.terms import Reveals
from pyshmem.location.sites import Site
from pyshmem.memory.allocations import DataType
from pyshmem.memory.atomics import Accumulate, Atomic, Watch
from pyshmem.memory.pointers import Region

_WHOLE_VALUES = ("fetch", "swap", "compare_swap")


class Writer:
    """An actor with no pipes: whatever it has acquired holds for all that it does afterwards."""

    names: Names
    pe: int
    name: str
    lane: int
    count: int
    entries: list[Entry]
    times: list[float]
    contents: list[Contents]
    loop_reads: Any  # made for the first
    packed_count: int  # of the entries before `entries`, which are in the archive
    start_key: object  # as an `Actor` has it
    _last_poll: tuple[object, Entry | None] | None

    def __init__(self, names: Names, name: str, lane: int) -> None:
        self.names, self.pe, self.name, self.lane, self.entries, self.times = names, names.pe, name, lane, [], []
        self.contents = []

    def log(self, entry: Entry) -> None:
        self.entries.append(entry)

    def length(self) -> int:
        return self.packed_count + len(self.entries)

    def insert(self, position: int, entry: Entry) -> None:
        self.log(entry)
        self.entries.pop()
        if position >= self.packed_count:
            self.entries.insert(position - self.packed_count, entry)
        else:
            self.names.archive.add([Actor(self.lane, self.start_key, [entry], [], [])], position)
            self.packed_count += 1

    def pack(self) -> None:
        """Move its entries to the archive, except the last, which may still grow."""
        archive = self.names.archive
        with archive.lock:
            part = Actor(self.lane, self.start_key, self.entries[:-1], self.times[:], self.contents[:])
            del self.entries[: len(part.entries)], self.times[: len(part.times)], self.contents[: len(part.contents)]
            self.packed_count += len(part.entries)
            archive.add([part])

    def keep_contents(self, event: Access, stamp: Stamp, known: Clock, unit: int) -> None:
        """Of a write to one region, which a wait may turn out to have seen."""
        target: Region = event.writes[0]
        length: int = target.high - target.low
        space, low = self.word(target)
        operation = event.action.operation if isinstance(event.action, Accumulate) else "swap"
        data = (event.new_bytes, event.old_bytes) if self.names.has_room_for(length) else (None, None)
        self.contents.append(record(Contents, (stamp, known, unit, space, low, low + length, operation, *data)))

    def last_entry(self) -> Entry | None:
        return self.entries[-1] if self.entries else None

    def next_view(self, pipe: int) -> int:
        """An entry that appends a view comes next, and holds for this pipe. Returns the view that it starts from."""
        return LATEST

    def now(self) -> tuple[int, Clock, Stamp]:
        """Take a step in program order. Returns the view, the actor's own clock and the step's stamp."""
        self.count += 1
        return LATEST, {self.lane: self.count}, (self.lane, self.count)

    def stamps(self, stamp: Stamp) -> Stamps:
        return (stamp,)

    def origin(self, site: Site | None, call: str, completion: str = "") -> Origin:
        return record(Origin, (self.pe, self.name, "", call, site, completion, None))

    def spot(self, region: Region, mode: int, atomic: int, origin: Origin) -> Spot:
        space, buffer = self.names.locate(region.allocation)
        base: int = buffer.offset
        return record(
            Spot, (space, base + region.low, base + region.high, footprint(region), mode, atomic, origin, buffer)
        )

    def word(self, region: Region) -> Word:
        space, buffer = self.names.locate(region.allocation)
        return space, buffer.offset + region.low

    def release(self, key: object, pipe: int = 0) -> None:
        self.log(record(ReleaseEntry, (LATEST, {self.lane: self.count}, key)))

    def acquire(self, key: object, releases: int = 1, pipe: int = 0) -> None:
        self.log(record(AcquireEntry, (self.next_view(pipe), key, releases)))

    def learn(self, own: Clock) -> None:
        """These lanes are complete so far, for all that the actor does from now on."""
        self.log(record(LearnEntry, (self.next_view(0), own)))

    def take_turn(self, name: object) -> Turn:
        turn = Turn(name, self.names.ticket())
        self.log(TurnEntry(self.next_view(0), turn))
        return turn

    def end_turn(self, turn: Turn) -> None:
        view, own, _ = self.now()
        self.log(ReleaseEntry(view, own, turn))

    def waited(self, event: Waited) -> None:
        """A result that the program uses says which words matched, and perhaps what they held."""
        watch: Watch = event.watch
        if not watch.matched or (watch.needs_all and watch.pending):
            return
        is_used: bool = event.result is not None and is_result_used()
        if event.is_test and not is_used:
            return
        needs_all: bool = watch.needs_all or is_used
        comparison, values, places = watch.comparison, watch.values, watch.matched
        if is_used and event.reveals is Reveals.VALUE:
            comparison, values = ACLSHMEM_CMP_EQ, [event.result]
        elif is_used and event.reveals is Reveals.INDEX:
            places = [event.result]
        elif not needs_all:
            places = places + watch.pending
        seen = watch.seen if watch.words.count == 1 else None
        self._follow(event.site, event.call, watch.words, needs_all, comparison, sorted(places), values, seen)

    def fetched(self, site: Site | None, call: str, word: Region, old: Any, change: Change | None) -> Turn | None:
        """An atomic has returned `old`, and the program uses it. Returns its turn, if it has taken one.

        The holders of a hand-made lock all see the same value, which cannot tell their order. A ticket does.
        """
        if change is not None and change.operation != "swap":  # it takes place whatever it finds, so before the wait
            view, own, stamp = self.now()
            spot = self.spot(word, WRITE, type_of(word) | COMBINES, self.origin(site, call))
            self.log(record(AccessEntry, (view, own, self.stamps(stamp), stamp, spot)))
        is_turn: bool = change is not None and change.operation == "swap" and change.value != old
        turn = self.take_turn((self.word(word), old)) if is_turn else None
        self._follow(site, call, word, True, ACLSHMEM_CMP_EQ, [0], [old], old)
        return turn

    def is_repeated_poll(self, site: Site | None, word: Region, old: Any) -> bool:
        """Whether an atomic that changed nothing has only seen again what the last one saw."""
        last = self._last_poll
        return last is not None and last[1] is self.last_entry() and last[0] == (site, word.allocation, word.low, old)

    def note_poll(self, site: Site | None, word: Region, old: Any) -> None:
        self._last_poll = (site, word.allocation, word.low, old), self.last_entry()

    def _follow(
        self,
        site: Site | None,
        call: str,
        words: Region,
        needs_all: bool,
        comparison: int,
        places: list[int],
        values: list[Any],
        seen: Any,
    ) -> None:
        """Log a wait for the words at these places, and then the reading of each unbroken stretch of them."""
        space, buffer = self.names.locate(words.allocation)
        first: int = buffer.offset + words.low
        size: int = words.dtype.itemsize
        at: int
        _, own, stamp = self.now()
        self.times.append(time.time())
        awaited = [((space, first + at * size), _plain(values[at % len(values)], words.dtype)) for at in places]
        dtype = f"{words.dtype.dtype.kind if words.dtype.is_integer else 'f'}{size}"
        origin = self.origin(site, call)
        self.log(
            record(
                WaitEntry, (self.next_view(0), own, stamp, needs_all, comparison, dtype, tuple(awaited), origin, seen)
            )
        )
        view, own, stamp = self.now()
        stamps = self.stamps(stamp)
        at = 0
        while at < len(places):
            start: int = places[at]
            stop: int = start
            while at < len(places) and places[at] == stop:
                at, stop = at + 1, stop + 1
            fields = space, first + start * size, first + stop * size, None, AWAITED, type_of(words), origin, buffer
            self.log(record(AccessEntry, (view, own, stamps, stamp, record(Spot, fields))))


def atomic_type(is_integer: bool, itemsize: int) -> int:
    """Atomics exclude each other only if this is the same. Signed and unsigned words are alike."""
    return 2 * itemsize + (not is_integer)


def type_of(region: Region) -> int:
    return atomic_type(region.dtype.is_integer, region.dtype.itemsize)


def atomic_of(action: object, region: Region) -> int:
    """The type with which an action is atomic on a region, or 0."""
    if not isinstance(action, (Atomic, Accumulate)):
        return 0
    return type_of(region) | (0 if action.operation in _WHOLE_VALUES else COMBINES)


def change_of(action: Atomic, word: Region, old: Any) -> Change | None:
    """What an atomic has done to its word, if anything."""
    operation = action.operation
    if operation == "compare_swap":
        difference = _plain(action.expected, word.dtype) - old
        if difference if isinstance(old, float) else difference % (1 << word.dtype.bitwidth):
            return None
        operation = "swap"
    return None if operation == "fetch" else record(Change, (operation, _plain(action.value, word.dtype), old))


def change_by_put(event: Access) -> Change | None:
    """A put of one word may stand for a signal. A forgiven overrun may have cut its source short."""
    source: Region = event.reads[0]
    target: Region = event.writes[0]
    is_word: bool = target.count == 1 and target.dtype.itemsize <= 8 and target.dtype.dtype.kind in "iuf"
    if is_word and source.dtype is target.dtype and source.count == 1 and source.reachable(False):
        return swap_of(event, source)
    return None


def swap_of(put: Access, source: Region) -> Change:
    return record(Change, ("swap", _first_word(source.span(), source.dtype), old_value(put)))


def old_value(event: Access) -> Any:
    """What the one word of an update held before it, if that is known. A schedule may be holding the update back."""
    if event.result is not None or event.old_bytes is None:
        return event.result
    word: Region = event.writes[0]
    return _first_word(event.old_bytes, word.dtype)


def _first_word(data: bytes, dtype: DataType) -> Any:
    return np.frombuffer(data, dtype.dtype, 1).item()


def _plain(value: Any, dtype: DataType) -> Any:
    return int(value) if dtype.is_integer else float(dtype.dtype.type(value))
