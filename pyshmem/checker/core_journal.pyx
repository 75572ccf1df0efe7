"""What the world outside a core may see of it: its entries in the race checker's journal, behind its scalar cache."""

from pyshmem.checker.notes cimport Numbers, UpdateNote
from pyshmem.checker.pipe_clocks cimport ALL, PIPES, S, Counts, Token, lanes_of
from pyshmem.checker.shadow_memory cimport CACHED, LINE, STALE, WORD_PUT, Memory
from pyshmem.checker.writer cimport RELEASE, SUSPECT, Services

from pyshmem.checker.notes import written_out

cdef int64_t NOT_YET = 1LL << 62  # the number of a scalar store that is still in the cache


cdef inline Py_ssize_t line_at(Py_ssize_t offset) noexcept:
    return offset // LINE


cdef inline tuple kind_of(Touch touch):
    cdef int64_t manner = ((<int64_t>touch.view * PIPES + touch.pipe) * 256 + touch.mode) * 256 + touch.atomic
    return touch.site, touch.about, touch.place, manner, touch.issued if touch.mode & CACHED else 0


cdef class CoreJournal(Pipes):
    """`record` is the core's LaunchRecord."""

    def __init__(self, Services services not None, record, str name, dict local_memories):
        self.launch_lane, self.launch_count = record.stamp
        self.record, self.last_release = record, self.launch_count
        lane = services.names.lane_of((self.launch_lane, name))
        Pipes.__init__(self, services, name, lane, self.launch_count, local_memories)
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

    cdef int log(self, entry) except -1:
        if not self.entries:
            self.record.enrol(self)
        self.entries.append(entry)
        return 0

    cdef object last_entry(self):
        return None if self.pending or not self.entries else self.entries[-1]

    cpdef tuple now(self):
        self.publish(False)
        self.count += 1
        cdef Counts *clock = self.clock(S)
        return clock.view, lanes_of(clock, self.lane), (self.lane, self.count)

    cpdef tuple stamps(self, tuple stamp):
        return stamp, (self.launch_lane, self.launch_count)

    cpdef tuple origin(self, site, str call, str completion=""):
        return self.pe, self.name, self.services.pipe_words[S][0], call, site, completion, self.stage_at(NOT_YET)

    cdef AccessNote note_of(self, Touch touch):
        cdef AccessNote note = AccessNote.__new__(AccessNote)
        cdef Numbers *its = &note.numbers
        its.low, its.high, its.seq, its.issued = touch.low, touch.high, touch.seq, touch.issued
        its.pe, its.lane, its.launch_lane, its.launch_count = self.pe, self.lane, self.launch_lane, self.launch_count
        its.mode, its.atomic, its.pipe, its.view = touch.mode, touch.atomic, touch.pipe, touch.view
        note.space, note.runs, note.buffer = touch.place.space, touch.runs, touch.place.buffer
        note.name, note.call, note.site, note.stage = self.name, touch.about, touch.site, self.stage_at(touch.issued)
        note.words = self.services.cached_store_words if touch.mode & CACHED else self.services.pipe_words[touch.pipe]
        return note

    cpdef tuple spot_of(self, Touch touch):
        return self.note_of(touch).spot()

    cdef int publish(self, bint is_final) except -1:
        """Log the pending touches. Neighbours that no later release could tell apart become one."""
        if not self.pending:
            return 0
        cdef Counts *scalar = self.clock(S)
        cdef list touches = self.pending
        cdef dict open_ends = {}
        cdef Touch touch
        cdef AccessNote note
        self.pending = []
        for touch in touches:
            kind = None
            if len(touches) > 1 and touch.runs is None and (is_final or touch.seq <= scalar.done[touch.pipe]):
                kind = kind_of(touch)
                note = open_ends.get(kind)
                if note is not None and touch.low <= note.numbers.high and note.numbers.low <= touch.high:
                    self.widen(note, touch)
                    continue
            note = self.note_of(touch)
            self.log(note)
            if kind is not None:
                open_ends[kind] = note
        return 0

    cdef widen(self, AccessNote note, Touch touch):
        cdef Numbers *its = &note.numbers
        its.low, its.high = min(its.low, touch.low), max(its.high, touch.high)
        its.seq, its.issued = max(its.seq, touch.seq), max(its.issued, touch.issued)
        note.stage = self.stage_at(its.issued)

    def unlogged(self):
        """What a kernel that hangs has done since its last entry."""
        dirty = [touch for touches in list(self.dirty.values()) for touch in touches]
        return written_out([self.note_of(touch) for touch in [*self.pending, *dirty]])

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
            self.services.findings.races(earlier, later, later.place.memory.shadow)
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
        self.log((RELEASE, clock.view, lanes_of(&clock, self.lane), key))

    cdef int update(self, Touch touch, operation, value, old) except -1:
        """The touch has just been made, and a wait may follow it."""
        self.pending.pop()
        self.speak()
        cdef UpdateNote note = UpdateNote.__new__(UpdateNote)
        note.access, note.clock = self.note_of(touch), self.clock(touch.pipe)[0]
        note.operation, note.value, note.old = operation, value, old
        if touch.pipe != S:
            note.access.numbers.alone = self.names.slot_of(self.lane, (touch.place.space, touch.low))
        self.log(note.access)
        return self.log(note)

    cdef int finish(self) except -1:
        cdef Memory memory
        self.drain()
        self.write_back(None)
        self.publish(True)
        cdef Counts *clock = self.clock(S)
        if self.entries:
            # The lanes of a core that has told nobody anything are in no clock, and its launch's stamp does for them.
            self.log((RELEASE, clock.view, lanes_of(clock, self.lane) if self.has_spoken else {}, self.record.end))
        for memory in self.memories.values():
            memory.forget()
        self.memories.clear()
        self.places.clear()
        return 0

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
