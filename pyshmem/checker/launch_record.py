# Compiled: a checked run passes here for every core of every launch.
"""One launch, for the race checker: its cores, their local memories, and the barriers among them."""

from typing import final

from pyshmem.checker.archive import Chunk
from pyshmem.checker.core_findings import PIPE_WORDS, CoreFindings
from pyshmem.checker.core_writer import CoreWriter
from pyshmem.checker.handovers import Handovers
from pyshmem.checker.journal import Actor, CountEntry, Stamp
from pyshmem.checker.packing import record
from pyshmem.checker.shadow_memory import Memory
from pyshmem.checker.vector_clocks import ALL, PipeClock
from pyshmem.checker.writer import Writer
from pyshmem.events.terms import FlagRound, Meeting
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core


@final
class LaunchRecord:
    """Launches that follow each other share a `lane`, so their cores can share lanes too, and go on counting."""

    start: int  # the key that its cores acquire
    cores: dict[Core, CoreWriter]  # those that run
    actors: list[Actor]
    chunks: list[Chunk]  # once it has ended: those of the archive that may have earlier entries of its actors
    has_suspects: bool
    _first_chunk: int
    _has_packed: bool
    handovers: Handovers  # between its cores
    _parent: Writer
    _stamp: Stamp  # stands for all that the launch does
    _end: int
    _last_count: int
    _lane_counts: dict[int, int]
    _journal: list[Actor]
    _memories: dict[int, dict[object, Memory]]  # by block
    _unfinished: dict[int, int]
    _arrivals: dict[object, int]  # by core and barrier
    _beyond: dict[object, tuple[object, int]]  # for a barrier of cores, the meeting of PEs within it
    _counters: dict[object, int]  # the journal's name for each counted flag

    def __init__(self, parent: Writer, lane: int, lane_counts: dict[int, int], journal: list[Actor]) -> None:
        """`lane_counts` has how far the launches of each lane have counted, and `journal` all the PE's actors."""
        self._parent, self._lane_counts, self._journal = parent, lane_counts, journal
        self._last_count = lane_counts.get(lane, 0) + 1
        self._stamp, self.start, self._end = (lane, self._last_count), parent.names.fresh(), parent.names.fresh()
        self.cores, self.actors, self.handovers = {}, [], Handovers()
        self._memories, self._unfinished, self._arrivals, self._beyond = {}, {}, {}, {}
        self._counters, self.chunks, self._first_chunk = {}, [], len(parent.names.archive.chunks)
        parent.release(self.start)

    def start_core(self, core: Core, findings: CoreFindings) -> CoreWriter:
        block, names, name = core.block, self._parent.names, str(core)
        if block not in self._memories:
            self._memories[block] = {}
            self._unfinished[block] = core.launch.cubes_per_block + core.launch.vectors_per_block
        writer: CoreWriter = CoreWriter(names, name, names.lane(self._stamp[0], name))
        writer.start(findings, self._stamp[1], self._memories[block])
        writer.join_launch(self._stamp, self._enrol)
        writer.follow_options(core)
        writer.launch, writer.start_key, self.cores[core] = self, self.start, writer
        return writer

    def end_core(self, core: Core) -> None:
        writer: CoreWriter = self.cores.pop(core)
        memory: Memory
        writer.drain(ALL)
        writer.finish(self._end)
        self._last_count = max(self._last_count, writer.count)
        self.has_suspects |= writer.has_suspects
        self._has_packed |= writer.packed_count > 0
        self._unfinished[core.block] -= 1
        if not self._unfinished[core.block]:
            del self._unfinished[core.block]
            for memory in self._memories.pop(core.block).values():
                memory.forget()

    def finish(self) -> None:
        for core in tuple(self.cores):  # those that a failure has cut short
            self.end_core(core)
        self._lane_counts[self._stamp[0]] = self._last_count
        self._arrivals.clear()  # these refer to the writers, which refer back
        self.handovers.clear()
        if self._has_packed:
            self.chunks = self._parent.names.archive.chunks[self._first_chunk :]
        if self.actors:
            self._parent.acquire(self._end, len(self.actors))
            self._parent.learn({self._stamp[0]: self._stamp[1]})

    def arrive(self, writer: CoreWriter, meeting: Meeting) -> None:
        count = self._arrivals[writer, meeting.name] = self._arrivals.get((writer, meeting.name), 0) + 1
        writer.barrier = (self.start, meeting.name, count), meeting.size
        if meeting.completes:
            writer.drain(ALL)
        writer.release(writer.barrier[0])

    def go_beyond(self, writer: CoreWriter, key: object, size: int) -> None:
        """The last core to come to a barrier meets the other PEs for all."""
        if writer.barrier is not None:
            writer.acquire(writer.barrier[0], writer.barrier[1])
            self._beyond[writer.barrier[0]] = key, size

    def leave(self, writer: CoreWriter) -> None:
        assert writer.barrier is not None
        key, size = self._beyond.get(writer.barrier[0], writer.barrier)
        writer.acquire(key, size)
        writer.barrier = None

    def count_flag(
        self, writer: CoreWriter, site: Site | None, call: str, key: FlagRound, pipe: int, is_set: bool
    ) -> None:
        """The core has just released or acquired the key."""
        counter = self._counters.get(key.counter) or self._counters.setdefault(key.counter, writer.names.fresh())
        writer.count += 1
        clock: PipeClock = writer.clock(pipe)
        own, stamp = clock.lanes(writer.lane) if is_set else None, (writer.lane + pipe, writer.count)
        if own is not None:
            own[stamp[0]] = stamp[1]
        origin = writer.origin(site, call)._replace(pipe=PIPE_WORDS[pipe][0])
        writer.log(CountEntry(clock.view, own, stamp, is_set, key._replace(counter=counter), origin))

    def _enrol(self, writer: CoreWriter) -> None:
        actor = record(Actor, (writer.lane, self.start, writer.entries, writer.times, writer.contents))
        self.actors.append(actor)
        self._journal.append(actor)
