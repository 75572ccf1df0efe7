"""Running agents as greenlets. Unless seeded, they switch only where one waits or polls. Only the scheduler sleeps."""

import numpy as np
from greenlet import GreenletExit, getcurrent, greenlet

from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.memory.atomics import poll_briefly

__tracebackhide__ = True


cdef class Agent:
    """A thread of control on the device: a core, or a stream."""

    def __init__(self, Scheduler scheduler not None):
        self.scheduler, self.pe = scheduler, scheduler.pe

    cpdef main(self):
        raise NotImplementedError

    cpdef ended(self, error):
        """Runs in the scheduler, once `main` has returned or raised."""

    cpdef bint stalled(self) except -1:
        """No agent can run. Return True after doing something about it."""
        return False

    def wait_for(self, wait):
        """Park until the wait is over."""
        if not wait.ready():
            self.wait = wait
            if self.scheduler.ends_soon(wait):
                self.wait = None
            else:
                self.scheduler.switch(self.scheduler.hub)
        self.pe.waits.progress += 1

    def poll(self, wait):
        """Let the others run, because this agent looked for `wait` and will probably look again."""
        self.polling = wait
        self.scheduler.switch(self.scheduler.hub)

    def give_way(self):
        """Let the others run for no reason, as a hostile schedule likes to."""
        if getcurrent() is self.worker:
            self.scheduler.switch(self.scheduler.hub)


cdef class Scheduler:
    """The agents of one thread. Greenlets are kept for the next agent, as fresh ones cost ten times more.

    `switch(greenlet)` goes to another greenlet. A subclass gives `_sleep(ready, spins)`, which blocks the thread.
    """

    def __init__(self, pe, switch):
        self.pe, self.switch, self.agents, self.spare = pe, switch, {}, []

    def spawn(self, Agent agent not None):
        self.agents[agent] = None

    cpdef run(self, interrupted=None):
        """Run until no agent is left, or until `interrupted()`."""
        cdef Agent agent
        cdef bint ran, polled
        self.hub, self.is_interruptible = getcurrent(), interrupted is not None
        while self.agents and not (interrupted is not None and interrupted()):
            ran = polled = False
            agents, hostile = tuple(self.agents), self.pe.hostile
            for agent in agents if hostile is None else hostile.shuffled(agents):
                if agent in self.agents and (agent.wait is None or agent.wait.ready()):
                    self.resume(agent)
                    ran, polled = True, polled or agent.polling is not None
            if polled:
                self.pe.waits.polled_in_vain()
            elif not ran:
                self.wait_for_any(interrupted)

    cpdef cancel(self, Agent agent):
        """Unwind an agent without telling it that it has ended."""
        del self.agents[agent]
        worker, agent.worker = agent.worker, None
        if worker is not None:
            worker.parent, worker.agent = getcurrent(), None
            worker.throw(GreenletExit)

    def close(self):
        for agent in tuple(self.agents):
            self.cancel(agent)
        while self.spare:
            worker = self.spare.pop()
            worker.parent = getcurrent()
            worker.throw(GreenletExit)
        # If a thread's first greenlet outlives it, greenlet scans the whole heap from another thread's Python code.
        self.hub = None

    cdef bint ends_soon(self, wait) except -1:
        """An agent that has the thread to itself polls where it is, which spares it two switches."""
        if len(self.agents) > 1 or self.is_interruptible or not wait.spins or self.pe.hostile is not None:
            return False
        waits = self.pe.waits
        if waits.server is not None:
            return False
        self.has_polled = not poll_briefly(wait.ready, waits.crowded)
        return not self.has_polled

    cdef int resume(self, Agent agent) except -1:
        worker = agent.worker
        if worker is None:
            worker = agent.worker = self.spare.pop() if self.spare else greenlet(work)
            worker.agent = agent
        agent.wait = agent.polling = None
        self.has_polled = False
        self.switch(worker)
        if worker.agent is None:
            del self.agents[agent]
            error, worker.error, agent.worker = worker.error, None, None
            self.spare.append(worker)
            agent.ended(error)
        return 0

    cdef int wait_for_any(self, interrupted) except -1:
        """Every agent waits. PEs that share a CPU poll this often, so a lone waiter's check is used as it is."""
        cdef Agent agent
        for agent in tuple(self.agents):
            if agent.stalled():
                return 0
        checks = [agent.wait.ready for agent in self.agents if agent.wait is not None]
        if interrupted is not None:
            checks.append(interrupted)
        self._sleep(checks[0] if len(checks) == 1 else any_of(checks), not self.has_polled)
        return 0


cdef object any_of(list checks):
    return lambda: any(check() for check in checks)


def work():
    """A greenlet's life: one agent after another."""
    np.seterr(all="ignore")  # the hardware overflows silently
    me = getcurrent()
    cdef Agent agent
    while True:
        agent = me.agent
        hub, switch = agent.scheduler.hub, agent.scheduler.switch
        RUNNING_AGENT.set(agent)
        me.error = None
        try:
            agent.main()
        except BaseException as error:
            me.error = error
        if me.agent is None:  # cancelled
            return
        RUNNING_AGENT.set(None)
        me.agent = agent = None
        switch(hub)
