# cython: binding=False
"""Takes each of a PE's events to the part of the race checker that follows it."""

cimport cython
from cpython.contextvars cimport get_value

from pyshmem.native.address cimport Pointer, Region
from pyshmem.native.core_writer cimport CoreWriter
from pyshmem.native.names cimport line_of
from pyshmem.native.pipes cimport ALL, MTE3, S

__tracebackhide__ = True


@cython.final
@cython.auto_pickle(False)
cdef class Switchboard:
    """While the checker is the only observer, the doors call `issued` and `synchronised`, and build no events.

    A handler takes the agent's writer, the agent, the line if its kind is among `with_lines`, and the subject.
    """

    cdef dict cores, handlers
    cdef frozenset with_lines
    cdef object recorder, running_agent, user_site, host_access

    def __init__(self, recorder, dict handlers, frozenset with_lines, running_agent, user_site, host_access):
        self.recorder, self.cores, self.handlers, self.with_lines = recorder, recorder.cores, handlers, with_lines
        self.running_agent, self.user_site, self.host_access = running_agent, user_site, host_access

    cdef tuple line(self, agent):
        site = self.user_site()
        if site is None:
            site = getattr(getattr(agent, "launch", agent), "site", None)  # of the launch, or of the stream's task
        return line_of(site)

    def issued(self, agent, str call, pipe, action, tuple reads, tuple writes, size, route, result):
        self.access(agent, self.line(agent), call, pipe, action, reads, writes, route, result)

    cpdef access(self, agent, site, str call, pipe, action, tuple reads, tuple writes, route, result):
        if pipe is None:
            self.host_access(agent, site, call, action, reads, writes, route, result)
        elif (core := self.cores.get(agent)) is not None:
            (<CoreWriter?>core).access(site, call, pipe, action, reads, writes, route, result)

    def put_signal(self, caller, str call, Pointer target, Pointer source, count, Pointer word, value, bint adds, int pe, old):
        """What a core's caller issues for a `put_signal` between global buffers: a transfer, a quiet and an update."""
        agent = caller.core
        cdef CoreWriter core = self.cores.get(agent)
        agent.flags.require_flowing()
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
        agent = get_value(self.running_agent)
        self.handle(agent, self.line(agent) if kind in self.with_lines else None, kind, subject)

    cpdef handle(self, agent, site, str kind, tuple subject):
        cdef CoreWriter core = None if agent is None else self.cores.get(agent)
        if core is not None and followed_within(core, site, kind, subject):
            return
        handler = self.handlers.get(kind)
        if handler is None:
            return
        writer = core if core is not None else self.recorder.host if agent is None else self.recorder.writer(agent)
        if writer is not None or kind == "core_start":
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
