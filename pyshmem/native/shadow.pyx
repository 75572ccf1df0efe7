# cython: binding=False
"""What the race checker does for every instruction: remembering who touched which bytes, and the clocks of pipes."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy, memset

from pyshmem.native.address cimport Region

import sys
from functools import lru_cache

import numpy as np

cpdef enum:
    WRITE = 1
    CACHED = 2  # a scalar store that stays in its core's cache
    PACKED = 4  # a scalar store that writes its line back at once
    STAGING = 8  # a transfer's own use of UB
    WORD_PUT = 16  # a put of one word, which is a SET if something waits for the word
    STALE = 32  # a scalar load of a line that was cached earlier
    ENGINE = 64  # the work of an engine that is no pipe of the core

cdef enum:
    S = 0
    V = 1
    M = 2
    DEEP_PRODUCT = 10 * 1024  # bytes of L0C, ten fractals: so long a product needs no barrier before the next
    MTE3 = 5
    S_LOCAL = 6  # the scalar pipe's accesses to local memory, which later instructions do not wait for
    PIPES = 11
    LEVELS = 32

cdef enum:
    UNWRITTEN, WRITTEN, OVERWRITTEN



cdef bytes runs_of(offsets, Py_ssize_t itemsize):
    """The starts and stops of the unbroken stretches, from the lowest byte. None if there is only one."""
    starts = np.unique(offsets).astype(np.int64)
    starts -= starts[0]
    breaks = np.flatnonzero(starts[1:] > starts[:-1] + itemsize)
    if not breaks.size:
        return None
    return np.stack([starts[np.append(0, breaks + 1)], starts[np.append(breaks, -1)] + itemsize], 1).tobytes()


@lru_cache(512)
def strided_runs(tuple shape, tuple strides, Py_ssize_t itemsize):
    offsets = np.zeros(1, np.int64)
    for stride, extent in sorted(zip(map(abs, strides), shape)):
        if stride <= itemsize and offsets.size == 1:
            itemsize += stride * (extent - 1)
        else:
            offsets = np.add.outer(np.arange(extent) * stride, offsets).ravel()
    return runs_of(offsets, itemsize)


cpdef bytes footprint(Region region):
    """Which bytes from `low` to `high` a region has, as pairs of int64. None stands for all."""
    if region.dense:
        return None
    if region.indices is not None:
        return runs_of(region.offsets(), region.dtype.itemsize)
    return strided_runs(region.shape, region.strides, region.dtype.itemsize)


@cython.final
@cython.freelist(64)
@cython.auto_pickle(False)
cdef class Touch:
    """One access to one range. Touches of one `lane` complete in order."""

    cdef public Py_ssize_t low, high
    cdef public bytes runs
    cdef public int mode, atomic, pipe, view
    cdef public int64_t lane, seq
    cdef public object site, owner, about, place

    def __init__(self, Py_ssize_t low, Py_ssize_t high, bytes runs, int mode, int atomic, int64_t lane, site, owner, about):
        self.low, self.high, self.runs, self.mode, self.atomic = low, high, runs, mode, atomic
        self.lane, self.site, self.owner, self.about = lane, site, owner, about

    cdef inline Py_ssize_t stretches(self) noexcept:
        return 1 if self.runs is None else len(self.runs) // 16

    cdef inline Py_ssize_t start(self, Py_ssize_t at) noexcept:
        return self.low if self.runs is None else self.low + (<int64_t *><char *>self.runs)[2 * at]

    cdef inline Py_ssize_t stop(self, Py_ssize_t at) noexcept:
        return self.high if self.runs is None else self.low + (<int64_t *><char *>self.runs)[2 * at + 1]

    cpdef tuple shared_with(self, Touch other):
        """The first stretch of bytes that both have, or None."""
        cdef Py_ssize_t mine = 0, theirs = 0
        while mine < self.stretches() and theirs < other.stretches():
            if self.stop(mine) <= other.start(theirs):
                mine += 1
            elif other.stop(theirs) <= self.start(mine):
                theirs += 1
            else:
                return max(self.start(mine), other.start(theirs)), min(self.stop(mine), other.stop(theirs))
        return None

    cdef bint has_bytes_of(self, Touch other) except -1:
        return self.low == other.low and self.high == other.high and self.runs == other.runs

    cdef bint covers(self, Touch other) except -1:
        return self.low <= other.low and other.high <= self.high if self.runs is None else self.has_bytes_of(other)

    cpdef bint repeats(self, Touch other) except -1:
        return (
            self.lane == other.lane and self.mode == other.mode and self.atomic == other.atomic
            and self.has_bytes_of(other) and self.site == other.site
        )


cdef inline int level_of(Touch touch) noexcept:
    cdef int level = 0
    while touch.high - touch.low > 1LL << 2 * level:
        level += 1
    return level


cdef inline Py_ssize_t first_from(list touches, Py_ssize_t low) noexcept:
    cdef Py_ssize_t start = 0, stop = len(touches), middle
    while start < stop:
        middle = (start + stop) // 2
        if (<Touch>touches[middle]).low < low:
            start = middle + 1
        else:
            stop = middle
    return start


@cython.final
@cython.auto_pickle(False)
cdef class Shadow:
    """The touches of one memory that a later one may still conflict with.

    They are filed by length and sorted by start, so that a few long ones do not slow the search among many short ones.
    """

    cdef dict reads, writes  # lists, by the level of their lengths

    def __cinit__(self):
        self.reads, self.writes = {}, {}

    cpdef list record(self, Touch touch):
        """Add a touch, and return those that conflict with it, or None. A plain write replaces all that it covers."""
        cdef bint replaces = touch.mode & (WRITE | STAGING) == WRITE and not touch.atomic
        cdef list found = self.search(self.writes, touch, replaces, None)
        if touch.mode & WRITE:
            found = self.search(self.reads, touch, replaces, found)
        self.add(touch, True)
        return found

    cpdef keep(self, Touch earlier, Touch later):
        """Put back a touch that `later` has replaced although nothing orders the two."""
        if not later.repeats(earlier):
            self.add(earlier, False)

    def writers(self, Touch touch not None):
        return self.search(self.writes, touch, False, None) or []

    cdef list search(self, dict levels, Touch touch, bint replaces, list found):
        cdef list touches
        cdef Touch other
        cdef Py_ssize_t at
        for level, touches in levels.items():
            at = first_from(touches, touch.low - (1LL << 2 * <int>level) + 1)
            while at < len(touches):
                other = <Touch>touches[at]
                if other.low >= touch.high:
                    break
                at += 1
                if other.high <= touch.low or (touch.atomic and touch.atomic == other.atomic):
                    continue
                if (touch.runs is not None or other.runs is not None) and touch.shared_with(other) is None:
                    continue
                if found is None:
                    found = []
                found.append(other)
                if replaces and touch.covers(other):
                    at -= 1
                    del touches[at]
        return found

    cdef add(self, Touch touch, bint is_newer):
        cdef dict levels = self.writes if touch.mode & WRITE else self.reads
        cdef object level = level_of(touch)
        cdef list touches = levels.get(level)
        if touches is None:
            touches = levels[level] = []
        cdef Py_ssize_t at = first_from(touches, touch.low)
        while at < len(touches) and (<Touch>touches[at]).low == touch.low:
            if touch.repeats(<Touch>touches[at]):
                if is_newer:
                    touches[at] = touch
                return
            at += 1
        touches.insert(at, touch)


@cython.final
@cython.auto_pickle(False)
cdef class Memory:
    """A memory as one core or block has used it. For UB, it also knows which bytes hold the kernel's data."""

    cdef readonly Shadow shadow
    cdef readonly Touch stager  # the last transfer that overwrote data by passing through
    cdef bytearray states

    def __init__(self, bint has_states=False):
        self.shadow, self.states = Shadow(), bytearray() if has_states else None

    cdef char *reach(self, Py_ssize_t stop) except NULL:
        if len(self.states) < stop:
            self.states.extend(bytes(stop - len(self.states)))
        return PyByteArray_AS_STRING(self.states)

    cdef fill(self, Touch touch):
        cdef char *states = self.reach(touch.high)
        cdef Py_ssize_t at
        if not touch.mode & STAGING:
            for at in range(touch.stretches()):
                memset(states + touch.start(at), WRITTEN, touch.stop(at) - touch.start(at))
        elif memchr(states + touch.low, WRITTEN, touch.high - touch.low):
            self.stager = touch
            for at in range(touch.low, touch.high):
                if states[at] == WRITTEN:
                    states[at] = OVERWRITTEN

    cdef tuple find(self, Touch touch, char state):
        """The first stretch of the touch's bytes that is in this state."""
        cdef char *states = self.reach(touch.high)
        cdef char *first
        cdef Py_ssize_t at, stop
        for at in range(touch.stretches()):
            first = <char *>memchr(states + touch.start(at), state, touch.stop(at) - touch.start(at))
            if first:
                stop = first - states
                while stop < touch.stop(at) and states[stop] == state:
                    stop += 1
                return first - states, stop
        return None


@cython.final
@cython.auto_pickle(False)
cdef class Place:
    """Where an allocation lies. `space` is None in local memory, and `freed` is set while a queue has it back."""

    cdef readonly Memory memory
    cdef readonly Py_ssize_t base
    cdef readonly object space, buffer
    cdef public object freed

    def __init__(self, Memory memory not None, Py_ssize_t base, space, buffer):
        self.memory, self.base, self.space, self.buffer = memory, base, space, buffer


@cython.final
@cython.freelist(16)
@cython.auto_pickle(False)
cdef class Clock:
    """How far each pipe of a core is known to have finished. `view` names what is known of the world outside."""

    cdef int64_t done[PIPES]
    cdef public int view

    def of(self, int pipe):
        return self.done[pipe]

    def lanes(self, int64_t first):
        return {first + pipe: self.done[pipe] for pipe in range(PIPES) if self.done[pipe]}


@cython.auto_pickle(False)
cdef class Pipes:
    """The pipes of one core. One counter numbers the instructions of all. A subclass handles whatever is found."""

    cdef public int64_t count
    cdef readonly int64_t lane
    cdef readonly list pending  # touches of global memory that are not logged yet
    cdef readonly dict places, tokens
    cdef list clocks
    cdef bint orders_all, orders_scalar, orders_vector

    def __init__(self, int64_t lane, int64_t count):
        self.lane, self.count = lane, count
        self.pending, self.places, self.tokens = [], {}, {}
        self.clocks = [Clock() for _ in range(PIPES)]

    def compile_with(self, bint orders_all, bint orders_scalar, bint orders_vector):
        """Say which dependent instructions the compiler, or the hardware, orders by itself."""
        self.orders_all, self.orders_scalar, self.orders_vector = orders_all, orders_scalar, orders_vector

    cdef merge(self, Clock into, Clock other):
        cdef int pipe
        for pipe in range(PIPES):
            into.done[pipe] = max(into.done[pipe], other.done[pipe])
        if other.view and other.view != into.view:
            into.view = self.join_views(into.view, other.view) if into.view else other.view

    cpdef Clock clock(self, int pipe):
        """What the next instruction of a pipe comes after."""
        cdef Clock scalar = <Clock>self.clocks[S], clock
        scalar.done[S] = self.count
        if pipe == S or pipe == S_LOCAL:
            return scalar
        clock = <Clock>self.clocks[pipe]
        self.merge(clock, scalar)
        return clock

    cpdef Clock token(self, int pipe, bint waits=True):
        """A copy of the pipe's clock that, if it `waits`, also covers all that the pipe has been given so far."""
        cdef Clock token = Clock.__new__(Clock), clock = self.clock(pipe)
        memcpy(token.done, clock.done, sizeof(token.done))
        token.view = clock.view
        if waits:
            token.done[pipe or S_LOCAL] = self.count
        return token

    cpdef learn(self, int pipe, Clock token):
        if token is not None:
            self.merge(self.clock(pipe), token)

    cpdef drain(self):
        cdef Clock scalar = self.clock(S)
        cdef int pipe
        for pipe in range(1, PIPES):
            self.merge(scalar, <Clock>self.clocks[pipe])
        for pipe in (S_LOCAL, V, M, 3, 4, MTE3, 10):
            scalar.done[pipe] = self.count

    cpdef set_flag(self, tuple event, int event_id):
        cdef int source = event[0], target = event[1]
        self.tokens[(source * PIPES + target) * 16 + event_id] = self.token(source)

    cpdef wait_flag(self, tuple event, int event_id):
        cdef int source = event[0], target = event[1]
        self.learn(target, self.tokens.pop((source * PIPES + target) * 16 + event_id, None))

    cpdef Place place(self, allocation):
        cdef Place place = self.places.get(allocation)
        if place is None:
            place = self.places[allocation] = self.locate(allocation)
        return place

    cpdef instruction(self, site, str call, int pipe, tuple reads, tuple writes, int atomic):
        """Check an instruction that has no special way to global memory."""
        cdef Region region
        cdef bint is_store = pipe == MTE3 and len(writes) > 0 and self.place((<Region>writes[0]).allocation).space is not None
        for region in reads:
            self.touch(site, call, pipe, region, 0, 0, is_store)
        for region in writes:
            self.touch(site, call, pipe, region, WRITE, atomic, False)
        self.count += 1

    cpdef Touch touch(self, site, str call, int pipe, Region region, int mode, int atomic=0, bint is_stored=False):
        """Check one operand of the instruction that `count` is about to number."""
        if not region.count:
            return None
        cdef Place place = self.place(region.allocation)
        cdef Memory memory = place.memory
        cdef Touch touch = Touch.__new__(Touch), earlier
        touch.low, touch.high, touch.runs = place.base + region.low, place.base + region.high, footprint(region)
        touch.pipe = S_LOCAL if pipe == S and place.space is None else pipe
        touch.mode, touch.atomic, touch.lane, touch.seq = mode, atomic, self.lane + touch.pipe, self.count + 1
        touch.site, touch.owner, touch.about, touch.place = site, self, call, place
        if place.freed is not None:
            self.uses_freed(touch)
        if memory.states is not None:
            self.follow_contents(memory, touch, is_stored)
        cdef Clock clock = self.clock(pipe)
        cdef bint overtakes_reader = False
        cdef list conflicts = memory.shadow.record(touch)
        if conflicts is not None:
            for earlier in reversed(conflicts):  # reads first
                if earlier.owner is self and self.is_ordered(earlier, touch, clock):
                    continue
                if earlier.owner is self and earlier.pipe == touch.pipe and overtakes_reader:
                    continue  # the flag that is missing after the read would order the two writes as well
                overtakes_reader |= earlier.owner is self and earlier.pipe != touch.pipe and not earlier.mode & WRITE
                touch.view = clock.view
                self.unordered(earlier, touch)
        touch.view = clock.view
        if place.space is not None and not mode & CACHED:
            self.pending.append(touch)
        return touch

    cpdef overwrite(self, site, str call, Region region):
        """Staging that the library orders by itself: it only destroys what was there."""
        cdef Place place = self.place(region.allocation)
        cdef Touch touch = Touch(place.base + region.low, place.base + region.high, None, WRITE | STAGING, 0, 0, site, self, call)
        touch.pipe, touch.place = MTE3, place
        place.memory.fill(touch)

    cdef follow_contents(self, Memory memory, Touch touch, bint is_stored):
        if touch.mode & WRITE:
            memory.fill(touch)
        elif not touch.mode & STAGING:
            if is_stored and (found := memory.find(touch, UNWRITTEN)) is not None:
                self.stores_unwritten(touch, found)
            if memory.stager is not None and (found := memory.find(touch, OVERWRITTEN)) is not None:
                self.reads_overwritten(memory.stager, touch, found)

    cdef bint is_ordered(self, Touch earlier, Touch later, Clock clock) except -1:
        cdef int first = earlier.pipe, second = later.pipe
        if earlier.seq <= clock.done[first] or (first == second and (first in (S, S_LOCAL) or earlier.seq == later.seq)):
            return True
        if first == M and second == M and earlier.high - earlier.low >= DEEP_PRODUCT:
            return True
        if earlier.mode & CACHED:
            return False
        if (
            self.orders_all
            or (self.orders_vector and first == V and second == V)
            or (self.orders_scalar and (first == S_LOCAL or second == S_LOCAL or (second == S and not later.mode & WRITE)))
        ):
            self.learn(second, self.token(S if first == S_LOCAL else first))
            return True
        return False

    def take_pending(self, bint is_final):
        """The touches to log. Neighbours that no later release could tell apart become one."""
        cdef Clock scalar = self.clock(S)
        cdef Touch touch, last
        cdef list taken = []
        cdef dict open_ends = {}
        for touch in self.pending:
            if touch.runs is None and (is_final or touch.seq <= scalar.done[touch.pipe]):
                key = touch.site, touch.about, touch.place, ((<int64_t>touch.view * PIPES + touch.pipe) * 256 + touch.mode) * 256 + touch.atomic
                last = open_ends.get(key)
                if last is not None and touch.low <= last.high and last.low <= touch.high:
                    last.low, last.high = min(last.low, touch.low), max(last.high, touch.high)
                    last.seq = max(last.seq, touch.seq)
                    continue
                last = Touch(touch.low, touch.high, None, touch.mode, touch.atomic, touch.lane, touch.site, self, touch.about)
                last.pipe, last.view, last.seq, last.place = touch.pipe, touch.view, touch.seq, touch.place
                touch = open_ends[key] = last
            taken.append(touch)
        self.pending = []
        return taken


@cython.final
@cython.auto_pickle(False)
cdef class Switchboard:
    """Takes a PE's events while the checker is its only observer. It builds none, and finds lines only where needed."""

    cdef dict cores, handlers, files
    cdef frozenset with_lines
    cdef object running_agent, is_users_file, access, handle, atomics

    def __init__(self, dict cores, dict handlers, frozenset with_lines, running_agent, is_users_file, access, handle, atomics):
        self.cores, self.handlers, self.with_lines, self.files = cores, handlers, with_lines, {}
        self.running_agent, self.is_users_file = running_agent, is_users_file
        self.access, self.handle, self.atomics = access, handle, atomics

    cdef tuple line(self, agent):
        frame = sys._getframe(0)
        while frame is not None:
            file = frame.f_code.co_filename
            is_users = self.files.get(file)
            if is_users is None:
                is_users = self.files[file] = self.is_users_file(file)
            if is_users:
                return file, frame.f_lineno
            frame = frame.f_back
        site = getattr(getattr(agent, "launch", agent), "site", None)  # of the launch, or of the stream's task
        return site and tuple(site)

    def issued(self, agent, str call, pipe, action, tuple reads, tuple writes, size, route, result):
        cdef Pipes core = self.cores.get(agent) if pipe and route is None else None
        if core is not None and not isinstance(action, self.atomics):
            core.instruction(self.line(agent), call, pipe, reads, writes, 0)
        else:
            self.access(agent, self.line(agent), call, pipe, action, reads, writes, route, result)

    def synchronised(self, str kind, *subject):
        if kind not in self.handlers:
            return
        agent = self.running_agent()
        cdef Pipes core = self.cores.get(agent)
        if core is None:
            self.handle(agent, self.line(agent) if kind in self.with_lines else None, kind, subject)
        elif kind == "set_flag":
            core.set_flag(subject[0], subject[1])
        elif kind == "wait_flag":
            core.wait_flag(subject[0], subject[1])
        elif kind == "alloc_tensor":
            core.place(subject[0]).freed = None
        elif kind == "free_tensor":
            core.place(subject[0]).freed = (self.line(agent),)
        else:
            self.handlers[kind](core, agent, self.line(agent) if kind in self.with_lines else None, *subject)


cpdef bint covers(dict clock, dict other) except -1:
    """Whether a sparse vector clock knows all that another does."""
    if clock is not other:
        for lane, seq in other.items():
            if <int64_t>clock.get(lane, 0) < <int64_t>seq:
                return False
    return True


cpdef raise_to(dict clock, dict other):
    for lane, seq in other.items():
        if <int64_t>clock.get(lane, 0) < <int64_t>seq:
            clock[lane] = seq


def joined(dict one not None, dict other not None):
    """What either knows. Clocks are shared, so neither changes, and one of them may be the result."""
    if len(one) > len(other):
        one, other = other, one
    if covers(other, one):
        return other
    other = other.copy()
    raise_to(other, one)
    return other


def met(dict one not None, dict other not None):
    """What both know."""
    return {lane: min(seq, other[lane]) for lane, seq in one.items() if lane in other}


def knows(dict clock not None, dict more, tuple stamps not None):
    """Whether either clock has reached any of the (lane, number) pairs."""
    for lane, seq in stamps:
        if <int64_t>clock.get(lane, 0) >= <int64_t>seq or (more is not None and <int64_t>more.get(lane, 0) >= <int64_t>seq):
            return True
    return False
