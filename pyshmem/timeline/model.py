"""Playing every PE's tapes together, which gives each step its start and its end.

Native code plays the steps that come in great numbers. Those between streams and between cores are played here.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache, partial

from pyshmem.base.garbage import without_collection
from pyshmem.base.pipes import ALL, CUBE, VECTOR
from pyshmem.fabric.hang_report import Row
from pyshmem.timeline.costs import costs_of
from pyshmem.timeline.landings import Words
from pyshmem.timeline.playback import Agent, Rates, Stage
from pyshmem.timeline.rendezvous import Gathering, Launches, Meetings
from pyshmem.timeline.result import Timeline
from pyshmem.timeline.simulation import Gate, Simulation
from pyshmem.timeline.steps import (
    EVERY_LANE,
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
)
from pyshmem.timeline.tape import Tape

Process = Iterator[int | Gate]


@without_collection()
def play(logs: Sequence[Log], stuck: Sequence[Row] = ()) -> Timeline:
    """`stuck` are the waits that never ended, as a hang's report lists them."""
    return _Model(logs).run(stuck)


class _Run:
    """What the cores of one launch share."""

    def __init__(self) -> None:
        self.barriers: dict[object, Gathering] = {}
        self.raised: dict[object, dict[CoreId, deque[int]]] = defaultdict(partial(defaultdict, deque))
        self.flags: dict[object, Gate] = defaultdict(Gate)  # by flag, receiver and count
        self.counts: Counter[object] = Counter()


class _Model:
    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = {log.pe: log for log in logs}
        self._timeline = Timeline(logs)
        self._loop = Simulation()
        self._posts: dict[object, Gate] = defaultdict(Gate)
        self._runs: dict[object, _Run] = defaultdict(_Run)
        self._hosts: dict[tuple[int, str], Agent] = {}  # threads and streams, by PE and name
        self._stage = stage = Stage(self._loop, _words(logs), self._timeline, {log.pe: log.server for log in logs})
        self._launches, self._meetings = Launches(stage, (CUBE, VECTOR), _rates_of), Meetings(stage)

    def run(self, stuck: Sequence[Row]) -> Timeline:
        self._stage.players.update(
            {
                Post: self._post,
                Await: self._await,
                Kernel: self._launches.play,
                Meeting: self._meetings.play,
                CoreBarrier: self._core_barrier,
                Raise: self._raise,
                Lower: self._lower,
                WordsWait: Agent.wait_for_words,
            }
        )
        for pe, log in sorted(self._logs.items()):
            for name, tape in sorted(log.tapes.items()):
                track = self._timeline.track(pe, name)
                agent = self._hosts[pe, name] = Agent(self._stage, pe, _rates_of(log.chip), track, 0)
                self._loop.start(agent.play(tape), 0)
        self._loop.run()
        self._stage.players.clear()  # they refer back to the model, which would then wait for the collector
        self._timeline.links = self._stage.traffic()
        self._timeline.finish([(row.pe, *self._stop_of(row), (row.doing, *row.site)) for row in stuck if row.site])
        return self._timeline

    def _stop_of(self, row: Row) -> tuple[int, int]:
        """The track of an agent that hangs, and the time since when."""
        if row.agent in (CUBE, VECTOR) and isinstance(row.number, int):
            name, number, began = row.agent, row.number, self._launches.starts.get(row.pe, 0)
            agent = self._launches.agents.get((row.pe, (name, number)))
        else:
            name, number, began = row.agent if row.number is None else f"{row.agent} {row.number}", -1, 0
            agent = self._hosts.get((row.pe, name))
        if agent is None:
            return self._timeline.track(row.pe, name, number), began
        return agent.track, max(agent.ready(0), began)

    # Between streams

    def _post(self, agent: Agent, step: Post) -> Process:
        self._loop.open(self._posts[agent.pe, step.key], agent.ready(EVERY_LANE))
        yield from ()

    def _await(self, agent: Agent, step: Await) -> Process:
        return agent.wait_at(self._posts[agent.pe, step.key], agent.ready(0))

    # Between the cores of a launch

    def _core_barrier(self, agent: Agent, step: CoreBarrier) -> Process:
        start = agent.ready(0)
        barrier = self._runs[agent.run].barriers.setdefault(step.key, Gathering(step.expected))
        if barrier.arrive(agent.ready(PIPES)):
            time = barrier.latest + agent.rates.costs.of("core barrier")
            for meeting in step.meetings:
                gate = self._meetings.arrive(agent, meeting, time)
                yield gate
                time = gate.time
            self._loop.open(barrier.gate, time)
        yield from agent.wait_at(barrier.gate, start)

    def _raise(self, agent: Agent, step: Raise) -> Process:
        run, lane = self._runs[agent.run], agent.lane
        time = agent.ready(PIPES if lane == ALL else 1 << lane)
        yield time
        if step.senders:
            raised = run.raised[step]
            raised[agent.core].append(time)
            if len(raised) < len(step.senders) or not all(raised.values()):
                return
            time = max([times.popleft() for times in raised.values()])
        is_barrier = len(step.senders) > 1 and set(step.senders) <= set(step.receivers)
        time += agent.rates.costs.of("core barrier" if is_barrier else "cross-core flag")
        for receiver in step.receivers:
            run.counts["raised", step.flag, receiver] += 1
            gate = run.flags[step.flag, receiver, run.counts["raised", step.flag, receiver]]
            self._loop.open(gate, time)

    def _lower(self, agent: Agent, step: Lower) -> Process:
        run, receiver = self._runs[agent.run], None if step.is_anyones else agent.core
        start = agent.ready(1 << agent.lane)
        yield start
        run.counts["lowered", step.flag, receiver] += 1
        yield from agent.wait_at(run.flags[step.flag, receiver, run.counts["lowered", step.flag, receiver]], start)


@cache
def _rates_of(chip_name: str) -> Rates:
    return Rates(costs_of(chip_name))


def _words(logs: Sequence[Log]) -> Words:
    tapes: list[Tape] = []
    waits: list[WordsWait] = []
    for log in logs:
        for tape in log.tapes.values():
            _collect(tape, tapes, waits)
    return Words(tapes, waits)


def _collect(tape: Tape, tapes: list[Tape], waits: list[WordsWait]) -> None:
    tapes.append(tape)
    for step in tape.shared:
        if type(step) is WordsWait:
            waits.append(step)
        elif type(step) is Kernel:
            for core in sorted(step.tapes):
                _collect(step.tapes[core], tapes, waits)
