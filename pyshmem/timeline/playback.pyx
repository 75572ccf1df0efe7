"""Playing one agent's tape: the clocks of its lanes, its copies and transfers, and its waits for words."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport llrint

from pyshmem.timeline.landings cimport Landing, WindowWords, Word, Words
from pyshmem.timeline.legs cimport BY_L2, BY_LATENCY, BY_LINK, BY_MEMORY, BY_PIPE, BY_SYNC
from pyshmem.timeline.resources cimport Traffic
from pyshmem.timeline.simulation cimport Gate, later
from pyshmem.timeline.tape cimport (
    COPY, FIRST_ENGINE_LANE, FLAG_SLOTS, LANES, M, MATMUL_LANE, NO_UPDATE, READS, RUN, S, SET, SHARED, SMALL, TRANSFER, V,
    WAIT, WRITES, Tape,
)

from functools import partial

cdef extern from "Python.h":
    void *PyMem_Calloc(size_t count, size_t size)

cdef extern from *:
    int lowest_bit "__builtin_ctz"(unsigned mask)

cdef enum:
    EVERY_LANE = (1 << LANES) - 1
    QUEUED = LINK + 1  # the last of format.py's ROW_KINDS


@cython.final
cdef class Demand:
    """The picoseconds for which a launch keeps each resource busy. Those of cubes and vector units are summed."""

    def __init__(self):
        self.links = {}


@cython.final
cdef class Path:
    """From one PE to another. A PE has a link to each peer or one to a switch, and one to all other servers."""

@cython.final
cdef class Playback:
    """What all agents share. `handlers` is to hold, for each type of shared step, its process for an agent."""

    def __init__(self, Simulation loop not None, Words words not None, timeline, dict servers not None):
        self.loop, self.words, self.servers, self.handlers, self.legs = loop, words, servers, {}, Legs()
        self.spans, self.arrows, self.track = timeline.rows, timeline.arrows, timeline.track
        self.paths, self.links, self.memories = {}, {}, {}

    cdef bint is_far(self, one, other) except -1:
        return one in self.servers and other in self.servers and self.servers[one] != self.servers[other]

    def traffic(self):
        """Bytes, by source, target and whether they leave a server."""
        cdef Path path
        totals = {}
        for path in self.paths.values():
            totals[path.source, path.target, path.is_far] = path.nbytes
        return totals

    cdef CachedMemory memory(self, int pe):
        memory = self.memories.get(pe)
        if memory is None:
            memory = self.memories[pe] = CachedMemory()
        return memory

    cdef Path path(self, Rates rates, int source, int target):
        key = <int64_t>source << 24 | (source * 31 + target) & 0xFFFFFF  # a dict goes by the low bits
        cdef Path path = self.paths.get(key)
        if path is None:
            path = self.paths[key] = Path()
            path.source, path.target, path.is_far, path.tracks = source, target, self.is_far(source, target), [-1, -1]
            end = "network" if path.is_far else "switch" if rates.is_switched else target
            path.link = self.links.setdefault((source, end), BandwidthQueue())
            if end == "switch":
                path.inlet = self.links.setdefault((end, target), BandwidthQueue())
        return path

    cdef int64_t cross(
        self, Rates rates, Path path, int64_t nbytes, int64_t start, bint is_pulled, int label, Demand demand
    ) except -1:
        """Send bytes over a link, behind those that it carries already. Returns when the last has passed.

        More than a signal's bytes show on a track of the end that made the call.
        """
        cdef int64_t duration = llrint(nbytes * (rates.network if path.is_far else rates.link))
        cdef int64_t first = max(start, path.link.free_from()), end = path.link.serve(first, duration)
        path.nbytes += nbytes
        if nbytes > SMALL:
            if path.tracks[is_pulled] < 0:
                name = f"link from PE {path.source}" if is_pulled else f"link to PE {path.target}"
                path.tracks[is_pulled] = self.track(path.target if is_pulled else path.source, name)
            self.show(path.tracks[is_pulled], 0, first, end, label, nbytes, LINK)
        if demand is not None:
            own = path.inlet if is_pulled and path.inlet is not None else path.link
            demand.links[own] = demand.links.get(own, 0) + duration
        return end if path.inlet is None else max(end, path.inlet.serve(start, duration))

    cdef int show(self, int track, int lane, int64_t start, int64_t end, int label, int64_t size, int kind) except -1:
        cdef int64_t *row
        if label >= 0:
            row = self.spans.append()
            row[0], row[1], row[2], row[3], row[4], row[5], row[6] = track, lane, start, end, label, size, kind
        return 0


@cython.final
cdef class TimedAgent:
    """When each lane of a thread, a stream or a core is next idle. Lane 0 issues every step, so none starts earlier."""

    def __init__(self, Playback playback not None, int pe, Rates rates not None, int track):
        cdef int lane
        self.playback, self.pe, self.rates, self.memory = playback, pe, rates, playback.memory(pe)
        self.doer.track = track
        for lane in range(LANES):
            self.free[lane] = self.done[lane] = Moment(0, -1)

    def __dealloc__(self):
        PyMem_Free(self.flags)

    def whereabouts(self):
        """Its track, and how far its scalar pipe has come."""
        return self.doer.track, self.done[S].time

    cdef Moment ready(self, unsigned lanes) noexcept:
        """When all that the lanes in this mask have been given is complete."""
        cdef Moment latest = self.done[S]
        lanes &= EVERY_LANE
        while lanes:
            latest = later(latest, self.done[lowest_bit(lanes)])
            lanes &= lanes - 1
        return latest

    cdef Moment can_start(self) noexcept:
        return later(self.free[self.doer.lane], self.done[S])

    cdef void hold(self, unsigned lanes, Moment until) noexcept:
        cdef int lane
        while lanes:
            lane = lowest_bit(lanes)
            self.free[lane], self.done[lane] = later(self.free[lane], until), later(self.done[lane], until)
            lanes &= lanes - 1

    cdef int wait_until(self, Moment end, int kind=WAITING) except -1:
        """Hold the step's lane until then, and show the part in which it is idle."""
        cdef int64_t start = max(self.done[S].time, self.done[self.doer.lane].time)
        self.hold(1 << self.doer.lane, end)
        if end.time > start:
            self.playback.show(self.doer.track, self.doer.lane, start, end.time, self.doer.label, 0, kind)
        return 0

    def play(self, Tape tape not None, Gate end=None):
        """The agent's process. It opens `end` once every lane is idle."""
        cdef Py_ssize_t position = 0, shared = 0, transfers = 0, first
        cdef Step *step
        cdef Transfer transfer
        cdef int64_t start
        while position < tape.length():
            first, step = position, tape.step_at(position)
            position += 1
            self.doer.lane, self.doer.label = step.lane, step.label
            if step.op == COPY or step.op == TRANSFER:
                while position < tape.length() and tape.step_at(position).op >= READS:
                    position += 1
                if step.op == COPY:
                    transfer.source, transfer.target, transfer.update.operation, operand = self.pe, self.pe, NO_UPDATE, None
                else:
                    transfer, operand = tape.transfer_at(transfers)[0], tape.operands[transfers]
                    transfers += 1
                start = self.start_of(step, &transfer).time
                if (position > first + 1 or transfer.source != transfer.target) and not self.playback.loop.is_next(start):
                    yield start
                self.move(tape.step_at(first), position - first - 1, &transfer, operand)
            elif step.op == SHARED:
                subject = tape.shared[shared]
                shared += 1
                yield from self.playback.handlers[type(subject)](self, subject)
            else:
                self.play_alone(step)
        if end is not None:
            self.playback.loop.open(end, self.ready(EVERY_LANE))

    cdef int play_alone(self, Step *step) except -1:
        cdef Moment start
        cdef int64_t work, end
        if step.op == RUN:
            start, work = self.ready(1 << step.lane), llrint(step.amount * self.rates.of[step.rate])
            end = start.time + llrint(self.rates.of[step.latency]) + work
            self.hold(1 << step.lane, self.playback.legs.add(start, end, self.doer, BY_PIPE))
            if self.run is not None:
                self.run.vector += work * (step.lane == V)
                self.run.cube += work * (step.lane == M or step.lane == MATMUL_LANE)
            return self.playback.show(self.doer.track, step.lane, start.time, end, step.label, step.size, WORK)
        if (step.op == SET or step.op == WAIT) and not self.flags:
            self.flags = <Moment *>PyMem_Calloc(FLAG_SLOTS, sizeof(Moment))
            if not self.flags:
                raise MemoryError
        if step.op == SET:
            self.flags[step.amount] = later(self.flags[step.amount], self.ready(1 << step.lane))
            return 0
        return self.wait_until(self.flags[step.amount] if step.op == WAIT else self.ready(step.amount))

    cdef Moment start_of(self, Step *step, Transfer *transfer) noexcept:
        return self.ready(transfer.lanes) if step.rate == self.rates.staged_number else self.can_start()

    cdef int move(self, Step *step, Py_ssize_t n_rows, Transfer *transfer, operand) except -1:
        """A copy or a transfer, whose rows follow its step. The slowest part of its way sets its pace."""
        cdef Legs legs = self.playback.legs
        cdef Rates rates = self.rates
        cdef Moment start = self.start_of(step, transfer), end
        cdef Pace pace = Pace(start.time, BY_PIPE, 0, False)
        cdef bint is_staged = step.rate == rates.staged_number, is_pulled = transfer.source != self.pe
        cdef int64_t shown = max(start.time, self.done[step.lane].time), latency = llrint(rates.of[step.latency])
        cdef int64_t own = llrint(step.size * rates.of[step.rate]), arrival
        cdef int64_t queued_until
        cdef Path path
        if n_rows:
            self.use_memory(step, n_rows, READS, transfer.source, start.time, &pace)
            self.use_memory(step, n_rows, WRITES, transfer.target, start.time, &pace)
        if is_staged:  # each piece is read and then written, and only the last one's write follows the link
            own, latency = own + max(step.amount, 1) * (latency + rates.write) - rates.write, rates.write
        elif n_rows:
            own = max(pace.requests, rates.copy)
            if step.latency == rates.local_read_number and not pace.has_missed:
                latency = rates.cached_read
        if start.time + own >= pace.end:
            pace.end, pace.bound = start.time + own, BY_PIPE
        if transfer.source != transfer.target:
            path = self.playback.path(rates, transfer.source, transfer.target)
            queued_until = path.link.free_from()
            if step.lane == S and queued_until > shown:  # the scalar pipe does no work while others use the link
                self.playback.show(self.doer.track, S, shown, queued_until, step.label, 0, QUEUED)
                shown = queued_until
            arrival = self.playback.cross(rates, path, step.size, start.time, is_pulled, step.label, self.run)
            if is_staged and is_pulled:
                arrival += rates.remote_read - rates.write
            if arrival >= pace.end:
                pace.end, pace.bound = arrival, BY_LINK
            latency += path.is_far * rates.between_servers
        end = self.free[step.lane] = legs.add(start, pace.end, self.doer, pace.bound)
        end = legs.add(end, end.time + latency, self.doer, BY_LATENCY)
        if end.time <= shown:  # a pipe's copies complete in order
            end = legs.add(self.done[step.lane], shown + rates.copy, self.doer, BY_PIPE)
        self.done[step.lane] = end
        if is_staged or step.lane == S or step.lane >= FIRST_ENGINE_LANE:
            self.hold(transfer.lanes, end)
        self.playback.show(self.doer.track, step.lane, shown, end.time, step.label, step.size, WORK)
        cdef Landing landing
        if transfer.update.operation != NO_UPDATE and (words := self.playback.words.under(&transfer.update)):
            landing = Landing.__new__(Landing)
            landing.moment, landing.start, landing.track, landing.lane = end, shown, self.doer.track, step.lane
            landing.update, landing.operand, landing.words = transfer.update, operand, words
            self.playback.loop.start(landing, end.time)
        return 0

    cdef int use_memory(self, Step *step, Py_ssize_t n_rows, int op, int pe, int64_t start, Pace *pace) except -1:
        """Pass the rows that a step reads, or those that it writes, through a PE's L2 and global memory."""
        cdef CachedMemory memory = self.memory if pe == self.pe else self.playback.memory(pe)
        cdef Rates rates = self.rates
        cdef Traffic traffic = Traffic(0, 0, 0, 0, 0, 0)
        cdef Py_ssize_t at
        for at in range(1, n_rows + 1):
            if step[at].op == op:
                memory.touch(rates, step + at, &traffic)
        if not traffic.nbytes:
            return 0
        cdef double line = traffic.nbytes * rates.of[step.rate] / (traffic.cached + traffic.missed)
        pace.requests += llrint(traffic.cached * max(line, rates.cached_line) + traffic.missed * max(line, rates.missed_line))
        pace.has_missed |= traffic.missed > 0
        cdef int64_t in_l2 = llrint(traffic.nbytes * rates.l2), in_memory = llrint(traffic.fetched * rates.memory)
        if traffic.fetched:
            in_memory += rates.jump * (traffic.first_line != self.last_missed[op == WRITES] + 1)
            self.last_missed[op == WRITES] = traffic.last_line
        cdef int64_t end = memory.l2.serve(start, in_l2)
        if end > pace.end:
            pace.end, pace.bound = end, BY_L2
        end = memory.global_memory.serve(start, in_memory)
        if end > pace.end:
            pace.end, pace.bound = end, BY_MEMORY
        if self.run is not None and pe == self.pe:
            self.run.l2 += in_l2
            self.run.memory += in_memory
        return 0

    def wait_for_words(self, wait):
        cdef int comparison = wait.comparison
        cdef bint needs_all = wait.needs_all, is_read = wait.is_read, is_stuck = False
        cdef Py_ssize_t position
        cdef Word word
        cdef Gate gate
        cdef list unmet, causes = [], pending = self.updated_words(wait)
        if is_read and not pending:
            return
        yield self.can_start().time
        for word, value in pending:
            word.begin_wait(comparison, value, self.run, self)
        while pending:
            unmet = []
            for entry in pending:
                word, value = <tuple>entry
                position = word.satisfying(comparison, value)
                if position < 0:
                    if not needs_all or (not is_stuck and word.may_yet_satisfy(comparison, value)):
                        unmet.append(entry)
                        continue
                    position = len(word.landings) - 1  # it did not start at 0, or was not cleared after all
                if position >= 0:
                    causes.append(word.landings[position])
                    if needs_all or len(causes) == 1:
                        word.used = max(word.used, position + 1)
            if not unmet or (not needs_all and (causes or is_stuck)):
                break
            pending, gate = unmet, Gate.__new__(Gate)
            gate.give_up = partial(give_up, self.playback.loop, gate)
            for word, value in pending:
                word.waiters.append(gate)
            yield gate
            is_stuck = gate.moment.time == -1
        self.end_wait(causes if needs_all or not causes else [min(causes, key=time_of)], is_read)

    cdef list updated_words(self, wait):
        """Those that anything sets, each with the value that it is compared to."""
        cdef WindowWords memory = self.playback.words.memory(wait.pe, wait.window)
        cdef Word word
        cdef list found = []
        if memory is not None:
            for address, value in zip(wait.addresses, wait.values):
                word = memory.words[address]
                if word.landings or word.n_coming:
                    found.append((word, value))
        return found

    cdef int end_wait(self, list causes, bint is_read) except -1:
        """An arrow leads from the start of each update to the end of the wait."""
        cdef Landing cause
        cdef Moment start = self.can_start(), end = start
        for cause in causes:
            end = later(end, cause.moment)
        if is_read and end.time == start.time:
            return 0
        if not is_read:
            end = self.playback.legs.add(end, end.time + self.rates.cached_read, self.doer, BY_SYNC)
        self.wait_until(end)
        for cause in causes:
            row = self.playback.arrows.append()
            row[0], row[1], row[2] = cause.track, cause.lane, cause.start
            row[3], row[4], row[5] = self.doer.track, self.doer.lane, end.time
        return 0


def time_of(Landing landing not None):
    return landing.moment.time


def give_up(Simulation loop not None, Gate gate not None):
    loop.open(gate, Moment(-1, -1))
