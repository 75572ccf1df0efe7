"""Naming the race checker's lanes, keys and memories, so that the journals of all PEs agree."""

import os

cdef enum:
    LANES_PER_NAME = 16  # enough for the pipes of a core
    MOST_SLOTS = 256
    MOST_LOCATED = 1024


cdef class Names:
    """Numbers that no other PE gives out. They start again whenever the journal does, so like rounds look alike.

    A subclass gives `locate_private`, for memory outside the symmetric heaps.
    """

    def __cinit__(self):
        self.first = self.next = int.from_bytes(os.urandom(4), "big") + 1 << 30
        self.lanes, self.slots, self.located = {}, {}, {}

    def restart(self):
        self.next = self.first
        self.lanes.clear()
        self.slots.clear()
        if len(self.located) > MOST_LOCATED:
            self.located.clear()

    def forget_heaps(self):
        """Their world has ended."""
        self.located.clear()

    cdef object new_lane(self):
        self.next += LANES_PER_NAME
        return self.next - LANES_PER_NAME

    cdef object lane_of(self, tuple name):
        lane = self.lanes.get(name)
        return self.lanes.setdefault(name, self.new_lane()) if lane is None else lane

    cdef object slot_of(self, family, member):
        cdef dict members = self.slots.get(family)
        if members is None:
            members = self.slots[family] = {}
        return self.lane_of((family, members.setdefault(member, len(members) % MOST_SLOTS)))

    cdef tuple location(self, Allocation allocation):
        if allocation.window is None:
            return self.locate_private(allocation)  # not kept, as that would keep it alive
        cdef tuple found = self.located.get(allocation)
        if found is None:
            buffer = allocation.name, allocation.site, allocation.offset, allocation.nbytes, allocation.pe
            found = self.located[allocation] = <int64_t>allocation.window.number << 20 | allocation.pe, buffer
        return found

    def fresh(self):
        return self.new_lane()

    def lane(self, *name):
        return self.lane_of(name)

    def slot(self, family, member):
        """A lane for one of a family that has no bound. Members that share one seem more ordered than they are."""
        return self.slot_of(family, member)

    def reuse_slots(self, family):
        self.slots.pop(family, None)

    def locate(self, Allocation allocation not None):
        """The space of an allocation in global memory, and its description, which has its offset in that space."""
        return self.location(allocation)
