"""The marks of the symmetric heap. They lie in a window of their own, so any PE moves them as it moves the data.

Its pages cost nothing until unwritten data gets into the heap.
"""

import pickle
from collections import Counter
from typing import Any

import numpy as np

from pyshmem.errors import SetupError
from pyshmem.events.terms import Meeting
from pyshmem.fabric.world import UNWRITTEN_WINDOW, World
from pyshmem.memory.access import byte_offsets, run_irregular
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.dtypes import int64, uint8, uint32
from pyshmem.memory.pointers import Pointer, Region, copy
from pyshmem.values.suspects import SuspectSpan

_CALL = "the checker's marks of unwritten data"
_SPAN, _NOTE_COUNT, _NOTES = 0, 64, 4096  # offsets. The notes of first reads are all on PE 0
_NOTE_BYTES, _MOST_NOTES = 4096, 1024
_CONTRIBUTIONS = _NOTES + _NOTE_BYTES * _MOST_NOTES  # the marks of what a PE gives to its latest collectives
_CONTRIBUTION_BYTES, _KEPT_CONTRIBUTIONS = 1 << 20, 4
MOST_GIVEN = _CONTRIBUTION_BYTES // 16  # marks
_MARKS = _CONTRIBUTIONS + _CONTRIBUTION_BYTES * _KEPT_CONTRIBUTIONS


class HeapMarks:
    def __init__(self, world: World) -> None:
        """Collective."""
        heap = world.heap.window
        try:
            self._window = world.marks_window(_MARKS + 4 * heap.nbytes, UNWRITTEN_WINDOW)
        except SetupError:  # a limit on address space must not stop a program that fits
            self.is_mapped, self._ends = False, np.zeros(2, np.int64)
        else:
            self._whole = Allocation.symmetric(self._window, 0, self._window.nbytes, "marks", _CALL)
            self.is_mapped, self._ends = True, Pointer(self._whole, _SPAN, int64).region(2).view()
        self.span = SuspectSpan(heap, self._ends)
        self._rounds: Counter[object] = Counter()  # of collectives, by team

    @property
    def is_in_use(self) -> bool:
        return bool(self._ends[1]) and not self._window.closed

    def forget(self, block: Allocation) -> None:
        if self.is_in_use:
            self._window.mapping(block.pe).clear(_MARKS + 4 * block.offset, 4 * block.nbytes)  # type: ignore[union-attr]

    def load(self, region: Region) -> Any:
        return _read(self._marks_of(region)).ravel()

    def store(self, region: Region, marks: Any) -> None:
        target = self._marks_of(region)
        if marks is not None:
            self._widen(region.allocation)
        values = np.zeros(target.shape, np.uint32) if marks is None else marks.reshape(target.shape)
        _write(copy, values, target)

    def publish(self, note: object) -> int:
        """Returns the number under which any PE finds it. Once the table is full, that is the last note's."""
        number: int = run_irregular(_CALL, Atomic("add", 1), (), (self._at(0, _NOTE_COUNT, int64).region(1),))
        if number < _MOST_NOTES:
            _put(self._at(0, _NOTES + number * _NOTE_BYTES), note, _NOTE_BYTES)
        return min(number, _MOST_NOTES - 1)

    def note(self, number: int) -> Any:
        return _get(self._at(0, _NOTES + number * _NOTE_BYTES))

    # Collectives, which move data by no access

    def begins(self, meeting: Meeting) -> bool:
        """Count a collective. Returns whether this PE may be giving unwritten data to it."""
        self._rounds[meeting.name, meeting.pes] += 1
        source = meeting.exchange and meeting.exchange.source
        return source is not None and self.span.meets(source)

    def give(self, meeting: Meeting, contribution: object) -> None:
        _put(
            self._place_of_contribution(self._window.me, meeting),
            (self._round_of(meeting), contribution),
            _CONTRIBUTION_BYTES,
        )

    def contribution(self, pe: int, meeting: Meeting) -> Any:
        """What that member has given to this collective, or None."""
        found = _get(self._place_of_contribution(pe, meeting))
        return found[1] if found is not None and found[0] == self._round_of(meeting) else None

    def _round_of(self, meeting: Meeting) -> tuple[object, ...]:
        return meeting.name, meeting.pes, self._rounds[meeting.name, meeting.pes]

    def _place_of_contribution(self, pe: int, meeting: Meeting) -> Pointer:
        return self._at(
            pe, _CONTRIBUTIONS + self._rounds[meeting.name, meeting.pes] % _KEPT_CONTRIBUTIONS * _CONTRIBUTION_BYTES
        )

    def _at(self, pe: int, offset: int, dtype: object = uint8) -> Pointer:
        return Pointer(self._whole.on(pe), offset, dtype)

    def _marks_of(self, region: Region) -> Region:
        block = region.allocation
        first = self._at(block.pe, _MARKS + 4 * block.offset, uint32)
        if region.dense:
            return (first + region.low).region(region.nbytes)
        return first.indexed(byte_offsets(region).ravel())

    def _widen(self, block: Allocation) -> None:
        ends = np.array([self.span.window.nbytes - block.offset, block.offset + block.nbytes])
        if (ends > self._ends).any():
            me = self._window.me
            for pe in [*range(me + 1, self._window.n_pes), *range(me + 1)]:
                _write(Accumulate("max"), ends, self._at(pe, _SPAN, int64).region(2))


def _read(region: Region) -> Any:
    return run_irregular(_CALL, np.ndarray.copy, (region,), ())


def _write(action: Any, values: Any, target: Region) -> None:
    source = Pointer(Allocation(values, "array", _CALL), 0, values.dtype).region(values.size)
    run_irregular(_CALL, action, (source,), (target,))


def _put(place: Pointer, value: object, room: int) -> None:
    """The length comes last, so a reader finds the whole or nothing."""
    content, length = np.frombuffer(pickle.dumps(value), np.uint8), place.view(int64).region(1)
    _write(copy, np.array([0]), length)
    if content.size + 8 <= room:
        _write(copy, content, (place + 8).region(content.size))
        _write(copy, np.array([content.size]), length)


def _get(place: Pointer) -> Any:
    length = int(_read(place.view(int64).region(1))[0])
    try:
        return pickle.loads(_read((place + 8).region(length)).tobytes()) if length else None
    except (pickle.UnpicklingError, EOFError, ValueError):  # its owner is already writing another
        return None
