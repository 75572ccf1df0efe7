"""The timeline's inner loops: an agent's steps, the clocks of its lanes, and the spans that they give."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    LANES = 16
    SLOTS = 2056  # for flags
    SPAN_WORDS = 7
    STEP_BYTES = 24  # of a quota
    SHARED_BYTES = 96  # more

cpdef enum:
    WORK
    WAITING

FLAG_SLOTS = SLOTS

cdef struct Step:
    int64_t amount, size
    int32_t label
    uint8_t op, lane


cdef inline char *grow(bytearray data, Py_ssize_t nbytes) except NULL:
    """The new bytes at the end."""
    cdef Py_ssize_t before = PyByteArray_GET_SIZE(data)
    PyByteArray_Resize(data, before + nbytes)
    return PyByteArray_AS_STRING(data) + before


cdef class Quota:
    """The room that a PE's tapes share. A step takes less of it than it will take of the file."""

    def __init__(self, int64_t nbytes):
        self.left = nbytes


cdef class Tape:
    def __init__(self, Quota quota not None, steps=b"", shared=()):
        self.quota, self.steps, self.shared = quota, bytearray(steps), list(shared)

    def __len__(self):
        return len(self.steps) // sizeof(Step)

    def __reduce__(self):
        """A copy as of one moment, as another thread may be adding steps."""
        return Tape, (self.quota, bytes(self.steps), self.shared[:])

    cpdef int add(self, int op, int lane, int64_t amount, int label, int64_t size=0) except -1:
        if not 0 <= lane < LANES or ((op == SET or op == WAIT) and not 0 <= amount < SLOTS):
            raise ValueError("there is no such lane or flag")
        cdef Step *step = <Step *>grow(self.steps, sizeof(Step))
        self.quota.left -= STEP_BYTES
        memset(step, 0, sizeof(Step))
        step.op, step.lane, step.amount, step.label, step.size = op, lane, amount, label, size
        return 0

    cpdef int share(self, step, int lane, int label) except -1:
        self.quota.left -= SHARED_BYTES
        self.shared.append(step)
        return self.add(SHARED, lane, 0, label)

    def cut(self, Py_ssize_t start, Py_ssize_t stop):
        """Remove the steps from `start` to `stop`, which lie near the end."""
        cdef Step *steps = <Step *>PyByteArray_AS_STRING(self.steps)
        cdef Py_ssize_t at, first = len(self.shared), last = first
        for at in range(start, len(self)):
            first -= steps[at].op == SHARED
            last -= steps[at].op == SHARED and at >= stop
        self.quota.left += (stop - start) * STEP_BYTES + (last - first) * SHARED_BYTES
        del self.steps[start * sizeof(Step):stop * sizeof(Step)], self.shared[first:last]


@cython.final
cdef class Spans:
    """Rows of track, lane, start, end, label, size and kind."""

    cdef bytearray rows

    def __init__(self):
        self.rows = bytearray()

    cpdef int add(self, int track, int lane, int64_t start, int64_t end, int label, int64_t size, int kind) except -1:
        cdef int64_t *row
        if label >= 0:
            row = <int64_t *>grow(self.rows, SPAN_WORDS * 8)
            row[0], row[1], row[2], row[3], row[4], row[5], row[6] = track, lane, start, end, label, size, kind
        return 0

    def array(self):
        return np.frombuffer(self.rows, np.int64).reshape(-1, SPAN_WORDS)


@cython.final
cdef class Clocks:
    """When each lane of one agent is next idle. Lane 0 issues every step, so nothing starts before its time."""

    cdef readonly int track, lane, label  # the last two are those of the latest shared step
    cdef Tape tape
    cdef Spans spans
    cdef Py_ssize_t position, shared
    cdef int64_t times[LANES]
    cdef int64_t flags[SLOTS]

    def __init__(self, Tape tape not None, int64_t start, int track, Spans spans not None):
        self.tape, self.track, self.spans = tape, track, spans
        self.hold(-1, start)

    cpdef int64_t ready(self, int64_t lanes) noexcept:
        """When a step that needs the lanes in this mask can start."""
        cdef int64_t latest = self.times[0]
        for lane in range(LANES):
            if lanes >> lane & 1:
                latest = max(latest, self.times[lane])
        return latest

    cpdef void hold(self, int64_t lanes, int64_t until) noexcept:
        for lane in range(LANES):
            if lanes >> lane & 1:
                self.times[lane] = max(until, self.times[lane])

    def advance(self):
        """Play the steps up to the next shared one, and return that. None is the end."""
        cdef Step step
        cdef int64_t start, end
        cdef Py_ssize_t count = len(self.tape)
        while self.position < count:
            step = (<Step *>PyByteArray_AS_STRING(self.tape.steps))[self.position]
            self.position += 1
            start = max(self.times[0], self.times[step.lane])
            if step.op == RUN:
                self.times[step.lane] = end = start + step.amount
                self.spans.add(self.track, step.lane, start, end, step.label, step.size, WORK)
            elif step.op == SET:
                self.flags[step.amount] = start
            elif step.op == SHARED:
                self.lane, self.label, self.shared = step.lane, step.label, self.shared + 1
                return self.tape.shared[self.shared - 1]
            else:
                end = self.flags[step.amount] if step.op == WAIT else self.ready(step.amount)
                if end > start:
                    self.times[step.lane] = end
                    self.spans.add(self.track, step.lane, start, end, step.label, 0, WAITING)
        return None


def fill_in(list templates not None, const int64_t[:, ::1] rows not None):
    """Text for rows of a template's index and its numbers, which are not negative.

    In a template, byte 1 stands for the next number, and byte 2 for a thousandth of it.
    """
    cdef bytearray text = bytearray()
    cdef bytes template
    cdef char *out
    cdef char *end
    cdef char letter
    cdef Py_ssize_t row, column, room
    for row in range(rows.shape[0]):
        template = templates[rows[row, 0]]
        room = len(template) + 24 * rows.shape[1]
        out = grow(text, room)
        end, column = out + room, 1
        for letter in template:
            if (letter == 1 or letter == 2) and column < rows.shape[1]:
                out = decimal(out, rows[row, column], 3 if letter == 2 else 0)
                column += 1
            else:
                out[0] = letter
                out += 1
        PyByteArray_Resize(text, len(text) - (end - out))
    return text


cdef char *decimal(char *out, unsigned long long number, int places) noexcept:
    cdef char digits[24]
    cdef int at = 24, written = 0
    while number or written <= places:
        if places and written == places:
            at -= 1
            digits[at] = b"."
        at -= 1
        digits[at] = 48 + number % 10
        number //= 10
        written += 1
    memcpy(out, digits + at, 24 - at)
    return out + 24 - at
