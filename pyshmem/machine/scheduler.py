"""The scheduler of a thread's agents, and the two things that it does in Python."""

from collections.abc import Callable
from typing import Any

from pyshmem.fabric.pe import PE
from pyshmem.fabric.waits import Until
from pyshmem.machine import _agents as agents
from pyshmem.machine._agents import Agent as Agent

__tracebackhide__ = True


class Scheduler(agents.Scheduler):
    def __init__(self, pe: PE) -> None:
        super().__init__(pe, _switch)
        self.on_withdraw: Callable[[], object] = bool  # `run` is about to raise the monitor's verdict

    def _sleep(self, ready: Callable[[], bool], spins: bool) -> None:
        idle = Until("", ready)
        idle.spins = spins
        idle.withdraw = self.on_withdraw  # type: ignore[method-assign,assignment]
        self.pe.waits.block(idle)


def _switch(other: Any) -> None:
    other.switch()  # coverage.py follows a switch only if it happens in a Python function of its own
