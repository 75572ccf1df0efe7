# Compiled: a traced run passes here for every instruction and flag.
"""One agent's tape while it is recorded, kept free of the polls whose number depends on the schedule."""

from typing import Any, final
from weakref import WeakKeyDictionary

from pyshmem.events.terms import LoopRead
from pyshmem.machine.launch import Launch
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Region
from pyshmem.timeline.buffers import BufferAddresses
from pyshmem.timeline.steps import CoreBarrier, KernelStep, Place, Poll
from pyshmem.timeline.tape import FLAG_SLOTS, Quota, Tape

_MOST_POLLED = 256  # words that one loop may poll


@final
class KernelRecord:
    kernel: KernelStep
    number: int
    label: int
    cores: list[Any]
    barriers: dict[object, CoreBarrier]
    buffers: BufferAddresses
    _bases: dict[Allocation, int]

    def __init__(self, kernel: KernelStep, number: int, label: int, buffers: BufferAddresses) -> None:
        self.kernel, self.number, self.cores, self.barriers = kernel, number, [], {}
        self.label, self.buffers, self._bases = label, buffers, {}

    def base_of(self, allocation: Allocation) -> int:
        base = self._bases.get(allocation)
        if base is None:
            base = self._bases[allocation] = self.buffers.base_of(allocation)
        return base


@final
class AgentRecord:
    tape: Tape
    pe: int
    launch: KernelRecord | None
    launch_label: int  # in a SuperKernel, that of the kernel that it is in
    is_cube: bool
    syncs_all: bool
    syncs_scalars: bool
    polls: dict[tuple[object, ...], int]  # where each read starts on the tape, since the last real work
    loop_reads: WeakKeyDictionary[LoopRead, Poll] | None
    rounds: dict[object, int]  # of each core barrier
    barrier: CoreBarrier | None  # the one that it is in
    last_lanes: dict[object, int]  # those that have used each buffer, if the compiler orders them
    _slots: dict[object, int]

    def __init__(self, quota: Quota, pe: int, launch: KernelRecord | None, is_cube: bool) -> None:
        self.tape, self.pe, self.launch, self.is_cube = Tape(quota), pe, launch, is_cube
        self.polls, self.rounds, self.last_lanes, self._slots = {}, {}, {}, {}

    def follow_options(self, launch: Launch) -> None:
        """Each kernel of a SuperKernel is compiled with its own."""
        self.syncs_all, self.syncs_scalars = launch.insert_sync, launch.auto_sync and not self.is_cube

    def slot(self, key: object) -> int:
        """The number of a key that the core's pipes release and acquire."""
        slot: object = self._slots.get(key)
        if slot is None:
            slot = self._slots[key] = len(self._slots) % FLAG_SLOTS
        return slot  # type: ignore[return-value]

    def place_of(self, region: Region) -> Place:
        """Only the cores of one launch can wait for each other in memory that is not symmetric."""
        allocation: Allocation = region.allocation
        if allocation.window is None:
            return self.pe, -self.launch.number if self.launch else 0, allocation.address + region.low
        return allocation.pe, allocation.window.number, allocation.offset + region.low

    def did_work(self) -> None:
        """So its reads until now were no polls."""
        if self.polls:
            self.polls.clear()

    def read_in_loop(self, read: LoopRead, lane: int, label: int) -> None:
        """Should it turn out to be the last read of a poll, it starts only when the awaited words have come."""
        key = LoopRead, self.place_of(read.region), lane
        if not read.is_repeat:
            self.polls.pop(key, None)
        self.polled(key)
        if self.loop_reads is None:
            self.loop_reads = WeakKeyDictionary()
        self.tape.share(self.loop_reads.setdefault(read, Poll([])), lane, label)

    def polled(self, key: tuple[object, ...]) -> None:
        """If this read repeats one, the earlier was in vain: drop it, with the rest of its turn of the loop."""
        polls = self.polls
        if key in polls:
            start = polls.pop(key)
            stop = min([at for at in polls.values() if at > start], default=len(self.tape))
            self.tape.cut(start, stop)
            for other, at in polls.items():
                if at > start:
                    polls[other] = at - (stop - start)
        elif len(polls) == _MOST_POLLED:
            del polls[next(iter(polls))]
        polls[key] = len(self.tape)
