# Compiled: every store passes here.
"""A core's accesses to symmetric memory that nothing has completed yet, for the calls that do not complete them."""

from typing import Any, Final, final

from pyshmem.memory.pointers import Region

CACHE_LINE: Final = 64  # bytes, of the scalar cache


@final
class OpenWrites:
    """It keeps no clocks, so any flag out of MTE3 and a later one into S count as a chain between the two."""

    transfer: str | None  # the latest call that is still on pipe MTE3
    strided: Any  # None, or the call, the target and the peer of each of the latest iputs and igets among them
    _is_released: bool
    _lines: dict[Any, Region] | None  # the scalar cache's dirty lines, each with a word that was stored

    def start_transfer(self, call: str) -> None:
        self.transfer, self._is_released = call, False

    def release_mte3(self) -> None:
        self._is_released = True

    def hold_scalar_pipe(self) -> None:
        if self._is_released:
            self.drain()

    def drain(self) -> None:
        self.transfer = self.strided = None

    def store(self, word: Region) -> None:
        if self._lines is None:
            self._lines = {}
        self._lines[_line_of(word)] = word

    def write_back(self, word: Region | None) -> None:
        """The line of this word, or all lines."""
        if word is None:
            self._lines = None
        elif self._lines:
            self._lines.pop(_line_of(word), None)

    def cached_word(self) -> Region | None:
        return next(iter(self._lines.values())) if self._lines else None


def _line_of(word: Region) -> Any:
    return word.allocation.pe, (word.allocation.offset + word.low) // CACHE_LINE
