"""Playing every PE's tapes together, which gives each step its start and its end."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from typing import Any

from pyshmem.fabric.hang_report import Row
from pyshmem.machine.pipes import ALL, CUBE, VECTOR
from pyshmem.native.scribe import SMALL
from pyshmem.native.tape import WAITING, WORK, Clocks, Tape
from pyshmem.trace._costs import Costs, costs_of
from pyshmem.trace._simulation import Gate, Process, Simulation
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
    Transfer,
    WordsWait,
    without_collection,
)
from pyshmem.trace._timeline import KERNEL, LAUNCH, LINK, Arrow, Timeline
from pyshmem.trace._words import Landing, Words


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


class _Agent:
    def __init__(self, pe: int, costs: Costs, clocks: Clocks, run: Any = None, core: CoreId = ("", 0)) -> None:
        self.pe, self.costs, self.clocks, self.core = pe, costs, clocks, core
        self.run: _Run = run  # None on the host and on streams


class _Model:
    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = {log.pe: log for log in logs}
        self._timeline = Timeline(logs)
        self._loop = Simulation()
        steps = [step for log in logs for tape in log.tapes.values() for step in _shared_steps(tape)]
        self._words = Words(
            [step for step in steps if type(step) is WordsWait],
            [step.update for step in steps if type(step) is Transfer and step.update],
        )
        self._posts: dict[object, Gate] = defaultdict(Gate)
        self._meetings: dict[object, _Gathering] = defaultdict(_Gathering)
        self._links: dict[tuple[int, int], int] = {}  # when each is free
        self._seats: dict[tuple[int, str, str], list[int]] = {}  # the free cores, by PE, chip and kind
        self._returns: dict[int, Gate] = defaultdict(Gate)  # of cores, next, by PE
        self._latest: dict[tuple[int, str], Clocks] = {}  # by PE and by the name that reports give the agent
        self._kernel_starts: dict[int, int] = {}  # the latest, by PE
        self._players: dict[type, Any] = {
            Post: self._post,
            Await: self._await,
            Kernel: self._launch,
            Meeting: self._meet,
            CoreBarrier: self._core_barrier,
            Raise: self._raise,
            Lower: self._lower,
            Transfer: self._transfer,
            WordsWait: self._wait_for_words,
        }

    def run(self, stuck: Sequence[Row]) -> Timeline:
        for pe, log in sorted(self._logs.items()):
            for name, tape in sorted(log.tapes.items()):
                clocks = Clocks(tape, 0, self._timeline.track(pe, name), self._timeline.rows)
                self._latest[pe, name] = clocks
                self._loop.start(self._play(_Agent(pe, costs_of(log.chip), clocks)), 0)
        self._loop.run()
        self._timeline.finish([(row.pe, *self._stop_of(row), (row.doing, *row.site)) for row in stuck if row.site])
        return self._timeline

    def _stop_of(self, row: Row) -> tuple[int, int]:
        """The track of an agent that hangs, and the time since when."""
        name = row.agent if row.number is None else f"{row.agent} {row.number}"
        is_core = row.agent in (CUBE, VECTOR)
        began = self._kernel_starts.get(row.pe, 0) * is_core
        if (row.pe, name) in self._latest:
            clocks = self._latest[row.pe, name]
            return clocks.track, max(clocks.ready(0), began)
        if is_core and isinstance(row.number, int):
            return self._timeline.track(row.pe, row.agent, row.number), began
        return self._timeline.track(row.pe, name), began

    def _play(self, agent: _Agent) -> Process:
        clocks = agent.clocks
        while (step := clocks.advance()) is not None:
            yield from self._players[type(step)](agent, step)

    def _note(self, agent: _Agent, kind: int, start: int, end: int, size: int = 0, lane: int | None = None) -> None:
        """Hold a lane until `end`, and show why."""
        clocks = agent.clocks
        lane = clocks.lane if lane is None else lane
        clocks.hold(1 << lane, end)
        if end > start:
            self._timeline.rows.add(clocks.track, lane, start, end, clocks.label, size, kind)

    def _wait_at(self, agent: _Agent, gate: Gate, start: int) -> Process:
        yield gate
        assert gate.time is not None
        self._note(agent, WAITING, start, gate.time)

    # Streams and launches

    def _post(self, agent: _Agent, step: Post) -> Process:
        self._loop.open(self._posts[agent.pe, step.key], agent.clocks.ready(EVERY_LANE))
        yield from ()

    def _await(self, agent: _Agent, step: Await) -> Process:
        return self._wait_at(agent, self._posts[agent.pe, step.key], agent.clocks.ready(0))

    def _launch(self, agent: _Agent, kernel: Kernel) -> Process:
        pe, costs, asked = agent.pe, costs_of(kernel.chip), agent.clocks.ready(0)
        start = asked + costs.of("launch")
        self._note(agent, LAUNCH, asked, start)
        yield start
        pools = {
            kind: self._seats.setdefault((pe, kernel.chip, kind), list(range(count)))
            for kind, count in ((CUBE, costs.chip.cube_cores), (VECTOR, costs.chip.vector_cores))
        }
        shape = {CUBE: kernel.cubes_per_block, VECTOR: kernel.vectors_per_block}
        while any(len(pools[kind]) < kernel.width * shape[kind] for kind in shape):
            gate = self._returns[pe]
            gate.give_up = partial(self._lend_cores, pe, pools, start)
            yield from self._wait_at(agent, gate, start)
            start = agent.clocks.ready(0)
        seats = [
            [(kind, heappop(pools[kind])) for kind in shape for _ in range(shape[kind])] for _ in range(kernel.width)
        ]
        run, blocks = _Run(kernel), iter(range(kernel.blocks))
        self._kernel_starts[pe] = start
        ends = [Gate() for _ in seats]
        for seat, end in zip(seats, ends, strict=True):
            self._loop.start(self._run_blocks(pe, run, seat, blocks, start, end), start)
        yield from ends
        finish = max(end.time or 0 for end in ends)
        self._note(agent, KERNEL, start, finish)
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
                    clocks = Clocks(kernel.tapes[core], time, track, self._timeline.rows)
                    self._latest[pe, f"{kind} {core[1]}"] = clocks
                    ends.append(Gate())
                    self._loop.start(
                        self._run_core(_Agent(pe, costs_of(kernel.chip), clocks, run, core), ends[-1]), time
                    )
            yield from ends
            time = max([time, *(end.time or 0 for end in ends)])
            yield time
        self._loop.open(end, time)

    def _run_core(self, agent: _Agent, end: Gate) -> Process:
        yield from self._play(agent)
        self._loop.open(end, agent.clocks.ready(EVERY_LANE))

    # Between the cores of a launch

    def _core_barrier(self, agent: _Agent, step: CoreBarrier) -> Process:
        start, barrier = agent.clocks.ready(0), agent.run.barriers[step.key]
        if barrier.arrive(agent.clocks.ready(PIPES)) == step.expected:
            time = barrier.latest + agent.costs.of("core barrier")
            for meeting in step.meetings:
                gate = self._arrive(agent, meeting, time)
                yield gate
                time = gate.time or 0
            self._loop.open(barrier.gate, time)
        yield from self._wait_at(agent, barrier.gate, start)

    def _raise(self, agent: _Agent, step: Raise) -> Process:
        run, lane = agent.run, agent.clocks.lane
        time = agent.clocks.ready(PIPES if lane == ALL else 1 << lane)
        yield time
        if step.senders:
            raised = run.raised[step]
            raised[agent.core].append(time)
            if len(raised) < len(step.senders) or not all(raised.values()):
                return
            time = max([times.popleft() for times in raised.values()])
        is_barrier = len(step.senders) > 1 and set(step.senders) <= set(step.receivers)
        time += agent.costs.of("core barrier" if is_barrier else "cross-core flag")
        for receiver in step.receivers:
            run.counts["raised", step.flag, receiver] += 1
            gate = run.flags[step.flag, receiver, run.counts["raised", step.flag, receiver]]
            self._loop.open(gate, time)

    def _lower(self, agent: _Agent, step: Lower) -> Process:
        run, receiver = agent.run, None if step.is_anyones else agent.core
        start = agent.clocks.ready(1 << agent.clocks.lane)
        yield start
        run.counts["lowered", step.flag, receiver] += 1
        yield from self._wait_at(
            agent, run.flags[step.flag, receiver, run.counts["lowered", step.flag, receiver]], start
        )

    # Between PEs

    def _meet(self, agent: _Agent, step: Meeting) -> Process:
        start = agent.clocks.ready(0)
        yield start
        yield from self._wait_at(agent, self._arrive(agent, step, start), start)

    def _arrive(self, agent: _Agent, step: Meeting, time: int) -> Gate:
        meeting = self._meetings[step.key, step.members]
        meeting.sends += [(agent.pe, *send, agent.clocks.label) for send in step.sends]
        if meeting.arrive(time) == sum(pe in self._logs for pe in step.members):
            start = end = meeting.latest
            if len(step.members) > 1:
                is_wide = any(self._is_far(step.members[0], pe) for pe in step.members)
                start = end = start + agent.costs.of("team barrier") + is_wide * agent.costs.of("between servers")
            for source, target, nbytes, label in sorted(meeting.sends):
                end = max(end, self._cross(agent.costs, source, target, nbytes, start, source, label))
            self._loop.open(meeting.gate, end)
            del self._meetings[step.key, step.members]
        return meeting.gate

    def _is_far(self, one: int, other: int) -> bool:
        logs = self._logs
        return one in logs and other in logs and logs[one].server != logs[other].server

    def _cross(self, costs: Costs, source: int, target: int, nbytes: int, start: int, pe: int, label: int) -> int:
        """Send bytes over a link, behind those that it carries already. Returns when the last has passed.

        A server has a link for each ordered pair of its PEs. A PE has one port to all other servers. More than a
        signal's bytes show on a track of `pe`, the end that made the call.
        """
        is_far = self._is_far(source, target)
        link = source, -1 if is_far else target
        start = max(start, self._links.get(link, 0))
        end = self._links[link] = start + round(nbytes * costs.ps["network" if is_far else "link"])
        self._timeline.links[source, target, is_far] += nbytes
        if nbytes > SMALL:
            track = self._timeline.track(pe, f"link to PE {target}" if pe == source else f"link from PE {source}")
            self._timeline.rows.add(track, 0, start, end, label, nbytes, LINK)
        return end

    def _transfer(self, agent: _Agent, step: Transfer) -> Process:
        clocks, costs = agent.clocks, agent.costs
        start = clocks.ready(step.lanes)
        end = start + step.duration
        if step.source != step.target:
            yield start
            latency = costs.of("write" if step.source == agent.pe else "remote read")
            passed = self._cross(costs, step.source, step.target, step.nbytes, start, agent.pe, clocks.label)
            end = max(end, passed + latency)
            end += self._is_far(step.source, step.target) * costs.of("between servers")
        clocks.hold(step.lanes, end)
        self._note(agent, WORK, start, end, step.nbytes)
        if step.update is not None and self._words.under(step.update):
            self._loop.start(self._land(Landing(end, step.update, (clocks.track, clocks.lane, start))), end)

    def _land(self, landing: Landing) -> Process:
        for word in self._words.under(landing.update):
            word.land(landing)
            waiters, word.waiters = word.waiters, []
            for gate in waiters:
                self._loop.open(gate, landing.time)
        yield from ()

    def _wait_for_words(self, agent: _Agent, step: WordsWait) -> Process:
        clocks, comparison = agent.clocks, step.comparison
        start = clocks.ready(1 << clocks.lane)
        pending = [(self._words[place], value) for place, value in step.words]
        pending = [(word, value) for word, value in pending if word.landings or any(word.coming.values())]
        if step.is_read and not pending:
            return
        yield start
        for word, value in pending:
            word.begin_wait(comparison, value, agent.run, agent)
        causes: list[Landing] = []
        is_stuck = False
        while pending:
            unmet = []
            for word, value in pending:
                position = word.satisfying(comparison, value)
                if position is None and step.needs_all and (is_stuck or not word.may_yet_satisfy(comparison, value)):
                    position = len(word.landings) - 1  # it did not start at 0, or was not cleared after all
                if position is None:
                    unmet.append((word, value))
                elif position >= 0:
                    causes.append(word.landings[position])
                    if step.needs_all or len(causes) == 1:
                        word.use(position)
            if not unmet or (not step.needs_all and (causes or is_stuck)):
                break
            pending, gate = unmet, Gate()
            gate.give_up = partial(self._loop.open, gate, -1)
            for word, _ in pending:
                word.waiters.append(gate)
            yield gate
            is_stuck = gate.time == -1
        if not step.needs_all:
            causes = sorted(causes, key=lambda cause: cause.time)[:1]
        end = max([start, *(cause.time for cause in causes)])
        if step.is_read and end == start:
            return
        end += 0 if step.is_read else agent.costs.of("scalar read")
        self._note(agent, WAITING, start, end)
        self._timeline.arrows += [Arrow(*cause.origin, clocks.track, clocks.lane, end) for cause in causes]


def _shared_steps(tape: Tape) -> Iterator[Any]:
    for step in tape.shared:
        if type(step) is Kernel:
            for _, core in sorted(step.tapes.items()):
                yield from core.shared
        else:
            yield step
