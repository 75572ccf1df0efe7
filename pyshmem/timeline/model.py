"""Playing every PE's tapes together, which gives each step its start and its end."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.fabric.hang_report import Row
from pyshmem.process.garbage_collection import without_collection
from pyshmem.timeline.costs import Costs, costs_of
from pyshmem.timeline.landings import Words
from pyshmem.timeline.playback import Playback, TimedAgent
from pyshmem.timeline.rendezvous import Launches, Meetings, Posts
from pyshmem.timeline.resources import Rates
from pyshmem.timeline.result import Timeline
from pyshmem.timeline.simulation import Gate, Simulation
from pyshmem.timeline.steps import Await, CoreBarrier, KernelStep, Log, Poll, Post, TeamStep, WordsWait
from pyshmem.timeline.tape import Tape

Process = Iterator[int | Gate]


@without_collection()
def play(logs: Sequence[Log], stuck: Sequence[Row] = (), costs: Callable[[str], Costs] = costs_of) -> Timeline:
    """`stuck` are the waits that never ended, as a hang's report lists them. `costs` takes the name of a chip."""
    return _Model(logs, costs).run(stuck)


class _Model:
    def __init__(self, logs: Sequence[Log], costs: Callable[[str], Costs]) -> None:
        self._logs = {log.pe: log for log in logs}
        self._timeline = Timeline(logs)
        self._loop = Simulation()
        self._rates_of = cache(lambda chip: Rates(costs(chip)))
        self._hosts: dict[tuple[int, str], TimedAgent] = {}  # threads and streams, by PE and name
        servers = {log.pe: log.server for log in logs}
        self._playback = playback = Playback(self._loop, _words(logs), self._timeline, servers)
        self._launches = Launches(playback, (CUBE, VECTOR), self._rates_of)

    def run(self, stuck: Sequence[Row]) -> Timeline:
        posts, meetings = Posts(self._playback), Meetings(self._playback)
        self._playback.handlers.update(
            {
                Post: posts.post,
                Await: posts.wait,
                KernelStep: self._launches.play,
                TeamStep: meetings.of_pes,
                CoreBarrier: meetings.of_cores,
                WordsWait: TimedAgent.wait_for_words,
                Poll: _poll,
            }
        )
        for pe, log in sorted(self._logs.items()):
            for name, tape in sorted(log.tapes.items()):
                track = self._timeline.track(pe, name)
                agent = self._hosts[pe, name] = TimedAgent(self._playback, pe, self._rates_of(log.chip), track)
                self._loop.start(agent.play(tape), 0)
        self._loop.run()
        self._playback.handlers.clear()  # they refer back to the playback, which would then wait for the collector
        self._timeline.links, self._timeline.loads = self._playback.traffic(), self._launches.loads
        self._timeline.legs = self._playback.legs
        self._timeline.finish([(row.pe, *self._stop_of(row), (row.doing, *row.site, ())) for row in stuck if row.site])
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
        track, time = agent.whereabouts()
        return track, max(time, began)


def _poll(agent: TimedAgent, step: Poll) -> Process:
    for wait in step.waits:
        yield from agent.wait_for_words(wait)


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
        elif type(step) is KernelStep:
            for core in sorted(step.tapes):
                _collect(step.tapes[core], tapes, waits)
