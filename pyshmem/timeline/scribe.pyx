"""The part of the timeline's recorder that runs for every flag and instruction. It builds no events."""

from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport int64_t

from pyshmem.memory.pointers cimport Pointer, Region
from pyshmem.base.frames cimport user_site
from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.memory.allocations cimport Allocation
from pyshmem.timeline.tape cimport ADD, FOLLOW, NO_UPDATE, RUN, SET, SMALL, STORE, SWAP, WAIT, Quota, Tape, Update

from threading import main_thread

cpdef enum:
    PIPE_COUNT = 11

cdef enum:
    S = 0
    M = 2
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    PIPES = (1 << PIPE_COUNT) - 1

cdef object new_tuple = tuple.__new__


cdef class Record:
    """What the scribe needs of one agent."""

    cdef public Tape tape
    cdef public dict polls  # where each read starts on the tape, since the last real work
    cdef public dict durations  # that the general path has found, for agents of this kind and chip
    cdef public bint syncs_all
    cdef public int launch_number  # 0 but on a core
    cdef public object site  # stands in where there is no line of the user's, as in a library's kernel


cdef class Scribe:
    """A subclass gives `record_of`, `record_access`, `put_signal_durations`, and a handler for each other kind."""

    cdef public Quota quota
    cdef public dict records, labels
    cdef dict handlers, wait_names
    cdef frozenset local_spaces
    cdef object pe, wait_type
    cdef Record main_record
    cdef unsigned long main_thread
    cdef public int me

    def __init__(self, pe, Quota quota, dict handlers, dict wait_names, local_spaces, wait_type):
        self.pe, self.me, self.quota, self.handlers = pe, pe.number, quota, handlers
        self.wait_names, self.local_spaces, self.wait_type = wait_names, frozenset(local_spaces), wait_type
        self.records, self.labels, self.main_thread = {}, {}, main_thread().ident

    cpdef int label(self, str call, site) except -1:
        """The number of a call on a line."""
        key = (call, "", 0) if site is None else (call, site[0], site[1])
        return self.labels.setdefault(key, len(self.labels))

    cdef Record record(self, agent):
        if self.quota.left <= 0:
            return None
        found = self.records.get(agent)
        if found is not None:
            return found
        self.me = self.pe.number  # init may have changed it
        if agent is not None or <unsigned long>PyThread_get_thread_ident() != self.main_thread:
            return self.record_of(agent)
        if self.main_record is None:
            self.main_record = self.record_of(None)
        return self.main_record

    def synchronised(self, str kind, *subject):
        """As the PE's method of this name."""
        if kind == "set_flag" or kind == "wait_flag" or kind in self.handlers:
            self.note(RUNNING_AGENT.get(), None if kind == "set_flag" else user_site(), kind, subject)

    cpdef int note(self, agent, site, str kind, tuple subject) except -1:
        cdef Record record = self.record(agent)
        cdef int source, target
        if record is None:
            return 0
        site = site or record.site
        if kind == "set_flag" or kind == "wait_flag":
            source, target = subject[0]
            slot = (source * PIPE_COUNT + target) * 16 + <int>subject[1]
            if kind == "set_flag":
                return record.tape.add(SET, source, slot, 0)
            return record.tape.add(WAIT, target, slot, self.label(self.wait_names[source * PIPE_COUNT + target], site))
        if kind in self.handlers:
            self.handlers[kind](record, site, *subject)
        return 0

    cpdef share(self, Record record, step, str call, site, int lane=S):
        """Add a step that involves other agents."""
        record.polls.clear()
        record.tape.share(step, lane, self.label(call, site))

    def on_pipe_barrier(self, Record record, site, int pipe):
        if pipe == ALL:  # one pipe's instructions do not overlap here anyway
            record.tape.add(FOLLOW, S, PIPES, self.label("pipe_barrier", site))

    def on_wait(self, Record record, site, wait):
        watch = wait.watch
        if not watch.matched:
            return
        cdef Region words = watch.words
        cdef list given = [int(value) if hasattr(value, "__index__") else float(value) for value in wait.values]
        cdef list addresses = [], values = []
        cdef Py_ssize_t at, first
        pe, window, first = place_of(record, self.me, words)
        for at in sorted(watch.matched + watch.pending):
            addresses.append(first + at * words.dtype.itemsize)
            values.append(given[at % len(given)])
        fields = pe, window, addresses, values, words.dtype.name, wait.comparison, wait.needs_all, False
        self.share(record, new_tuple(self.wait_type, fields), wait.call, site)

    def issued(self, agent, str call, pipe, action, tuple reads, tuple writes, int64_t size, route, site=None):
        """An instruction or a host transfer. One that only occupies its pipe needs no more than its duration."""
        cdef Record record = self.record(agent)
        cdef Region region
        cdef int64_t largest = 0, nbytes
        cdef int places = 0  # a bit each for global and local memory
        if record is None:
            return
        cdef bint is_simple = route is None and pipe is not None and pipe != M and not record.syncs_all
        for region in reads + writes:
            nbytes = region.count * region.dtype.itemsize
            largest = max(largest, nbytes)
            if region.allocation.space in self.local_spaces:
                places |= 2
            else:
                places |= 1
                is_simple &= nbytes > SMALL and region.allocation.local is None
        size = size or largest
        cdef int label = self.label(call, site or user_site() or record.site)
        key = duration = None
        if is_simple and not (pipe == S and places != 1):
            key = call, size, space_of(reads), space_of(writes), <int>pipe
            duration = record.durations.get(key)
        if duration is None:
            duration = self.record_access(record, call, pipe, action, reads, writes, size, route, label)
            if key is not None and duration is not None:
                record.durations[key] = duration
        else:
            if record.polls:
                record.polls.clear()
            record.tape.add(RUN, pipe, duration, label, size)

    def put_signal(self, str call, Pointer target, int64_t count, Pointer word, value, bint adds, int pe, staging):
        """The steps of a `put_signal` from this PE's global memory: a staged transfer, a quiet and an update."""
        cdef Record record = self.record(RUNNING_AGENT.get())
        cdef int64_t nbytes = count * target.dtype.itemsize
        if record is None:
            return
        key = nbytes, staging, adds
        durations = record.durations.get(key)
        if durations is None:
            durations = record.durations[key] = self.put_signal_durations(record, nbytes, staging, adds)
        site = user_site() or record.site
        cdef int label = self.label(call, site)
        record.polls.clear()
        update = update_at(target, pe, nbytes, STORE if pe != self.me or nbytes <= SMALL else NO_UPDATE)
        record.tape.add_transfer(MTE3, 1 << MTE2 | 1 << MTE3, durations[0], label, nbytes, self.me, pe, update, None)
        record.tape.add(FOLLOW, S, PIPES, self.label("quiet", site))
        cdef int lane = MTE3 if adds else S
        update = update_at(word, pe, 4, ADD if adds else SWAP)
        record.tape.add_transfer(lane, 1 << lane, durations[1], label, 4, self.me, pe, update, value)


cpdef tuple place_of(Record record, int me, Region region):
    """Only the cores of one launch can wait for each other in memory that is not symmetric."""
    cdef Allocation allocation = region.allocation
    if allocation.window is None:
        return me, -record.launch_number, <size_t>allocation.data + region.low
    return allocation.pe, allocation.window.number, allocation.offset + region.low


cdef inline Update update_at(Pointer to, int pe, int64_t nbytes, int operation):
    cdef Allocation allocation = to.allocation
    return Update(allocation.offset + to.offset, nbytes, pe, allocation.window.number, operation)


cdef inline str space_of(tuple regions):
    return (<Region>regions[0]).allocation.space if regions else None
