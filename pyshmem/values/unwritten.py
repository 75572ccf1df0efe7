# Compiled: a checked run passes here for every operand.
"""The observer of unwritten data. This part only sees that none is in play; `propagation.py` follows any that is."""

from typing import Any, final

from pyshmem.base.pipes import OWNER_OF
from pyshmem.events.kinds import Access, Arrive, End, Fork, Join, Leave
from pyshmem.fabric.pe import PE
from pyshmem.machine.core import Core
from pyshmem.machine.local_memory import LocalMemory
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.pointers import Region, copy, is_local
from pyshmem.values.heap_marks import HeapMarks
from pyshmem.values.suspects import SuspectBytes, SuspectSpan

__tracebackhide__ = True


@final
class LocalShadow:
    """What is known of one local memory, during one kernel."""

    suspects: SuspectBytes
    marks: Any  # for each suspect byte, once any has been moved or computed
    _memory: LocalMemory
    _storage: object  # of the memory, which the allocations in it have as their owner
    _buffers: Any  # each kernel has its own table of these

    def __init__(self, memory: LocalMemory) -> None:
        self.suspects, self._memory, self._buffers = SuspectBytes(memory.capacity), memory, memory.buffers
        self._storage = memory._storage


@final
class UnwrittenTracker:
    heap: Any  # the marks of the symmetric heap, from its first allocation
    _pe: PE
    _span: SuspectSpan | None
    _shadows: dict[int, LocalShadow]  # by the id of a memory's storage
    _last_shadow: LocalShadow | None
    _launches: set[Any]  # those that run
    _propagation: Any  # once there is some

    def __init__(self, pe: PE) -> None:
        self._pe, self._shadows, self._launches = pe, {}, set()

    def before(self, event: Access) -> Any:
        region: Region
        if self._propagation is not None and self._propagation.concerns(event):
            return self._propagation.follow(event)
        reads: tuple[Region, ...] = event.reads
        if event.action is not copy:
            if not reads:
                reads = getattr(event.action, "as_one", event).reads
            if isinstance(event.action, Accumulate):
                reads += event.writes
        for region in reads:
            if region.allocation.window is not None:
                if self._span is not None and self._span.meets(region):
                    return self.propagation().follow(event)
            elif is_local(region.allocation) and self.shadow(region, event.agent).suspects.meets(region):
                return self.propagation().follow(event)
        for region in event.writes:
            if region.allocation.window is not None:
                if self._span is not None and self._span.meets(region):
                    return self.propagation().follow(event)
            elif is_local(region.allocation):
                self.shadow(region, event.agent).suspects.clear(region)
        return None

    def shadow(self, region: Region, core: Any) -> LocalShadow:
        """Of the local memory that a region lies in. `core` is one that can reach it."""
        shadow: LocalShadow | None = self._last_shadow
        if shadow is None or shadow._storage is not region.allocation.owner:
            shadow = self._last_shadow = self._shadows.get(id(region.allocation.owner))
        if shadow is None:
            shadow = self._shadows[id(region.allocation.owner)] = LocalShadow(_memory_of(region.allocation, core))
        elif shadow._buffers is not shadow._memory.buffers:
            shadow.suspects.reset()
            shadow.marks, shadow._buffers = None, shadow._memory.buffers
        return shadow

    def propagation(self) -> Any:
        if self._propagation is None:
            from pyshmem.values.propagation import Propagation

            self._propagation = Propagation(self._pe, self)
        return self._propagation

    def knows(self, region: Region) -> bool:
        """Not of a local memory that no kernel has touched."""
        return not is_local(region.allocation) or id(region.allocation.owner) in self._shadows

    def note_allocation(self, block: Allocation) -> None:
        """A block of global memory starts afresh. For the symmetric heap, this is collective."""
        if block.window is not None:
            if self.heap is None or self.heap.span.window is not block.window:
                self.heap = HeapMarks(self._pe.require_world("malloc"))
                self._span = self.heap.span
            self.heap.forget(block)
        elif self._propagation is not None:
            self._propagation.forget(block)

    def on_fork(self, event: Fork) -> None:
        self._launches.add(event.launch)

    def on_end(self, event: End) -> None:
        if self._propagation is not None:
            self._propagation.judge_scalars(event.agent)

    def on_join(self, event: Join) -> None:
        self._launches.discard(event.launch)
        if self._propagation is not None and not self._launches:
            self._propagation.judge_results(event.is_abandoned or event.launch.error is not None)

    def on_arrive(self, event: Arrive) -> None:
        if self.heap is not None and event.meeting.exchange is not None and self.heap.begins(event.meeting):
            self.propagation().give(event)

    def on_leave(self, event: Leave) -> None:
        if event.meeting.exchange is not None and (
            self._propagation is not None or (self.heap and self.heap.is_in_use)
        ):
            self.propagation().take(event)


def _memory_of(buffer: Allocation, core: Core) -> LocalMemory:
    """It is the core's own, or that of another core of its block."""
    memory: LocalMemory = core.physical.memory(buffer.space)
    sub_block: int = 0
    while memory._storage is not buffer.owner:
        memory = core.launch.seat(core.block, OWNER_OF[buffer.space], sub_block).memory(buffer.space)  # type: ignore[union-attr]
        sub_block += 1
    return memory
