"""Playing every PE's tapes together, which gives each step its start and its end."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache, partial
from heapq import heapify, heappop, heappush
from typing import Any

from pyshmem.fabric.hang_report import Row
from pyshmem.machine.pipes import ALL, CUBE, VECTOR
from pyshmem.native.landings import Words
from pyshmem.native.playback import KERNEL, LAUNCH, Agent, Rates, Stage
from pyshmem.native.simulation import Gate, Simulation
from pyshmem.native.tape import Tape
from pyshmem.trace._costs import costs_of
from pyshmem.trace._steps import (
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
    without_collection,
)
from pyshmem.trace._timeline import Timeline

Process = Iterator[int | Gate]


@without_collection()
def play(logs: Sequence[Log], stuck: Sequence[Row] = ()) -> Timeline:
    """`stuck` are the waits that never ended, as a hang's report lists them."""
    return _Model(logs).run(stuck)


class _Gathering:
    """Those who have come to a barrier, and when the last did."""

    def __init__(self) -> None:
        self.gate, self.count, self.latest = Gate(), 0, 0
        self.sends: list[tuple[int, int, int, int]] = []  # source, target, bytes and label

    def arrive(self, time: int) -> int:
        self.count, self.latest = self.count + 1, max(self.latest, time)
        return self.count


class _Run:
    """One launch as it is played."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.barriers: dict[object, _Gathering] = defaultdict(_Gathering)
        self.raised: dict[object, dict[CoreId, deque[int]]] = defaultdict(partial(defaultdict, deque))
        self.flags: dict[object, Gate] = defaultdict(Gate)  # by flag, receiver and count
        self.counts: Counter[object] = Counter()


class _Model:
    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = {log.pe: log for log in logs}
        self._timeline = Timeline(logs)
        self._loop = Simulation()
        self._posts: dict[object, Gate] = defaultdict(Gate)
        self._meetings: dict[object, _Gathering] = defaultdict(_Gathering)
        self._seats: dict[tuple[int, str, str], list[int]] = {}  # the free cores, by PE, chip and kind
        self._returns: dict[int, Gate] = defaultdict(Gate)  # of cores, next, by PE
        self._latest: dict[tuple[int, str], Agent] = {}  # by PE and by the name that reports give the agent
        self._kernel_starts: dict[int, int] = {}  # the latest, by PE
        players: dict[type, Any] = {
            Post: self._post,
            Await: self._await,
            Kernel: self._launch,
            Meeting: self._meet,
            CoreBarrier: self._core_barrier,
            Raise: self._raise,
            Lower: self._lower,
        }
        tapes = [each for log in logs for tape in log.tapes.values() for each in _with_cores(tape)]
        waits = [step for log in logs for tape in log.tapes.values() for step in _shared_steps(tape)]
        words = Words(tapes, [step for step in waits if type(step) is WordsWait])
        servers = {log.pe: log.server for log in logs}
        self._stage = Stage(self._loop, words, self._timeline, servers, players, WordsWait)

    def run(self, stuck: Sequence[Row]) -> Timeline:
        for pe, log in sorted(self._logs.items()):
            for name, tape in sorted(log.tapes.items()):
                track = self._timeline.track(pe, name)
                agent = self._latest[pe, name] = Agent(self._stage, pe, _rates_of(log.chip), track, 0)
                self._loop.start(agent.play(tape), 0)
        self._loop.run()
        self._timeline.links = self._stage.traffic()
        self._timeline.finish([(row.pe, *self._stop_of(row), (row.doing, *row.site)) for row in stuck if row.site])
        return self._timeline

    def _stop_of(self, row: Row) -> tuple[int, int]:
        """The track of an agent that hangs, and the time since when."""
        name = row.agent if row.number is None else f"{row.agent} {row.number}"
        is_core = row.agent in (CUBE, VECTOR)
        began = self._kernel_starts.get(row.pe, 0) * is_core
        if (row.pe, name) in self._latest:
            agent = self._latest[row.pe, name]
            return agent.track, max(agent.ready(0), began)
        if is_core and isinstance(row.number, int):
            return self._timeline.track(row.pe, row.agent, row.number), began
        return self._timeline.track(row.pe, name), began

    # Streams and launches

    def _post(self, agent: Agent, step: Post) -> Process:
        self._loop.open(self._posts[agent.pe, step.key], agent.ready(EVERY_LANE))
        yield from ()

    def _await(self, agent: Agent, step: Await) -> Process:
        return agent.wait_at(self._posts[agent.pe, step.key], agent.ready(0))

    def _launch(self, agent: Agent, kernel: Kernel) -> Process:
        pe, costs, asked = agent.pe, costs_of(kernel.chip), agent.ready(0)
        start = asked + costs.of("launch")
        agent.note(LAUNCH, asked, start)
        yield start
        pools = {
            kind: self._seats.setdefault((pe, kernel.chip, kind), list(range(count)))
            for kind, count in ((CUBE, costs.chip.cube_cores), (VECTOR, costs.chip.vector_cores))
        }
        shape = {CUBE: kernel.cubes_per_block, VECTOR: kernel.vectors_per_block}
        while any(len(pools[kind]) < kernel.width * shape[kind] for kind in shape):
            gate = self._returns[pe]
            gate.give_up = partial(self._lend_cores, pe, pools, start)
            yield from agent.wait_at(gate, start)
            start = agent.ready(0)
        seats = [
            [(kind, heappop(pools[kind])) for kind in shape for _ in range(shape[kind])] for _ in range(kernel.width)
        ]
        run, blocks = _Run(kernel), iter(range(kernel.blocks))
        self._kernel_starts[pe] = start
        ends = [Gate() for _ in seats]
        for seat, end in zip(seats, ends, strict=True):
            self._loop.start(self._run_blocks(pe, run, seat, blocks, start, end), start)
        yield from ends
        finish = max(end.time for end in ends)
        agent.note(KERNEL, start, finish)
        yield finish
        for seat in seats:
            for kind, number in seat:
                heappush(pools[kind], number)
        if pe in self._returns:
            self._loop.open(self._returns.pop(pe), finish)

    def _lend_cores(self, pe: int, pools: dict[str, list[int]], time: int) -> None:
        """The kernels that hold the cores wait for this one, which got them first in the run."""
        for pool in pools.values():
            first = max(pool, default=0) + 100
            pool.extend(range(first, first + 100))
            heapify(pool)
        self._loop.open(self._returns.pop(pe), time)

    def _run_blocks(
        self, pe: int, run: _Run, seat: list[CoreId], blocks: Iterator[int], time: int, end: Gate
    ) -> Process:
        """One block's cores take the launch's next block whenever they are all free."""
        kernel = run.kernel
        for block in blocks:
            cores = [(CUBE, block)] * kernel.cubes_per_block
            cores += [(VECTOR, block * kernel.vectors_per_block + sub) for sub in range(kernel.vectors_per_block)]
            ends = []
            for core, (kind, number) in zip(cores, seat, strict=True):
                if core in kernel.tapes:
                    track = self._timeline.track(pe, kind, number)
                    agent = Agent(self._stage, pe, _rates_of(kernel.chip), track, time, run, core)
                    self._latest[pe, f"{kind} {core[1]}"] = agent
                    ends.append(Gate())
                    self._loop.start(agent.play(kernel.tapes[core], ends[-1]), time)
            yield from ends
            time = max([time, *(end.time for end in ends)])
            yield time
        self._loop.open(end, time)

    # Between the cores of a launch

    def _core_barrier(self, agent: Agent, step: CoreBarrier) -> Process:
        start, barrier = agent.ready(0), agent.run.barriers[step.key]
        if barrier.arrive(agent.ready(PIPES)) == step.expected:
            time = barrier.latest + agent.rates.costs.of("core barrier")
            for meeting in step.meetings:
                gate = self._arrive(agent, meeting, time)
                yield gate
                time = gate.time
            self._loop.open(barrier.gate, time)
        yield from agent.wait_at(barrier.gate, start)

    def _raise(self, agent: Agent, step: Raise) -> Process:
        run, lane = agent.run, agent.lane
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
        run, receiver = agent.run, None if step.is_anyones else agent.core
        start = agent.ready(1 << agent.lane)
        yield start
        run.counts["lowered", step.flag, receiver] += 1
        yield from agent.wait_at(run.flags[step.flag, receiver, run.counts["lowered", step.flag, receiver]], start)

    # Between PEs

    def _meet(self, agent: Agent, step: Meeting) -> Process:
        start = agent.ready(0)
        yield start
        yield from agent.wait_at(self._arrive(agent, step, start), start)

    def _arrive(self, agent: Agent, step: Meeting, time: int) -> Gate:
        meeting = self._meetings[step.key, step.members]
        meeting.sends += [(agent.pe, *send, agent.label) for send in step.sends]
        if meeting.arrive(time) == sum(pe in self._logs for pe in step.members):
            start = end = meeting.latest
            if len(step.members) > 1:
                is_wide = any(self._stage.is_far(step.members[0], pe) for pe in step.members)
                start = end = (
                    start + agent.rates.costs.of("team barrier") + is_wide * agent.rates.costs.of("between servers")
                )
            for source, target, nbytes, label in sorted(meeting.sends):
                end = max(end, self._stage.send(agent.rates, source, target, nbytes, start, label))
            self._loop.open(meeting.gate, end)
            del self._meetings[step.key, step.members]
        return meeting.gate


@cache
def _rates_of(chip_name: str) -> Rates:
    return Rates(costs_of(chip_name))


def _with_cores(tape: Tape) -> list[Tape]:
    return [tape, *(core for step in tape.shared if type(step) is Kernel for core in step.tapes.values())]


def _shared_steps(tape: Tape) -> Iterator[Any]:
    for step in tape.shared:
        if type(step) is Kernel:
            for _, core in sorted(step.tapes.items()):
                yield from core.shared
        else:
            yield step
