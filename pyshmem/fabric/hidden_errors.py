"""Showing the error of a PE whose `finally` block waits for the others in torch.distributed or mpi4py."""

import sys
import threading
import time

from pyshmem.fabric.waits import UNWINDING_SECONDS
from pyshmem.process.ending import Ending
from pyshmem.process.threads import ServiceThread


class HiddenErrors:
    """Nothing can interrupt those calls, so the job is ended from another thread."""

    def __init__(self, ending: Ending) -> None:
        self._ending = ending
        self._place: object = None  # the error that the main thread handles, and the instruction that it is at
        self._due = 0.0

    def look(self) -> None:
        main = threading.main_thread().ident or 0
        handled: object = sys._current_exceptions().get(main)
        error = handled[1] if isinstance(handled, tuple) else handled  # a tuple before Python 3.12
        if not isinstance(error, BaseException) or (frame := sys._current_frames().get(main)) is None:
            self._place = None
        elif (place := (id(error), id(frame), frame.f_lasti)) != self._place:
            self._place, self._due = place, time.monotonic() + UNWINDING_SECONDS
        elif time.monotonic() >= self._due:
            from pyshmem.process.foreign_calls import foreign_call
            from pyshmem.process.unwinding import is_fatal

            self._due = float("inf")
            if (call := foreign_call(frame)) and is_fatal(error):
                error.add_note(
                    f"  on its way out, this PE waits in {call.name}, at {call.site}, but the others have not come"
                )
                # The report may need the calling thread to go on reading the mail.
                ServiceThread(target=self._ending.end_with, args=(error,), daemon=True).start()
