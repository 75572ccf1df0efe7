"""One launch: its cores, their local memories, and the synchronisation among them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyshmem.checker.hosts import HostWriter
from pyshmem.checker.journal import Actor
from pyshmem.machine.pipes import ALL, VECTOR, S
from pyshmem.native.core_writer import CoreWriter
from pyshmem.native.shadow import Memory
from pyshmem.native.writer import LATEST, LEARN, RELEASE

if TYPE_CHECKING:
    from pyshmem.checker.recorder import Recorder
    from pyshmem.machine.core import Core
    from pyshmem.machine.cross_core import CoreId


class LaunchRecord:
    """Launches that follow each other share a `lane`, so their cores can share lanes too, and go on counting."""

    def __init__(self, recorder: Recorder, parent: HostWriter, lane: int) -> None:
        self.recorder, self.parent, self.lane = recorder, parent, lane
        self.first_count = self._last_count = recorder.counts.get(lane, 0) + 1
        self.stamp = lane, self.first_count  # stands for all that the launch does
        self.start, self.end = recorder.names.fresh(), recorder.names.fresh()
        self.cores: dict[Core, CoreWriter] = {}  # those that run
        self.actors: list[Actor] = []
        self.has_suspects = False
        self.beyond: dict[object, tuple[object, int]] = {}  # for a barrier of cores, the meeting of PEs within it
        self._memories: dict[int, dict[int, Memory]] = defaultdict(dict)  # by block and by the id of their bytes
        self._counts: dict[object, int] = defaultdict(int)
        self._raised: dict[tuple[CoreId, int], deque[tuple[object, int]]] = defaultdict(deque)
        parent.release(self.start)

    def start_core(self, core: Core) -> CoreWriter:
        writer = self.cores[core] = CoreWriter(self.recorder.services, self, str(core), self._memories[core.block])
        follow_options(writer, core, core.launch)
        return writer

    def enrol(self, writer: CoreWriter) -> None:
        """A core makes its first entry."""
        actor = Actor(writer.lane, self.start, writer.entries, writer.times)
        self.actors.append(actor)
        self.recorder.actors.append(actor)

    def alone(self) -> list[Actor]:
        """The launch as a journal of its own."""
        return [Actor(0, None, [(RELEASE, LATEST, {}, self.start)], []), *self.actors]

    def end_core(self, core: Core) -> None:
        writer = self.cores.pop(core)
        writer.finish()
        self._last_count = max(self._last_count, writer.count)
        self._counts["ended", core.block] += 1
        if self._counts["ended", core.block] == core.launch.cubes_per_block + core.launch.vectors_per_block:
            self._memories.pop(core.block, None)

    def finish(self) -> None:
        for core in tuple(self.cores):  # those that a failure has cut short
            self.end_core(core)
        self.recorder.counts[self.lane] = self._last_count
        if self.actors:
            self.parent.acquire(self.end, len(self.actors))
            self.parent.extend(LEARN, dict([self.stamp]))

    def arrive(self, writer: CoreWriter, kinds: object, size: int) -> None:
        writer.barrier = self._next_key(writer, kinds, size), size
        writer.release(writer.barrier[0], S if writer.keeps_transfers else ALL)
        writer.keeps_transfers = False

    def leave(self, writer: CoreWriter) -> None:
        assert writer.barrier is not None
        writer.acquire(*self.beyond.get(writer.barrier[0], writer.barrier))
        writer.barrier = None

    def set_flag(
        self, writer: CoreWriter, flag: int, pipe: int, senders: Sequence[CoreId], receivers: Sequence[CoreId]
    ) -> None:
        key = self._next_key(writer, flag, senders[0], len(senders), receivers[0], len(receivers))
        writer.release(key, pipe)
        self._counts[key] += 1
        if self._counts[key] == len(senders):
            del self._counts[key]
            for receiver in receivers:
                self._raised[receiver, flag].append((key, len(senders)))

    def wait_flag(self, core: Core, flag: int, pipe: int) -> None:
        self.cores[core].acquire(*self._raised[(core.kind, core.index), flag].popleft(), pipe)

    def post(self, writer: CoreWriter, mailbox: object) -> None:
        writer.release(self._next_key("post", mailbox), ALL)

    def take(self, writer: CoreWriter, mailbox: object) -> None:
        writer.acquire(self._next_key("take", mailbox))

    def _next_key(self, user: object, *name: object) -> object:
        """The same for each user's first use of a name, for each one's second, and so on."""
        self._counts[user, name] += 1
        return self.start, self.recorder.names.lane(self.lane, name), self._counts[user, name]


def follow_options(writer: CoreWriter, core: Core, launch: Any) -> None:
    """`launch` may be one kernel of a SuperKernel."""
    is_automatic = launch.auto_sync and core.kind == VECTOR
    writer.compile_with(launch.insert_sync, is_automatic, is_automatic or launch.chip.generation == "A5")
