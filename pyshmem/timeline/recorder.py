# Compiled: a traced run passes here for every event.
"""The timeline's observer, which writes a PE's tapes."""

from threading import current_thread, main_thread
from typing import ClassVar, final

from pyshmem.base.chips import DEFAULT_CHIP
from pyshmem.events.kinds import (
    Access,
    Acquire,
    Allocate,
    Arrive,
    Begin,
    Complete,
    Drain,
    Event,
    Flush,
    Fork,
    Free,
    Join,
    Leave,
    Polled,
    Release,
    SubKernel,
    Waited,
)
from pyshmem.events.routes import DIRECT
from pyshmem.events.terms import Among, Meeting, Reach
from pyshmem.fabric.pe import PE
from pyshmem.machine.core import Core
from pyshmem.machine.launch import Launch
from pyshmem.memory.atomics import Watch
from pyshmem.timeline.accesses import record_access
from pyshmem.timeline.agents import AgentRecord, KernelRecord
from pyshmem.timeline.buffers import BufferAddresses
from pyshmem.timeline.costs import NOTHING, number_of
from pyshmem.timeline.labels import Labels
from pyshmem.timeline.steps import (
    ENGINE_LANES,
    EVERY_LANE,
    PIPES,
    Await,
    CoreBarrier,
    KernelStep,
    Log,
    Post,
    TeamStep,
    WordsWait,
    packed,
)
from pyshmem.timeline.tape import ALL, FOLLOW, HOST_LANE, SET, WAIT, M, Quota, S, V

_PIPES = Reach.PIPES
_CORE_BARRIER, _CROSS_CORE_FLAG = number_of("core barrier"), number_of("cross-core flag")
# The updates of their words, and the waits for those, take the time. The program's own messages take none.
_DECIDED_BY_THE_RUN = Reach.WORD, Reach.LOCK, Reach.MESSAGE


@final
class Recorder:
    """A core that began before the recording has no record. Nor has any agent, once the quota is used up."""

    IGNORES: ClassVar[tuple[type, ...]] = (Allocate, Free, Flush)
    quota: Quota
    _pe: PE
    _chip: str
    _server: str
    _labels: Labels
    _buffers: BufferAddresses
    _cores: dict[Core, AgentRecord]
    _last_core: object  # with its record, as a core makes many events in a row
    _last_record: AgentRecord | None
    _hosts: dict[str, AgentRecord]  # threads and streams, by name
    _launches: dict[Launch, KernelRecord]
    _posts: dict[object, tuple[int, list[AgentRecord]]]  # by key: its number, and who has released it
    _counts: dict[object, int]

    def __init__(self, pe: PE, room: int) -> None:
        self.quota, self._pe, self._chip, self._server = Quota(room), pe, pe.settings.chip or DEFAULT_CHIP.name, ""
        self._labels, self._buffers = Labels(), BufferAddresses()
        self._cores, self._hosts, self._launches, self._posts, self._counts = {}, {}, {}, {}, {}

    def log(self) -> Log:
        world, me = self._pe.world, self._pe.number
        if world is not None:
            self._server = world.servers[me] if world.servers else f"host {world.hosts.index(world.neighbours)}"
        tapes = {name: agent.tape for name, agent in tuple(self._hosts.items())}
        return Log(me, self._chip, self._server, tapes, list(self._labels.listed), self.quota.left <= 0)

    def packed(self) -> bytes:
        while True:
            try:
                return packed(self.log())
            except RuntimeError:  # a core has started meanwhile
                continue

    def _record(self, event: Event) -> AgentRecord | None:
        if self.quota.left <= 0:
            return None
        if type(event.agent) is Core:
            if event.agent is not self._last_core:
                self._last_core, self._last_record = event.agent, self._cores.get(event.agent)
            return self._last_record
        name = _name_of_host() if event.agent is None else str(event.agent)
        agent: AgentRecord | None = self._hosts.get(name)
        if agent is None:
            agent = self._hosts[name] = AgentRecord(self.quota, 0, None, False)
        agent.pe = self._pe.number  # init may have changed it
        return agent

    def _label(self, agent: AgentRecord, call: str, event: Event) -> int:
        """The number of a call on a line. A step with no call is not shown."""
        if not call:
            return -1
        if type(event.agent) is Core:
            return self._labels.in_kernel(call, event.site, agent.launch_label)
        return self._labels.on_host(call, event.site) if event.agent is None else self._labels.alone(call, event.site)

    def _share(self, agent: AgentRecord, step: object, call: str, event: Event, lane: int = 0) -> None:
        """Add a step that involves other agents."""
        agent.did_work()
        agent.tape.share(step, lane, self._label(agent, call, event))

    def _next(self, series: object) -> int:
        count = self._counts[series] = self._counts.get(series, 0) + 1
        return count

    # Work, and waiting for it

    def on_access(self, event: Access) -> None:
        if (event.route is DIRECT or event.route.is_timed) and (agent := self._record(event)) is not None:
            record_access(agent, event, self._label(agent, event.call, event))

    def on_drain(self, event: Drain) -> None:
        pipe: int = event.pipe
        if pipe in (V, M) or (agent := self._record(event)) is None:  # those run one instruction at a time
            return
        label: int = self._label(agent, event.call, event)
        agent.tape.add(FOLLOW, S if pipe == ALL else pipe, PIPES if pipe == ALL else 1 << pipe, label)

    def on_complete(self, event: Complete) -> None:
        if (agent := self._record(event)) is not None:
            agent.tape.add(FOLLOW, S, 1 << ENGINE_LANES[event.engine], self._label(agent, "quiet", event))

    def on_flush(self, event: Event) -> None:
        """The scalar cache is not modelled."""

    def on_fence(self, event: Event) -> None:
        """A lane keeps its order anyway."""

    def on_allocate(self, event: Event) -> None:
        """The queue's flags take the time."""

    def on_free(self, event: Event) -> None:
        """Likewise."""

    def on_conflict(self, event: Event) -> None:
        """A race takes no time."""

    # One agent after another

    def on_release(self, event: Release) -> None:
        if (agent := self._record(event)) is None:
            return
        lane: int = event.pipe or S
        if event.reach is _PIPES:
            agent.tape.add(SET, lane, agent.slot(event.key), 0)
        elif event.reach not in _DECIDED_BY_THE_RUN:
            number, releasers = self._posts.setdefault(event.key, (len(self._posts), []))
            lanes = EVERY_LANE if event.pipe is None else 1 << lane
            self._share(agent, Post(number, len(releasers), lanes), "", event, lane)
            releasers.append(agent)

    def on_acquire(self, event: Acquire) -> None:
        if (agent := self._record(event)) is None:
            return
        lane: int = event.pipe or S
        if event.reach is _PIPES:
            agent.tape.add(WAIT, lane, agent.slot(event.key), self._label(agent, event.call, event))
        elif event.reach not in _DECIDED_BY_THE_RUN and event.key in self._posts:
            number, releasers = self._posts[event.key]
            cost = _CORE_BARRIER if len(releasers) > 1 and agent in releasers else _CROSS_CORE_FLAG
            delay = cost if event.reach is Reach.CORES else NOTHING
            self._share(agent, Await(number, len(releasers), delay), event.call, event, lane)

    def on_waited(self, event: Waited) -> None:
        watch: Watch = event.watch
        if (agent := self._record(event)) is None:
            return
        pe, window, first = place = agent.place_of(watch.words)
        if event.is_test:
            agent.polled((self._label(agent, event.call, event), place, S))
        if watch.matched and not (watch.needs_all and watch.pending):
            given = [int(value) if hasattr(value, "__index__") else float(value) for value in watch.values]
            places, dtype = sorted(watch.matched + watch.pending), watch.words.dtype
            addresses, values = (
                [first + at * dtype.itemsize for at in places],
                [given[at % len(given)] for at in places],
            )
            fields = pe, window, addresses, values, dtype.name, watch.comparison, watch.needs_all, False
            self._share(agent, tuple.__new__(WordsWait, fields), event.call, event)

    def on_polled(self, event: Polled) -> None:
        """The wait belongs to its turn of the loop, and goes with it if another turn follows."""
        agent = None if event.ends is False else self._record(event)
        if agent is None or agent.loop_reads is None or (poll := agent.loop_reads.get(event.read)) is None:
            return
        pe, window, first = agent.place_of(event.read.region)
        for each in event.conditions:
            addresses = [first - event.read.region.low + offset for offset in each.offsets]
            values = each.values * (len(addresses) // len(each.values))
            poll.waits.append(WordsWait(pe, window, addresses, values, each.dtype.name, each.comparison, True, True))
        if event.ends:
            agent.did_work()

    def on_used(self, event: Event) -> None:
        """The read has taken its time already."""

    # Meetings

    def on_arrive(self, event: Arrive) -> None:
        meeting = event.meeting
        if meeting.among is Among.HOSTS or (agent := self._record(event)) is None:
            return
        if meeting.among is Among.CORES:
            assert agent.launch is not None
            count = agent.rounds[meeting.name] = agent.rounds.get(meeting.name, 0) + 1
            key = meeting.name, count
            agent.barrier = agent.launch.barriers.setdefault(key, CoreBarrier(key, meeting.size, []))
            self._share(agent, agent.barrier, meeting.call, event)
        elif agent.barrier is not None:  # which core meets the other PEs depends on the schedule
            agent.barrier.meetings.append(self._team_step(agent, meeting))
        else:
            self._share(agent, self._team_step(agent, meeting), meeting.call, event)

    def on_leave(self, event: Leave) -> None:
        """The hosts' meeting counts only now, as they may have given it up."""
        meeting = event.meeting
        if (agent := self._record(event)) is None:
            return
        if meeting.among is Among.CORES:
            agent.barrier = None
        elif meeting.among is Among.HOSTS:
            if meeting.completes:
                agent.tape.add(FOLLOW, S, 1 << HOST_LANE, self._label(agent, meeting.call, event))
            self._share(agent, self._team_step(agent, meeting), meeting.call, event)

    def _team_step(self, agent: AgentRecord, meeting: Meeting) -> TeamStep:
        name, sent = (meeting.among is Among.HOSTS, meeting.name), meeting.exchange.sent if meeting.exchange else 0
        sends = tuple([(pe, sent) for pe in meeting.pes if pe != agent.pe]) if sent else ()
        return TeamStep((name, self._next((name, meeting.pes))), meeting.pes, sends)

    # Launches

    def on_fork(self, event: Fork) -> None:
        if (agent := self._record(event)) is not None:
            launch: Launch = event.launch
            self._chip = launch.chip.name
            shape = launch.blocks, launch.width, launch.cubes_per_block, launch.vectors_per_block
            kernel = KernelStep(launch.name, self._chip, *shape, {})
            labels: Labels = self._labels
            name, site = launch.name, launch.site
            label: int = labels.on_host(name, site) if event.agent is None else labels.alone(name, site)
            self._launches[launch] = KernelRecord(kernel, self._next("launches"), label, self._buffers)
            agent.did_work()
            agent.tape.share(kernel, S, label)

    def on_begin(self, event: Begin) -> None:
        core: Core = event.agent
        launch: KernelRecord | None = self._launches.get(core.launch)
        if launch is not None and self.quota.left > 0:
            agent = self._cores[core] = AgentRecord(self.quota, self._pe.number, launch, core.physical.is_cube)
            agent.follow_options(core.launch)
            agent.launch_label = launch.label
            launch.kernel.tapes[core.kind, core.index] = agent.tape
            launch.cores.append(core)
            self._last_core, self._last_record = core, agent

    def on_sub_kernel(self, event: SubKernel) -> None:
        if (agent := self._record(event)) is not None:
            launch: Launch = event.agent.launch
            agent.follow_options(launch)
            agent.launch_label = self._labels.alone(launch.name, launch.site)

    def on_end(self, event: Event) -> None:
        """The end of a tape waits for all its lanes."""

    def on_join(self, event: Join) -> None:
        self._last_core = self._last_record = None
        if event.launch in self._launches:
            cores = self._launches.pop(event.launch).cores
            while cores:
                del self._cores[cores.pop()]


def _name_of_host() -> str:
    thread = current_thread()
    return "host" if thread is main_thread() else f"host thread {thread.name}"
