# cython: binding=False
"""What the world outside a core may see of it: its entries in the race checker's journal, behind its scalar cache."""

cimport cython

from pyshmem.native.pipes cimport ALL, PIPES, S, Counts, Token
from pyshmem.native.shadow cimport CACHED, LINE, STALE, WORD_PUT
from pyshmem.native.writer cimport ACCESS, RELEASE, SUSPECT, UPDATE, Services

cdef int64_t NOT_YET = 1LL << 62  # the number of a scalar store that is still in the cache


cdef inline Py_ssize_t line_at(Py_ssize_t offset) noexcept:
    return offset // LINE


cdef inline tuple kind_of(Touch touch):
    cdef int64_t manner = ((<int64_t>touch.view * PIPES + touch.pipe) * 256 + touch.mode) * 256 + touch.atomic
    return touch.site, touch.about, touch.place, manner, touch.issued if touch.mode & CACHED else 0


cdef Touch copy_of(Touch touch):
    cdef Touch copy = Touch.__new__(Touch)
    copy.low, copy.high, copy.mode, copy.atomic = touch.low, touch.high, touch.mode, touch.atomic
    copy.pipe, copy.view, copy.seq, copy.issued = touch.pipe, touch.view, touch.seq, touch.issued
    copy.site, copy.about, copy.place = touch.site, touch.about, touch.place
    return copy


@cython.auto_pickle(False)
cdef class CoreJournal(Pipes):
    """`record` is the core's LaunchRecord."""

    def __init__(self, Services services not None, record, str name, dict local_memories):
        self.record, self.launch_stamp = record, record.stamp
        lane, self.last_release = self.launch_stamp
        Pipes.__init__(self, services, name, services.names.lane_of((lane, name)), self.last_release, local_memories)
        self.stages, self.cached, self.dirty = [], {}, {}

    # SuperKernels

    def enter(self, stage):
        self.count += 1
        self.stages.append((self.count, stage))

    def stage(self):
        """Where in a SuperKernel the core is now."""
        return self.stage_at(NOT_YET)

    cdef object stage_at(self, int64_t count):
        for begins, stage in reversed(self.stages):
            if <int64_t>begins <= count:
                return stage
        return None

    # Entries

    cdef int log(self, tuple entry) except -1:
        if not self.entries:
            self.record.enrol(self)
        self.entries.append(entry)
        return 0

    cdef tuple last_entry(self):
        return None if self.pending or not self.entries else self.entries[-1]

    cpdef tuple now(self):
        self.publish(False)
        self.count += 1
        cdef Counts *clock = self.clock(S)
        return clock.view, self.lanes(clock), (self.lane, self.count)

    cpdef tuple stamps(self, tuple stamp):
        return stamp, self.launch_stamp

    cpdef tuple origin(self, site, str call, str completion=""):
        return self.origin_at(site, call, S, completion, NOT_YET)

    cdef tuple origin_at(self, site, str call, int pipe, str completion, int64_t count):
        label, usual = <tuple>self.services.pipe_words[pipe]
        return self.pe, self.name, label, call, site, completion or usual, self.stage_at(count)

    cpdef tuple spot_of(self, Touch touch):
        cdef bint is_cached = touch.mode & CACHED
        completion = self.services.findings.write_back if is_cached else ""
        origin = self.origin_at(touch.site, touch.about, touch.pipe, completion, touch.issued if is_cached else touch.seq)
        return touch.place.space, touch.low, touch.high, touch.runs, touch.mode, touch.atomic, origin, touch.place.buffer

    cdef tuple entry_of(self, Touch touch, tuple alone):
        """`alone` is a further stamp, which no other touch has."""
        stamp = self.lane + touch.pipe, touch.seq
        stamps = (stamp, self.launch_stamp) if alone is None else (stamp, self.launch_stamp, alone)
        issue = self.lane, touch.issued if touch.mode & CACHED else touch.seq
        return ACCESS, touch.view, None, stamps, issue, self.spot_of(touch)

    cdef int publish(self, bint is_final) except -1:
        if self.pending:
            touches, self.pending = self.joined_pending(is_final), []
            for touch in touches:
                self.log(self.entry_of(<Touch>touch, None))
        return 0

    cdef list joined_pending(self, bint is_final):
        """Neighbours that no later release could tell apart become one."""
        cdef Counts *scalar = self.clock(S)
        cdef Touch touch, last
        cdef list taken = []
        cdef dict open_ends = {}
        for touch in self.pending:
            if touch.runs is None and (is_final or touch.seq <= scalar.done[touch.pipe]):
                kind = kind_of(touch)
                last = open_ends.get(kind)
                if last is not None and touch.low <= last.high and last.low <= touch.high:
                    last.low, last.high = min(last.low, touch.low), max(last.high, touch.high)
                    last.seq = max(last.seq, touch.seq)
                    continue
                touch = open_ends[kind] = copy_of(touch)
            taken.append(touch)
        return taken

    def unlogged(self):
        """What a kernel that hangs has done since its last entry."""
        dirty = [touch for touches in list(self.dirty.values()) for touch in touches]
        return [self.entry_of(touch, None) for touch in [*self.pending, *dirty]]

    cdef int unordered(self, Touch earlier, Touch later) except -1:
        cdef CoreJournal other = earlier.owner
        cdef bint are_updates = (earlier.mode & WORD_PUT or earlier.atomic) and (later.mode & WORD_PUT or later.atomic)
        if are_updates and not (earlier.atomic and later.atomic):
            return 0  # one-word puts may be signals
        if later.view and earlier.seq <= other.last_release:  # the world outside may have ordered them
            stamps = ((other.lane + earlier.pipe, earlier.seq),)
            self.log((SUSPECT, later.view, stamps, other.spot_of(earlier), self.spot_of(later)))
            self.record.has_suspects = True
        else:
            later.place.memory.shadow.keep(earlier, later)
            self.services.findings.races(earlier, later)
        return 0

    # Synchronisation with the world outside

    cpdef speak(self):
        self.publish(False)
        self.has_spoken, self.last_release = True, self.count

    cpdef release(self, key, int pipe=0):
        if pipe == ALL:
            self.drain()
        self.speak()
        cdef Counts clock = self.finished(S if pipe == ALL else pipe)
        self.log((RELEASE, clock.view, self.lanes(&clock), key))

    cdef int update(self, Touch touch, operation, value, old) except -1:
        """The touch has just been made, and a wait may follow it."""
        self.pending.pop()
        self.speak()
        cdef Counts *clock = self.clock(touch.pipe)
        cdef tuple word = (touch.place.space, touch.low), alone = None
        cdef dict own = self.lanes(clock)
        if touch.pipe != S:
            alone = self.names.slot_of(self.lane, word), touch.seq
            own[alone[0]] = alone[1]
        cdef tuple entry = self.entry_of(touch, alone)
        self.log(entry)
        return self.log((UPDATE, clock.view, own, entry[3], word, operation, value, old))

    def finish(self):
        self.drain()
        self.write_back(None)
        self.publish(True)
        cdef Counts *clock = self.clock(S)
        if self.entries:
            # The lanes of a core that has told nobody anything are in no clock, and its launch's stamp does for them.
            self.log((RELEASE, clock.view, self.lanes(clock) if self.has_spoken else {}, self.record.end))
        self.memories.clear()
        self.places.clear()

    # The scalar cache

    cdef int load(self, Touch touch) except -1:
        """A load of a cached line took place, in effect, when the line was loaded."""
        cdef Token now = Token.__new__(Token), loaded = None, token
        cdef Touch write
        cdef Py_ssize_t line
        now.clock = self.clock(S)[0]
        for line in range(line_at(touch.low), line_at(touch.high - 1) + 1):
            token = self.cached.setdefault((touch.place.space, line), now)
            if loaded is None or token.clock.done[S] < loaded.clock.done[S]:
                loaded = token
        if loaded is now:
            return 0
        if loaded.clock.view != touch.view:
            touch.view, touch.mode = loaded.clock.view, touch.mode | STALE
        for write in touch.place.memory.shadow.writers(touch):
            if write.pipe != S and loaded.clock.done[write.pipe] < write.seq <= now.clock.done[write.pipe]:
                self.services.findings.reads_stale(write, touch)
        return 0

    cdef int store(self, Touch touch) except -1:
        touch.seq = NOT_YET
        (<list>self.dirty.setdefault((touch.place.space, line_at(touch.low)), [])).append(touch)
        return 0

    cpdef write_back(self, Region words):
        """Write back and drop the lines of these words, or all lines."""
        if not self.cached and not self.dirty:
            return
        cdef Py_ssize_t low, at
        cdef Touch touch
        if words is None:
            lines = list(self.dirty)
            self.cached.clear()
        else:
            space, low = self.word(words)
            lines = [(space, at) for at in range(line_at(low), line_at(low + words.high - words.low - 1) + 1)]
        self.count += 1
        for line in lines:
            self.cached.pop(line, None)
            for touch in self.dirty.pop(line, ()):
                touch.seq = self.count
                self.pending.append(touch)
