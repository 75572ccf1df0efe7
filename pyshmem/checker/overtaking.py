# Compiled: the replay passes here for every SET of an awaited word.
"""Two SETs from one sender to an awaited word. Each is atomic, but if nothing orders them, the first may land last."""

from typing import final

from pyshmem.base.arguments import Whole
from pyshmem.checker.counting import Update
from pyshmem.checker.findings import OVERTAKING, Finding, finding_in, side_of
from pyshmem.checker.journal import Spot
from pyshmem.checker.shadow_memory import WORD_PUT


@final
class Overtaking:
    """One sender's SETs are given to it in program order."""

    findings: dict[object, Finding]  # by their lines
    _last: dict[object, tuple[Update, Spot]]  # by word and sender

    def __init__(self) -> None:
        self.findings, self._last = {}, {}

    def sets(self, word: object, later: Update, spot: Spot) -> None:
        if not (spot.atomic or spot.mode & WORD_PUT):
            return  # plain writes race
        key = word, later.sender
        last, self._last[key] = self._last.get(key), (later, spot)
        if last is not None and _may_overtake(later, last[0]):
            lines = last[1].origin.site, spot.origin.site
            if lines not in self.findings:
                self.findings[lines] = _finding(last[0], last[1], later, spot)

    def looks_at(self, word: object, sender: Whole) -> None:
        """A sender that reads the word between two SETs, as a lock's holder does, acts on what it finds there."""
        self._last.pop((word, sender), None)


def _may_overtake(later: Update, earlier: Update) -> bool:
    if earlier.value == later.value or later.view.reaches(earlier.marks):
        return False
    return not later.clock.knows(None, earlier.stamps[:1])  # its other lanes do not tell one sender's updates apart


def _finding(earlier: Update, first: Spot, later: Update, second: Spot) -> Finding:
    one, other = (
        side_of(first.origin, f"sets it to {earlier.value}"),
        side_of(second.origin, f"sets it to {later.value}"),
    )
    how = first.origin.completion if first.origin.pipe else "call fence() or quiet() on its context after it"
    fix = f"the first value may arrive last and overwrite the second, so complete the first write earlier: {how}"
    return finding_in(second.buffer, (second.low, second.high), OVERTAKING, one, other, fix)
