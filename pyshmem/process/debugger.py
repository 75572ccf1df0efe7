"""`breakpoint()` on any PE. A launcher gives the keyboard to PE 0 alone, so the debugger reaches it by itself."""

import fcntl
import os
import pdb
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from types import FrameType
from typing import Any

from pyshmem.location.sites import is_users_file
from pyshmem.process.ending import process_ending
from pyshmem.process.mpi import KEYBOARD
from pyshmem.process.patching import Undo, patch

_USED_BY_THE_LIBRARY = sys.stdlib_module_names | {"numpy"}


class Debuggers:
    """Starts debuggers that read from one descriptor. `announce` is called before each starts."""

    def __init__(self, pe: int, keyboard: int, announce: Callable[[], object] = tuple) -> None:
        self.pe, self.keyboard, self._announce = pe, keyboard, announce

    def install(self) -> Undo:
        """`breakpoint()` calls this function of pdb, unless PYTHONBREAKPOINT names another."""
        return patch(pdb, set_trace=self.set_trace)

    def set_trace(self, *, header: str | None = None, frame: FrameType | None = None, **_: Any) -> None:
        debugger = self._start()
        if header is not None:
            debugger.message(header)
        debugger.set_trace(frame or sys._getframe(1))

    def post_mortem(self, error: BaseException) -> None:
        debugger = self._start()
        debugger.reset()
        debugger.interaction(None, error.__traceback__, header=f"PE {self.pe} raised {type(error).__name__}: {error}")

    def readline(self) -> str:
        """No further than the end of the line, as the next may be meant for another PE."""
        line = b""
        while not line.endswith(b"\n") and (byte := os.read(self.keyboard, 1)):
            line += byte
        return line.decode(errors="replace")

    def _start(self) -> "_Debugger":
        self._announce()
        return _Debugger(self)


class _Debugger(pdb.Pdb):
    def __init__(self, source: Debuggers) -> None:
        super().__init__(stdin=source, stdout=sys.__stdout__, nosigint=True)  # type: ignore[arg-type]
        self.prompt, self._keyboard = f"(Pdb) [PE {source.pe}] ", source.keyboard

    def stop_here(self, frame: FrameType) -> bool:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        is_foreign = package in _USED_BY_THE_LIBRARY or package.startswith("namedtuple_")
        return super().stop_here(frame) and is_users_file(frame.f_code.co_filename) and not is_foreign

    def interaction(self, frame: FrameType | None, traceback: Any, header: str = "") -> None:
        """PEs that stop together take turns. A step gives the turn up, as it may wait for one of the others."""
        with ExitStack() as turn:
            with suppress(OSError):
                lock = os.open(f"/proc/self/fd/{self._keyboard}", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
                turn.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
            if header:
                self.message(header)
            super().interaction(frame, traceback)


def set_trace(**options: Any) -> None:
    """What `pyshmem run` names in PYTHONBREAKPOINT."""
    _of_this_rank().set_trace(frame=sys._getframe(1), **options)


@cache
def _of_this_rank() -> Debuggers:
    keyboard = 0
    with suppress(KeyError, OSError):
        keyboard = os.open(os.environ[KEYBOARD], os.O_RDONLY | os.O_NOCTTY)
    return Debuggers(process_ending().rank, keyboard)
