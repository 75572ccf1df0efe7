"""A core's commonest journal entries, as one object each.

An entry is some twenty objects. A journal that repeats a clean one is never replayed, so most are never needed.
"""

cimport cython
from libc.string cimport memcmp

from pyshmem.checker.pipe_clocks cimport lanes_of
from pyshmem.checker.writer cimport ACCESS, UPDATE


cdef inline bint same(one, other) except -1:
    return one is other or one == other


@cython.final
@cython.no_gc
cdef class AccessNote:
    def __eq__(self, other):
        if type(other) is not AccessNote:
            return False
        cdef AccessNote note = <AccessNote>other
        return (
            memcmp(&self.numbers, &note.numbers, sizeof(Numbers)) == 0 and same(self.site, note.site)
            and same(self.call, note.call) and same(self.space, note.space) and same(self.buffer, note.buffer)
            and same(self.runs, note.runs) and same(self.name, note.name) and same(self.stage, note.stage)
            and same(self.words, note.words)
        )

    cdef tuple spot(self):
        cdef Numbers *its = &self.numbers
        origin = its.pe, self.name, self.words[0], self.call, self.site, self.words[1], self.stage
        return self.space, its.low, its.high, self.runs, its.mode, its.atomic, origin, self.buffer

    cdef tuple stamps(self):
        cdef Numbers *its = &self.numbers
        cdef tuple stamps = ((its.lane + its.pipe, its.seq), (its.launch_lane, its.launch_count))
        return stamps + ((its.alone, its.seq),) if its.alone else stamps

    cdef tuple entry(self):
        return ACCESS, self.numbers.view, None, self.stamps(), (self.numbers.lane, self.numbers.issued), self.spot()


@cython.final
@cython.no_gc
cdef class UpdateNote:
    """It follows the note of its `access`. `clock` is that of the access's pipe."""

    def __eq__(self, other):
        if type(other) is not UpdateNote:
            return False
        cdef UpdateNote note = <UpdateNote>other
        return (
            memcmp(self.clock.done, note.clock.done, sizeof(self.clock.done)) == 0 and self.clock.view == note.clock.view
            and same(self.operation, note.operation) and same(self.value, note.value) and same(self.old, note.old)
            and self.access == note.access
        )

    cdef tuple entry(self):
        cdef Numbers *its = &self.access.numbers
        cdef dict own = lanes_of(&self.clock, its.lane)
        if its.alone:
            own[its.alone] = its.seq
        word = self.access.space, its.low
        return UPDATE, self.clock.view, own, self.access.stamps(), word, self.operation, self.value, self.old


def written_out(list entries not None):
    """The same entries, with each note replaced by the one that it stands for."""
    cdef list full = entries[:]
    cdef Py_ssize_t at
    for at, entry in enumerate(full):
        if type(entry) is AccessNote:
            full[at] = (<AccessNote>entry).entry()
        elif type(entry) is UpdateNote:
            full[at] = (<UpdateNote>entry).entry()
    return full
