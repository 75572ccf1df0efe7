# Compiled: a checked run passes here for every operand and flag.
"""The race checker within one core: the clocks of its pipes, against which each operand is judged at once."""

from typing import Final

from pyshmem.checker.core_findings import CoreFindings
from pyshmem.checker.journal import BufferInfo, JoinEntry
from pyshmem.checker.shadow_memory import (
    CACHED,
    OVERWRITTEN,
    STAGING,
    UNWRITTEN,
    WRITE,
    Memory,
    Place,
    Touch,
    footprint,
)
from pyshmem.checker.vector_clocks import ALL, PIPES, S_LOCAL, M, PipeClock, S, V
from pyshmem.checker.writer import Writer
from pyshmem.events.kinds import Access
from pyshmem.machine.core import Core
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Region, is_local

DEEP_PRODUCT: Final = 10 * 1024  # bytes of L0C, ten fractals: so long a product needs no barrier before the next
MOST_PLACES: Final = 1024  # that are remembered. A loop may make new tensors in every round


class Pipes(Writer):
    """One counter numbers the instructions of all pipes."""

    findings: CoreFindings
    pending: list[Touch]  # touches of global memory that are not logged yet
    overtaken: list[Touch]  # the core's own writes that a loop's read has just met. It may be polling for them
    _clocks: list[PipeClock | None]
    _last_view: int
    _released: dict[object, PipeClock]  # by key
    _places: dict[Allocation, Place]
    _memories: dict[object, Memory]
    _local_memories: dict[object, Memory]
    _orders_all: bool
    _orders_scalar: bool
    _orders_vector: bool

    def start(self, findings: CoreFindings, count: int, local_memories: dict[object, Memory]) -> None:
        """The cores of a block share their `local_memories`."""
        self.findings, self.count, self._local_memories = findings, count, local_memories
        self._clocks = [None] * PIPES
        self._clocks[S] = PipeClock.__new__(PipeClock)
        self.pending, self.overtaken, self._released, self._places, self._memories = [], [], {}, {}, {}

    def forget(self) -> None:
        """Its touches refer back to it, and would otherwise wait for the garbage collector."""
        memory: Memory
        for memory in self._memories.values():
            memory.forget()
        self._memories.clear()
        self._places.clear()

    def follow_options(self, core: Core) -> None:
        """Learn which dependent instructions the compiler, or the hardware, orders by itself in this kernel."""
        self._orders_all = core.launch.insert_sync
        self._orders_scalar = core.launch.auto_sync and not core.physical.is_cube
        self._orders_vector = self._orders_scalar or core.launch.chip.generation == "A5"

    # Clocks

    def clock(self, pipe: int) -> PipeClock:
        """What the next instruction of a pipe comes after."""
        scalar: PipeClock = self._clocks[S]  # type: ignore[assignment]
        scalar.put(S, self.count)
        if pipe in (S, S_LOCAL):
            return scalar
        clock: PipeClock | None = self._clocks[pipe]
        if clock is None:
            clock = self._clocks[pipe] = scalar.copy()
        else:
            self._merge(clock, scalar)
        return clock

    def finished(self, pipe: int) -> PipeClock:
        """A copy of the pipe's clock, as it will be once the pipe has finished all that it has been given so far."""
        clock: PipeClock = self.clock(pipe).copy()
        clock.put(pipe or S_LOCAL, self.count)
        return clock

    def order(self, first: int, second: int) -> None:
        """Put all that one pipe has been given before what another is given from now on."""
        clock: PipeClock = self.finished(first)
        self._merge(self.clock(second), clock)

    def drain(self, pipe: int) -> None:
        if pipe != ALL:
            self.order(pipe, pipe)
            return
        scalar: PipeClock = self.clock(S)
        for pipe in range(PIPES):  # a pipe that has had no work needs no lane in the journal's clocks
            clock: PipeClock | None = self._clocks[pipe]
            if clock is not None and clock is not scalar:
                self._merge(scalar, clock)
                scalar.put(pipe, self.count)
        scalar.put(S_LOCAL, self.count)

    def release_within(self, key: object, pipe: int) -> None:
        clock: PipeClock = self.finished(pipe)
        earlier: PipeClock | None = self._released.get(key)
        if earlier is None:
            self._released[key] = clock
        else:
            self._merge(earlier, clock)

    def acquire_within(self, key: object, pipe: int) -> None:
        released: PipeClock | None = self._released.get(key)
        if released is not None:
            self._merge(self.clock(pipe), released)

    def next_view(self, pipe: int) -> int:
        clock: PipeClock = self.clock(pipe)
        before: int = clock.view
        self._last_view += 1
        clock.acquire(pipe, self._last_view)
        return before

    def _merge(self, into: PipeClock, other: PipeClock) -> None:
        before: int = into.view
        into.raise_to(other)
        if other.view and other.view != before and not into.take_newer_view(other):
            self.log(JoinEntry(before, other.view))
            self._last_view += 1
            into.view = self._last_view

    # Operands

    def place(self, allocation: Allocation) -> Place:
        place: Place | None = self._places.get(allocation)
        if place is not None:
            return place
        if len(self._places) % MOST_PLACES == MOST_PLACES - 1:
            self._forget_places()
        place = self._places[allocation] = Place.__new__(Place)
        if is_local(allocation):
            memories, key, place.base = self._local_memories, id(allocation.owner), allocation.offset
            place.allocation = allocation  # few are ever described
        else:
            place.space, place.buffer = self.names.locate(allocation)
            memories, key, place.base = self._memories, place.space, place.buffer.offset
        memory: Memory | None = memories.get(key)
        if memory is None:
            memory = memories[key] = Memory(allocation.space == "UB")
        place.memory = memory
        return place

    def _forget_places(self) -> None:
        place: Place
        for allocation, place in list(self._places.items()):
            if not place.is_freed:
                del self._places[allocation]

    def buffer_at(self, place: Place) -> BufferInfo:
        if place.buffer is None:
            local: Allocation = place.allocation
            place.buffer = BufferInfo(f"{local.name} in {local.space}", local.site, local.offset, local.nbytes, self.pe)
        return place.buffer

    def new_touch(self, event: Access, pipe: int, region: Region, mode: int) -> Touch:
        place: Place = self.place(region.allocation)
        touch: Touch = Touch.__new__(Touch)
        touch.low, touch.high, touch.runs = place.base + region.low, place.base + region.high, footprint(region)
        touch.pipe = S_LOCAL if pipe == S and place.space is None else pipe
        touch.mode, touch.lane = mode, self.lane + touch.pipe
        touch.site, touch.owner, touch.about, touch.place = event.site, self, event.call, place
        return touch

    def touch(self, event: Access, pipe: int, region: Region, mode: int, atomic: int, is_stored: bool) -> Touch | None:
        """Check one operand of the instruction that `count` is about to number."""
        if not region.count:
            return None
        touch: Touch = self.new_touch(event, pipe, region, mode)
        place: Place = touch.place
        touch.atomic = atomic
        touch.seq = touch.issued = self.count + 1
        if place.is_freed:
            self.findings.uses_freed(touch)
        if place.memory.has_contents:
            self._follow_contents(place.memory, touch, is_stored)
        clock: PipeClock = self.clock(pipe)
        overtakes_reader: bool = False
        earlier: Touch
        conflicts = place.memory.shadow.record(touch)
        if conflicts is not None:
            for earlier in reversed(conflicts):  # reads first
                if earlier.owner is self and self._is_ordered(earlier, touch, clock):
                    continue
                if earlier.owner is self and earlier.pipe == touch.pipe and overtakes_reader:
                    continue  # the flag that is missing after the read would order the two writes as well
                may_poll: bool = event.loop_read is not None and place.space is not None and not mode & WRITE
                if may_poll and not earlier.mode & CACHED:
                    self.overtaken.append(earlier)
                    continue
                overtakes_reader |= earlier.owner is self and earlier.pipe != touch.pipe and not earlier.mode & WRITE
                touch.view = clock.view
                self.unordered(earlier, touch)
        touch.view = clock.view
        if place.space is not None and not mode & CACHED:
            self.pending.append(touch)
        return touch

    def unordered(self, earlier: Touch, later: Touch) -> None:
        """Two touches conflict, and nothing within the core orders them."""
        raise NotImplementedError

    def _follow_contents(self, memory: Memory, touch: Touch, is_stored: bool) -> None:
        if touch.mode & WRITE:
            memory.fill(touch)
        elif not touch.mode & STAGING:
            if is_stored and (found := memory.find(touch, UNWRITTEN)) is not None:
                self.findings.stores_unwritten(touch, found)
            if memory.stager is not None and (found := memory.find(touch, OVERWRITTEN)) is not None:
                self.findings.reads_overwritten(memory.stager, touch, found)

    def _is_ordered(self, earlier: Touch, later: Touch, clock: PipeClock) -> bool:
        first: int = earlier.pipe
        second: int = later.pipe
        if earlier.seq <= clock.at(first) or (first == second and (first in (S, S_LOCAL) or earlier.seq == later.seq)):
            return True
        if first == M and second == M and earlier.high - earlier.low >= DEEP_PRODUCT:
            return True
        if earlier.mode & CACHED:
            return False
        is_scalar: bool = first == S_LOCAL or second == S_LOCAL or (second == S and not later.mode & WRITE)
        if self._orders_all or (self._orders_vector and first == second == V) or (self._orders_scalar and is_scalar):
            self.order(S if first == S_LOCAL else first, second)
            return True
        return False
