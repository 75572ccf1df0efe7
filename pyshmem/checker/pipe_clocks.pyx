"""The race checker within one core: the clocks of its pipes, against which each operand is judged at once."""

cimport cython

from pyshmem.checker.shadow_memory cimport CACHED, OVERWRITTEN, STAGING, UNWRITTEN, WRITE, footprint
from pyshmem.checker.writer cimport JOIN, Services

cdef enum:
    DEEP_PRODUCT = 10 * 1024  # bytes of L0C, ten fractals: so long a product needs no barrier before the next

cdef tuple FIRST_VIEW = (0,) * PIPES


@cython.final
@cython.freelist(16)
cdef class Token:
    """A copy of a pipe's clock, for another pipe to learn."""

cdef class Pipes(Writer):
    """One counter numbers the instructions of all pipes. The cores of a block share their `local_memories`."""

    def __init__(self, Services services not None, str name, int64_t lane, int64_t count, dict local_memories not None):
        Writer.__init__(self, services, name, lane)
        self.count, self.pe, self.local_memories = count, services.pe.number, local_memories
        self.views, self.pending, self.places, self.memories, self.tokens = [FIRST_VIEW], [], {}, {}, {}

    cpdef follow_options(self, core, launch):
        """Learn which dependent instructions the compiler, or the hardware, orders by itself in this kernel."""
        self.orders_all = launch.insert_sync
        self.orders_scalar = launch.auto_sync and not core.physical.is_cube
        self.orders_vector = self.orders_scalar or launch.chip.generation == "A5"

    # Clocks

    cdef int merge(self, Counts *into, Counts *other) except -1:
        cdef int pipe
        for pipe in range(PIPES):
            into.done[pipe] = max(into.done[pipe], other.done[pipe])
        if other.view and other.view != into.view:
            into.view = self.join_views(into.view, other.view) if into.view else other.view
        return 0

    cdef int join_views(self, int one, int other) except -1:
        cdef tuple older = self.views[min(one, other)], newer = self.views[max(one, other)]
        cdef int pipe
        for pipe in range(PIPES):
            if <int>older[pipe] > <int>newer[pipe]:
                self.log((JOIN, one, other))
                self.views.append(tuple(map(max, older, newer)))
                return len(self.views) - 1
        return max(one, other)

    cdef int add_view(self, int tag, tuple rest, int pipe) except -1:
        pipe = S if pipe == ALL else pipe
        cdef Counts *clock = self.clock(pipe)
        self.log((tag, clock.view) + rest)
        cdef list known = list(<tuple>self.views[clock.view])
        clock.view = len(self.views)
        known[pipe] = clock.view
        self.views.append(tuple(known))
        return 0

    cdef Counts *clock(self, int pipe) except NULL:
        """What the next instruction of a pipe comes after."""
        if not 0 <= pipe < PIPES:
            raise ValueError(f"there is no pipe {pipe}")
        self.clocks[S].done[S] = self.count
        if pipe == S or pipe == S_LOCAL:
            return &self.clocks[S]
        self.merge(&self.clocks[pipe], &self.clocks[S])
        return &self.clocks[pipe]

    cdef Counts finished(self, int pipe) except *:
        """The pipe's clock once it has finished all that it has been given so far."""
        cdef Counts clock = self.clock(pipe)[0]
        clock.done[pipe or S_LOCAL] = self.count
        return clock

    cpdef Token token(self, int pipe):
        cdef Token token = Token.__new__(Token)
        token.clock = self.finished(pipe)
        return token

    cpdef learn(self, int pipe, Token token):
        if token is not None:
            self.merge(self.clock(pipe), &token.clock)

    cdef int order(self, int first, int second) except -1:
        """Put all that one pipe has been given before what another is given from now on."""
        cdef Counts clock = self.finished(first)
        return self.merge(self.clock(second), &clock)

    cpdef drain(self):
        cdef Counts *scalar = self.clock(S)
        cdef int pipe
        for pipe in range(1, PIPES):
            self.merge(scalar, &self.clocks[pipe])
        for pipe in (S_LOCAL, V, M, MTE1, MTE2, MTE3, FIX):
            scalar.done[pipe] = self.count

    cdef int set_flag(self, tuple event, int event_id) except -1:
        cdef int source = event[0], target = event[1]
        self.tokens[(source * PIPES + target) * 16 + event_id] = self.token(source)
        return 0

    cdef int wait_flag(self, tuple event, int event_id) except -1:
        cdef int source = event[0], target = event[1]
        self.learn(target, self.tokens.pop((source * PIPES + target) * 16 + event_id, None))
        return 0

    # Operands

    cdef Place place(self, Allocation allocation):
        cdef Place place = self.places.get(allocation)
        if place is not None:
            return place
        place = Place.__new__(Place)
        cdef dict memories = self.memories
        if allocation.space in self.services.local_spaces:
            name = f"{allocation.name} in {allocation.space}"
            place.buffer = name, allocation.site, allocation.offset, allocation.nbytes, self.pe
            memories, key = self.local_memories, <size_t><void *>allocation.owner
        else:
            place.space, place.buffer = self.names.location(allocation)
            key = place.space
        place.base, place.memory = place.buffer[2], memories.get(key)
        if place.memory is None:
            place.memory = memories[key] = Memory.__new__(Memory)
            if allocation.space == "UB":
                place.memory.states = bytearray()
        self.places[allocation] = place
        return place

    cdef Touch new_touch(self, site, str call, int pipe, Region region, int mode):
        cdef Place place = self.place(region.allocation)
        cdef Touch touch = Touch.__new__(Touch)
        touch.low, touch.high, touch.runs = place.base + region.low, place.base + region.high, footprint(region)
        touch.pipe = S_LOCAL if pipe == S and place.space is None else pipe
        touch.mode, touch.lane = mode, self.lane + touch.pipe
        touch.site, touch.owner, touch.about, touch.place = site, self, call, place
        return touch

    cdef Touch touch(self, site, str call, int pipe, Region region, int mode, int atomic, bint is_stored):
        """Check one operand of the instruction that `count` is about to number."""
        if not region.count:
            return None
        cdef Touch touch = self.new_touch(site, call, pipe, region, mode), earlier
        cdef Place place = touch.place
        touch.atomic = atomic
        touch.seq = touch.issued = self.count + 1
        if place.freed is not None:
            self.services.findings.uses_freed(touch)
        if place.memory.states is not None:
            self.follow_contents(place.memory, touch, is_stored)
        cdef Counts *clock = self.clock(pipe)
        cdef bint overtakes_reader = False
        cdef list conflicts = place.memory.shadow.record(touch)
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

    cdef int follow_contents(self, Memory memory, Touch touch, bint is_stored) except -1:
        if touch.mode & WRITE:
            memory.fill(touch)
        elif not touch.mode & STAGING:
            if is_stored and (found := memory.find(touch, UNWRITTEN)) is not None:
                self.services.findings.stores_unwritten(touch, found)
            if memory.stager is not None and (found := memory.find(touch, OVERWRITTEN)) is not None:
                self.services.findings.reads_overwritten(memory.stager, touch, found)
        return 0

    cdef bint is_ordered(self, Touch earlier, Touch later, Counts *clock) except -1:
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
            self.order(S if first == S_LOCAL else first, second)
            return True
        return False

    cdef int unordered(self, Touch earlier, Touch later) except -1:
        """Two touches conflict, and nothing within the core orders them."""
        raise NotImplementedError
