"""Why each moment of a timeline comes no earlier. Following that back from the end gives the critical path."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc


@cython.final
cdef class Legs:
    """A leg is a stretch of time with one cause. It starts where the leg that it had to wait for ends."""

    def __init__(self):
        self.last = Moment(0, -1)

    def __dealloc__(self):
        PyMem_Free(self.legs)

    cdef Moment add(self, Moment start, int64_t end, Doer doer, int bound) except *:
        """The later of the start and the end."""
        if end <= start.time:
            return start
        if self.count == self.room:
            larger = <Leg *>PyMem_Realloc(self.legs, (2 * self.room + 256) * sizeof(Leg))
            if not larger:
                raise MemoryError
            self.legs, self.room = larger, 2 * self.room + 256
        self.legs[self.count] = Leg(end, start.leg, doer.track, doer.label, doer.lane, bound)
        cdef Moment moment = Moment(end, self.count)
        self.count += 1
        if end > self.last.time:
            self.last = moment
        return moment

    def critical_path(self):
        """Picoseconds, by track, lane, label and bound. They add up to the whole time."""
        cdef dict totals = {}
        cdef int64_t at = self.last.leg
        cdef Leg leg
        while at >= 0:
            leg = self.legs[at]
            key, at = (leg.track, leg.lane, leg.label, leg.bound), leg.before
            totals[key] = totals.get(key, 0) + leg.end - (self.legs[at].end if at >= 0 else 0)
        return totals
