# Compiled: a checked run passes here for every event.
"""The race checker's observer, which turns a PE's events into its journal."""

import threading
from typing import Any, Final, Protocol, final

from pyshmem.checker.archive import unpacked
from pyshmem.checker.core_findings import CoreFindings
from pyshmem.checker.core_writer import CoreWriter
from pyshmem.checker.handovers import DeviceWork, Handovers
from pyshmem.checker.host_writer import HostWriter
from pyshmem.checker.journal import LATEST, Actor, FusedKernel, ReleaseEntry, Turn
from pyshmem.checker.launch_record import LaunchRecord
from pyshmem.checker.names import Names
from pyshmem.checker.shadow_memory import Place
from pyshmem.checker.writer import Writer
from pyshmem.events.contents import forget_stores
from pyshmem.events.kinds import (
    Access,
    Acquire,
    Allocate,
    Arrive,
    Begin,
    Complete,
    Conflict,
    Drain,
    End,
    Fence,
    Flush,
    Fork,
    Free,
    Join,
    Leave,
    Polled,
    Release,
    SubKernel,
    Used,
    Waited,
)
from pyshmem.events.routes import DIRECT
from pyshmem.events.terms import Among, FlagRound, Meeting, Reach
from pyshmem.fabric.pe import PE
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core
from pyshmem.machine.launch import Launch

__tracebackhide__ = True
LONG_JOURNAL: Final = 2000  # entries of a host or a stream, before they are judged or packed
LONG_LAUNCHES: Final = 500  # entries of a core, or of the launches that have ended, before they are packed
_PIPES = Reach.PIPES


class Checkpoints(Protocol):
    """Called on the host, at the moments when the journal may be judged and begun again. Each may raise."""

    def journal_is_long(self) -> None: ...
    def launch_has_ended(self, launch: Launch) -> None: ...
    def stream_is_followed(self) -> None: ...
    def hosts_have_met(self, meeting: Meeting) -> None: ...


@final
class RaceRecorder:
    """An agent that began before the checker did has no writer, and is not followed."""

    names: Names
    findings: CoreFindings
    host: HostWriter
    actors: list[Actor]  # the host comes first
    cores: dict[Core, CoreWriter]
    device: DeviceWork
    ended: list[LaunchRecord]  # launches that have not been looked at
    _finished: list[Actor]  # those of ended launches, until they are packed
    _finished_size: int
    _checkpoints: Checkpoints
    _launches: dict[Launch, LaunchRecord]
    _streams: dict[str, HostWriter]
    _lane_counts: dict[int, int]
    _handovers: Handovers
    _meetings: dict[object, int]
    _early: dict[object, object]  # the keys of meetings that threads of the host are still in
    _turns: dict[object, Turn]  # of the locks that this PE holds

    def __init__(self, pe: PE, checkpoints: Checkpoints) -> None:
        self.names, self.findings, self._checkpoints, self._turns = Names(pe), CoreFindings(), checkpoints, {}
        self.restart()

    def restart(self) -> None:
        """Forget everything, as it all precedes whatever comes next."""
        self.names.restart()
        self.findings.restart()
        self._finished, self._finished_size = [], 0
        self.actors, self.ended, self.device, self._handovers = [], [], DeviceWork(), Handovers()
        self.cores, self._launches, self._streams, self._lane_counts, self._meetings = {}, {}, {}, {}, {}
        self.host, self._early = self._new_host("host"), {}

    def size(self) -> int:
        return self.names.archive.size + sum([len(actor.entries) for actor in self.actors])

    def journal(self) -> list[Actor]:
        """The actors with all their entries."""
        return unpacked(self.names.archive.chunks, self.actors)

    def journal_of(self, launch: LaunchRecord) -> list[Actor]:
        """The launch as a journal of its own."""
        cores = [actor for actor in unpacked(launch.chunks, launch.actors) if actor.start == launch.start]
        return [Actor(0, None, [ReleaseEntry(LATEST, {}, launch.start)], [], []), *cores]

    def _new_host(self, name: str) -> HostWriter:
        writer = HostWriter(self.names, name, self.device)
        self.actors.append(Actor(writer.lane, None, writer.entries, writer.times, writer.contents))
        return writer

    def _host_or_stream(self, agent: Any) -> HostWriter | None:
        if agent is None:
            return self.host
        if type(agent) is Core:
            return None
        name = str(agent)
        return self._streams.get(name) or self._streams.setdefault(name, self._new_host(name))

    def _core(self, agent: Any) -> CoreWriter | None:
        return self.cores.get(agent)

    def _writer(self, agent: Any) -> Writer | None:
        return self._core(agent) or self._host_or_stream(agent)

    # Accesses, and what completes them

    def on_access(self, event: Access) -> None:
        if event.route is not DIRECT and not event.route.is_checked:
            return
        if (core := self._core(event.agent)) is not None:
            core.access(event)
            if len(core.entries) > LONG_LAUNCHES:
                core.pack()
        elif (writer := self._host_or_stream(event.agent)) is not None:
            writer.access(event)
            self._keep_short(event.agent, writer)

    def _keep_short(self, agent: Any, writer: HostWriter) -> None:
        if agent is None and len(writer.entries) > LONG_JOURNAL:
            self._checkpoints.journal_is_long()
        if len(writer.entries) > LONG_JOURNAL and (agent is not None or writer is self.host):
            writer.pack()

    def _pack_finished(self) -> None:
        archive = self.names.archive
        at: int
        with archive.lock:
            finished, self._finished, self._finished_size = self._finished, [], 0
            gone = set(map(id, finished))
            for at in range(len(self.actors) - 1, 0, -1):  # another thread may be appending
                if id(self.actors[at]) in gone:
                    del self.actors[at]
            archive.add(finished)

    def on_drain(self, event: Drain) -> None:
        if (core := self._core(event.agent)) is not None:
            core.drain(event.pipe)

    def on_flush(self, event: Flush) -> None:
        if (core := self._core(event.agent)) is not None:
            core.write_back(event.lines)

    def on_complete(self, event: Complete) -> None:
        if (core := self._core(event.agent)) is not None:
            core.engines().complete(core, event.engine, event.peer)
        elif (writer := self._host_or_stream(event.agent)) is not None:
            writer.quiet(event.context)

    def on_fence(self, event: Fence) -> None:
        if (writer := self._host_or_stream(event.agent)) is not None:
            writer.fence(event.context)

    def on_allocate(self, event: Allocate) -> None:
        if (core := self._core(event.agent)) is not None:
            core.place(event.buffer).is_freed = False

    def on_free(self, event: Free) -> None:
        if (core := self._core(event.agent)) is not None:
            place: Place = core.place(event.buffer)
            place.is_freed, place.freed_at = True, event.site

    def on_conflict(self, event: Conflict) -> None:
        self.findings.add(event.finding)

    # One agent after another

    def on_release(self, event: Release) -> None:
        core, key, reach = self._core(event.agent), event.key, event.reach
        pipe: int = event.pipe or 0
        if core is not None and reach is _PIPES:
            core.release_within(key, pipe)
        elif core is not None:
            (core.launch.handovers if reach is Reach.CORES else self._handovers).release(core, key, pipe)
            if type(key) is FlagRound:
                core.launch.count_flag(core, event.site, "cross_core_set_flag", key, pipe, True)
        elif (writer := self._host_or_stream(event.agent)) is None:
            return
        elif reach is Reach.MESSAGE:
            writer.release(key)
            self._keep_short(event.agent, writer)
        elif reach is not Reach.LOCK:
            self._handovers.release(writer, key, pipe)
            if event.agent is None:
                self.device.submitted[key] = dict(writer.open.get(None, ()))
            else:
                self.device.streams[writer] = key
        elif key in self._turns:
            writer.release(self._turns.pop(key))

    def on_acquire(self, event: Acquire) -> None:
        core, key, reach = self._core(event.agent), event.key, event.reach
        pipe: int = event.pipe or 0
        if core is not None and reach is _PIPES:
            core.acquire_within(key, pipe)
        elif core is not None:
            (core.launch.handovers if reach is Reach.CORES else self._handovers).acquire(core, key, pipe)
            if type(key) is FlagRound:
                core.launch.count_flag(core, event.site, event.call, key, pipe, False)
        elif (writer := self._host_or_stream(event.agent)) is None:
            return
        elif reach is Reach.MESSAGE:
            writer.acquire(key)
            self._keep_short(event.agent, writer)
        elif reach is Reach.LOCK:
            self._turns[key] = writer.take_turn(key)
        elif event.agent is None:
            self._handovers.acquire(writer, key, pipe)
            self.device.followed(key)
            self._checkpoints.stream_is_followed()
        else:
            self._handovers.acquire(writer, key, pipe)
            self.device.streams[writer] = None
            writer.inherited |= self.device.submitted.pop(key, {})

    def on_waited(self, event: Waited) -> None:
        if event.is_checked and (writer := self._writer(event.agent)) is not None:
            if type(writer) is CoreWriter and event.watch.words.count:
                writer.write_back(event.watch.words)
            writer.waited(event)

    def on_polled(self, event: Polled) -> None:
        if (writer := self._writer(event.agent)) is not None and writer.loop_reads is not None:
            writer.loop_reads.polled(writer, event)

    def on_used(self, event: Used) -> None:
        if (writer := self._writer(event.agent)) is not None and writer.loop_reads is not None:
            writer.loop_reads.used(writer, event)

    # Meetings

    def on_arrive(self, event: Arrive) -> None:
        core, meeting = self._core(event.agent), event.meeting
        if meeting.among is Among.CORES and core is not None:
            core.launch.arrive(core, meeting)
        elif meeting.among is Among.DEVICES and (writer := self._writer(event.agent)) is not None:
            key = self._next_meeting(meeting)
            if core is not None:
                core.launch.go_beyond(core, key, meeting.size)
            writer.release(key)
            writer.acquire(key, meeting.size)

    def on_leave(self, event: Leave) -> None:
        """The hosts' meeting counts only now, as they may have given it up."""
        meeting = event.meeting
        if meeting.among is Among.HOSTS and (writer := self._host_or_stream(event.agent)) is not None:
            key = self._early.pop((threading.get_ident(), meeting.name), None) if self._early else None
            if meeting.exchange is None:
                self._meet(writer, meeting, key)
            else:
                writer.take(event.site, meeting.call, key or self._give(writer, event.site, meeting), meeting.exchange)
                self._checkpoints.hosts_have_met(meeting)
        elif meeting.among is Among.CORES and (core := self._core(event.agent)) is not None:
            core.launch.leave(core)

    def arrive_early(self, thread: object, event: Arrive) -> None:
        """One of the host's threads is in a meeting, and another goes on meanwhile."""
        if event.meeting.completes:
            self.host.quiet_all()
        self._early[thread, event.meeting.name] = self._give(self.host, event.site, event.meeting)

    def _meet(self, writer: HostWriter, meeting: Meeting, key: object) -> None:
        """It needs no entry where the journals end. It has a `key` if the arrival has been recorded."""
        if meeting.completes and writer.open and key is None:
            writer.quiet_all()
        host = self.host
        try:
            self._checkpoints.hosts_have_met(meeting)
        finally:
            if self.host is host:
                writer.acquire(key or self._give(writer, None, meeting), meeting.size)

    def _give(self, writer: HostWriter, site: Site | None, meeting: Meeting) -> object:
        key = self._next_meeting(meeting)
        if meeting.exchange is None:
            writer.release(key)
        else:
            writer.give(site, meeting.call, key, meeting.exchange)
        return key

    def _next_meeting(self, meeting: Meeting) -> object:
        name = meeting.among is Among.HOSTS, meeting.name, meeting.pes
        count = self._meetings[name] = self._meetings.get(name, 0) + 1
        return name, count

    # Launches

    def on_fork(self, event: Fork) -> None:
        if (writer := self._host_or_stream(event.agent)) is not None:
            lane = self.names.lane(writer.lane, "launches", None if event.agent else threading.get_ident())
            self._launches[event.launch] = LaunchRecord(writer, lane, self._lane_counts, self.actors)
            self.device.launches = len(self._launches)
            self._keep_short(event.agent, writer)

    def on_begin(self, event: Begin) -> None:
        launch: LaunchRecord | None = self._launches.get(event.agent.launch)
        if launch is not None:
            self.cores[event.agent] = launch.start_core(event.agent, self.findings)

    def on_sub_kernel(self, event: SubKernel) -> None:
        if (core := self._core(event.agent)) is not None:
            sub = event.agent.launch
            core.follow_options(event.agent)
            core.enter(FusedKernel(core.launch.start, sub.place, sub.name, event.is_ahead, event.has_released))

    def on_end(self, event: End) -> None:
        if (core := self.cores.pop(event.agent, None)) is not None:
            core.launch.end_core(event.agent)

    def on_join(self, event: Join) -> None:
        forget_stores()
        launch: LaunchRecord | None = self._launches.get(event.launch)
        if launch is not None:
            for core in launch.cores:
                del self.cores[core]
            launch.finish()
            if len(launch.actors) > 1 or launch.has_suspects:
                self.ended.append(launch)
            self._finished += launch.actors
            self._finished_size += sum([len(actor.entries) for actor in launch.actors])
            del self._launches[event.launch]
            self.device.launches = len(self._launches)
        if event.agent is None and not event.is_abandoned:
            self._checkpoints.launch_has_ended(event.launch)
        if self._finished_size > LONG_LAUNCHES:
            self._pack_finished()
