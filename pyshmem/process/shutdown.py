"""The start of the interpreter's shutdown. It comes before threads are joined, whatever hooks the program has set."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from pyshmem.process.patching import Undo, patch


def around_joining(before: Callable[[int | None], object], after: Callable[[int | None], object]) -> Undo:
    """Both get the exit status in a child of multiprocessing, which may run no exit handlers, and otherwise None."""
    join_threads = threading._shutdown  # type: ignore[attr-defined]

    def shutdown() -> None:
        caller = sys._getframe().f_back
        status = caller.f_locals.get("exitcode", 1) if caller and is_multiprocessing_top(caller) else None
        before(status)
        join_threads()
        after(status)

    return patch(threading, _shutdown=shutdown)


def is_multiprocessing_top(frame: FrameType) -> bool:
    """Whether it is the frame in which a child of multiprocessing catches whatever its target raises."""
    return frame.f_code.co_name == "_bootstrap" and frame.f_globals.get("__name__") == "multiprocessing.process"


def uncaught_error() -> BaseException | None:
    """The exception that has ended the program. A prompt and pytest store those that they catch in the same place."""
    trace = getattr(sys, "last_traceback", None)
    if trace is None or hasattr(sys, "ps1") or trace.tb_frame.f_back is not None:
        return None
    return sys.last_value if trace.tb_frame.f_code.co_name in ("<module>", "_run_module_as_main") else None


def exit_without_libraries(status: int) -> NoReturn:
    """Run Python's exit handlers and flush the open files, but skip what C libraries do at exit."""
    atexit._run_exitfuncs()
    for file in [sys.stdout, sys.stderr, *(each for each in gc.get_objects() if issubclass(type(each), io.IOBase))]:
        with suppress(Exception):
            file.flush()
    os._exit(status)
