# Compiled: every store passes here.
"""A core's accesses to symmetric memory that nothing has completed yet, for the calls that do not complete them."""

from collections import deque
from typing import Any, Final, final

from pyshmem.base.pipes import MTE2, MTE3, PipeID, S
from pyshmem.memory.pointers import Region

CACHE_LINE: Final = 64  # bytes, of the scalar cache
_MOST_STRIDED: Final = 64  # every scalar load looks at all of them


@final
class OpenWrites:
    """Pipe MTE3 works in order. So its transfers are numbered, and one number says which of them a pipe follows."""

    transfer: str | None  # the latest call, unless the scalar pipe follows it
    strided: Any  # None, or the number, the call, the target and the PEs of each open iput and iget
    _started: int
    _pipe_follows: dict[Any, int] | None
    _key_follows: dict[Any, int] | None  # as of the key's latest release
    _lines: dict[Any, Region] | None  # the scalar cache's dirty lines, each with a word that was stored

    def start_transfer(self, call: str) -> None:
        self.transfer = call
        self._started += 1

    def end_strided(self, call: str, target: Region, pes: list[int]) -> None:
        """The library ends a strided transfer with a flag from MTE3 to MTE2, and does not wait for it."""
        if self.strided is None:
            self.strided = deque(maxlen=_MOST_STRIDED)
        self.strided.append((self._started, call, target, pes))
        self._follow(MTE2, self._started)

    def release(self, key: object, pipe: PipeID) -> None:
        if self.transfer is None:
            return
        number: int = self._started if pipe is MTE3 else _number_in(self._pipe_follows, pipe)
        if number > _number_in(self._key_follows, key):
            if self._key_follows is None:
                self._key_follows = {}
            self._key_follows[key] = number

    def acquire(self, key: object, pipe: PipeID) -> None:
        if self.transfer is not None and self._key_follows is not None:
            self._follow(pipe, _number_in(self._key_follows, key))

    def _follow(self, pipe: PipeID, number: int) -> None:
        if pipe is not S:
            if number > _number_in(self._pipe_follows, pipe):
                if self._pipe_follows is None:
                    self._pipe_follows = {}
                self._pipe_follows[pipe] = number
        elif number == self._started:
            self.drain()
        else:
            while self.strided and self.strided[0][0] <= number:
                self.strided.popleft()

    def drain(self) -> None:
        self.transfer = self.strided = None

    def store(self, word: Region) -> None:
        if self._lines is None:
            self._lines = {}
        for line in _lines_of(word):
            self._lines[line] = word

    def write_back(self, words: Region | None) -> None:
        """The lines of these words, or all lines."""
        if words is None:
            self._lines = None
        elif self._lines is not None:
            for line in _lines_of(words):
                self._lines.pop(line, None)

    def cached_word(self) -> Region | None:
        return next(iter(self._lines.values())) if self._lines else None


def _number_in(numbers: dict[Any, int] | None, key: object) -> int:
    return 0 if numbers is None else numbers.get(key, 0)


def _lines_of(words: Region) -> list[Any]:
    buffer = words.allocation
    first: int = (buffer.offset + words.low) // CACHE_LINE
    last: int = (buffer.offset + words.high - 1) // CACHE_LINE
    return [(buffer.window, buffer.pe, line) for line in range(first, last + 1)]
