"""A small discrete-event loop. Its order depends only on modelled times and on the order of the tapes.

A process is a generator that yields a time to sleep until, or a gate to wait at.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_DECREF, Py_INCREF


cdef class Callback:
    """What takes the place of a process that would never wait."""

    cdef int happen(self, Simulation loop) except -1:
        raise NotImplementedError


@cython.final
cdef class Gate:
    """Something that happens once, at a time that is not known yet.

    `give_up`, if it is set, opens it as well as it can when nothing else will.
    """

@cython.final
cdef class Simulation:
    def __init__(self):
        self.closed = {}  # the gates with waiters, oldest first

    def __dealloc__(self):
        while self.count:
            self.take()
        PyMem_Free(self.due)

    cpdef int start(self, event, int64_t time) except -1:
        """Schedule a process or a callback."""
        cdef Py_ssize_t at = self.count
        if at == self.room:
            larger = <Due *>PyMem_Realloc(self.due, (2 * at + 64) * sizeof(Due))
            if not larger:
                raise MemoryError
            self.due, self.room = larger, 2 * at + 64
        while at and time < self.due[(at - 1) >> 1].time:
            self.due[at] = self.due[(at - 1) >> 1]
            at = (at - 1) >> 1
        Py_INCREF(event)
        self.due[at] = Due(time, self.order, <PyObject *>event)
        self.count += 1
        self.order += 1
        return 0

    cdef int open(self, Gate gate, Moment moment) except -1:
        if not gate.is_open:
            gate.is_open, gate.moment, gate.give_up = True, moment, None
            if gate.waiters is not None:
                del self.closed[gate]
                for process in gate.waiters:
                    self.start(process, moment.time)
                gate.waiters = None
        return 0

    def run(self):
        """Run until nothing can move. Processes remain only if their tapes were cut short by a failure."""
        while self.count or self.unblock():
            if self.count:
                event = self.take()
                if isinstance(event, Callback):
                    (<Callback>event).happen(self)
                else:
                    self.resume(event)

    cdef bint is_next(self, int64_t time) noexcept:
        """Whether a process that sleeps until then would be the next to run."""
        return not self.count or time < self.due[0].time

    cdef object take(self):
        event = <object>self.due[0].event
        Py_DECREF(event)
        self.count -= 1
        cdef Due last = self.due[self.count]
        cdef Py_ssize_t at = 0, child = 1
        while child < self.count:
            child += child + 1 < self.count and precedes(self.due[child + 1], self.due[child])
            if precedes(last, self.due[child]):
                break
            self.due[at] = self.due[child]
            at, child = child, 2 * child + 1
        self.due[at] = last
        return event

    cdef int resume(self, process) except -1:
        cdef Gate gate
        for until in process:
            if type(until) is Gate:
                gate = until
                if gate.is_open:
                    continue
                if gate.waiters is None:
                    gate.waiters, self.closed[gate] = [], None
                gate.waiters.append(process)
                break
            if not self.is_next(until):
                self.start(process, until)
                break
        return 0

    cdef bint unblock(self) except -1:
        cdef Gate gate
        for gate in self.closed:
            if gate.give_up is not None:
                gate.give_up()
                return True
        return False


cdef inline bint precedes(Due one, Due other) noexcept:
    return one.time < other.time or (one.time == other.time and one.order < other.order)
