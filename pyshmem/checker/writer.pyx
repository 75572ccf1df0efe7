"""What hosts, streams and cores have in common as they write the race checker's journal (checker/journal.py)."""

cimport cython

from pyshmem.memory.headers cimport K_UINT64
from pyshmem.checker.shadow_memory cimport footprint

import time

from pyshmem.memory.atomics import Accumulate, Atomic

cdef enum:
    EQ = 0

cdef type ATOMIC = Atomic, ACCUMULATE = Accumulate


cpdef int atomic_type(bint is_integer, int itemsize) noexcept:
    """Atomics exclude each other only if this is the same. Signed and unsigned words are alike."""
    return 2 * itemsize + (not is_integer)


cdef int type_of(Region region) noexcept:
    return atomic_type(region.dtype.kind <= K_UINT64, region.dtype.itemsize)


cpdef int atomic_of(action, Region region) except -1:
    """The type with which an action is atomic on a region, or 0."""
    return type_of(region) if isinstance(action, ATOMIC) or isinstance(action, ACCUMULATE) else 0


cpdef tuple update_of(action, Region word, old):
    """What an atomic has done to its word, if anything."""
    cdef str operation = action.operation
    value = plain(action.value, word.dtype)
    if operation == "compare_swap":
        difference = plain(action.expected, word.dtype) - old
        if not isinstance(old, float):
            difference %= <object>1 << 8 * word.dtype.itemsize
        return None if difference else ("swap", value)
    return None if operation == "fetch" else (operation, value)


cpdef bint is_word(Region region) noexcept:
    """Whether a put to this region could stand for a signal."""
    return region.count == 1 and region.dtype.itemsize <= 8 and region.dtype.dtype.kind in "iuf"


cdef object plain(value, DataType dtype):
    return int(value) if dtype.kind <= K_UINT64 else float((<object>dtype.dtype).type(value))


cdef str dtype_code(DataType dtype):
    return f"{dtype.dtype.kind if dtype.kind <= K_UINT64 else 'f'}{dtype.itemsize}"


@cython.final
cdef class Services:
    """What the writers of one PE need from the layers above. The words are a pipe's label, and what completes it."""

    def __init__(self, *, Names names not None, pe, ticket, is_result_used, findings, new_engines, local_spaces,
                 pipe_words, cached_store_words):
        self.names, self.pe, self.ticket, self.is_result_used = names, pe, ticket, is_result_used
        self.findings, self.new_engines, self.cached_store_words = findings, new_engines, cached_store_words
        self.local_spaces, self.pipe_words = frozenset(local_spaces), tuple(pipe_words)


cdef class Writer:
    """An actor with no pipes: whatever it has acquired holds for all that it does afterwards."""

    def __init__(self, Services services not None, str name, int64_t lane):
        self.services, self.names, self.name, self.lane = services, services.names, name, lane
        self.entries, self.times = [], []

    cdef int log(self, entry) except -1:
        self.entries.append(entry)
        return 0

    cdef int add_view(self, int tag, tuple rest, int pipe) except -1:
        return self.log((tag, LATEST) + rest)

    cdef object last_entry(self):
        return self.entries[-1] if self.entries else None

    def write(self, *entry):
        """Log an entry that makes no view."""
        self.log(entry)

    def extend(self, int tag, *rest):
        """Log an entry that makes a new view, which holds for all that the actor does from now on."""
        self.add_view(tag, rest, 0)

    cpdef tuple now(self):
        """Take a step in program order. Returns the view, the actor's own clock and the step's stamp."""
        self.count += 1
        cdef object lane = self.lane, count = self.count
        return LATEST, {lane: count}, (lane, count)

    cpdef tuple stamps(self, tuple stamp):
        return (stamp,)

    cpdef tuple origin(self, site, str call, str completion=""):
        return self.services.pe.number, self.name, "", call, site, completion, None

    cpdef tuple spot(self, Region region, int mode, int atomic, tuple origin):
        space, buffer = self.names.location(region.allocation)
        cdef Py_ssize_t base = (<tuple>buffer)[2]
        return space, base + region.low, base + region.high, footprint(region), mode, atomic, origin, buffer

    cpdef tuple word(self, Region region):
        space, buffer = self.names.location(region.allocation)
        return space, <Py_ssize_t>(<tuple>buffer)[2] + region.low

    cpdef release(self, key, int pipe=0):
        self.log((RELEASE, LATEST, {self.lane: self.count}, key))

    cpdef acquire(self, key, count=1, int pipe=0):
        self.add_view(ACQUIRE, (key, count), pipe)

    def waited(self, site, wait, bint is_test):
        """A result that the program uses says which words matched, and perhaps what they held."""
        watch, returned = wait.watch, wait.returned
        cdef str call = wait.call
        cdef list matched = watch.matched, pending = watch.pending
        cdef bint needs_all = wait.needs_all
        if not matched or (needs_all and pending):
            return
        cdef bint is_used = returned is not None and self.services.is_result_used()
        if is_test and not is_used:
            return
        comparison, values, places = wait.comparison, wait.values, sorted(matched)
        if is_used and call.endswith("signal_wait_until"):
            comparison, values = EQ, [returned]
        elif not needs_all and is_used:
            needs_all, places = True, [returned] if "_any" in call else places
        elif not needs_all:
            places = sorted(matched + pending)
        self.follow(site, call, watch.words, needs_all, comparison, places, values)

    cpdef fetched(self, site, str call, Region word, old, tuple update):
        """An atomic has returned `old`, and the program uses it. Returns the key of a turn, if it has taken one.

        The holders of a hand-made lock all see the same value, which cannot tell their order. A ticket does.
        """
        turn = None
        if update is not None and update[0] == "swap" and update[1] != old:
            turn = TURN, (self.word(word), old), self.services.ticket()
            self.add_view(TURN, turn[1:], 0)
        self.follow(site, call, word, True, EQ, [0], [old])
        return turn

    cpdef end_turn(self, turn):
        view, own, _ = self.now()
        self.log((RELEASE, view, own, turn))

    cpdef bint is_repeated_poll(self, site, Region word, old) except -1:
        """Whether an atomic that changed nothing has only seen again what the last one saw."""
        poll = site, word.allocation, word.low, old
        return self.last_poll is not None and self.last_poll[1] is self.last_entry() and self.last_poll[0] == poll

    cpdef note_poll(self, site, Region word, old):
        self.last_poll = (site, word.allocation, word.low, old), self.last_entry()

    cdef int follow(self, site, str call, Region words, bint needs_all, comparison, list places, list values) except -1:
        """Log a wait for the words at these places, and then the reading of each unbroken stretch of them."""
        space, buffer = self.names.location(words.allocation)
        cdef Py_ssize_t first = <Py_ssize_t>(<tuple>buffer)[2] + words.low, size = words.dtype.itemsize
        cdef Py_ssize_t at, start, stop
        _, own, stamp = self.now()
        self.times.append(time.time())
        cdef list awaited = []
        for at in places:
            awaited.append(((space, first + at * size), plain(values[at % len(values)], words.dtype)))
        self.add_view(WAIT, (own, stamp, (needs_all, comparison, dtype_code(words.dtype)), tuple(awaited)), 0)
        view, own, stamp = self.now()
        origin, stamps = self.origin(site, call), self.stamps(stamp)
        at = 0
        while at < len(places):
            start = stop = places[at]
            while at < len(places) and <Py_ssize_t>places[at] == stop:
                at, stop = at + 1, stop + 1
            spot = space, first + start * size, first + stop * size, None, 0, type_of(words), origin, buffer
            self.log((ACCESS, view, own, stamps, stamp, spot))
        return 0
