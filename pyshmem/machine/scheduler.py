# Compiled: every launch and every wait in a kernel passes here.
"""Running agents as greenlets. Unless seeded, they switch only where one waits or polls. Only the scheduler sleeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, final

import numpy as np
from greenlet import GreenletExit, getcurrent, greenlet

from pyshmem.base.agents import switch_to
from pyshmem.events.door import Door
from pyshmem.events.kinds import Event
from pyshmem.fabric.pe import PE
from pyshmem.fabric.waits import AnyOf, Wait, Waits
from pyshmem.location.sites import Site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.memory.atomics import poll_briefly

__tracebackhide__ = True


class Agent:
    """A thread of control on the device: a core, or a stream."""

    kind: str
    index: int
    site: Site | None  # the line that started its work
    scheduler: Scheduler
    pe: PE
    door: Door
    worker: Any  # its greenlet, once it has had a turn
    wait: Wait | None
    polling: Wait | None

    def join(self, scheduler: Scheduler) -> None:
        self.scheduler, self.pe, self.door = scheduler, scheduler.pe, scheduler.door
        self.worker = self.wait = self.polling = None
        scheduler.agents[self] = None

    def __str__(self) -> str:
        return f"{self.kind} {self.index}"

    def main(self) -> None:
        raise NotImplementedError

    def ended(self, error: BaseException | None) -> None:
        """Runs in the scheduler, once `main` has returned or raised."""

    def stalled(self) -> bool:
        """No agent can run. Return True after doing something about it."""
        return False

    def tell(self, event: Event) -> None:
        """Tell the observers what has happened to this agent."""
        if self.door.is_watched:
            self.door.tell_for(self, event)

    def wait_for(self, wait: Wait) -> None:
        """Park until the wait is over."""
        if not wait.ready():
            self.wait = wait
            if self.scheduler._ends_soon(wait):
                self.wait = None
            else:
                switch_to(self.scheduler._hub)
        self.scheduler.waits.progress += 1

    def poll(self, wait: Wait) -> None:
        """Let the others run, because this agent looked for `wait` and will probably look again."""
        self.polling = wait
        switch_to(self.scheduler._hub)

    def give_way(self) -> None:
        """Let the others run for no reason, as a seeded schedule likes to."""
        if getcurrent() is self.worker:
            switch_to(self.scheduler._hub)


@final
class Scheduler:
    """The agents of one thread. Greenlets are kept for the next agent, as fresh ones cost ten times more."""

    pe: PE
    door: Door
    waits: Waits
    agents: dict[Agent, None]
    _on_withdraw: Callable[[], object]
    _hub: Any
    _spare: list[Any]
    _is_interruptible: bool
    _has_polled: bool

    def __init__(self, pe: PE, on_withdraw: Callable[[], object] = bool) -> None:
        """`on_withdraw` is called when `run` is about to raise the monitor's verdict."""
        self.pe, self.door, self.waits, self._on_withdraw = pe, pe.door, pe.waits, on_withdraw
        self.agents, self._spare = {}, []

    def run(self, interrupted: Callable[[], bool] | None = None) -> None:
        """Run until no agent is left, or until `interrupted()`."""
        agent: Agent
        self._hub, self._is_interruptible = getcurrent(), interrupted is not None
        while self.agents and not (interrupted is not None and interrupted()):
            ran: bool = False
            polled: bool = False
            agents, schedule = tuple(self.agents), self.door.schedule
            for agent in agents if schedule is None else schedule.next_up(agents):
                if agent in self.agents and (agent.wait is None or agent.wait.ready()):
                    self._resume(agent)
                    ran, polled = True, polled or agent.polling is not None
            if polled:
                self.waits.polled_in_vain()
            elif not ran:
                self._wait_for_any(interrupted)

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
        self._hub = None

    def _ends_soon(self, wait: Wait) -> bool:
        """An agent that has the thread to itself polls where it is, which spares it two switches."""
        if len(self.agents) > 1 or self._is_interruptible or not wait.spins or self.door.schedule is not None:
            return False
        if self.waits.server is not None:
            return False
        self._has_polled = not poll_briefly(wait.ready, self.waits.crowded)
        return not self._has_polled

    def _resume(self, agent: Agent) -> None:
        worker = agent.worker
        if worker is None:
            worker = agent.worker = self._spare.pop() if self._spare else greenlet(_work)
            worker.agent = agent
        agent.wait = agent.polling = None
        self._has_polled = False
        switch_to(worker)
        if worker.agent is None:
            del self.agents[agent]
            error, worker.error, agent.worker = worker.error, None, None
            self._spare.append(worker)
            agent.ended(error)

    def _wait_for_any(self, interrupted: Callable[[], bool] | None) -> None:
        agent: Agent
        for agent in tuple(self.agents):
            if agent.stalled():
                return
        checks = [agent.wait.ready for agent in self.agents if agent.wait is not None]
        if interrupted is not None:
            checks.append(interrupted)
        self.waits.block(AnyOf(checks, not self._has_polled, self._on_withdraw))


def _work() -> None:
    """A greenlet's life: one agent after another."""
    np.seterr(all="ignore")  # the hardware overflows silently
    me: Any = getcurrent()
    while True:
        agent: Agent = me.agent
        hub = agent.scheduler._hub
        RUNNING_AGENT.set(agent)
        me.error = None
        try:
            agent.main()
        except BaseException as error:
            me.error = error
        if me.agent is None:  # cancelled
            return
        RUNNING_AGENT.set(None)
        me.agent = agent = None  # type: ignore[assignment]  # a spare greenlet must keep nothing alive
        switch_to(hub)
