"""Placing blocks in a heap. The same calls give the same offsets, which is what makes a heap symmetric."""

from bisect import bisect_left, insort

GRAIN = 16


class Allocator:
    """Best fit, ties to the lowest offset. Free neighbours merge."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._taken: dict[int, int] = {}  # start: stop
        self._free_stop: dict[int, int] = {}  # by start
        self._free_start: dict[int, int] = {}  # by stop
        self._free_by_size: list[tuple[int, int]] = []  # (size, start), sorted
        self._add_free(0, capacity)

    @property
    def free_bytes(self) -> int:
        return sum(size for size, _ in self._free_by_size)

    @property
    def largest_block(self) -> int:
        return self._free_by_size[-1][0] if self._free_by_size else 0

    def allocate(self, nbytes: int, alignment: int = GRAIN) -> int | None:
        """The offset of a new block, or None if there is no room."""
        nbytes = max(nbytes, 1)
        for at in range(bisect_left(self._free_by_size, (nbytes, 0)), len(self._free_by_size)):
            size, free = self._free_by_size[at]
            start = free + -free % alignment
            if start + nbytes <= free + size:
                stop = min(start + nbytes + -nbytes % GRAIN, free + size)
                self._remove_free(free)
                self._add_free(free, start)
                self._add_free(stop, free + size)
                self._taken[start] = stop
                return start
        return None

    def free(self, start: int) -> None:
        stop = self._taken.pop(start)
        if stop in self._free_stop:
            stop = self._remove_free(stop)
        if start in self._free_start:
            start = self._free_start[start]
            self._remove_free(start)
        self._add_free(start, stop)

    def _add_free(self, start: int, stop: int) -> None:
        if start < stop:
            self._free_stop[start], self._free_start[stop] = stop, start
            insort(self._free_by_size, (stop - start, start))

    def _remove_free(self, start: int) -> int:
        stop = self._free_stop.pop(start)
        del self._free_start[stop], self._free_by_size[bisect_left(self._free_by_size, (stop - start, start))]
        return stop
