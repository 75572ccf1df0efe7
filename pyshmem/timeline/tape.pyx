# distutils: extra_compile_args = -O2
"""The timeline's compact forms: an agent's steps, the rows of numbers that playing them gives, and those as text."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.list cimport PyList_GET_ITEM
from libc.string cimport memcpy, memset

from pyshmem.memory.pointers cimport MAX_AXES

import re

import numpy as np

cdef enum:
    STEP_BYTES = 24  # of a quota
    SHARED_BYTES = 96  # more, for a shared step or a transfer
    NUMBER_BYTES = 24  # as text, at most
    PART_BYTES = 100_000
    LONGEST_ROW = 0x7FFFFFFF

cdef object PLACEHOLDER = re.compile(b"([\1\2])")
cdef dict OPERATIONS = {
    "store": STORE, "swap": SWAP, "compare_swap": COMPARE_SWAP,
    "add": ADD, "and": AND, "or": OR, "xor": XOR, "min": MIN, "max": MAX,
}


cdef inline char *room_at(bytearray data, Py_ssize_t used, Py_ssize_t nbytes) except NULL:
    """Room after the bytes in use. Resizing costs more than a step does, so it leaves some to spare."""
    if used + nbytes > PyByteArray_GET_SIZE(data):
        PyByteArray_Resize(data, used + used // 2 + 8 * nbytes)
    return PyByteArray_AS_STRING(data) + used


cdef class Quota:
    """The room that a PE's tapes share. A step takes less of it than it will take of the file."""

    def __init__(self, int64_t nbytes):
        self.left = nbytes

    def __reduce__(self):
        return Quota, (self.left,)


@cython.final
cdef class Tape:
    def __init__(self, Quota quota not None, steps=b"", transfers=b"", operands=(), shared=()):
        self.quota, self.steps, self.transfers = quota, bytearray(steps), bytearray(transfers)
        self.operands, self.shared, self.count = list(operands), list(shared), len(steps) // sizeof(Step)

    def __len__(self):
        return self.length()

    def __reduce__(self):
        """A copy as of one moment, as another thread may be adding steps."""
        steps = PyByteArray_AS_STRING(self.steps)[:self.count * sizeof(Step)]
        transfers = PyByteArray_AS_STRING(self.transfers)[:len(self.operands) * sizeof(Transfer)]
        return Tape, (self.quota, steps, transfers, self.operands[:], self.shared[:])

    cdef Py_ssize_t length(self) noexcept:
        return self.count

    cdef Step *step_at(self, Py_ssize_t at) noexcept:
        return <Step *>PyByteArray_AS_STRING(self.steps) + at

    cdef Transfer *transfer_at(self, Py_ssize_t at) noexcept:
        return <Transfer *>PyByteArray_AS_STRING(self.transfers) + at

    cpdef int add(self, int op, int lane, int64_t amount, int label, int64_t size=0, int latency=0, int rate=0) except -1:
        if not 0 <= lane < LANES or ((op == SET or op == WAIT) and not 0 <= amount < FLAG_SLOTS):
            raise ValueError("there is no such lane or flag")
        cdef Step *step = <Step *>room_at(self.steps, self.count * sizeof(Step), sizeof(Step))
        self.count += 1
        self.quota.left -= STEP_BYTES
        memset(step, 0, sizeof(Step))
        step.op, step.lane, step.amount, step.label, step.size = op, lane, amount, label, size
        step.latency, step.rate = latency, rate
        return 0

    cpdef int share(self, step, int lane, int label) except -1:
        self.quota.left -= SHARED_BYTES
        self.shared.append(step)
        return self.add(SHARED, lane, 0, label)

    cpdef transfer(self, int lanes, int source, int target, update):
        """Describe the TRANSFER that is added next. `update` is None, or a place, a length, an operation and its operand."""
        cdef WordUpdate fields = WordUpdate(0, 0, 0, 0, NO_UPDATE)
        operand = None
        if update is not None:
            (fields.pe, fields.window, fields.address), fields.nbytes, operation, operand = update
            fields.operation = OPERATIONS[operation]
        cdef Transfer *transfer = <Transfer *>room_at(self.transfers, len(self.operands) * sizeof(Transfer), sizeof(Transfer))
        memset(transfer, 0, sizeof(Transfer))
        transfer.update, transfer.source, transfer.target, transfer.lanes = fields, source, target, lanes
        self.quota.left -= SHARED_BYTES
        self.operands.append(operand)

    cpdef int touch(self, Region region, int64_t base, bint writes) except -1:
        """Note the region as rows at a fixed distance. `base` stands for the address of its allocation."""
        cdef int64_t counts[MAX_AXES]
        cdef int64_t steps[MAX_AXES]
        cdef int64_t length = region.dtype.itemsize, step
        cdef int axis, at, axes = 0, first = 0
        if not region.count:
            return 0
        if region.dense or region.indices is not None:  # scattered elements count as if they lay together
            length *= region.count
        else:
            for axis in range(region.axes):  # sorted by their steps
                step, at = abs(region.steps[axis]), axes
                if step and region.extents[axis] > 1:
                    while at and steps[at - 1] > step:
                        steps[at], counts[at] = steps[at - 1], counts[at - 1]
                        at -= 1
                    steps[at], counts[at] = step, region.extents[axis]
                    axes += 1
        while first < axes and steps[first] <= length:
            length += (counts[first] - 1) * steps[first]
            first += 1
        while first + 1 < axes and steps[first + 1] == steps[first] * counts[first]:
            steps[first + 1], counts[first + 1] = steps[first], counts[first] * counts[first + 1]
            first += 1
        return self.add_rows(WRITES if writes else READS, base + region.low, length, counts + first, steps + first, axes - first)

    cdef int add_rows(self, int op, int64_t address, int64_t length, int64_t *counts, int64_t *steps, int axes) except -1:
        """A step holds the address as its amount, the rows as its label, and their distance and length as its size."""
        cdef int64_t at
        length = min(length, <int64_t>LONGEST_ROW)
        if axes == 0:
            return self.add(op, 0, address, 1, length)
        if axes == 1 and steps[0] <= LONGEST_ROW:
            return self.add(op, 0, address, counts[0], steps[0] << 32 | length)
        for at in range(counts[axes - 1]):
            self.add_rows(op, address + at * steps[axes - 1], length, counts, steps, axes - 1)
        return 0

    def cut(self, Py_ssize_t start, Py_ssize_t stop):
        """Remove the steps from `start` to `stop`, which lie near the end."""
        cdef Py_ssize_t at, first = len(self.shared), last = first
        cdef Py_ssize_t first_transfer = len(self.operands), last_transfer = first_transfer
        for at in range(start, self.length()):
            op = self.step_at(at).op
            first -= op == SHARED
            last -= op == SHARED and at >= stop
            first_transfer -= op == TRANSFER
            last_transfer -= op == TRANSFER and at >= stop
        self.quota.left += (stop - start) * STEP_BYTES + (last - first + last_transfer - first_transfer) * SHARED_BYTES
        self.count -= stop - start
        del self.steps[start * sizeof(Step):stop * sizeof(Step)], self.shared[first:last]
        del self.transfers[first_transfer * sizeof(Transfer):last_transfer * sizeof(Transfer)]
        del self.operands[first_transfer:last_transfer]


@cython.final
cdef class Rows:
    """A table of integers that grows."""

    def __init__(self, Py_ssize_t width):
        self.numbers, self.width = bytearray(), width

    cdef int64_t *append(self) except NULL:
        cdef char *row = room_at(self.numbers, self.count * sizeof(int64_t), self.width * sizeof(int64_t))
        self.count += self.width
        return <int64_t *>row

    def add(self, *numbers):
        cdef bytes row = np.array(numbers, np.int64).reshape(self.width).tobytes()
        memcpy(self.append(), <char *>row, len(row))

    def array(self):
        return np.frombuffer(self.numbers, np.int64, self.count).reshape(-1, self.width)


def fill_in(list templates not None, table):
    """Text for rows of a template's index and its numbers, which are not negative, in parts that fit a cache.

    In a template, byte 1 stands for the next number, and byte 2 for a thousandth of it.
    """
    cdef Py_ssize_t row = 0, count = table.shape[0], width = table.shape[1]
    table = np.ascontiguousarray(table, np.int64)
    cdef const int64_t *rows = <const int64_t *><size_t>table.ctypes.data  # a memoryview would triple the C code
    cdef Py_ssize_t longest = max(map(len, templates), default=0) + NUMBER_BYTES * width
    cdef list split = [PLACEHOLDER.split(template) for template in templates]
    cdef bytearray text = bytearray(PART_BYTES + longest)
    cdef char *first = text
    cdef char *out
    while row < count:
        out = first
        while row < count and out - first < PART_BYTES:
            out = fill_row(out, split[rows[row * width]], rows + row * width + 1)
            row += 1
        yield first[:out - first]


cdef char *fill_row(char *out, list pieces, const int64_t *numbers) noexcept:
    """`pieces` are text and placeholders in turn. Returns where the text ends."""
    cdef Py_ssize_t at
    for at in range(len(pieces)):
        piece = <bytes>PyList_GET_ITEM(pieces, at)
        if at & 1:
            out = decimal(out, numbers[at >> 1], PyBytes_AS_STRING(piece)[0] == 2)
        else:
            memcpy(out, PyBytes_AS_STRING(piece), PyBytes_GET_SIZE(piece))
            out += PyBytes_GET_SIZE(piece)
    return out


cdef inline char *decimal(char *out, unsigned long long number, bint in_thousandths) noexcept:
    cdef char digits[NUMBER_BYTES]
    cdef int at = NUMBER_BYTES
    if in_thousandths:
        for _ in range(3):
            at -= 1
            digits[at] = 48 + number % 10
            number //= 10
        at -= 1
        digits[at] = b"."
    while True:
        at -= 1
        digits[at] = 48 + number % 10
        number //= 10
        if not number:
            break
    memcpy(out, digits + at, NUMBER_BYTES - at)
    return out + NUMBER_BYTES - at
