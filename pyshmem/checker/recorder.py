"""Turning a PE's events into its journal."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from pyshmem.base.pipes import ALL, FIX, OWNER_OF, M, S
from pyshmem.checker.core_writer import CoreWriter
from pyshmem.checker.cores import CACHED_STORE_WORDS, PIPE_WORDS, CoreFindings
from pyshmem.checker.engines import Engines
from pyshmem.checker.findings import Finding
from pyshmem.checker.hosts import HostWriter
from pyshmem.checker.journal import Actor, Line, Stage
from pyshmem.checker.launch_record import LaunchRecord
from pyshmem.checker.notes import written_out
from pyshmem.checker.results import is_result_used
from pyshmem.checker.spaces import Spaces
from pyshmem.checker.switchboard import LOCK_CALLS
from pyshmem.checker.writer import LATEST, RELEASE, TURN, Services
from pyshmem.fabric.teams import WORLD_HANDLE, Team
from pyshmem.machine.core import Core
from pyshmem.memory.access import run_irregular
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE
    from pyshmem.fabric.signals import WordWait
    from pyshmem.machine.fusion.walk import SubLaunch
    from pyshmem.machine.launch import Launch
    from pyshmem.machine.streams import Mark, Stream, Task

_TICKETS = 16  # among the world team's words
_NEXT_TICKET = Atomic("add", 1)
_Written = tuple[int, object, list[Any], list[float]]  # an Actor whose entries may be packed, or be notes


class Recorder:
    """A method `on_KIND` takes the events of one kind: the agent's writer, the agent, and the event's subject."""

    def __init__(self, pe: PE) -> None:
        self.pe, self.names = pe, Spaces(pe)
        self.services = Services(
            names=self.names,
            pe=pe,
            ticket=self.ticket,
            is_result_used=is_result_used,
            findings=CoreFindings(self),
            new_engines=Engines,
            local_spaces=OWNER_OF,
            pipe_words=PIPE_WORDS,
            cached_store_words=CACHED_STORE_WORDS,
        )
        self.findings: dict[object, Finding] = {}  # by their lines; not yet reported
        self._tickets: dict[object, int] = {}  # of the locks that this PE holds
        self._own_tickets = 0
        self.launches: dict[Launch, LaunchRecord] = {}  # those that run
        self.cores: dict[Core, CoreWriter] = {}
        self.restart()

    def restart(self) -> None:
        """Forget everything, as it all precedes whatever comes next."""
        self.names.restart()
        self.actors: list[_Written] = []
        self.host = HostWriter(self, "host")
        self.counts: dict[int, int] = {}  # how far the cores have counted, by the lane of their launches
        self.launches.clear()
        self.ended: list[LaunchRecord] = []  # those that have not been looked at
        self.cores.clear()
        self.unsynchronised: dict[Stream, int] = {}  # the key of each stream's last task, until the host follows it
        self._streams: dict[Stream, HostWriter] = {}
        self._tasks: dict[Stream, int] = {}  # the key of the task that each runs
        self._marks: WeakKeyDictionary[Mark, tuple[int, int]] | None = None  # each one's key, and its task's
        self._meetings: dict[object, int] = defaultdict(int)
        self._releases: dict[object, list[int]] = defaultdict(list)
        self._acquired: dict[object, int] = defaultdict(int)
        self._judged: set[object] = set()

    @property
    def is_device_known(self) -> bool:
        """Whether the host follows all that the device has been given."""
        return not self.unsynchronised and not self.launches

    @property
    def size(self) -> int:
        return self.host.packed_count + sum([len(entries) for _, _, entries, _ in self.actors])

    def journal(self) -> list[Actor]:
        """The actors with all their entries. The host comes first."""
        host = self.host
        return [Actor(host.lane, None, host.all_entries(), host.times), *_written_out(self.actors[1:])]

    def journal_of(self, launch: LaunchRecord) -> list[Actor]:
        """The launch as a journal of its own."""
        return [Actor(0, None, [(RELEASE, LATEST, {}, launch.start)], []), *_written_out(launch.actors)]

    def ticket(self) -> int:
        """A number above all that any PE has been given before."""
        world = self.pe.world
        if world is None:
            self._own_tickets += 1
            return self._own_tickets
        word = (world.control.team_words(WORLD_HANDLE) + _TICKETS).on(0).region(1)
        return int(run_irregular("the race checker", _NEXT_TICKET, (), (word,)))

    def is_new(self, *lines: object) -> bool:
        is_new = lines not in self._judged
        self._judged.add(lines)
        return is_new

    def found(self, finding: Finding) -> None:
        self.findings.setdefault(finding.lines, finding)

    def writer_of_stream(self, agent: Any) -> HostWriter | None:
        return None if type(agent) is Core else self._stream(agent.stream)

    def handlers(self) -> dict[str, Callable[..., None]]:
        return {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")}

    def _stream(self, stream: Stream) -> HostWriter:
        return self._streams.get(stream) or self._streams.setdefault(stream, HostWriter(self, str(stream)))

    # Launches and streams

    def on_launch(self, writer: HostWriter, agent: object, site: object, launch: Launch) -> None:
        lane = self.names.lane(writer.lane, "launches", None if agent else threading.get_ident())
        self.launches[launch] = LaunchRecord(writer, lane, self.counts, self.actors)

    def on_launch_end(self, writer: HostWriter, agent: object, site: object, launch: Launch) -> None:
        if (record := self.launches.get(launch)) is not None:
            for core in record.cores:
                del self.cores[core]
            record.finish()
            if len(record.actors) > 1 or record.has_suspects:
                self.ended.append(record)
            del self.launches[launch]

    def on_stream_submit(self, writer: HostWriter, agent: object, site: object, stream: Stream, task: Task) -> None:
        if task.work is not None:
            key = self.unsynchronised[stream] = self.names.fresh()
            writer.release(key)
            self._stream(stream).tasks.append((task, key, dict(writer.open.get(None, ()))))

    def on_stream_task(self, writer: HostWriter, agent: object, site: object, stream: Stream, task: Task) -> None:
        while writer.tasks:  # a stream that has failed skips some
            submitted, key, writer.inherited = writer.tasks.popleft()
            if submitted is task:
                self._tasks[stream] = key
                return writer.acquire(key)

    def on_stream_synchronise(self, writer: HostWriter, agent: object, site: object, stream: Stream) -> None:
        if stream in self.unsynchronised:
            key = self.names.fresh()
            self._stream(stream).release(key)
            writer.acquire(key)
            if not stream.tasks:  # another thread may have given it more
                self.unsynchronised.pop(stream, None)

    def on_event_record(self, writer: HostWriter, agent: Any, site: object, mark: Mark) -> None:
        key = self.names.fresh()
        writer.release(key)
        if self._marks is None:
            self._marks = WeakKeyDictionary()
        self._marks[mark] = key, self._tasks.get(agent and agent.stream, 0)

    def on_event_wait(self, writer: HostWriter, agent: object, site: object, mark: Mark | None) -> None:
        if mark is not None and self._marks and mark in self._marks:
            key, task = self._marks[mark]
            writer.acquire(key)
            if agent is None and mark.stream is not None and self.unsynchronised.get(mark.stream) == task:
                del self.unsynchronised[mark.stream]

    # Within a core. The switchboard itself follows its start, end, flags, pipe barriers, tensors and quiets.

    def on_data_sync_barrier(self, writer: CoreWriter, core: Core, site: object, memory: str) -> None:
        if memory != "DDR":
            writer.learn(S, writer.token(S))

    def on_pipe_release(self, writer: CoreWriter, core: Core, site: object, pipe: int, name: object) -> None:
        if pipe == ALL:
            writer.drain()
        writer.tokens.setdefault(("named", name), {})[pipe] = writer.token(S if pipe == ALL else pipe)

    def on_pipe_acquire(self, writer: CoreWriter, core: Core, site: object, pipe: int, name: object) -> None:
        for token in writer.tokens.get(("named", name), {}).values():
            writer.learn(S if pipe == ALL else pipe, token)

    def on_unit_flag_set(self, writer: CoreWriter, core: Core, site: object, pipe: int, *_: object) -> None:
        writer.tokens["unit flag", pipe] = writer.token(pipe)

    def on_unit_flag_wait(self, writer: CoreWriter, core: Core, site: object, pipe: int, *_: object) -> None:
        writer.learn(pipe, writer.tokens.get(("unit flag", FIX if pipe == M else M)))

    def on_dcci(self, writer: CoreWriter, core: Core, site: object, word: Region | None) -> None:
        writer.write_back(word)

    def on_aicore_init(self, writer: CoreWriter, core: Core, site: object, staging: Region) -> None:
        writer.packs_signals = True

    def on_sub_kernel_start(self, writer: CoreWriter, core: Core, site: object, sub: SubLaunch) -> None:
        writer.follow_options(core, sub)
        writer.packs_signals = False
        writer.enter(Stage(writer.record.start, sub.place, sub.name, sub.waits_late))

    def on_early_start(self, writer: CoreWriter, core: Core, site: object, is_set: bool) -> None:
        stage = writer.stage()
        assert stage is not None
        writer.enter(stage._replace(has_released=True) if is_set else stage._replace(is_ahead=False))

    # Between cores

    def on_stores_visible(self, writer: CoreWriter, core: Core, site: object) -> None:
        writer.write_back(None)
        writer.keeps_transfers = True

    def on_core_barrier_arrive(
        self, writer: CoreWriter, core: Core, site: object, _: object, kinds: object, size: int
    ) -> None:
        writer.record.arrive(writer, kinds, size)

    def on_core_barrier_leave(self, writer: CoreWriter, core: Core, site: object, *_: object) -> None:
        writer.record.leave(writer)

    def on_cross_core_set(self, writer: CoreWriter, core: Core, site: object, launch: object, *flag: Any) -> None:
        writer.record.set_flag(writer, *flag)

    def on_cross_core_wait(self, writer: CoreWriter, core: Core, site: object, _: object, flag: int, pipe: int) -> None:
        writer.record.wait_flag(core, flag, pipe)

    def on_mailbox_post(self, writer: CoreWriter, core: Core, site: object, launch: object, mailbox: object) -> None:
        writer.record.post(writer, mailbox)

    def on_mailbox_take(self, writer: CoreWriter, core: Core, site: object, launch: object, mailbox: object) -> None:
        writer.record.take(writer, mailbox)

    def on_release(self, writer: Any, agent: object, site: object, pipe: int | None, name: object) -> None:
        key = self.names.fresh()
        writer.release(key, pipe or S)
        self._releases[name].append(key)

    def on_acquire(self, writer: Any, agent: object, site: object, pipe: int | None, name: object) -> None:
        keys = self._releases[name]
        for key in keys[self._acquired[writer, pipe, name] :]:
            writer.acquire(key, 1, pipe or S)
        self._acquired[writer, pipe, name] = len(keys)

    def on_finding(self, writer: object, agent: object, site: object, finding: Finding) -> None:
        self.found(finding)

    # Between PEs

    def on_quiet(self, writer: HostWriter, agent: object, site: object, scope: Any, pe: int | None = None) -> None:
        writer.quiet(None if scope == "host" else scope)

    def on_fence(self, writer: HostWriter, agent: object, site: object, context: object) -> None:
        writer.fence(context)

    def on_wait(self, writer: Any, agent: object, site: Line | None, wait: WordWait, is_test: bool = False) -> None:
        if wait.call not in LOCK_CALLS:
            if isinstance(writer, CoreWriter) and wait.watch.words.count:
                writer.write_back(wait.watch.words)
            writer.waited(site, wait, is_test)

    def on_test(self, writer: object, agent: object, site: Line | None, wait: WordWait) -> None:
        self.on_wait(writer, agent, site, wait, is_test=True)

    def on_lock(self, writer: HostWriter, agent: object, site: object, words: Region) -> None:
        name = words.allocation.offset + words.low
        self._tickets[name] = ticket = self.ticket()
        writer.extend(TURN, name, ticket)

    def on_unlock(self, writer: HostWriter, agent: object, site: object, words: Region) -> None:
        name = words.allocation.offset + words.low
        if name in self._tickets:
            writer.release((TURN, name, self._tickets.pop(name)))

    def on_meeting(self, writer: HostWriter, agent: object, site: object, name: object, size: int) -> None:
        key = self._next_meeting(name)
        writer.release(key)
        writer.acquire(key, size)

    def collective(
        self, call: str, writer: HostWriter, site: Line | None, team: Team, target: Region, source: Region, root: int
    ) -> None:
        """Each member follows those whose data it gets."""
        key, is_broadcast = self._next_meeting((team.handle, team.members)), call == "broadcast"
        if not is_broadcast or root == team.rank:
            writer.touch(site, call, (source,), ())
            writer.release(key)
        writer.acquire(key, 1 if is_broadcast else team.size)
        writer.touch(site, call, (), (target,))

    def on_team_barrier_arrive(self, writer: Any, agent: object, site: object, team: Team, number: int, _: str) -> None:
        """In a kernel's barrier, the last core to come meets the other PEs for all."""
        key = "device", team.handle, team.members, self._meetings["device", team.handle, team.members]
        self._meetings[key[:3]] += 1
        if isinstance(writer, CoreWriter) and writer.barrier is not None:
            writer.acquire(*writer.barrier)
            writer.record.beyond[writer.barrier[0]] = key, team.size
        writer.release(key)
        writer.acquire(key, team.size)

    def _next_meeting(self, name: object) -> object:
        self._meetings[name] += 1
        return "host", name, self._meetings[name]


def _written_out(actors: list[_Written]) -> list[Actor]:
    return [Actor(lane, start, written_out(entries), times) for lane, start, entries, times in actors]
