"""A thread that has the turn may never come to a switch point: it sits in MPI, or waits for a file. The rest go on.

The thread's own PE decides that, so a process that is stopped or starved of CPU never loses its turn.
"""

import sys
import threading
from collections.abc import Callable

from pyshmem.fabric.status import ServiceThread, is_in_debugger
from pyshmem.location.frames import user_site
from pyshmem.schedule.turns import NOBODY, Turns

PATIENCE_SECONDS = 2.0
_TICK_SECONDS, _QUICK_TICK_SECONDS = 0.05, 0.002


class Watchdog(ServiceThread):
    def __init__(self, turns: Turns, seed: int, me: int, before_going_on: Callable[[], object]) -> None:
        super().__init__(name="pyshmem-watchdog", daemon=True)
        self._turns, self._seed, self._me, self._before_going_on = turns, seed, me, before_going_on
        self._stopped = threading.Event()
        self._reason = ""
        self.start()

    def stop(self) -> None:
        self._stopped.set()
        self.join()
        self._say_if_inexact()

    def let_others_go_on(self, reason: str) -> None:
        """The run stays exact if this thread is back before any other has come to a switch point."""
        self._reason = reason if self._turns.is_exact else self._reason
        slot, caller = self._turns.running, threading.current_thread()
        if slot != NOBODY and (caller is self or caller.ident == self._turns.threads.get(slot)):
            self._before_going_on()
            self._turns.go_on_without(slot)

    def run(self) -> None:
        turns, steps, ticks = self._turns, -1, 0
        lines: set[object] = set()  # those that the thread has been seen on since its last switch point
        while not self._stopped.wait(_TICK_SECONDS if turns.is_exact else _QUICK_TICK_SECONDS):
            self._say_if_inexact()
            frame = sys._current_frames().get(turns.threads.get(turns.running, 0))
            if frame is None or steps != turns.steps or is_in_debugger(frame):
                steps, ticks, lines = turns.steps, 0, set()
            elif not turns.is_exact:
                self.let_others_go_on("")
            elif (line := (frame.f_code, frame.f_lineno)) not in lines:  # it is getting somewhere, as an import does
                ticks, lines = 0, lines | {line}
            elif (ticks := ticks + 1) * _TICK_SECONDS >= PATIENCE_SECONDS:
                self.let_others_go_on(f"made no pyshmem call for {PATIENCE_SECONDS:g} s, at {user_site(frame)}")
            del frame

    def _say_if_inexact(self) -> None:
        turns = self._turns
        reason = "calls pyshmem from a thread of its own" if turns.has_other_threads else ""
        reason = reason or ("" if turns.is_exact else self._reason)
        if reason and turns.is_first_to_say_inexact():
            sys.stderr.write(f"pyshmem: seed {self._seed} may not replay this run, because PE {self._me} {reason}.\n")
