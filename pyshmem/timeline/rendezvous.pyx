"""The steps of a timeline at which agents come together: launches, posts, and meetings of cores and of PEs."""

cimport cython
from libc.math cimport llrint
from libc.stdint cimport int64_t

from pyshmem.timeline.legs cimport BY_LAUNCH, BY_LINK, BY_SYNC, Doer
from pyshmem.timeline.playback cimport KERNEL, LAUNCH, Demand, Playback, TimedAgent
from pyshmem.timeline.resources cimport Rates
from pyshmem.timeline.simulation cimport Gate, Moment, later

from functools import partial
from heapq import heapify, heappop, heappush

from pyshmem.timeline.steps import PIPES


@cython.final
cdef class Pool:
    """One PE's cores of one kind."""

    cdef str kind
    cdef list free  # a heap
    cdef dict tracks

    def __init__(self, str kind, int count):
        self.kind, self.free, self.tracks = kind, list(range(count)), {}


@cython.final
cdef class Launches:
    """`kinds` names the cube cores and the vector cores, and `rates_of` takes the name of a chip."""

    cdef Playback playback
    cdef object rates_of
    cdef tuple kinds
    cdef dict pools  # by PE and chip
    cdef dict returns  # of cores, next, by PE
    cdef readonly dict starts  # the latest, by PE
    cdef readonly dict agents  # the latest, by PE and core
    cdef readonly dict loads  # by kernel: its launches, and the picoseconds of the fields of `format.KernelLoad`

    def __init__(self, Playback playback not None, tuple kinds not None, rates_of):
        self.playback, self.kinds, self.rates_of = playback, kinds, rates_of
        self.pools, self.returns, self.starts, self.agents, self.loads = {}, {}, {}, {}, {}

    def play(self, TimedAgent agent not None, kernel):
        cdef Rates rates = self.rates_of(kernel.chip)
        cdef Moment start = agent.ready(0), finish
        cdef Demand run = Demand()
        cdef int width = kernel.width, n_cubes = kernel.cubes_per_block, n_vectors = kernel.vectors_per_block
        cdef Pool cubes, vectors, pool
        cdef Gate gate
        start = self.playback.legs.add(start, start.time + rates.launch, agent.doer, BY_LAUNCH)
        agent.wait_until(start, LAUNCH)
        yield start.time
        cubes, vectors = pools = self.pools_of(agent.pe, kernel.chip, rates)
        while len(cubes.free) < width * n_cubes or len(vectors.free) < width * n_vectors:
            gate = self.returns.setdefault(agent.pe, Gate())
            gate.give_up = partial(self.lend_cores, agent.pe, pools, start)
            yield gate
            agent.wait_until(gate.moment)
            start = agent.ready(0)
        self.starts[agent.pe], finish = start.time, start
        cdef list seats = [], ends = [], needs = [cubes] * n_cubes + [vectors] * n_vectors
        blocks = iter(range(kernel.blocks))
        for _ in range(width):
            seat, gate = [(pool, heappop(pool.free)) for pool in needs], Gate.__new__(Gate)
            self.playback.loop.start(self.run_blocks(agent.pe, rates, kernel, run, seat, blocks, start, gate), start.time)
            seats += seat
            ends.append(gate)
        for gate in ends:
            yield gate
            finish = later(finish, gate.moment)
        agent.wait_until(finish, KERNEL)
        self.count(kernel.name, rates.costs.chip, run, finish.time - start.time)
        yield finish.time
        for pool, number in seats:
            heappush(pool.free, number)
        if agent.pe in self.returns:
            self.playback.loop.open(self.returns.pop(agent.pe), finish)

    cdef count(self, name, chip, Demand run, int64_t duration):
        cdef int64_t link = 0, cubes = chip.cube_cores, vectors = chip.vector_cores, busy
        cdef Py_ssize_t at
        for busy in run.links.values():
            link = max(link, busy)
        figures = 1, duration, run.memory, run.l2, link, run.cube // cubes, run.vector // vectors
        cdef list totals = self.loads.setdefault(name, [0] * len(figures))
        for at, figure in enumerate(figures):
            totals[at] += figure

    cdef tuple pools_of(self, pe, chip_name, Rates rates):
        pools = self.pools.get((pe, chip_name))
        if pools is None:
            chip = rates.costs.chip
            pools = Pool(self.kinds[0], chip.cube_cores), Pool(self.kinds[1], chip.vector_cores)
            self.pools[pe, chip_name] = pools
        return pools

    def lend_cores(self, pe, tuple pools, Moment time):
        """The kernels that hold the cores wait for this one, which got them first in the run."""
        cdef Pool pool
        for pool in pools:
            first = max(pool.free, default=0) + 100
            pool.free.extend(range(first, first + 100))
            heapify(pool.free)
        self.playback.loop.open(self.returns.pop(pe), time)

    def run_blocks(self, pe, Rates rates, kernel, Demand run, list seat, blocks, Moment time, Gate end):
        """One block's cores take the launch's next block whenever they are all free."""
        cdef int64_t block, at, n_cubes = kernel.cubes_per_block, n_vectors = kernel.vectors_per_block
        cdef dict tapes = kernel.tapes
        cdef Pool pool
        cdef Gate gate
        cdef TimedAgent agent
        for block in blocks:
            ends = []
            for at in range(len(seat)):
                pool, number = seat[at]
                core = pool.kind, block if at < n_cubes else block * n_vectors + at - n_cubes
                if core in tapes:
                    if number not in pool.tracks:
                        pool.tracks[number] = self.playback.track(pe, pool.kind, number)
                    agent = self.agents[pe, core] = TimedAgent(self.playback, pe, rates, pool.tracks[number])
                    agent.run = run
                    agent.hold(1, time)
                    ends.append(Gate.__new__(Gate))
                    self.playback.loop.start(agent.play(tapes[core], ends[-1]), time.time)
            for gate in ends:
                yield gate
                time = later(time, gate.moment)
            yield time.time
        self.playback.loop.open(end, time)


@cython.final
cdef class PostsOfKey:
    """They may be played in any order."""

    cdef dict early  # gates with the moments of those that have overtaken an earlier one
    cdef dict gates  # by how many have come
    cdef Py_ssize_t count
    cdef Moment latest

    def __init__(self):
        self.early, self.gates = {}, {}

    cdef Gate gate(self, count):
        return self.gates.setdefault(count, Gate.__new__(Gate))


@cython.final
cdef class Posts:
    """What orders one agent after others: cross-core flags, events, and the work of streams."""

    cdef Playback playback
    cdef dict by_key

    def __init__(self, Playback playback not None):
        self.playback, self.by_key = playback, {}

    cdef PostsOfKey of(self, TimedAgent agent, step):
        key = agent.pe, step.key
        if key not in self.by_key:
            self.by_key[key] = PostsOfKey()
        return self.by_key[key]

    def post(self, TimedAgent agent not None, step):
        cdef PostsOfKey posts = self.of(agent, step)
        cdef Gate own = Gate.__new__(Gate)
        own.moment, posts.early[step.number] = agent.ready(step.lanes), own
        while posts.count in posts.early:
            posts.latest = later(posts.latest, (<Gate>posts.early.pop(posts.count)).moment)
            posts.count += 1
            self.playback.loop.open(posts.gate(posts.count), posts.latest)
        return ()

    def wait(self, TimedAgent agent not None, step):
        cdef Gate gate = self.of(agent, step).gate(step.posts)
        cdef int64_t delay = llrint(agent.rates.of[<int>step.delay])
        yield gate
        agent.wait_until(self.playback.legs.add(gate.moment, gate.moment.time + delay, agent.doer, BY_SYNC))


@cython.final
cdef class Arrivals:
    """Those who have come to a barrier, and who was the last."""

    cdef Gate gate
    cdef Moment latest
    cdef Doer last
    cdef int count, expected
    cdef list sends  # source, target, bytes, label and track

    def __init__(self, int expected):
        self.gate, self.expected, self.sends = Gate(), expected, []

    cdef bint arrive(self, TimedAgent agent, Moment moment) noexcept:
        """Whether all are here now."""
        if not self.count or moment.time > self.latest.time:
            self.latest, self.last = moment, agent.doer
        self.count += 1
        return self.count == self.expected


@cython.final
cdef class Meetings:
    """Barriers of cores, and barriers and collectives of teams. Members that have no tapes are not waited for."""

    cdef Playback playback
    cdef dict under_way

    def __init__(self, Playback playback not None):
        self.playback, self.under_way = playback, {}

    def of_cores(self, TimedAgent agent not None, step):
        cdef Moment end
        cdef Gate gate
        key = agent.run, step.key
        cdef Arrivals arrivals = self.under_way.get(key)
        if arrivals is None:
            arrivals = self.under_way[key] = Arrivals(step.expected)
        if arrivals.arrive(agent, agent.ready(PIPES)):
            del self.under_way[key]
            end = arrivals.latest
            end = self.playback.legs.add(end, end.time + agent.rates.core_barrier, arrivals.last, BY_SYNC)
            for meeting in step.meetings:
                gate = self.arrive(agent, meeting, end)
                yield gate
                end = gate.moment
            self.playback.loop.open(arrivals.gate, end)
        yield arrivals.gate
        agent.wait_until(arrivals.gate.moment)

    def of_pes(self, TimedAgent agent not None, meeting):
        yield agent.ready(0).time
        cdef Gate gate = self.arrive(agent, meeting, agent.ready(0))
        yield gate
        agent.wait_until(gate.moment)

    cdef Gate arrive(self, TimedAgent agent, meeting, Moment moment):
        cdef tuple members = meeting.members
        key = meeting.key, members
        cdef Arrivals arrivals = self.under_way.get(key)
        if arrivals is None:
            arrivals = self.under_way[key] = Arrivals(len(self.playback.servers.keys() & members))
        for target, nbytes in meeting.sends:
            arrivals.sends.append((agent.pe, target, nbytes, agent.doer.label, agent.doer.track))
        if arrivals.arrive(agent, moment):
            self.playback.loop.open(arrivals.gate, self.end_of(arrivals, members, agent.rates))
            del self.under_way[key]
        return arrivals.gate

    cdef Moment end_of(self, Arrivals arrivals, tuple members, Rates rates) except *:
        cdef Playback playback = self.playback
        cdef Moment start = arrivals.latest, end
        cdef int64_t delay = 0, passed
        if len(members) > 1:
            is_wide = True in [playback.is_far(members[0], pe) for pe in members]
            delay = rates.team_barrier + is_wide * rates.between_servers
        start = end = playback.legs.add(start, start.time + delay, arrivals.last, BY_SYNC)
        for source, target, nbytes, label, track in sorted(arrivals.sends):
            passed = playback.cross(rates, playback.path(rates, source, target), nbytes, start.time, False, label, None)
            if passed > end.time:
                end = playback.legs.add(start, passed, Doer(track, 0, label), BY_LINK)
        return end
