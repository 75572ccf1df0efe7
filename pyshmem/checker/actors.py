"""What hosts, streams and cores have in common as they write their entries."""

from __future__ import annotations

import dis
import sys
import time
from typing import TYPE_CHECKING, Any

from pyshmem.base.sites import is_users_file
from pyshmem.checker.journal import ACCESS, RELEASE, TURN, WAIT, Clock, Entry, Line, Origin, Spot, Stamp, Word
from pyshmem.checker.sweep import atomic_type
from pyshmem.fabric.signals import WordWait
from pyshmem.native.address import Region
from pyshmem.native.shadow import footprint
from pyshmem.native.words import Accumulate, Atomic

if TYPE_CHECKING:
    from pyshmem.checker.recorder import Recorder

_EQ = 0
_SKIPPED = frozenset(dis.opmap[name] for name in ("CACHE", "NOP", "PRECALL", "CALL", "CALL_KW") if name in dis.opmap)
_DISCARD = dis.opmap["POP_TOP"]


def is_result_used() -> bool:
    """Whether the user's code does anything with the value of the call that it is in."""
    frame = sys._getframe(1)
    while frame.f_back is not None and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    code, at = frame.f_code.co_code, frame.f_lasti + 2
    while at < len(code) and code[at] in _SKIPPED:
        at += 2
    return at >= len(code) or code[at] != _DISCARD


def atomic_of(action: object, region: Region) -> int:
    """The type with which an action is atomic on a region, or 0."""
    return _type_of(region) if isinstance(action, Atomic | Accumulate) else 0


def update_of(action: Atomic, word: Region, old: Any) -> tuple[str, Any] | None:
    """What an atomic has done to its word, if anything."""
    operation, value = action.operation, _plain(action.value, word)
    if operation == "compare_swap":
        bits = 8 * word.dtype.itemsize
        difference = _plain(action.expected, word) - old
        return None if (difference if isinstance(old, float) else difference % (1 << bits)) else ("swap", value)
    return None if operation == "fetch" else (operation, value)


def is_word(region: Region) -> bool:
    """Whether a put to this region could stand for a signal."""
    return region.count == 1 and region.dtype.itemsize <= 8 and region.dtype.dtype.kind in "iuf"


def _plain(value: Any, word: Region) -> Any:
    return int(value) if word.dtype.dtype.kind in "iu" else float(word.dtype.dtype.type(value))


def _type_of(region: Region) -> int:
    return atomic_type(region.dtype.dtype.kind, region.dtype.itemsize)


def _dtype_code(words: Region) -> str:
    kind = words.dtype.dtype.kind
    return f"{kind if kind in 'iu' else 'f'}{words.dtype.itemsize}"


class Writer:
    """The part of an actor that is the same with and without pipes."""

    recorder: Recorder
    name: str
    lane: int
    times: list[float]
    _last_poll: object = None

    def log(self, *entry: Any) -> None:
        raise NotImplementedError

    def now(self) -> tuple[int, Clock, Stamp]:
        """Take a step in program order. Returns the view, the actor's own clock and the step's stamp."""
        raise NotImplementedError

    def extend(self, tag: int, *rest: Any) -> None:
        """Log an entry that makes a new view, which holds for all that the actor does from now on."""
        raise NotImplementedError

    def origin(self, site: Line | None, call: str) -> Origin:
        raise NotImplementedError

    def spot(self, region: Region, mode: int, atomic: int, origin: Origin) -> Spot:
        space, buffer = self.recorder.locate(region.allocation)
        return space, buffer[2] + region.low, buffer[2] + region.high, footprint(region), mode, atomic, origin, buffer

    def word(self, region: Region) -> Word:
        space, buffer = self.recorder.locate(region.allocation)
        return space, buffer[2] + region.low

    def waited(self, site: Line | None, wait: WordWait, is_test: bool) -> None:
        """A result that the program uses says which words matched, and perhaps what they held."""
        watch, returned, call = wait.watch, wait.returned, wait.call
        if not watch.matched or (wait.needs_all and watch.pending):
            return
        is_used = returned is not None and is_result_used()
        if is_test and not is_used:
            return
        comparison, values, needs_all, places = wait.comparison, wait.values, wait.needs_all, sorted(watch.matched)
        if is_used and call.endswith("signal_wait_until"):
            comparison, values = _EQ, [returned]
        elif not needs_all and is_used:
            needs_all, places = True, [returned] if "_any" in call else places  # type: ignore[list-item]
        elif not needs_all:
            places = sorted(watch.matched + watch.pending)
        self._follow(site, call, watch.words, needs_all, comparison, [(at, values[at % len(values)]) for at in places])

    def fetched(self, site: Line | None, call: str, word: Region, old: Any, update: tuple[str, Any] | None) -> object:
        """An atomic has returned `old`, and the program uses it. Returns the key of a turn, if it has taken one.

        The holders of a hand-made lock all see the same value, which cannot tell their order. A ticket does.
        """
        turn = None
        if update is not None and update[0] == "swap" and update[1] != old:
            turn = TURN, (self.word(word), old), self.recorder.ticket()
            self.extend(*turn)
        self._follow(site, call, word, True, _EQ, [(0, old)])
        return turn

    def end_turn(self, turn: object) -> None:
        view, own, _ = self.now()
        self.log(RELEASE, view, own, turn)

    def last_entry(self) -> Entry | None:
        raise NotImplementedError

    def is_repeated_poll(self, site: Line | None, word: Region, old: Any) -> bool:
        """Whether an atomic that changed nothing has only seen again what the last one saw."""
        poll = site, word.allocation, word.low, old
        return self._last_poll == (poll, id(self.last_entry()))

    def note_poll(self, site: Line | None, word: Region, old: Any) -> None:
        self._last_poll = (site, word.allocation, word.low, old), id(self.last_entry())

    def _follow(
        self,
        site: Line | None,
        call: str,
        words: Region,
        needs_all: bool,
        comparison: int,
        goals: list[tuple[int, Any]],
    ) -> None:
        (space, first), size = self.word(words), words.dtype.itemsize
        _, own, stamp = self.now()
        self.times.append(time.time())
        awaited = tuple([((space, first + at * size), _plain(value, words)) for at, value in goals])
        self.extend(WAIT, own, stamp, (needs_all, comparison, _dtype_code(words)), awaited)
        view, own, stamp = self.now()
        buffer, origin, atomic = self.recorder.locate(words.allocation)[1], self.origin(site, call), _type_of(words)
        for start, stop in _stretches([at for at, _ in goals]):
            spot = space, first + start * size, first + stop * size, None, 0, atomic, origin, buffer
            self.log(ACCESS, view, own, self.stamps(stamp), stamp, spot)

    def stamps(self, stamp: Stamp) -> tuple[Stamp, ...]:
        return (stamp,)


def _stretches(places: list[int]) -> list[list[int]]:
    found: list[list[int]] = []
    for at in places:
        if found and found[-1][1] == at:
            found[-1][1] += 1
        else:
            found.append([at, at + 1])
    return found
