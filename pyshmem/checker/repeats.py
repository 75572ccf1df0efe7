"""Loops repeat their journals, and journals that have been judged clean together need no second replay."""

from collections import deque
from typing import Any

REMEMBERED = 8  # rounds
_MOST_ENTRIES = 12_000  # of one round, on all PEs


class CleanRounds:
    """Each PE keeps its own journal of the same rounds, so it need only tell the others which it repeats."""

    def __init__(self) -> None:
        self._rounds: deque[tuple[list[Any], list[Any] | None]] = deque(maxlen=REMEMBERED)

    def repeated_by(self, journal: list[Any], contents: list[Any]) -> int:
        """A bit for each round in which this PE's journal was the same, and its written bytes too if they counted."""
        rounds, same = 0, None
        for at, (known, its_contents) in enumerate(self._rounds):
            if known is same or (same is None and known == journal):
                rounds, same = rounds | (its_contents is None or its_contents == contents) << at, known
        return rounds

    def add(self, journal: list[Any], contents: list[Any] | None, entries: int) -> None:
        """Every PE calls this, with its own journal and the size of all."""
        if entries <= _MOST_ENTRIES:
            self._rounds.append((next((known for known, _ in self._rounds if known == journal), journal), contents))
