# Compiled: a checked run that has fresh memory passes here for every event.
"""The observer that finds uses of global memory which nobody has cleared.

Each four bytes of a fresh block have a mark. Those of the symmetric heap lie in a window of their own, as any PE may be
the first to write a word, and the owner must know that before the next barrier.
"""

from typing import Any, Final, final

import numpy as np

from pyshmem.events.kinds import Access, Arrive, Event, Join, Leave, Polled, Waited
from pyshmem.events.terms import Among
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.memory.access import run_irregular
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region, copy, is_local
from pyshmem.memory.spaces import DEVICE_SPACE, POISON

__tracebackhide__ = True
_GRAIN: Final = 4  # bytes
_IN_PART: Final = -1  # no mark, but what is known of a range of which something is written
_FRESH: Final = 0
# The marks between these two are for a word that a peer has set. A wait can start from that value only after a barrier,
# so the mark is lower by one for each barrier that came before the write.
_INITIALISED: Final = 255
_LONGEST_FLAG: Final = 64  # bytes
_MOST_REMEMBERED: Final = 4096
_CALL = "the checker's marks of fresh memory"


@final
class FreshMemory:
    _pe: PE
    _heap: Any  # the window that `_marks` and `_blocks` are of
    _marks: Any  # a pointer to this PE's marks of its heap
    _n_pes: int
    _barriers: int  # how many meetings of all PEs this PE has left
    _blocks: dict[int, int]  # the offset of each fresh symmetric block, and `_barriers` when it was allocated
    _ends: dict[int, int]  # where each of those blocks ends
    _private: dict[Allocation, Pointer]  # the marks of each fresh block of aclrtMalloc
    _settled: dict[Any, int]  # a least mark for ranges. Marks only rise, so these need no second look
    _first_writes: dict[Any, Any]  # by word: the core of a running launch that first wrote it, and its bytes
    _arrived: dict[Any, list[Any]]  # the cores in each barrier of cores that is not yet full

    def __init__(self, pe: PE) -> None:
        self._pe, self._blocks, self._private, self._settled, self._first_writes = pe, {}, {}, {}, {}
        self._ends, self._arrived = {}, {}
        self._n_pes = self._barriers = 0

    def add_private(self, block: Allocation) -> None:
        self._private = {other: marks for other, marks in self._private.items() if not other.freed}
        self._private[block] = _pointer_to(np.zeros(block.nbytes // _GRAIN + 1, np.uint8))

    def add_symmetric(self, block: Allocation, is_fresh: bool) -> None:
        """Collective. A block may be fresh on only some PEs."""
        world = self._pe.require_world(_CALL)
        if block.window is not self._heap:
            self._heap, self._marks, self._n_pes = block.window, None, world.n_pes
            self._blocks, self._ends = {}, {}
        self._settled.clear()
        self.forget(block)
        if world.everyone.agree(_CALL, not is_fresh):
            return
        window = world.marks_window(world.heap.window.nbytes // _GRAIN + 1)
        self._marks = Pointer(Allocation.symmetric(window, 0, window.nbytes, "marks", _CALL), 0, uint8)
        first, count = block.offset // _GRAIN, (block.nbytes + _GRAIN - 1) // _GRAIN
        if is_fresh:
            window.mapping(world.me).clear(first, count)  # type: ignore[union-attr]
        else:
            (self._marks + first).region(count).view(True).fill(_INITIALISED)
        world.everyone.agree(_CALL, 0)
        self._blocks[block.offset], self._ends[block.offset] = self._barriers, block.offset + block.nbytes

    def forget(self, block: Allocation) -> None:
        """Stop following the block, and the freed blocks whose memory it has taken."""
        if block.window is not self._heap:
            return
        low, high = block.offset, block.offset + block.nbytes
        for start in [start for start, end in self._ends.items() if start < high and low < end]:
            del self._blocks[start], self._ends[start]

    def hear(self, event: Event) -> None:
        if not (self._blocks or self._private):
            return
        kind = type(event)
        if kind is Access:
            self._on_access(event)  # type: ignore[arg-type]
        elif kind is Waited:
            self._on_waited(event)  # type: ignore[arg-type]
        elif kind is Polled:
            self._on_polled(event)  # type: ignore[arg-type]
        elif kind is Arrive:
            self._on_arrive(event)  # type: ignore[arg-type]
        elif kind is Leave:
            self._on_leave(event)  # type: ignore[arg-type]
        elif kind is Join:
            self._on_join(event)  # type: ignore[arg-type]

    # Events

    def _on_access(self, event: Access) -> None:
        region: Region
        for region in event.reads:
            if self._is_tracked(region):
                self._read(event, region)
        for region in event.writes:
            if self._is_tracked(region) or self._is_whole_heap(region):
                self._write(event, region)

    def _read(self, event: Access, region: Region) -> None:
        """Kernels load whole tiles and hosts copy whole buffers, so a read counts only if nothing in it was written."""
        if self._settled.get(_key(region), _FRESH) or (event.action is copy and _stays_on_device(event)):
            return
        if self._has_written_part(region):
            return
        is_update: bool = any([other.allocation is region.allocation for other in event.writes])  # noqa: C419
        if is_update or _looks_fresh(region):
            self._report(event, f"{event.call} reads", region, region.low)

    def _write(self, event: Access, region: Region) -> None:
        known: int = self._settled.get(_key(region), _FRESH)
        if self._first_writes:
            self._first_writes.pop(_word(region, region.low), None)
        if known == _INITIALISED:
            return
        action, mark = event.action, _INITIALISED
        is_own: bool = region.allocation.window is None or region.allocation.pe == self._pe.number
        if type(action) is Atomic and (action.operation != "swap" or event.route.fetches):
            if event.result in (None, 0, -1, (1 << 8 * region.dtype.itemsize) - 1) or event.result != event.result:
                self._require_written(event, region)  # unless it held more than zeros or poison, from an unseen write
        elif isinstance(action, Accumulate):
            self._require_written(event, region)
        elif is_own and event.pipe is not None:
            if region.high - region.low <= _LONGEST_FLAG:
                self._note_first_write(event, region)
        elif type(action) is Atomic:
            if action.value and not (is_own and event.agent is None):
                mark = self._mark_of_a_signal(region)
        elif not is_own and not _stores_zeros(event):
            mark = self._mark_of_a_signal(region)
        if mark > known:
            self._raise_marks(region, mark)

    def _on_waited(self, event: Waited) -> None:
        words: Region = event.watch.words
        if event.is_checked and self._is_tracked(words):
            size: int = words.dtype.itemsize
            offsets = [words.low + at * size for at in event.watch.matched + event.watch.pending]
            self._require_initialised(event, f"{event.call} waits on", words, offsets, not event.watch.pending)

    def _on_polled(self, event: Polled) -> None:
        if event.is_certain and self._is_tracked(event.read.region):
            offsets = [offset for condition in event.conditions for offset in condition.offsets]
            doing = f"a loop around {event.call} polls"
            self._require_initialised(event, doing, event.read.region, offsets, bool(event.ends))

    def _on_arrive(self, event: Arrive) -> None:
        if event.meeting.among is Among.CORES:
            self._gather_core(event)
        exchange = event.meeting.exchange
        if exchange is None:
            return
        source = exchange.source
        if exchange.is_reduced and source is not None and self._is_tracked(source):
            self._require_operand(event, source)
        if self._is_tracked(exchange.target) or self._is_whole_heap(exchange.target):
            self._raise_marks(exchange.target, _INITIALISED)

    def _gather_core(self, event: Arrive) -> None:
        """Once a barrier is full, what its members have written are starting values."""
        barrier = event.agent.launch, event.meeting.name
        members = self._arrived.setdefault(barrier, [])
        members.append(event.agent)
        if len(members) == event.meeting.size:
            del self._arrived[barrier]
            self._first_writes = {word: first for word, first in self._first_writes.items() if first[0] not in members}

    def _on_leave(self, event: Leave) -> None:
        if event.meeting.among is not Among.CORES and event.meeting.size == self._n_pes:
            self._barriers += 1

    def _on_join(self, event: Join) -> None:
        self._first_writes.clear()
        if event.is_abandoned:
            self._arrived.clear()

    # The rule

    def _has_written_part(self, region: Region) -> bool:
        if not self._load_touched(region).any():
            return False
        self._settle(region, _IN_PART)
        return True

    def _require_operand(self, event: Arrive, source: Region) -> None:
        if not (self._settled.get(_key(source), _FRESH) or self._has_written_part(source)) and _looks_fresh(source):
            self._report(event, f"{event.meeting.call} reads", source, source.low)

    def _mark_of_a_signal(self, region: Region) -> int:
        """What a peer's write would leave now. A higher mark comes from before the last barrier."""
        block: Allocation = region.allocation
        start: int = block.offset
        if self._is_whole_heap(region):
            start = max([offset for offset in self._blocks if offset <= region.low], default=0)
        passed: int = 0 if block.window is None else self._barriers - self._blocks.get(start, self._barriers)
        return max(_INITIALISED - 1 - passed, _FRESH + 1)

    def _require_written(self, event: Access, region: Region) -> None:
        if not self._is_tracked(region):  # a cleared block has no marks
            return
        marks = self._load_touched(region)
        if not marks.all():
            first = marks.argmin() if region.dense else _touched(region)[marks.argmin()]
            self._report(event, f"{event.call} updates", region, region.low + int(first) * _GRAIN)

    def _require_initialised(self, event: Event, doing: str, region: Region, offsets: list[int], ends: bool) -> None:
        """A flag needs a value before its writer's, even if that one came first in this run."""
        if not offsets or (self._settled.get(_key(region)) == _INITIALISED and not self._first_writes):
            return
        marks, first = self._load(region), region.low // _GRAIN
        too_late: int = self._mark_of_a_signal(region)
        last: int = region.dtype.itemsize - 1  # a flag may have two words
        for offset in offsets:
            mark: int = min(marks[offset // _GRAIN - first], marks[(offset + last) // _GRAIN - first])
            if mark <= too_late or (ends and self._holds_first_write(event, region, offset)):
                self._report(event, doing, region, offset)
                return
        if marks.min() == _INITIALISED:
            self._settle(region, _INITIALISED)

    def _note_first_write(self, event: Access, region: Region) -> None:
        if not self._load(region).any() and any(_first_word(region, region.low)):
            self._first_writes[_word(region, region.low)] = event.agent, _first_word(region, region.low)

    def _holds_first_write(self, event: Event, region: Region, offset: int) -> bool:
        """Whether another core has set the word as a flag, and not as a value for some later write to replace."""
        found = self._first_writes.get(_word(region, offset))
        return found is not None and found[0] is not event.agent and found[1] == _first_word(region, offset)

    def _report(self, event: Event, doing: str, region: Region, offset: int) -> None:
        message = f"{doing} byte {offset} of {region.allocation}, which nothing has cleared"
        warn_hardware(self._pe, "fresh-memory", message, event.site)

    # Marks

    def _is_tracked(self, region: Region) -> bool:
        block: Allocation = region.allocation
        if block.window is None:
            return block.space == DEVICE_SPACE and region.count > 0 and block in self._private
        if not self._is_in_heap(region):
            return False
        if block.nbytes < block.window.nbytes:
            return block.offset in self._blocks
        for start in self._blocks:  # noqa: SIM110  (a generator would slow every call down)
            if start <= region.low and region.high <= self._ends[start]:
                return True
        return False

    def _is_whole_heap(self, region: Region) -> bool:
        """A pointer from the heap's base may write any block."""
        block: Allocation = region.allocation
        return block.window is not None and block.nbytes == block.window.nbytes and self._is_in_heap(region)

    def _is_in_heap(self, region: Region) -> bool:
        return self._marks is not None and region.count > 0 and region.allocation.window is self._heap

    def _marks_of(self, region: Region) -> Region:
        block: Allocation = region.allocation
        start: int = 0 if block.window is None else block.offset
        marks = self._private[block] if block.window is None else self._marks.on(block.pe)
        first: int = (start + region.low) // _GRAIN
        return (marks + first).region((start + region.high - 1) // _GRAIN + 1 - first)

    def _load(self, region: Region) -> Any:
        return run_irregular(_CALL, np.asarray, (self._marks_of(region),), ())

    def _load_touched(self, region: Region) -> Any:
        return self._load(region)[_touched(region)]

    def _raise_marks(self, region: Region, mark: int) -> None:
        marks: Region = self._marks_of(region)
        touched = _touched(region)
        if marks.reachable(True):
            view = marks.view(True)
            view[touched] = np.maximum(view[touched], mark)
        else:
            wanted = np.zeros(marks.count, np.uint8)
            wanted[touched] = mark
            run_irregular(_CALL, Accumulate("max"), (_pointer_to(wanted).region(marks.count),), (marks,))
        self._settle(region, mark)

    def _settle(self, region: Region, mark: int) -> None:
        if len(self._settled) > _MOST_REMEMBERED:
            self._settled.clear()
        self._settled[_key(region)] = mark


def _pointer_to(marks: Any) -> Pointer:
    return Pointer(Allocation(marks, "array", _CALL), 0, uint8)


def _touched(region: Region) -> Any:
    """An index into the marks from the region's lowest byte to its highest, which leaves out its gaps."""
    if region.dense:
        return slice(None)
    size: int = region.dtype.itemsize
    within = [*range(0, size, _GRAIN), size - 1] if region.low % size else range(0, size, _GRAIN)
    return (np.add.outer(within, region.offsets()) // _GRAIN).ravel() - region.low // _GRAIN


def _key(region: Region) -> Any:
    if region.dense:
        return region.allocation, region.low, region.high
    pattern = (region.shape, region.strides) if region.indices is None else region.indices.tobytes()
    return region.allocation, region.low, region.high, pattern


def _word(region: Region, offset: int) -> Any:
    return region.allocation.address + offset if region.allocation.address else None


def _first_word(region: Region, offset: int) -> bytes:
    return Pointer(region.allocation, offset, uint8).region(min(_GRAIN, region.high - offset)).span()


def _stays_on_device(event: Access) -> bool:
    """Such a copy only moves what it reads."""
    target: Region = event.writes[0]
    if target.allocation.window is not None or target.allocation.space == DEVICE_SPACE:
        return True
    return event.pipe is not None and not event.route.is_scalar and not is_local(target.allocation)


def _stores_zeros(event: Access) -> bool:
    if event.new_bytes is not None:
        return not event.new_bytes.strip(b"\0")
    source: Region = event.reads[0] if event.action is copy else event.writes[0]
    return source.reachable(False) and not source.span().strip(b"\0")


def _looks_fresh(region: Region) -> bool:
    """If not, something has written it that the checker cannot see, such as MPI or a memoryview."""
    if not region.reachable(False):
        return True
    held = np.frombuffer(region.span() if region.dense else region.view().tobytes(), np.uint8)
    return not held.any() or bool((held == POISON).all())
