"""Which update ends each wait, going by modelled time and not by what the run happened to see."""

cimport cython

from pyshmem.timeline.tape cimport ADD, AND, COMPARE_SWAP, MAX, MIN, NO_UPDATE, OR, STORE, SWAP, XOR

import operator

import numpy as np

from pyshmem.base.comparisons import COMPARISONS
from pyshmem.memory.allocations import DataType

cdef enum:
    EQ = 0
    LARGEST_WORD = 8

cdef dict COMBINATIONS = {ADD: operator.add, AND: operator.and_, OR: operator.or_, XOR: operator.xor, MIN: min, MAX: max}


@cython.final
@cython.no_gc
cdef class Landing(Callback):
    """An update reaches its words."""

    cdef int happen(self, Simulation loop) except -1:
        cdef Word word
        words, self.words = self.words, None
        for word in words:
            word.expect(&self.update, self.operand, -1)
            word.append(self)
            if word.waiters:
                for gate in word.waiters:
                    loop.open(gate, self.moment)
                word.waiters = []
        return 0


@cython.final
cdef class Word:
    """A word that something waits for. Its value is None while it is unknown, which satisfies any wait."""

    def __init__(self, int64_t address, str dtype):
        self.address, self.dtype = address, DataType.of(dtype).dtype
        self.nbytes = self.dtype.itemsize
        if self.dtype.kind in "iu":
            count = 256 ** self.dtype.itemsize
            self.lowest = -count // 2 if self.dtype.kind == "i" else 0
            self.highest = self.lowest + count - 1
        self.coming = {}  # how many updates are yet to land, by the value that they set
        self.landings, self.values = [], []  # since it was last cleared, and its value after each
        self.used = 0  # landings up to the last that has ended a wait
        self.passed = {}  # the launch and its agents, by condition
        self.waiters = []

    cdef int expect(self, WordUpdate *update, operand, int count) except -1:
        value = self.value_set_by(update, operand)
        self.coming[value] = self.coming.get(value, 0) + count
        self.n_coming += count
        return 0

    cdef int begin_wait(self, int comparison, value, launch, agent) except -1:
        """A plain store may clear a word unseen. Waiting again for what has come before shows that one has."""
        condition = comparison, value
        cdef tuple earlier = self.passed.get(condition)
        if earlier is not None:
            if earlier[0] is launch and agent not in <set>earlier[1]:
                (<set>earlier[1]).add(agent)
                return 0
            later = self.landings[self.used:]
            self.landings, self.values, self.used = [], [], 0
            self.passed.clear()
            for landing in later:
                self.append(landing)
        self.passed[condition] = launch, {agent}
        return 0

    cdef Py_ssize_t satisfying(self, int comparison, value) except -2:
        """The position of the landing that satisfies a wait, or -1 if none has come."""
        holds, wanted = COMPARISONS[comparison], self.typed(value)
        for at in range(max(self.used - 1, 0), len(self.values)):
            if self.values[at] is None or holds(self.values[at], wanted):
                return at
        return -1

    cdef bint may_yet_satisfy(self, int comparison, value) except -1:
        if comparison == EQ:
            return self.coming.get(None) or self.coming.get(self.typed(value))
        return self.n_coming > 0

    cdef int append(self, Landing landing) except -1:
        cdef int operation = landing.update.operation
        held = self.values[-1] if self.values else 0
        if operation >= ADD and held is not None:
            held = self.typed(COMBINATIONS[operation](held, self.typed(landing.operand)))
        elif operation == COMPARE_SWAP:
            held = self.typed(landing.operand)
        else:
            held = self.value_set_by(&landing.update, landing.operand)
        self.landings.append(landing)
        self.values.append(held)
        return 0

    cdef object value_set_by(self, WordUpdate *update, operand):
        if update.operation == SWAP:
            return self.typed(operand)
        cdef int64_t at = self.address - update.address
        if update.operation == STORE and operand is not None and 0 <= at <= len(operand) - self.nbytes:
            return np.frombuffer(operand, self.dtype, 1, at).item()
        return None

    cdef object typed(self, value):
        if self.lowest is None:
            return float(self.dtype.type(value))
        if type(value) is int and self.lowest <= value <= self.highest:
            return value
        return (int(value) - self.lowest) % (self.highest - self.lowest + 1) + self.lowest


@cython.final
cdef class WindowWords:
    """The awaited words of one window of one PE."""

    def __init__(self):
        self.words = {}

    cdef list under(self, WordUpdate *update):
        if self.ordered is None:
            self.ordered = [self.words[address] for address in sorted(self.words)]
        cdef Py_ssize_t at = 0, stop = len(self.ordered), middle
        cdef Word word
        cdef list words = []
        while at < stop:  # the first that could reach the update
            middle = (at + stop) >> 1
            if (<Word>self.ordered[middle]).address + LARGEST_WORD <= update.address:
                at = middle + 1
            else:
                stop = middle
        for at in range(at, len(self.ordered)):
            word = <Word>self.ordered[at]
            if word.address >= update.address + update.nbytes:
                break
            if word.address + word.nbytes > update.address:
                words.append(word)
        return words


@cython.final
cdef class Words:
    """The words of the waits, in the memories that the tapes update. Nothing could end a wait in any other."""

    def __init__(self, list tapes not None, list waits not None):
        cdef Tape tape
        cdef WordUpdate *update
        cdef WindowWords memory
        cdef Word word
        self.memories = {}
        for tape in tapes:
            for at in range(len(tape.operands)):
                update = &tape.transfer_at(at).update
                if update.operation != NO_UPDATE and self.memory(update.pe, update.window) is None:
                    self.memories.setdefault(update.pe, {})[update.window] = WindowWords()
        for is_read in (False, True):  # a true wait knows the word's type
            for wait in waits:
                if wait.is_read == is_read and (memory := self.memory(wait.pe, wait.window)) is not None:
                    for address in wait.addresses:
                        if address not in memory.words:
                            memory.words[address] = Word(address, wait.dtype)
        for tape in tapes:
            for at in range(len(tape.operands)):
                update = &tape.transfer_at(at).update
                if update.operation != NO_UPDATE:
                    for word in self.under(update):
                        word.expect(update, tape.operands[at], 1)

    cdef WindowWords memory(self, int64_t pe, int64_t window):
        cdef dict windows = self.memories.get(pe)
        return None if windows is None else windows.get(window)

    cdef list under(self, WordUpdate *update):
        return self.memory(update.pe, update.window).under(update)
