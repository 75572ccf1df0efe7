"""The accesses of a host or a stream, as the race checker's journal has them. `checker.hosts` adds the transfers."""

from pyshmem.checker.shadow_memory cimport WRITE
from pyshmem.checker.writer cimport ACCESS, LATEST, Services, atomic_of


cdef class HostJournal(Writer):
    def __init__(self, recorder, str name):
        cdef Services services = recorder.services
        Writer.__init__(self, services, name, services.names.new_lane())
        self.recorder, self.open = recorder, {}

    def touch(self, site, str call, tuple reads not None, tuple writes not None):
        self.load_and_store(site, call, reads, writes, None)

    def note(self, Region region not None, int mode, tuple origin, dict own, tuple stamps, tuple issue, int atomic=0):
        self.log_access(region, mode, origin, own, stamps, issue, atomic)

    cdef int load_and_store(self, site, str call, tuple reads, tuple writes, action) except -1:
        """These are complete at once."""
        cdef tuple stamp = self.now()[2], stamps = (stamp,), origin = self.origin(site, call)
        cdef Region region
        for region in reads:
            self.log_access(region, 0, origin, None, stamps, stamp, 0)
        for region in writes:
            self.log_access(region, WRITE, origin, None, stamps, stamp, atomic_of(action, region))
        return 0

    cdef int log_access(self, Region region, int mode, tuple origin, dict own, tuple stamps, tuple issue, int atomic) except -1:
        cdef bint is_complete = stamps[0] is issue
        if not region.count:
            return 0
        if region.allocation.window is None and is_complete and not self.open and self.recorder.is_device_known:
            return 0  # nothing else can be using it
        cdef tuple spot = self.spot(region, mode, atomic, origin), last = self.last_entry()
        if is_complete and own is None and last is not None and can_grow(last, spot):
            low, high = min(last[5][1], spot[1]), max(last[5][2], spot[2])
            self.entries[-1] = ACCESS, LATEST, None, stamps, issue, (spot[0], low, high) + spot[3:]
            return 0
        return self.log((ACCESS, LATEST, own, stamps, issue, spot))


cdef bint can_grow(tuple last, tuple spot) except -1:
    """Whether an entry is the same line's access to the bytes beside these, as in a loop over an array."""
    if <int>last[0] != ACCESS or last[2] is not None or last[3][0] is not last[4]:
        return False
    cdef tuple other = last[5]
    return other[0] == spot[0] and spot[3] is None and spot[1] <= other[2] and other[1] <= spot[2] and other[3:] == spot[3:]
