"""The part of the timeline's recorder that runs for every flag and instruction. It builds no events."""

from cpython.ref cimport PyObject
from libc.stdint cimport int64_t

from pyshmem.native.address cimport Pointer, Region
from pyshmem.native.memory cimport Allocation
from pyshmem.native.tape cimport ADD, FOLLOW, NO_UPDATE, RUN, SET, SMALL, STORE, SWAP, WAIT, Quota, Tape, Update

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLineNumber(PyFrameObject *frame)

cpdef enum:
    PIPE_COUNT = 11

cdef enum:
    S = 0
    M = 2
    MTE2 = 4
    MTE3 = 5


cdef class Record:
    """What the scribe needs of one agent."""

    cdef public Tape tape
    cdef public dict polls  # where each read starts on the tape, since the last real work
    cdef public dict durations  # that the general path has found, for agents of this kind and chip
    cdef public bint syncs_all
    cdef public object site  # stands in where there is no line of the user's, as in a library's kernel


cdef class Scribe:
    """A subclass gives `record_of`, `record_access`, `put_signal_durations`, and a handler for each kind."""

    cdef public Quota quota
    cdef public dict records, labels
    cdef dict handlers, users_codes, wait_names
    cdef frozenset local_spaces
    cdef object running_agent, is_users_file
    cdef public int me

    def __init__(self, Quota quota, dict handlers, dict wait_names, local_spaces, running_agent, is_users_file):
        self.quota, self.handlers, self.wait_names, self.local_spaces = quota, handlers, wait_names, frozenset(local_spaces)
        self.running_agent, self.is_users_file = running_agent, is_users_file
        self.records, self.labels, self.users_codes = {}, {}, {}

    cpdef int label(self, str call, site) except -1:
        """The number of a call on a line."""
        key = (call, "", 0) if site is None else (call, site[0], site[1])
        return self.labels.setdefault(key, len(self.labels))

    cdef object site(self):
        if not PyEval_GetFrame():
            return None
        frame = <object><PyObject *>PyEval_GetFrame()
        while frame is not None:
            file = PyFrame_GetCode(<PyFrameObject *><PyObject *>frame).co_filename
            is_users = self.users_codes.get(file)
            if is_users is None:
                is_users = self.users_codes[file] = self.is_users_file(file)
            if is_users:
                return file, PyFrame_GetLineNumber(<PyFrameObject *><PyObject *>frame)
            frame = frame.f_back
        return None

    cdef Record record(self, agent):
        if self.quota.left <= 0:
            return None
        found = self.records.get(agent)
        return self.record_of(agent) if found is None else found

    def synchronised(self, str kind, *subject):
        """As the PE's method of this name."""
        if kind == "set_flag" or kind == "wait_flag" or kind in self.handlers:
            self.note(self.running_agent(), None if kind == "set_flag" else self.site(), kind, subject)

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
        cdef int label = self.label(call, site or self.site() or record.site)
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
        cdef Record record = self.record(self.running_agent())
        cdef int64_t nbytes = count * target.dtype.itemsize
        if record is None:
            return
        key = nbytes, staging, adds
        durations = record.durations.get(key)
        if durations is None:
            durations = record.durations[key] = self.put_signal_durations(record, nbytes, staging, adds)
        site = self.site() or record.site
        cdef int label = self.label(call, site)
        record.polls.clear()
        update = update_at(target, pe, nbytes, STORE if pe != self.me or nbytes <= SMALL else NO_UPDATE)
        record.tape.add_transfer(MTE3, 1 << MTE2 | 1 << MTE3, durations[0], label, nbytes, self.me, pe, update, None)
        record.tape.add(FOLLOW, S, (1 << PIPE_COUNT) - 1, self.label("quiet", site))
        cdef int lane = MTE3 if adds else S
        update = update_at(word, pe, 4, ADD if adds else SWAP)
        record.tape.add_transfer(lane, 1 << lane, durations[1], label, 4, self.me, pe, update, value)


cdef inline Update update_at(Pointer to, int pe, int64_t nbytes, int operation):
    cdef Allocation allocation = to.allocation
    return Update(allocation.offset + to.offset, nbytes, pe, allocation.window.number, operation)


cdef inline str space_of(tuple regions):
    return (<Region>regions[0]).allocation.space if regions else None
