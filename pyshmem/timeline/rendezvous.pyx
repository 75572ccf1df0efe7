"""The steps of a timeline at which many agents come together: launches, and meetings of PEs."""

cimport cython
from libc.stdint cimport int64_t

from pyshmem.timeline.playback cimport KERNEL, LAUNCH, WAITING, TimedAgent, Rates, Playback
from pyshmem.timeline.simulation cimport Gate

from functools import partial
from heapq import heapify, heappop, heappush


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

    def __init__(self, Playback playback not None, tuple kinds not None, rates_of):
        self.playback, self.kinds, self.rates_of = playback, kinds, rates_of
        self.pools, self.returns, self.starts, self.agents = {}, {}, {}, {}

    def play(self, TimedAgent agent not None, kernel):
        cdef Rates rates = self.rates_of(kernel.chip)
        cdef int64_t asked = agent.ready(0), start = asked + rates.launch, finish = 0
        cdef int width = kernel.width, n_cubes = kernel.cubes_per_block, n_vectors = kernel.vectors_per_block
        cdef Pool cubes, vectors, pool
        cdef Gate gate
        agent.note(LAUNCH, asked, start)
        yield start
        cubes, vectors = pools = self.pools_of(agent.pe, kernel.chip, rates)
        while len(cubes.free) < width * n_cubes or len(vectors.free) < width * n_vectors:
            gate = self.returns.setdefault(agent.pe, Gate())
            gate.give_up = partial(self.lend_cores, agent.pe, pools, start)
            yield gate
            agent.note(WAITING, start, gate.time)
            start = agent.ready(0)
        self.starts[agent.pe] = start
        cdef list seats = [], ends = [], needs = [cubes] * n_cubes + [vectors] * n_vectors
        run, blocks = object(), iter(range(kernel.blocks))
        for _ in range(width):
            seat, gate = [(pool, heappop(pool.free)) for pool in needs], Gate.__new__(Gate)
            self.playback.loop.start(self.run_blocks(agent.pe, rates, kernel, run, seat, blocks, start, gate), start)
            seats += seat
            ends.append(gate)
        for gate in ends:
            yield gate
            finish = max(finish, gate.time)
        agent.note(KERNEL, start, finish)
        yield finish
        for pool, number in seats:
            heappush(pool.free, number)
        if agent.pe in self.returns:
            self.playback.loop.open(self.returns.pop(agent.pe), finish)

    cdef tuple pools_of(self, pe, chip_name, Rates rates):
        pools = self.pools.get((pe, chip_name))
        if pools is None:
            chip = rates.costs.chip
            pools = Pool(self.kinds[0], chip.cube_cores), Pool(self.kinds[1], chip.vector_cores)
            self.pools[pe, chip_name] = pools
        return pools

    def lend_cores(self, pe, tuple pools, int64_t time):
        """The kernels that hold the cores wait for this one, which got them first in the run."""
        cdef Pool pool
        for pool in pools:
            first = max(pool.free, default=0) + 100
            pool.free.extend(range(first, first + 100))
            heapify(pool.free)
        self.playback.loop.open(self.returns.pop(pe), time)

    def run_blocks(self, pe, Rates rates, kernel, run, list seat, blocks, int64_t time, Gate end):
        """One block's cores take the launch's next block whenever they are all free."""
        cdef int64_t block, at, n_cubes = kernel.cubes_per_block, n_vectors = kernel.vectors_per_block
        cdef dict tapes = kernel.tapes
        cdef Pool pool
        cdef Gate gate
        for block in blocks:
            ends = []
            for at in range(len(seat)):
                pool, number = seat[at]
                core = pool.kind, block if at < n_cubes else block * n_vectors + at - n_cubes
                if core in tapes:
                    if number not in pool.tracks:
                        pool.tracks[number] = self.playback.track(pe, pool.kind, number)
                    agent = self.agents[pe, core] = TimedAgent(self.playback, pe, rates, pool.tracks[number], time, run, core)
                    ends.append(Gate.__new__(Gate))
                    self.playback.loop.start(agent.play(tapes[core], ends[-1]), time)
            for gate in ends:
                yield gate
                time = max(time, gate.time)
            yield time
        self.playback.loop.open(end, time)


@cython.final
cdef class Arrivals:
    """Those who have come to a barrier, and when the last did."""

    cdef readonly Gate gate
    cdef readonly int64_t latest
    cdef int count, expected
    cdef list sends  # source, target, bytes and label

    def __init__(self, int expected):
        self.gate, self.expected, self.sends = Gate(), expected, []

    cpdef bint arrive(self, int64_t time) noexcept:
        """Whether all are here now."""
        self.count, self.latest = self.count + 1, max(self.latest, time)
        return self.count == self.expected


@cython.final
cdef class Meetings:
    """Barriers and collectives of teams. Members that have no tapes are not waited for."""

    cdef Playback playback
    cdef dict under_way

    def __init__(self, Playback playback not None):
        self.playback, self.under_way = playback, {}

    def play(self, TimedAgent agent not None, meeting):
        cdef int64_t start = agent.ready(0)
        yield start
        cdef Gate gate = self.arrive(agent, meeting, start)
        yield gate
        agent.note(WAITING, start, gate.time)

    cpdef Gate arrive(self, TimedAgent agent, meeting, int64_t time):
        cdef tuple members = meeting.members
        key = meeting.key, members
        cdef Arrivals arrivals = self.under_way.get(key)
        if arrivals is None:
            arrivals = self.under_way[key] = Arrivals(len(self.playback.servers.keys() & members))
        for target, nbytes in meeting.sends:
            arrivals.sends.append((agent.pe, target, nbytes, agent.label))
        if arrivals.arrive(time):
            self.playback.loop.open(arrivals.gate, self.end_of(arrivals, members, agent.rates))
            del self.under_way[key]
        return arrivals.gate

    cdef int64_t end_of(self, Arrivals arrivals, tuple members, Rates rates) except -1:
        cdef int64_t start = arrivals.latest
        if len(members) > 1:
            is_wide = True in [self.playback.is_far(members[0], pe) for pe in members]
            start += rates.team_barrier + is_wide * rates.between_servers
        cdef int64_t end = start
        for source, target, nbytes, label in sorted(arrivals.sends):
            path = self.playback.path(source, target, rates.is_switched)
            end = max(end, self.playback.cross(rates, path, nbytes, start, False, label))
        return end
