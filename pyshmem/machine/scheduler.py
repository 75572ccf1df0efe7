"""Running agents as greenlets. Unless seeded, they switch only where one waits or polls. Only the scheduler sleeps."""

from __future__ import annotations

from collections.abc import Callable
from operator import call
from typing import Any

import numpy as np
from greenlet import GreenletExit, getcurrent, greenlet

from pyshmem.base.events import RUNNING_AGENT
from pyshmem.fabric.pe import PE
from pyshmem.fabric.waits import Until, Wait

__tracebackhide__ = True


class Agent:
    """A thread of control on the device: a core, or a stream."""

    __slots__ = ("pe", "polling", "scheduler", "wait", "worker")

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler, self.pe = scheduler, scheduler.pe
        self.worker: Any = None
        self.wait: Wait | None = None
        self.polling: Wait | None = None

    def main(self) -> None:
        raise NotImplementedError

    def ended(self, error: BaseException | None) -> None:
        """Runs in the scheduler, once `main` has returned or raised."""

    def stalled(self) -> bool:
        """No agent can run. Return True after doing something about it."""
        return False

    def wait_for(self, wait: Wait) -> None:
        """Park until the wait is over."""
        if not wait.ready():
            self.wait = wait
            _switch(self.scheduler.hub)
        self.pe.waits.progress += 1

    def poll(self, wait: Wait) -> None:
        """Let the others run, because this agent looked for `wait` and will probably look again."""
        self.polling = wait
        _switch(self.scheduler.hub)

    def give_way(self) -> None:
        """Let the others run for no reason, as a hostile schedule likes to."""
        if getcurrent() is self.worker:
            _switch(self.scheduler.hub)


class Scheduler:
    """The agents of one thread. Greenlets are kept for the next agent, as fresh ones cost ten times more."""

    def __init__(self, pe: PE) -> None:
        self.pe = pe
        self.agents: dict[Agent, None] = {}
        self.hub: Any = None
        self.on_withdraw: Callable[[], object] = bool  # `run` is about to raise the monitor's verdict
        self._spare: list[Any] = []

    def spawn(self, agent: Agent) -> None:
        self.agents[agent] = None

    def run(self, interrupted: Callable[[], bool] = bool) -> None:
        """Run until no agent is left, or until `interrupted()`."""
        self.hub, waits = getcurrent(), self.pe.waits
        while self.agents and not interrupted():
            ran = polled = False
            agents, hostile = tuple(self.agents), self.pe.hostile
            for agent in agents if hostile is None else hostile.shuffled(agents):
                if agent in self.agents and (agent.wait is None or agent.wait.ready()):
                    self._resume(agent)
                    ran, polled = True, polled or agent.polling is not None
            if polled:
                waits.polled_in_vain()
            elif not ran and not any(agent.stalled() for agent in tuple(self.agents)):
                idle = Until("", self._any_ready(interrupted))
                idle.withdraw = self.on_withdraw  # type: ignore[method-assign,assignment]
                waits.block(idle)

    def cancel(self, agent: Agent) -> None:
        """Unwind an agent without telling it that it has ended."""
        del self.agents[agent]
        worker, agent.worker = agent.worker, None
        if worker is not None:
            worker.parent, worker.agent = getcurrent(), None
            worker.throw(GreenletExit)

    def close(self) -> None:
        for agent in tuple(self.agents):
            self.cancel(agent)
        while self._spare:
            worker = self._spare.pop()
            worker.parent = getcurrent()
            worker.throw(GreenletExit)
        # If a thread's first greenlet outlives it, greenlet scans the whole heap from another thread's Python code.
        self.hub = None

    def _any_ready(self, interrupted: Callable[[], bool]) -> Callable[[], bool]:
        """Every agent waits. PEs that share a CPU poll this often, so a lone waiter's check is used as it is."""
        checks = [agent.wait.ready for agent in self.agents if agent.wait is not None]
        if interrupted is not bool:
            checks.append(interrupted)
        return checks[0] if len(checks) == 1 else lambda: any(map(call, checks))

    def _resume(self, agent: Agent) -> None:
        worker = agent.worker
        if worker is None:
            worker = agent.worker = self._spare.pop() if self._spare else greenlet(_work)
            worker.agent = agent
        agent.wait = agent.polling = None
        _switch(worker)
        if worker.agent is None:
            del self.agents[agent]
            error, worker.error, agent.worker = worker.error, None, None
            self._spare.append(worker)
            agent.ended(error)


def _work() -> None:
    np.seterr(all="ignore")  # the hardware overflows silently
    me: Any = getcurrent()
    while True:
        hub = me.agent.scheduler.hub
        RUNNING_AGENT.set(me.agent)
        me.error = None
        try:
            me.agent.main()
        except BaseException as error:
            me.error = error
        if me.agent is None:  # cancelled
            return
        RUNNING_AGENT.set(None)
        me.agent = None
        _switch(hub)


def _switch(other: Any) -> None:
    other.switch()  # coverage.py follows a switch only if it happens in a Python function of its own
