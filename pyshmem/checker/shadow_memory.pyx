# distutils: extra_compile_args = -O2
# cython: boundscheck = False, wraparound = False
"""The race checker's shadow of a memory: who touched which bytes."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.string cimport memchr, memset

import operator
from functools import lru_cache

import numpy as np


cpdef bytes runs_of(offsets, Py_ssize_t itemsize):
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
    for stride, extent in sorted(zip(map(operator.abs, strides), shape)):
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
cdef class Touch:
    """One access to one range. Touches of one `lane` complete in order."""

    def __init__(self, Py_ssize_t low, Py_ssize_t high, bytes runs, int mode, int atomic, int64_t lane, site, owner, about):
        self.low, self.high, self.runs, self.mode, self.atomic = low, high, runs, mode, atomic
        self.lane, self.site, self.owner, self.about = lane, site, owner, about

    cdef Py_ssize_t stretches(self) noexcept:
        return 1 if self.runs is None else len(self.runs) // 16

    cdef Py_ssize_t start(self, Py_ssize_t at) noexcept:
        return self.low if self.runs is None else self.low + (<int64_t *><char *>self.runs)[2 * at]

    cdef Py_ssize_t stop(self, Py_ssize_t at) noexcept:
        return self.high if self.runs is None else self.low + (<int64_t *><char *>self.runs)[2 * at + 1]

    cdef Py_ssize_t pitch(self) noexcept:
        """The distance between its stretches, if they are many, alike and evenly spaced. Otherwise 0."""
        cdef Py_ssize_t rows = self.stretches(), at
        if rows < FEW_ROWS:
            return 0
        cdef int64_t *edges = <int64_t *><char *>self.runs
        for at in range(2, 2 * rows):
            if edges[at] - edges[at - 2] != edges[2]:
                return 0
        return edges[2]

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

    cdef Touch widened(self, Touch other):
        """A new touch that stands for this one and a neighbour of the same kind."""
        cdef Touch both = Touch.__new__(Touch)
        both.low, both.high = min(self.low, other.low), max(self.high, other.high)
        both.seq, both.issued = max(self.seq, other.seq), max(self.issued, other.issued)
        both.mode, both.atomic, both.pipe, both.view, both.lane = self.mode, self.atomic, self.pipe, self.view, self.lane
        both.site, both.owner, both.about, both.place = self.site, self.owner, self.about, self.place
        return both

    cdef bint has_bytes_of(self, Touch other) except -1:
        return self.low == other.low and self.high == other.high and self.runs == other.runs

    cdef bint covers(self, Touch other) except -1:
        return self.low <= other.low and other.high <= self.high if self.runs is None else self.has_bytes_of(other)

    cpdef bint repeats(self, Touch other) except -1:
        return (
            self.lane == other.lane and self.mode == other.mode and self.atomic == other.atomic
            and self.has_bytes_of(other) and (self.site is other.site or self.site == other.site)
        )


cdef inline bint exclude_each_other(Touch one, Touch other) noexcept:
    """Atomics of one type do. A put that stands for a SET is whole, but can land in the middle of an addition."""
    return (
        one.atomic != 0 and one.atomic | COMBINES == other.atomic | COMBINES
        and not ((one.mode | other.mode) & WORD_PUT and (one.atomic | other.atomic) & COMBINES)
    )


cpdef bint may_be_signals(Touch one, Touch other) noexcept:
    """Whether the two would exclude each other, if a wait read the word of a put among them."""
    return (
        (one.mode | other.mode) & WORD_PUT != 0 and not (one.atomic | other.atomic) & COMBINES
        and (one.atomic or one.mode & WORD_PUT) != 0 and (other.atomic or other.mode & WORD_PUT) != 0
        and one.low == other.low and one.high == other.high
    )


@cython.final
cdef class Shelf:
    """Touches of about one length, sorted by start. With a `pitch` they are columns of a matrix, sorted by column first."""

    cdef Py_ssize_t first_from(self, Py_ssize_t column, Py_ssize_t low) noexcept:
        cdef Py_ssize_t start = 0, stop = len(self.touches), middle = stop - 1  # most loops go upwards
        cdef Touch other
        while start < stop:
            other = <Touch>self.touches[middle]
            if other.column < column or (other.column == column and other.low < low):
                start = middle + 1
            else:
                stop = middle
            middle = start + stop >> 1
        return start

    cdef list search(self, Touch touch, Py_ssize_t first, Py_ssize_t end, bint replaces, list found):
        """Among those whose column is from `first` up to `end`."""
        cdef Py_ssize_t lowest = touch.low - self.span + 1, at = self.first_from(first, lowest)
        cdef Touch other
        while at < len(self.touches):
            other = <Touch>self.touches[at]
            if other.column >= end or (other.low >= touch.high and other.column + 1 == end):
                break
            if not lowest <= other.low < touch.high:
                at = self.first_from(other.column + (other.low >= lowest), lowest)
                continue
            at += 1
            if other.high <= touch.low or exclude_each_other(touch, other):
                continue
            if (touch.runs is not None or other.runs is not None) and touch.shared_with(other) is None:
                continue
            if found is None:
                found = []
            found.append(other)
            if replaces and touch.covers(other):
                at -= 1
                del self.touches[at]
        return found


@cython.final
cdef class Shadow:
    """The touches of one memory that a later one may still conflict with.

    They are shelved by length and pitch, so that a search meets few that have none of its bytes.
    """

    def __cinit__(self):
        self.reads, self.writes = [], []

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

    cpdef list writers(self, Touch touch):
        return self.search(self.writes, touch, False, None) or []

    cdef list search(self, list shelves, Touch touch, bint replaces, list found):
        cdef Shelf shelf
        cdef Py_ssize_t first, columns
        for shelf in shelves:
            if not shelf.pitch:
                found = shelf.search(touch, 0, 1, replaces, found)
                continue
            columns = (touch.stop(0) if touch.pitch() == shelf.pitch else touch.high) - touch.low + shelf.width - 1
            first, columns = (touch.low - shelf.width + 1) % shelf.pitch, min(columns, shelf.pitch)
            found = shelf.search(touch, first, first + columns, replaces, found)
            if first + columns > shelf.pitch:  # they go on in the next row
                found = shelf.search(touch, 0, first + columns - shelf.pitch, replaces, found)
        return found

    cdef add(self, Touch touch, bint is_newer):
        cdef list shelves = self.writes if touch.mode & WRITE else self.reads
        cdef Py_ssize_t span = 1, pitch = touch.pitch()
        cdef Shelf shelf
        while span < touch.high - touch.low:
            span *= 4
        for shelf in shelves:
            if shelf.span == span and shelf.pitch == pitch:
                break
        else:
            shelf = Shelf.__new__(Shelf)
            shelf.span, shelf.pitch, shelf.touches = span, pitch, []
            shelves.append(shelf)
        if pitch:
            touch.column, shelf.width = touch.low % pitch, max(shelf.width, touch.stop(0) - touch.low)
        cdef list touches = shelf.touches
        cdef Py_ssize_t at = shelf.first_from(touch.column, touch.low)
        while at < len(touches) and (<Touch>touches[at]).low == touch.low:
            if touch.repeats(<Touch>touches[at]):
                if is_newer:
                    touches[at] = touch
                return
            at += 1
        touches.insert(at, touch)


@cython.final
cdef class Memory:
    """A memory as one core or block has used it. For UB, it also knows which bytes hold the kernel's data."""

    def __init__(self, bint has_contents):
        self.shadow, self.has_contents, self.states = Shadow.__new__(Shadow), has_contents, bytearray()

    cdef char *reach(self, Py_ssize_t stop) except NULL:
        if len(self.states) < stop:
            self.states.extend(bytes(stop - len(self.states)))
        return PyByteArray_AS_STRING(self.states)

    cdef forget(self):
        """Its touches refer back to it, and would otherwise wait for the garbage collector."""
        del self.shadow.reads[:], self.shadow.writes[:]
        self.stager = None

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
cdef class Place:
    """Where an allocation lies. `space` is None in local memory. It `is_freed` while a queue has it back."""
