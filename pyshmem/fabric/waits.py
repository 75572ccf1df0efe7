"""Blocking a thread so that the monitor can tell what it waits for, and can end the wait."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from operator import call
from typing import Any, Protocol

from pyshmem.memory.allocations import Allocation, Mapping
from pyshmem.memory.atomics import Bell, poll_briefly

_LONGEST_SLEEP = 0.02  # a plain store rings no bell, so sleepers look again this often
_PES_AT_FULL_PACE = 8  # on one CPU
UNWINDING_SECONDS = 1.0  # that a PE waits for the others on its way out with an error


class Wait:
    """Something to wait for. Once `ready()` has been true, it stays true."""

    doing = ""  # the same for like waiters, which a report groups: "waits in barrier"
    spins = True  # worth polling for a moment before sleeping
    leaving = False  # the PE has left, and only waits for the others to
    interruptible = True
    is_collective = False
    sleep: Callable[[float], object] | None = None  # how to sleep, if not on the PE's doorbell

    def ready(self) -> bool:
        raise NotImplementedError

    def detail(self) -> str:
        """What is missing, as things stand now."""
        return ""

    def awaited_words(self) -> Iterable[tuple[Allocation, int, int]]:
        """Each word that it still waits for, with its offset and size in bytes."""
        return ()

    def withdraw(self) -> None:
        """Undo the arrival at a wait that is given up while no PE can move."""


class Until(Wait):
    """A wait for a plain condition."""

    def __init__(self, doing: str, ready: Callable[[], bool], detail: Callable[[], str] = str) -> None:
        self.doing = doing
        self.ready = ready  # type: ignore[method-assign]
        self.detail = detail  # type: ignore[method-assign]


class AnyOf(Wait):
    """Until one of several conditions holds. PEs that share a CPU poll often, so a lone one is used as it is."""

    def __init__(self, checks: list[Callable[[], bool]], spins: bool, withdraw: Callable[[], Any]) -> None:
        self.ready = checks[0] if len(checks) == 1 else lambda: any(map(call, checks))  # type: ignore[method-assign]
        self.spins, self.withdraw = spins, withdraw  # type: ignore[method-assign]


class Server(Protocol):
    """What serves the PEs of other hosts. A thread that polls may as well help, which spares a hand-over."""

    def drive(self) -> None:
        """Serve what has come."""

    def serve_briefly(self, ready: Callable[[], bool], crowded: bool) -> bool:
        """As `poll_briefly`, serving meanwhile."""


class TurnTaking(Protocol):
    """Under a seed the threads of a job take turns, so one that waits must give its turn up."""

    def sleep(self, is_first: bool, seconds: float) -> bool:
        """Until there is a reason to look again. False if the calling thread takes no turns."""

    def end(self) -> None: ...
    def call_device(self) -> None: ...
    def device_works(self) -> None: ...
    def device_rests(self) -> None: ...


class Sleeper:
    """A thread that has given up polling."""

    def __init__(self, wait: Wait) -> None:
        self.wait = wait
        self.misses = 0  # times that the thread itself has found the condition false
        self.verdict: BaseException | None = None  # set by the monitor, to be raised once `released`
        self.handled = sys.exception()  # if it waits in an `except` or `finally` block
        self.withdrawn = False
        self.released = threading.Event()


class Waits:
    """The blocked threads of one PE."""

    def __init__(self, on_stall: Callable[[], None]) -> None:
        self.bell = Bell(Mapping(-1, 64))
        self.crowded = False  # PEs outnumber CPUs, so spinning would only delay them
        self.slowdown = 1.0  # of whatever goes by the clock: among hundreds of PEs, looking would take all the CPU
        self.progress = 0  # grows whenever a wait or a core ends
        self.polls = self.parked_polls = 0
        self.failure: BaseException | None = None  # once set, it ends every wait
        self.sleepers: dict[int, Sleeper] = {}  # by thread
        self.server: Server | None = None  # only if there are other hosts
        self.deliver: Callable[[bool], None] | None = None  # lands held transfers; True if the thread is to sleep
        self.turns: TurnTaking | None = None
        self._on_stall = on_stall

    def share_cpus(self, pes_per_cpu: float) -> None:
        self.crowded, self.slowdown = pes_per_cpu > 1, max(pes_per_cpu / _PES_AT_FULL_PACE, 1)

    def block(self, wait: Wait) -> None:
        """Block the calling thread until the wait is over."""
        poll = poll_briefly if self.server is None else self.server.serve_briefly
        if wait.ready() or (wait.spins and (self.turns is None or self.server) and poll(wait.ready, self.crowded)):
            self.progress += 1
        else:
            self.sleep_through(wait)

    def sleep_through(self, wait: Wait) -> None:
        self._on_stall()
        if self.deliver is not None:
            self.deliver(True)
        thread, began = threading.get_ident(), time.monotonic()
        sleeper = Sleeper(wait)
        fatal = sleeper.handled if wait.is_collective and _is_fatal(sleeper.handled) else None
        self.sleepers[thread] = sleeper
        try:
            while True:
                bell = self.bell
                rings = bell.arm() if wait.sleep is None else 0
                is_ready = wait.ready()
                if sleeper.verdict is not None:
                    if self.turns is not None:
                        self.turns.end()
                    self._give_up(sleeper, sleeper.verdict)
                if is_ready:
                    return
                if self.failure is not None and wait.interruptible:
                    raise self.failure
                if fatal is None:
                    sleeper.misses += 1
                elif time.monotonic() > began + UNWINDING_SECONDS:  # it is not stuck, so no deadlock hides the error
                    fatal.add_note(f"  on its way out, this PE {wait.doing}, but the others have not come")
                    raise fatal
                seconds = min(1e-4 + (time.monotonic() - began) / 8, _LONGEST_SLEEP) * self.slowdown
                if (turns := self.turns) is not None and turns.sleep(sleeper.misses == 1, seconds):
                    continue
                if wait.sleep is None:
                    bell.sleep(rings, seconds)
                else:
                    wait.sleep(seconds)
        finally:
            self.progress += 1
            del self.sleepers[thread]

    def polled_in_vain(self) -> None:
        """A poll found nothing: let other threads and PEs run, and stop if the job has failed."""
        self.polls += 1
        self._on_stall()
        if self.failure is not None:
            raise self.failure
        if self.deliver is not None:
            self.deliver(False)
        if server := self.server:
            server.drive()
        os.sched_yield()

    @staticmethod
    def _give_up(sleeper: Sleeper, verdict: BaseException) -> None:
        # No PE goes on until all have withdrawn, so a program that catches the error finds a consistent world.
        sleeper.wait.withdraw()
        sleeper.withdrawn = True
        sleeper.released.wait()
        raise verdict


def _is_fatal(error: BaseException | None) -> bool:
    if error is None:
        return False
    from pyshmem.process.unwinding import is_fatal

    return is_fatal(error)
