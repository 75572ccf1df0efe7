"""One launch, for the race checker: its cores, their local memories, and the synchronisation among them."""

cimport cython

from pyshmem.checker.pipe_clocks cimport ALL, S
from pyshmem.checker.shadow_memory cimport Memory
from pyshmem.checker.writer cimport LEARN

from collections import deque


@cython.final
cdef class LaunchRecord:
    """Launches that follow each other share a `lane`, so their cores can share lanes too, and go on counting.

    `lane_counts` has how far they have counted, and `journal` all the PE's actors.
    """

    def __init__(self, Writer parent not None, lane, dict lane_counts not None, list journal not None):
        self.parent, self.lane, self.lane_counts, self.journal = parent, lane, lane_counts, journal
        self.last_count = lane_counts.get(lane, 0) + 1
        self.stamp = lane, self.last_count
        self.start = parent.names.new_lane()
        self.end = parent.names.new_lane()
        self.cores, self.actors, self.beyond, self.counts, self.raised = {}, [], {}, {}, {}
        self.memories, self.unfinished = {}, {}  # by block
        parent.release(self.start)

    cdef CoreWriter start_core(self, core):
        launch, block = core.launch, core.block
        if block not in self.memories:
            self.memories[block], self.unfinished[block] = {}, launch.cubes_per_block + launch.vectors_per_block
        cdef CoreWriter writer = CoreWriter(self.parent.services, self, str(core), self.memories[block])
        writer.follow_options(core, launch)
        self.cores[core] = writer
        return writer

    def enrol(self, CoreWriter writer not None):
        """A core makes its first entry."""
        actor = writer.lane, self.start, writer.entries, writer.times
        self.actors.append(actor)
        self.journal.append(actor)

    cdef int end_core(self, core) except -1:
        cdef CoreWriter writer = self.cores.pop(core)
        cdef Memory memory
        writer.finish()
        self.last_count = max(self.last_count, writer.count)
        block = core.block
        self.unfinished[block] -= 1
        if not self.unfinished[block]:
            del self.unfinished[block]
            for memory in (<dict>self.memories.pop(block)).values():
                memory.forget()
        return 0

    def finish(self):
        for core in tuple(self.cores):  # those that a failure has cut short
            self.end_core(core)
        self.lane_counts[self.lane] = self.last_count
        if self.actors:
            self.parent.acquire(self.end, len(self.actors))
            self.parent.add_view(LEARN, ({self.lane: self.stamp[1]},), S)

    def arrive(self, CoreWriter writer not None, kinds, size):
        writer.barrier = self.next_key(writer, (kinds, size)), size
        writer.release(writer.barrier[0], S if writer.keeps_transfers else ALL)
        writer.keeps_transfers = False

    def leave(self, CoreWriter writer not None):
        key, size = self.beyond.get(writer.barrier[0], writer.barrier)
        writer.acquire(key, size)
        writer.barrier = None

    def set_flag(self, CoreWriter writer not None, flag, int pipe, senders, receivers):
        key = self.next_key(writer, (flag, senders[0], len(senders), receivers[0], len(receivers)))
        writer.release(key, pipe)
        if self.count(key) == len(senders):
            del self.counts[key]
            for receiver in receivers:
                self.raised.setdefault((receiver, flag), deque()).append((key, len(senders)))

    def wait_flag(self, core, flag, int pipe):
        key, count = self.raised[(core.kind, core.index), flag].popleft()
        (<CoreWriter>self.cores[core]).acquire(key, count, pipe)

    def post(self, CoreWriter writer not None, mailbox):
        writer.release(self.next_key("post", (mailbox,)), ALL)

    def take(self, CoreWriter writer not None, mailbox):
        writer.acquire(self.next_key("take", (mailbox,)))

    cdef Py_ssize_t count(self, name) except -1:
        count = self.counts[name] = self.counts.get(name, 0) + 1
        return count

    cdef tuple next_key(self, user, tuple name):
        """The same for each user's first use of a name, for each one's second, and so on."""
        return self.start, self.parent.names.lane_of((self.lane, name)), self.count((user, name))
