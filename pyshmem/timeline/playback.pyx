"""Playing one agent's tape: the clocks of its lanes, its transfers over links, and its waits for words."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport llrint

from pyshmem.timeline.landings cimport Landing, WindowWords, Word, Words
from pyshmem.timeline.simulation cimport Gate, Simulation
from pyshmem.timeline.tape cimport (
    LANES, NO_UPDATE, RUN, SET, SHARED, FLAG_SLOTS, SMALL, TRANSFER, WAIT, Rows, Step, Tape, Transfer,
)

from functools import partial

cdef extern from "Python.h":
    void *PyMem_Calloc(size_t count, size_t size)

cdef extern from *:
    int lowest_bit "__builtin_ctz"(unsigned mask)

cdef enum:
    EVERY_LANE = (1 << LANES) - 1


@cython.final
cdef class Rates:
    """The few of a chip's costs that playing needs."""

    def __init__(self, costs):
        self.costs, self.link, self.network = costs, costs.ps["link"], costs.ps["network"]
        self.is_switched = costs.chip.generation == "A3"
        self.launch, self.team_barrier = costs.of("launch"), costs.of("team barrier")
        self.write, self.remote_read = costs.of("write"), costs.of("remote read")
        self.scalar_read, self.between_servers = costs.of("scalar read"), costs.of("between servers")


@cython.final
cdef class ModelledLink:
    """It carries one transfer at a time."""

@cython.final
cdef class Path:
    """From one PE to another. A PE has one port to all other servers.

    Within a server there is a link for each ordered pair, or, on an A3, one from each PE to a switch.
    """

@cython.final
cdef class Playback:
    """What all agents share. `handlers` is to hold, for each type of shared step, its process for an agent."""

    def __init__(self, Simulation loop not None, Words words not None, timeline, dict servers not None):
        self.loop, self.words, self.servers, self.handlers = loop, words, servers, {}
        self.spans, self.arrows, self.track = timeline.rows, timeline.arrows, timeline.track
        self.paths, self.ports = {}, {}

    cdef bint is_far(self, one, other) except -1:
        return one in self.servers and other in self.servers and self.servers[one] != self.servers[other]

    def traffic(self):
        """Bytes, by source, target and whether they leave a server."""
        cdef Path path
        totals = {}
        for path in self.paths.values():
            totals[path.source, path.target, path.is_far] = path.nbytes
        return totals

    cdef Path path(self, int source, int target, bint is_switched):
        key = <int64_t>source << 24 | target
        cdef Path path = self.paths.get(key)
        if path is None:
            path = self.paths[key] = Path()
            path.source, path.target, path.is_far, path.tracks = source, target, self.is_far(source, target), [-1, -1]
            path.link = ModelledLink()
            if path.is_far or is_switched:
                path.link = self.ports.setdefault((source, path.is_far), path.link)
        return path

    cdef int64_t cross(self, Rates rates, Path path, int64_t nbytes, int64_t start, bint is_pulled, int label) except -1:
        """Send bytes over a link, behind those that it carries already. Returns when the last has passed.

        More than a signal's bytes show on a track of the end that made the call.
        """
        start = max(start, path.link.free)
        path.link.free = start + llrint(nbytes * (rates.network if path.is_far else rates.link))
        path.nbytes += nbytes
        if nbytes > SMALL:
            if path.tracks[is_pulled] < 0:
                name = f"link from PE {path.source}" if is_pulled else f"link to PE {path.target}"
                path.tracks[is_pulled] = self.track(path.target if is_pulled else path.source, name)
            self.show(path.tracks[is_pulled], 0, start, path.link.free, label, nbytes, LINK)
        return path.link.free

    cdef int show(self, int track, int lane, int64_t start, int64_t end, int label, int64_t size, int kind) except -1:
        cdef int64_t *row
        if label >= 0:
            row = self.spans.append()
            row[0], row[1], row[2], row[3], row[4], row[5], row[6] = track, lane, start, end, label, size, kind
        return 0


@cython.final
cdef class TimedAgent:
    """When each lane of a thread, a stream or a core is next idle. Lane 0 issues every step, so none starts earlier."""

    def __init__(self, Playback playback not None, int pe, Rates rates not None, int track, int64_t start, run=None, core=None):
        self.playback, self.pe, self.rates, self.track, self.run, self.core = playback, pe, rates, track, run, core
        self.hold(EVERY_LANE, start)

    def __dealloc__(self):
        PyMem_Free(self.flags)

    cpdef int64_t ready(self, unsigned lanes) noexcept:
        """When a step that needs the lanes in this mask can start."""
        cdef int64_t latest = self.times[0]
        lanes &= EVERY_LANE
        while lanes:
            latest = max(latest, self.times[lowest_bit(lanes)])
            lanes &= lanes - 1
        return latest

    cdef void hold(self, unsigned lanes, int64_t until) noexcept:
        while lanes:
            self.times[lowest_bit(lanes)] = max(until, self.times[lowest_bit(lanes)])
            lanes &= lanes - 1

    cdef int note(self, int kind, int64_t start, int64_t end, int64_t size=0) except -1:
        """Hold the step's lane until `end`, and show why."""
        self.times[self.lane] = max(end, self.times[self.lane])
        return self.playback.show(self.track, self.lane, start, end, self.label, size, kind) if end > start else 0

    def wait_at(self, Gate gate not None, int64_t start, int64_t delay=0):
        yield gate
        self.note(WAITING, start, gate.time + delay)

    def play(self, Tape tape not None, Gate end=None):
        """The agent's process. It opens `end` once every lane is idle."""
        cdef Py_ssize_t position = 0, shared = 0, transfers = 0
        cdef Step step
        cdef Transfer transfer
        cdef int64_t start
        while position < tape.length():
            step = tape.step_at(position)[0]
            position += 1
            self.lane, self.label = step.lane, step.label
            if step.op == TRANSFER:
                transfer = tape.transfer_at(transfers)[0]
                start = self.ready(transfer.lanes)
                if transfer.source != transfer.target:
                    yield start
                self.transfer(&step, &transfer, tape.operands[transfers], start)
                transfers += 1
            elif step.op == SHARED:
                subject = tape.shared[shared]
                shared += 1
                yield from self.playback.handlers[type(subject)](self, subject)
            else:
                self.play_alone(&step)
        if end is not None:
            self.playback.loop.open(end, self.ready(EVERY_LANE))

    cdef int play_alone(self, Step *step) except -1:
        cdef int64_t start = max(self.times[0], self.times[step.lane])
        if step.op == RUN:
            self.times[step.lane] = start + step.amount
            return self.playback.show(self.track, step.lane, start, start + step.amount, step.label, step.size, WORK)
        if (step.op == SET or step.op == WAIT) and not self.flags:
            self.flags = <int64_t *>PyMem_Calloc(FLAG_SLOTS, sizeof(int64_t))
            if not self.flags:
                raise MemoryError
        if step.op == SET:
            self.flags[step.amount] = max(start, self.flags[step.amount])
            return 0
        cdef int64_t end = self.flags[step.amount] if step.op == WAIT else self.ready(step.amount)
        return self.note(WAITING, start, end) if end > start else 0

    cdef int transfer(self, Step *step, Transfer *transfer, operand, int64_t start) except -1:
        cdef int64_t end = start + step.amount, passed
        cdef Path path
        cdef Landing landing
        cdef bint is_pulled = transfer.source != self.pe
        if transfer.source != transfer.target:
            path = self.playback.path(transfer.source, transfer.target, self.rates.is_switched)
            passed = self.playback.cross(self.rates, path, step.size, start, is_pulled, step.label)
            end = max(end, passed + (self.rates.remote_read if is_pulled else self.rates.write))
            end += path.is_far * self.rates.between_servers
        self.hold(transfer.lanes, end)
        self.note(WORK, start, end, step.size)
        if transfer.update.operation != NO_UPDATE and (words := self.playback.words.under(&transfer.update)):
            landing = Landing.__new__(Landing)
            landing.time, landing.start, landing.track, landing.lane = end, start, self.track, step.lane
            landing.update, landing.operand, landing.words = transfer.update, operand, words
            self.playback.loop.start(landing, end)
        return 0

    def wait_for_words(self, wait):
        cdef int comparison = wait.comparison
        cdef bint needs_all = wait.needs_all, is_read = wait.is_read, is_stuck = False
        cdef int64_t start = self.ready(1 << self.lane)
        cdef Py_ssize_t position
        cdef Word word
        cdef Gate gate
        cdef list unmet, causes = [], pending = self.updated_words(wait)
        if is_read and not pending:
            return
        yield start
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
            is_stuck = gate.time == -1
        self.end_wait(start, causes if needs_all or not causes else [min(causes, key=time_of)], is_read)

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

    cdef int end_wait(self, int64_t start, list causes, bint is_read) except -1:
        """An arrow leads from the start of each update to the end of the wait."""
        cdef Landing cause
        cdef int64_t end = start
        for cause in causes:
            end = max(end, cause.time)
        if is_read and end == start:
            return 0
        end += 0 if is_read else self.rates.scalar_read
        self.note(WAITING, start, end)
        for cause in causes:
            row = self.playback.arrows.append()
            row[0], row[1], row[2], row[3], row[4], row[5] = cause.track, cause.lane, cause.start, self.track, self.lane, end
        return 0


def time_of(Landing landing not None):
    return landing.time


def give_up(Simulation loop not None, Gate gate not None):
    loop.open(gate, -1)
