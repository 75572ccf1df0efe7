# Compiled: it passes over every access of every PE, while the other PEs wait.
"""Finding the conflicts that no clock orders."""

from collections.abc import Callable, Sequence
from typing import Any, final

from pyshmem.checker.advice import incomplete, overlap, shared_line, unordered, within_block
from pyshmem.checker.findings import Finding, Side, side_of
from pyshmem.checker.journal import AccessEntry, Actor, Spot, Stamp, SuspectEntry, Word
from pyshmem.checker.packing import fields_of
from pyshmem.checker.same_bytes import all_store_the_same
from pyshmem.checker.shadow_memory import (
    AWAITED,
    CACHED,
    ENGINE,
    FLAG,
    LINE,
    PACKED,
    WORD_PUT,
    WRITE,
    Shadow,
    Touch,
    may_be_signals,
)
from pyshmem.checker.views import View
from pyshmem.checker.writer import atomic_type


@final
class Moment:
    """An access, where the replay has placed it."""

    actor: int
    entry: Any  # an AccessEntry or a SuspectEntry
    view: View
    stamps: tuple[Stamp, ...]  # these two are those of an AccessEntry, once it has been swept
    own: dict[int, int] | None

    @property
    def spot(self) -> Spot:
        spot: Spot = self.entry.spot
        return spot

    def is_after(self, actor: int, step: Stamp) -> bool:
        """Whether it is issued after a step of an actor, all of whose lanes share one count."""
        return bool(self.entry.issue[1] > step[1]) if actor == self.actor else self.view.knows(None, (step,))


def moment_of(actor: int, entry: AccessEntry | SuspectEntry, view: View) -> Moment:
    moment: Moment = Moment.__new__(Moment)
    moment.actor, moment.entry, moment.view = actor, entry, view
    return moment


@final
class Sweep:
    findings: list[Finding]
    uses_contents: bool
    _actors: Sequence[Actor]
    _awaited: dict[Word, tuple[int, int]]  # the size of each word, and its atomic type
    _is_partial: bool
    _cause_of: Callable[[Moment, Moment], str]
    _shadows: dict[int, Shadow]  # by space
    _lines: dict[tuple[int, int], Shadow]  # the same in whole lines, for each kind of scalar store
    _seen: set[object]

    def __init__(
        self,
        actors: Sequence[Actor],
        awaited: dict[Word, str],
        is_partial: bool,
        cause_of: Callable[[Moment, Moment], str],
    ) -> None:
        """With `is_partial`, more words may be awaited. `cause_of` may know why one access fails to follow another."""
        self._actors, self._is_partial, self._cause_of = actors, is_partial, cause_of
        types = {dtype: (int(dtype[1:]), atomic_type(dtype[0] != "f", int(dtype[1:]))) for dtype in {*awaited.values()}}
        self._awaited = {word: types[dtype] for word, dtype in awaited.items()}
        self.findings, self._shadows, self._lines, self._seen = [], {}, {}, set()

    def take(self, moments: list[Moment]) -> None:
        """They come in an order that agrees with the clocks."""
        moment: Moment
        for moment in moments:
            if type(moment.entry) is SuspectEntry:
                self._take_suspect(moment.entry.earlier, moment.entry.later, moment)
            else:
                _, moment.own, moment.stamps, _, spot = fields_of(moment.entry)
                self._take_access(spot, moment)

    def last_writers(self, word: Word) -> list[Side]:
        touch = Touch(word[1], word[1] + 1, None, 0, 0, 0, None, None, None)
        writers = _shadow(self._shadows, word[0]).writers(touch)
        return [side_of(writer.about.spot.origin, "writes") for writer in writers]

    def _take_suspect(self, earlier: Spot, later: Spot, moment: Moment) -> None:
        if moment.view.knows(None, moment.entry.stamps):
            return
        are_signals = may_be_signals(_touch_of(earlier), _touch_of(later))
        if not (are_signals and (self._is_partial or self._awaited_type(earlier))) and self._is_new(earlier, later):
            self.findings.append(within_block(earlier, later))

    def _take_access(self, spot: Spot, moment: Moment) -> None:
        touch: Touch = _touch_of(spot)
        earlier: Touch
        touch.lane, touch.owner, touch.about = moment.stamps[0][0], moment.actor, moment
        if touch.mode & WORD_PUT:
            touch.atomic = self._awaited_type(spot)
        space = spot.space
        for earlier in self._unordered(_shadow(self._shadows, space), touch, False):
            is_same: bool = all_store_the_same(self._actors, earlier.about.spot, spot)
            self.findings.append(self._race(earlier, touch)._replace(has_same_bytes=is_same))
        if touch.mode & (CACHED | PACKED):
            line: Touch = touch.widened(touch)
            line.low, line.high, line.atomic = touch.low - touch.low % LINE, touch.high + -touch.high % LINE, 0
            for earlier in self._unordered(_shadow(self._lines, (space, touch.mode & CACHED)), line, True):
                self.findings.append(shared_line(earlier, line))

    def _awaited_type(self, put: Spot) -> int:
        """A put of one word that a wait reads counts as an atomic SET of the wait's type."""
        space, low, high, _, _, _, _, _ = fields_of(put)
        size, atomic = self._awaited.get((space, low), (0, 0))
        return atomic if size == high - low else 0

    def _unordered(self, shadow: Shadow, touch: Touch, is_line: bool) -> list[Touch]:
        """The conflicts that nothing orders, and whose lines have not been reported."""
        found: list[Touch] = []
        conflicts = shadow.record(touch)
        if conflicts is None:
            return found
        now: Moment = touch.about
        own: dict[int, int] | None = now.own
        earlier: Touch
        for earlier in conflicts:
            then: Moment = earlier.about
            if (earlier.mode & AWAITED and touch.mode & FLAG) or (earlier.mode & FLAG and touch.mode & AWAITED):
                if not now.view.knows(own, then.stamps):
                    shadow.keep(earlier, touch)
            elif then.actor == now.actor and self._is_own_affair(earlier, touch):
                if self._actors[now.actor].start is not None:  # the core has judged this pair itself, perhaps as a race
                    shadow.keep(earlier, touch)
            elif not now.view.knows(own, then.stamps):
                shadow.keep(earlier, touch)
                if is_line:
                    is_race: bool = not overlap(then.spot, now.spot)
                else:
                    is_race = not (self._is_partial and may_be_signals(earlier, touch))
                if is_race and self._is_new(then.spot, now.spot):
                    found.append(earlier)
        return found

    def _is_own_affair(self, earlier: Touch, later: Touch) -> bool:
        """Whether an actor's two accesses are in a host's program order, on a core's pipes, or of one call."""
        actor = self._actors[later.owner]
        if earlier.lane == actor.lane if actor.start is None else not (earlier.mode | later.mode) & ENGINE:
            return True
        return bool(earlier.about.entry.issue == later.about.entry.issue)

    def _is_new(self, one: Spot, other: Spot) -> bool:
        lines = one.origin.site, other.origin.site, one.mode, other.mode
        is_new = lines not in self._seen
        self._seen.add(lines)
        return is_new

    def _race(self, earlier: Touch, later: Touch) -> Finding:
        """If one side was issued before the other, it only lacks its completion."""
        shared = earlier.shared_with(later)
        assert shared is not None
        one: Moment = earlier.about
        other: Moment = later.about
        if one.actor == other.actor or other.view.knows(other.entry.own, (one.entry.issue,)):
            return incomplete(one.spot, other.spot, shared)
        if one.view.knows(None, (other.entry.issue,)):
            return incomplete(other.spot, one.spot, shared)
        for first, second in ((one, other), (other, one)):
            if cause := self._cause_of(first, second):
                return unordered(first.spot, second.spot, shared)._replace(fix=cause)
        if not earlier.mode & later.mode & WRITE:
            write, read = (one, other) if earlier.mode & WRITE else (other, one)
            one, other = (read, write) if self._is_reuse(write, read) else (write, read)
        return unordered(one.spot, other.spot, shared)

    def _is_reuse(self, write: Moment, read: Moment) -> bool:
        """Whether the reader has had these bytes from that line before, so that the write comes too early."""
        for actor in self._actors:
            if actor.lane == write.entry.issue[0]:
                for entry in actor.entries:
                    if type(entry) is AccessEntry and entry.spot == write.spot and read.view.knows(None, entry.stamps):
                        return True
        return False


def _touch_of(spot: Spot) -> Touch:
    touch: Touch = Touch.__new__(Touch)
    _, touch.low, touch.high, touch.runs, touch.mode, touch.atomic, origin, _ = fields_of(spot)
    touch.site = origin.site
    return touch


def _shadow(shadows: dict[Any, Shadow], key: object) -> Shadow:
    shadow: Shadow | None = shadows.get(key)
    if shadow is None:
        shadow = shadows[key] = Shadow()
    return shadow
