"""A rank's end of the channel to the process that started it."""

import faulthandler
import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any


class Channel:
    def __init__(self, rank: int, descriptor: int, keyboard: int) -> None:
        self.rank = rank
        self.keyboard = keyboard  # the owner's standard input
        self._connection = Connection(descriptor)
        self._sending = threading.Lock()
        for private in (descriptor, keyboard):
            os.set_inheritable(private, False)
        for stream in (sys.stdout, sys.stderr):  # whole lines, so that PEs do not mix theirs and a crash loses none
            stream.reconfigure(line_buffering=True, write_through=False)  # type: ignore[union-attr]
        faulthandler.enable(all_threads=False)

    def send(self, message: object) -> None:
        """The owner has all the output so far by the time it sees the message."""
        for stream in (sys.__stdout__, sys.__stderr__):
            with suppress(OSError, ValueError, AttributeError):
                stream.flush()  # type: ignore[union-attr]
        with self._sending:
            self._connection.send(message)

    def receive(self) -> Any:
        """The next message, or None when there will be no more."""
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            return None
