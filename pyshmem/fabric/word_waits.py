"""Waits on words, as the host and kernels share them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.comparisons import COMPARISON_SIGNS
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.waits import Wait
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Watch
from pyshmem.memory.pointers import Pointer

_SHOWN_WORDS = 4
_SMALL = 1 << 20


class WordWait(Wait):
    """Until all, or any, of some words compare as asked. `watch` tells afterwards which did."""

    def __init__(
        self,
        call: str,
        first: Pointer,
        count: int,
        cmp: Any,
        values: list[Any],
        excluded: list[Any] | None = None,
        needs_all: bool = True,
    ) -> None:
        self.call = call
        if not isinstance(cmp, int) or not 0 <= cmp < len(COMPARISON_SIGNS):
            cmp = whole_number(cmp, f"{call}'s comparison", 0, len(COMPARISON_SIGNS) - 1)
        words = first.region(count)
        words.check(call, False)
        if words.allocation.is_peers and not words.allocation.address:
            raise InvalidArgument(f"{call} cannot watch {words.allocation}, which is on another host")
        self.watch = Watch(words, cmp, values, excluded, needs_all)
        self.ready = self.watch.ready  # type: ignore[method-assign]

    @property
    def doing(self) -> str:  # type: ignore[override]
        return f"waits in {self.call}"

    def awaited_words(self) -> Iterable[tuple[Allocation, int, int]]:
        words, size = self.watch.words, self.watch.words.dtype.itemsize
        return [(words.allocation, words.low + at * size, size) for at in self.watch.pending]

    def detail(self) -> str:
        watch = self.watch
        words, pending = watch.words, list(watch.pending)
        if words.allocation.freed:
            return f"for {words.allocation}, which {words.allocation.freed}"
        held, first = words.view(), words.offset // words.dtype.itemsize
        unmet = [
            f"[{first + at}] {COMPARISON_SIGNS[watch.comparison]} {_shown(watch.values[at % len(watch.values)])} "
            f"(holds {_shown(held[at])})"
            for at in pending[:_SHOWN_WORDS]
        ]
        if len(pending) > _SHOWN_WORDS:
            unmet.append(f"{len(pending) - _SHOWN_WORDS} more")
        return f"for {words.dtype} word {(' and ' if watch.needs_all else ' or ').join(unmet)} of {words.allocation}"


def _shown(value: Any) -> str:
    """A 64-bit flag often packs two small numbers, such as a round and a step, which its decimal digits would hide."""
    if isinstance(value, int | np.integer):
        high, low = divmod(int(value), 1 << 32)
        if 0 < high < _SMALL and low < _SMALL:
            return f"({high} << 32 | {low})"
    return f"{value}"
