"""Messages between the PEs' monitor threads."""

import queue
from typing import Any, Protocol


class Mail(Protocol):
    def post(self, pe: int, message: object) -> None: ...
    def collect(self, seconds: float) -> list[Any]: ...


class LocalMail:
    """The mail of a process that runs kernels but has no world."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[object] = queue.SimpleQueue()

    def post(self, pe: int, message: object) -> None:
        self._queue.put(message)

    def collect(self, seconds: float) -> list[Any]:
        try:
            return [self._queue.get(timeout=seconds)]
        except queue.Empty:
            return []
