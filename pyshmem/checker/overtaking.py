"""Two SETs from one sender to an awaited word. Each is atomic, but if nothing orders them, the first may land last."""

from pyshmem.checker.findings import OVERTAKING, Finding, finding_in, side_of
from pyshmem.checker.journal import Clock, Spot, UpdateEntry, Word
from pyshmem.checker.shadow_memory import WORD_PUT
from pyshmem.checker.vector_clocks import knows


class Overtaking:
    """One sender's SETs are given to it in program order."""

    def __init__(self) -> None:
        self.findings: dict[object, Finding] = {}  # by their lines
        self._last: dict[tuple[int, Word], tuple[UpdateEntry, Spot]] = {}

    def sets(self, sender: int, entry: UpdateEntry, view: Clock, spot: Spot) -> None:
        if not (spot.atomic or spot.mode & WORD_PUT):
            return  # plain writes race
        earlier, earlier_spot = self._last.get((sender, entry.word), (entry, spot))
        self._last[sender, entry.word] = entry, spot
        if earlier.change.value == entry.change.value or knows(view, None, earlier.stamps):
            return
        itself = dict(entry.stamps[1:])  # these lanes do not tell one sender's updates apart
        if not knows(entry.own, None, tuple([stamp for stamp in earlier.stamps if stamp[0] not in itself])):
            lines = earlier_spot.origin.site, spot.origin.site
            if lines not in self.findings:
                self.findings[lines] = _finding(earlier, earlier_spot, entry, spot)

    def looks_at(self, sender: int, word: Word) -> None:
        """A sender that reads the word between two SETs, as a lock's holder does, acts on what it finds there."""
        self._last.pop((sender, word), None)


def _finding(earlier: UpdateEntry, first: Spot, later: UpdateEntry, second: Spot) -> Finding:
    sides = (
        side_of(spot.origin, f"sets it to {entry.change.value}") for entry, spot in ((earlier, first), (later, second))
    )
    how = first.origin.completion if first.origin.pipe else "call fence() or quiet() on its context after it"
    fix = f"a waiter may miss the second value for ever, so let the first land before: {how}"
    return finding_in(second.buffer, (second.low, second.high), OVERTAKING, next(sides), next(sides), fix)
