"""Fetching observers' logs from other PEs. Their monitors answer, so it works whatever their programs are doing."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pyshmem.fabric.mail import Mail

_BYTES_IN_FLIGHT = 8 << 20  # half a mailbox


class _LogRequest(NamedTuple):
    asker: int
    name: str
    start: int
    nbytes: int
    question: bytes


class _LogPiece(NamedTuple):
    pe: int
    request: _LogRequest
    content: bytes  # shorter than requested only at the end


class _Dismissal(NamedTuple):
    name: str


class LogExchange:
    """`logs` makes each of this PE's logs, by name. The monitor thread calls it, with any question."""

    def __init__(self, me: int, mail: Mail, logs: Mapping[str, Callable[..., bytes]]) -> None:
        self._me, self._mail, self._logs = me, mail, logs
        self._sending: dict[tuple[int, str], bytes] = {}  # by asker and name
        self._pieces: queue.SimpleQueue[_LogPiece] = queue.SimpleQueue()
        self._dismissals: dict[str, threading.Event] = {}

    def fetch(self, name: str, pes: Sequence[int], patience: float, question: bytes = b"") -> dict[int, bytes]:
        """The logs of those PEs, but for any that stay silent for `patience` seconds. Not collective."""
        first = _LogRequest(self._me, name, 0, _BYTES_IN_FLIGHT // max(len(pes), 1), question)
        asked, logs = dict.fromkeys(pes, first), dict.fromkeys(pes, b"")
        for pe in pes:
            self._mail.post(pe, first)
        while asked:
            try:
                pe, request, content = self._pieces.get(timeout=patience)
            except queue.Empty:
                break
            if asked.get(pe) == request:
                logs[pe] += content
                del asked[pe]
                if len(content) == request.nbytes:
                    asked[pe] = request._replace(start=len(logs[pe]))
                    self._mail.post(pe, asked[pe])
        return {pe: log for pe, log in logs.items() if log and pe not in asked}

    def dismiss(self, name: str, pes: Sequence[int]) -> None:
        for pe in pes:
            self._mail.post(pe, _Dismissal(name))

    def await_dismissal(self, name: str, patience: float) -> None:
        """Keep this PE's world open until its log has been fetched."""
        self._dismissals.setdefault(name, threading.Event()).wait(patience)

    def receive(self, message: object) -> None:
        if isinstance(message, _LogRequest):
            key = message.asker, message.name
            if not message.start:
                make = self._logs.get(message.name)
                self._sending[key] = make(*filter(None, [message.question])) if make else b""
            content = self._sending[key][message.start : message.start + message.nbytes]
            if len(content) < message.nbytes:
                del self._sending[key]
            self._mail.post(message.asker, _LogPiece(self._me, message, content))
        elif isinstance(message, _LogPiece):
            self._pieces.put(message)
        elif isinstance(message, _Dismissal):
            self._dismissals.setdefault(message.name, threading.Event()).set()
