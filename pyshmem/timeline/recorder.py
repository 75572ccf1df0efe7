"""The observer that writes a PE's tapes."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pyshmem.base.chips import DEFAULT_CHIP
from pyshmem.base.events import Access, Sync
from pyshmem.base.pipes import ALL, CUBE, FIX, OWNER_OF, M, PipeID, S
from pyshmem.fabric.pe import PE
from pyshmem.fabric.signals import WordWait
from pyshmem.fabric.teams import Team
from pyshmem.machine.core import Core
from pyshmem.machine.fusion.walk import SuperLaunch
from pyshmem.machine.launch import Launch
from pyshmem.machine.streams import Mark, Stream, Task
from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import Region
from pyshmem.timeline.accesses import Instruction, multiplying, record_access, staged
from pyshmem.timeline.agents import AgentRecord, KernelRecord
from pyshmem.timeline.costs import costs_of
from pyshmem.timeline.scribe import PIPE_COUNT, Scribe, place_of
from pyshmem.timeline.steps import (
    ENGINE_LANES,
    MATMUL_LANE,
    PIPES,
    Await,
    CoreBarrier,
    CoreId,
    Kernel,
    Log,
    Lower,
    Meeting,
    Post,
    Raise,
    WordsWait,
    packed,
)
from pyshmem.timeline.tape import FLAG_SLOTS, FOLLOW, RUN, SET, WAIT, Quota

Site = tuple[str, int] | None
_NAMED_FLAGS = PIPE_COUNT**2 * 16  # their slots follow those of the flags with ids
_WAIT_NAMES = {one * PIPE_COUNT + other: f"wait_flag {one.label}_{other.label}" for one in PipeID for other in PipeID}
_COLLECTIVES = ("allgather", "allreduce", "alltoall", "broadcast", "reduce_scatter")


class Recorder(Scribe):
    """A synchronisation of kind K is recorded by the method `on_K`. Kinds that have none take no time."""

    def __init__(self, pe: PE, room: int) -> None:
        handlers = {name[3:]: getattr(self, name) for name in dir(Recorder) if name.startswith("on_")}
        handlers |= {call: partial(self._on_collective, call) for call in _COLLECTIVES}
        super().__init__(pe, Quota(room), handlers, _WAIT_NAMES, OWNER_OF, WordsWait)
        self._pe = pe
        self._hosts: dict[str, AgentRecord] = {}  # threads and streams, by name
        self._launches: dict[Launch, KernelRecord] = {}
        self._keys: dict[int, tuple[int, object]] = {}  # of tasks and marks, by their ids, which holding them reserves
        self._counts: Counter[object] = Counter()
        self._server = ""
        self._chip = pe.settings.chip or DEFAULT_CHIP.name

    @property
    def scribe(self) -> Scribe:
        """A PE that has no other observer calls this directly."""
        return self

    def __call__(self, event: Access | Sync) -> None:
        if isinstance(event, Access):
            self.issued(event.agent, *event[2:9], event.site)
        else:
            # Between the members of a SuperKernel, the record's line is the better stand-in: it is the last member's.
            is_stand_in = isinstance(event.agent, Core) and event.site is event.agent.launch.site
            self.note(event.agent, None if is_stand_in else event.site, event.kind, event.subject)

    def log(self) -> Log:
        world, me = self._pe.world, self.me
        if world is not None:
            host = next(number for number, pes in enumerate(world.hosts) if me in pes)
            self._server = world.servers[me] if world.servers else f"host {host}"
        tapes = {name: agent.tape for name, agent in tuple(self._hosts.items())}
        return Log(me, self._chip, self._server, tapes, list(self.labels), self.quota.left <= 0)

    def packed(self) -> bytes:
        while True:
            with suppress(RuntimeError):  # a core has started meanwhile
                return packed(self.log())

    # What the scribe asks

    def record_of(self, agent: Any) -> AgentRecord | None:
        if isinstance(agent, Core):
            return self._new_core(agent)
        if agent is not None:
            record = self._host(str(agent))
            record.site = agent.site
            return record
        thread = threading.current_thread()
        return self._host("host" if thread is threading.main_thread() else f"host thread {thread.name}")

    def record_access(self, agent: AgentRecord, *fields: Any) -> int | None:
        return record_access(agent, self.me, Instruction(*fields[:-1]), fields[-1])

    def put_signal_durations(self, agent: AgentRecord, nbytes: int, staging: int, adds: bool) -> tuple[int, int]:
        signal = agent.costs.of("write", "core to GM", 4) if adds else agent.costs.of("write")
        return staged(agent.costs, nbytes, staging), signal

    def _host(self, name: str) -> AgentRecord:
        if name not in self._hosts:
            self._hosts[name] = AgentRecord(self.quota, costs_of(self._chip))
        return self._hosts[name]

    def _new_core(self, core: Core) -> AgentRecord | None:
        launch = self._launches.get(core.launch)
        if launch is None:  # it began before the recording
            return None
        agent = self.records[core] = AgentRecord(self.quota, costs_of(core.launch.chip.name), launch, core.kind == CUBE)
        self.on_sub_kernel_start(agent, None, core.launch)
        launch.kernel.tapes[core.kind, core.index] = agent.tape
        launch.cores.append(core)
        return agent

    def _next(self, series: object) -> int:
        self._counts[series] += 1
        return self._counts[series]

    # Within a core

    def on_data_sync_barrier(self, agent: AgentRecord, site: Site, *_: object) -> None:
        agent.tape.add(FOLLOW, S, PIPES, self.label("data_sync_barrier", site))

    def on_quiet(self, agent: AgentRecord, site: Site, engine: object, *_: object) -> None:
        lanes = PIPES if engine == "MTE" else 1 << ENGINE_LANES.get(str(engine), ENGINE_LANES["host"])
        agent.tape.add(FOLLOW, S, lanes, self.label("quiet", site))

    def on_unit_flag_set(self, agent: AgentRecord, site: Site, pipe: PipeID, mode: int, *used: Region) -> None:
        agent.tape.add(SET, pipe, _unit_slot(agent, pipe, used), 0)

    def on_unit_flag_wait(self, agent: AgentRecord, site: Site, pipe: PipeID, mode: int, *used: Region) -> None:
        slot = _unit_slot(agent, FIX if pipe is M else M, used)
        agent.tape.add(WAIT, pipe, slot, self.label("unit flag", site))

    def on_pipe_acquire(self, agent: AgentRecord, site: Site, pipe: PipeID, name: tuple[str, ...]) -> None:
        agent.tape.add(WAIT, pipe, _named_slot(agent, name), self.label(name[0], site))

    def on_pipe_release(self, agent: AgentRecord, site: Site, pipe: PipeID, name: object) -> None:
        agent.tape.add(SET, pipe, _named_slot(agent, name), 0)

    def on_cube_request(self, agent: AgentRecord, site: Site, macs: int, dtype: DataType) -> None:
        label = self.label("Matmul", site)
        agent.polls.clear()
        agent.tape.add(RUN, MATMUL_LANE, multiplying(agent, macs, dtype.bitwidth / 8), label, macs)
        agent.tape.add(FOLLOW, S, 1 << MATMUL_LANE, label)

    # Between the cores of a launch

    def on_sub_kernel_start(self, agent: AgentRecord, site: Site, launch: Launch) -> None:
        """Each kernel of a SuperKernel is compiled with its own options."""
        agent.site = launch.site
        agent.syncs_all, agent.syncs_scalars = launch.insert_sync, launch.auto_sync and not agent.is_cube

    def on_core_barrier_arrive(
        self, agent: AgentRecord, site: Site, launch: Launch, kinds: tuple[str, ...], expected: int, *_: object
    ) -> None:
        assert agent.launch is not None
        agent.rounds[kinds, expected] = count = agent.rounds.get((kinds, expected), 0) + 1
        key = kinds, expected, count
        agent.barrier = agent.launch.barriers.setdefault(key, CoreBarrier(key, expected, []))
        self.share(agent, agent.barrier, "barrier of cores", site)

    def on_core_barrier_leave(self, agent: AgentRecord, site: Site, *_: object) -> None:
        agent.barrier = None

    def on_cross_core_set(
        self,
        agent: AgentRecord,
        site: Site,
        launch: Launch,
        flag: int,
        pipe: PipeID,
        senders: Sequence[CoreId],
        receivers: Sequence[CoreId],
    ) -> None:
        self.share(agent, Raise(flag, tuple(senders), tuple(receivers)), "cross_core_set_flag", site, pipe)

    def on_cross_core_wait(self, agent: AgentRecord, site: Site, launch: Launch, flag: int, pipe: PipeID) -> None:
        call = "cross_core_wait_flag"
        if isinstance(launch, SuperLaunch) and (before := launch.awaited_by(flag)):
            call, site = f"barrier after {before.name}", before.site
        self.share(agent, Lower(flag, False), call, site, pipe)

    def on_mailbox_post(self, agent: AgentRecord, site: Site, launch: Launch, mailbox: object) -> None:
        self.share(agent, Raise(repr(mailbox), (), (None,)), "post to a core", site, ALL)

    def on_mailbox_take(self, agent: AgentRecord, site: Site, launch: Launch, mailbox: object) -> None:
        self.share(agent, Lower(repr(mailbox), True), "wait for a core", site)

    # Launches, streams and events

    def on_launch(self, agent: AgentRecord, site: Site, launch: Launch) -> None:
        shape = launch.blocks, launch.width, launch.cubes_per_block, launch.vectors_per_block
        kernel = Kernel(launch.name, launch.chip.name, *shape, {})
        self._chip = launch.chip.name
        self._launches[launch] = KernelRecord(kernel, self._next("launches"))
        self.share(agent, kernel, launch.name, launch.site)

    def on_launch_end(self, agent: AgentRecord, site: Site, launch: Launch) -> None:
        if launch in self._launches:
            cores = self._launches.pop(launch).cores
            while cores:
                del self.records[cores.pop()]

    def on_stream_submit(self, agent: AgentRecord, site: Site, stream: Stream, task: Task) -> None:
        if task.work is not None:
            self._post(agent, task)

    def on_stream_task(self, agent: AgentRecord, site: Site, stream: Stream, task: Task) -> None:
        key, _ = self._keys.pop(id(task), (None, None))
        agent.polls.clear()
        agent.tape.add(FOLLOW, S, 1 << ENGINE_LANES["host"], -1)
        if key is not None:
            agent.tape.share(Await(key), S, -1)

    def on_stream_synchronise(self, agent: AgentRecord, site: Site, stream: Stream) -> None:
        if str(stream) in self._hosts:
            key = self._next("posts")
            self._hosts[str(stream)].tape.share(Post(key), S, -1)
            self.share(agent, Await(key), f"synchronise {stream}", site)

    def on_event_record(self, agent: AgentRecord, site: Site, mark: Mark) -> None:
        self._post(agent, mark)

    def on_event_wait(self, agent: AgentRecord, site: Site, mark: Mark | None) -> None:
        if id(mark) in self._keys:
            self.share(agent, Await(self._keys[id(mark)][0]), "wait for an event", site)

    def _post(self, agent: AgentRecord, subject: object) -> None:
        key = self._next("posts")
        self._keys[id(subject)] = key, subject
        agent.polls.clear()
        agent.tape.share(Post(key), S, -1)

    # Between PEs

    def on_test(self, agent: AgentRecord, site: Site, wait: WordWait) -> None:
        agent.polled((self.label(wait.call, site), place_of(agent, self.me, wait.watch.words), S))
        if not (wait.needs_all and wait.watch.pending):
            self.on_wait(agent, site, wait)

    def on_team_barrier_arrive(self, agent: AgentRecord, site: Site, team: Team, number: int, kind: str) -> None:
        meeting = Meeting(("device", team.handle, self._next(("device", team.handle, team.members))), team.members)
        if agent.barrier is not None:  # which core meets the other PEs depends on the schedule
            agent.barrier.meetings.append(meeting)
        else:
            self.share(agent, meeting, f"{kind} of PEs", site)

    def on_barrier(self, agent: AgentRecord, site: Site, team: Team, *_: object) -> None:
        agent.tape.add(FOLLOW, S, 1 << ENGINE_LANES["host"], self.label("barrier", site))
        self._meet(agent, site, "barrier", team, ())

    def on_sync(self, agent: AgentRecord, site: Site, team: Team, *_: object) -> None:
        self._meet(agent, site, "sync", team, ())

    def _on_collective(self, call: str, agent: AgentRecord, site: Site, *subject: Any) -> None:
        """Each PE sends straight to each other. An allreduce is a reduce-scatter and an allgather."""
        team, _, source, root = subject[:4]
        share = source.nbytes // team.size
        each = {"allgather": source.nbytes, "broadcast": source.nbytes * (root == team.rank), "allreduce": 2 * share}
        nbytes = each.get(call, share)
        self._meet(agent, site, call, team, tuple((pe, nbytes) for pe in team.members if nbytes and pe != self.me))

    def _meet(self, agent: AgentRecord, site: Site, call: str, team: Team, sends: tuple[tuple[int, int], ...]) -> None:
        key = "host", team.handle, self._next(("host", team.handle, team.members))
        self.share(agent, Meeting(key, team.members, sends), call, site)


def _unit_slot(agent: AgentRecord, setter: PipeID, used: Sequence[Region]) -> int:
    return _named_slot(agent, (setter, used[0].allocation.offset if used else 0))


def _named_slot(agent: AgentRecord, name: object) -> int:
    return _NAMED_FLAGS + agent.slots.setdefault(name, len(agent.slots) % (FLAG_SLOTS - _NAMED_FLAGS))
