"""Playing every PE's tapes together, which gives each step its start and its end.

Native code plays the steps that come in great numbers. Those between streams and between cores are played here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.fabric.hang_report import Row
from pyshmem.process.garbage_collection import without_collection
from pyshmem.timeline.costs import costs_of
from pyshmem.timeline.landings import Words
from pyshmem.timeline.playback import Playback, Rates, TimedAgent
from pyshmem.timeline.rendezvous import Arrivals, Launches, Meetings
from pyshmem.timeline.result import Timeline
from pyshmem.timeline.simulation import Gate, Simulation
from pyshmem.timeline.steps import PIPES, Await, CoreBarrier, Kernel, Log, Poll, Post, TeamStep, WordsWait
from pyshmem.timeline.tape import Tape

Process = Iterator[int | Gate]


@without_collection()
def play(logs: Sequence[Log], stuck: Sequence[Row] = ()) -> Timeline:
    """`stuck` are the waits that never ended, as a hang's report lists them."""
    return _Model(logs).run(stuck)


class _Posts:
    """Those of one key. They may be played in any order."""

    def __init__(self) -> None:
        self.early: dict[int, int] = {}  # the times of those that have overtaken an earlier one
        self.count = self.latest = 0
        self.gates: dict[int, Gate] = defaultdict(Gate)  # by how many have come


class _Model:
    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = {log.pe: log for log in logs}
        self._timeline = Timeline(logs)
        self._loop = Simulation()
        self._posts: dict[tuple[int, int], _Posts] = defaultdict(_Posts)  # by PE and key
        self._barriers: dict[object, Arrivals] = {}
        self._hosts: dict[tuple[int, str], TimedAgent] = {}  # threads and streams, by PE and name
        servers = {log.pe: log.server for log in logs}
        self._playback = playback = Playback(self._loop, _words(logs), self._timeline, servers)
        self._launches, self._meetings = Launches(playback, (CUBE, VECTOR), _rates_of), Meetings(playback)

    def run(self, stuck: Sequence[Row]) -> Timeline:
        self._playback.handlers.update(
            {
                Post: self._post,
                Await: self._await,
                Kernel: self._launches.play,
                TeamStep: self._meetings.play,
                CoreBarrier: self._core_barrier,
                WordsWait: TimedAgent.wait_for_words,
                Poll: _poll,
            }
        )
        for pe, log in sorted(self._logs.items()):
            for name, tape in sorted(log.tapes.items()):
                track = self._timeline.track(pe, name)
                agent = self._hosts[pe, name] = TimedAgent(self._playback, pe, _rates_of(log.chip), track, 0)
                self._loop.start(agent.play(tape), 0)
        self._loop.run()
        self._playback.handlers.clear()  # they refer back to the model, which would then wait for the collector
        self._timeline.links = self._playback.traffic()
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

    def _post(self, agent: TimedAgent, step: Post) -> Process:
        posts = self._posts[agent.pe, step.key]
        posts.early[step.number] = agent.ready(step.lanes)
        while posts.count in posts.early:
            posts.latest, posts.count = max(posts.latest, posts.early.pop(posts.count)), posts.count + 1
            self._loop.open(posts.gates[posts.count], posts.latest)
        yield from ()

    def _await(self, agent: TimedAgent, step: Await) -> Process:
        return agent.wait_at(
            self._posts[agent.pe, step.key].gates[step.posts], agent.ready(1 << agent.lane), step.delay
        )

    def _core_barrier(self, agent: TimedAgent, step: CoreBarrier) -> Process:
        start = agent.ready(0)
        barrier = self._barriers.setdefault((agent.run, step.key), Arrivals(step.expected))
        if barrier.arrive(agent.ready(PIPES)):
            time = barrier.latest + agent.rates.costs.of("core barrier")
            for meeting in step.meetings:
                gate = self._meetings.arrive(agent, meeting, time)
                yield gate
                time = gate.time
            self._loop.open(barrier.gate, time)
        yield from agent.wait_at(barrier.gate, start)


def _poll(agent: TimedAgent, step: Poll) -> Process:
    for wait in step.waits:
        yield from agent.wait_for_words(wait)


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
        elif type(step) is Poll:
            waits += step.waits
        elif type(step) is Kernel:
            for core in sorted(step.tapes):
                _collect(step.tapes[core], tapes, waits)
