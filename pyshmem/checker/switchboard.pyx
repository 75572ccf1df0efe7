"""Takes each of a PE's events to the part of the race checker that follows it."""

cimport cython

from pyshmem.memory.pointers cimport Pointer, Region
from pyshmem.checker.core_writer cimport CoreWriter
from pyshmem.base.frames cimport user_site
from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.checker.host_journal cimport HostJournal
from pyshmem.checker.launch_record cimport LaunchRecord
from pyshmem.checker.pipe_clocks cimport ALL, MTE3, S

__tracebackhide__ = True
LOCK_CALLS = frozenset(["set_lock", "test_lock", "clear_lock"])  # their words are the library's own

cdef enum:
    LONG = 2000  # entries


@cython.final
cdef class Switchboard:
    """While the checker is the only observer, the doors call `issued` and `synchronised`, and build no events.

    A handler takes the agent's writer, the agent, the line if its kind is among `with_lines`, and the subject.
    `shorten()` is called when the host's own entries have become many.
    """

    cdef dict cores, launches, handlers
    cdef frozenset with_lines
    cdef object recorder, shorten

    def __init__(self, recorder, dict handlers not None, frozenset with_lines not None, shorten):
        self.recorder, self.cores, self.launches = recorder, recorder.cores, recorder.launches
        self.handlers, self.with_lines, self.shorten = handlers, with_lines, shorten

    cdef object line(self, agent):
        site = user_site()
        if site is None:
            return getattr(getattr(agent, "launch", agent), "site", None)  # of the launch, or of the stream's task
        return site

    cdef object writer(self, agent):
        """None for a core that started before the checker did."""
        if agent is None:
            return self.recorder.host
        core = self.cores.get(agent)
        return self.recorder.writer_of_stream(agent) if core is None else core

    def issued(self, agent, str call, pipe, action, tuple reads, tuple writes, size, route, result):
        self.access(agent, self.line(agent), call, pipe, action, reads, writes, route, result)

    cpdef access(self, agent, site, str call, pipe, action, tuple reads, tuple writes, route, result):
        if pipe is not None:
            if (core := self.cores.get(agent)) is not None:
                (<CoreWriter?>core).access(site, call, pipe, action, reads, writes, route, result)
            return
        if call in LOCK_CALLS or (writes and (<Region?>writes[0]).allocation.space == "control"):
            return
        writer = self.writer(agent)
        if type(writer) is CoreWriter:
            (<CoreWriter>writer).access(site, call, S, action, reads, writes, None, result)
        elif writer is not None:
            if route is None:
                (<HostJournal?>writer).load_and_store(site, call, reads, writes, action)
            else:
                writer.transfer(site, call, action, reads, writes, route, result)
            if agent is None and len((<HostJournal?>writer).entries) > LONG:
                self.shorten()

    def put_signal(self, caller, str call, Pointer target, Pointer source, count, Pointer word, value, bint adds, int pe, old):
        """What a core's caller issues for a `put_signal` between global buffers: a transfer, a quiet and an update."""
        agent = caller.core
        cdef CoreWriter core = self.cores.get(agent)
        if core is None:
            return
        site = self.line(agent)
        staging = caller.route("MTE", True, <Py_ssize_t>count * target.dtype.itemsize)[2]
        core.transfer(site, call, MTE3, source.region(count), on_pe(target, pe, count), staging)
        core.quiet("MTE", None)
        staging = caller.route("MTE", True, word.dtype.itemsize)[2] if adds else None
        update = "add" if adds else "swap", int(value)
        core.atomic(site, call, MTE3 if adds else S, on_pe(word, pe, 1), update, old, staging, None)

    def synchronised(self, str kind, *subject):
        agent = RUNNING_AGENT.get()
        self.handle(agent, self.line(agent) if kind in self.with_lines else None, kind, subject)

    cpdef handle(self, agent, site, str kind, tuple subject):
        cdef CoreWriter core = None if agent is None else self.cores.get(agent)
        cdef LaunchRecord record
        if core is not None and followed_within(core, site, kind, subject):
            return
        if kind == "core_start":
            if (record := self.launches.get(agent.launch)) is not None:
                self.cores[agent] = record.start_core(agent)
        elif kind == "core_end":
            if core is not None:
                del self.cores[agent]
                (<LaunchRecord?>core.record).end_core(agent)
        elif (handler := self.handlers.get(kind)) is not None and (writer := self.writer(agent)) is not None:
            handler(writer, agent, site, *subject)


cdef bint followed_within(CoreWriter core, site, str kind, tuple subject) except -1:
    """The synchronisation that is too frequent for a handler."""
    if kind == "set_flag":
        core.set_flag(subject[0], subject[1])
    elif kind == "wait_flag":
        core.wait_flag(subject[0], subject[1])
    elif kind == "alloc_tensor":
        core.place(subject[0]).freed = None
    elif kind == "free_tensor":
        core.place(subject[0]).freed = (site,)
    elif kind == "quiet":
        core.quiet(subject[0], subject[1] if len(subject) > 1 else None)
    elif kind != "pipe_barrier":
        return False
    elif <int>subject[0] == ALL:
        core.drain()
    else:
        core.order(subject[0], subject[0])
    return True


cdef Region on_pe(Pointer pointer, int pe, count):
    cdef Region region = pointer.region(count)
    region.allocation = pointer.allocation.on(pe)
    return region
