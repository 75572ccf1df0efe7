"""A PE's link to the PEs of other hosts: ordered messages, and the thread that serves them.

MPI's one-sided calls stall while their target is outside MPI, and its atomics are not atomic against the CPU's.
So a message names a handler, which the target runs: on its progress thread, or on a thread that waits anyway.
"""

import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from pyshmem.errors import Error, InvalidState, PeerFailed
from pyshmem.fabric.status import ServiceThread
from pyshmem.fabric.waits import Waits
from pyshmem.memory.allocations import Mapping
from pyshmem.memory.atomics import Bell, poll_briefly
from pyshmem.process.switch_interval import short_switch_interval

Bytes = NDArray[np.uint8]

_PIECE_BYTES = 64 << 20  # MPI counts in 32 bits
_TEAM_TAGS, _TAGS = 4096, 32768  # teams' bulk data has the tags below the first; every MPI has those below the second
_GRACE_SECONDS = 1.0  # what is under way when the job fails gets this long to finish
_DRIVEN_SECONDS = 2e-4  # a thread that polled this recently is taken to be polling still
_TESTS_A_TURN = 8  # MPI moves only a little data in each, so a yield after every one would slow a transfer
_SHORTEST_NAP = 5e-5
_BUSY_SECONDS, _BUSY_NAP, _IDLE_NAP = 0.5, 0.002, 0.01  # the longest naps, soon after traffic and later


class Link:
    """Making one is collective. Messages from one PE to another are handled in order, and handlers never ask."""

    def __init__(self, comm: MPI.Intracomm, here: Sequence[int], waits: Waits, fail: Callable[[Error], None]) -> None:
        self.handlers: dict[str, Callable[..., Any]] = {
            "reply": self._take_reply,
            "goodbye": self._take_goodbye,
            "ping": lambda: None,
        }
        self.is_open = True
        self._me, self._waits, self._fail = comm.Get_rank(), waits, fail
        self._remote = sorted(set(range(comm.Get_size())).difference(here))
        self._messages, self._bulk = comm.Dup(), comm.Dup()
        self._serving = threading.Lock()
        self._sending = threading.Lock()
        self._unfinished: list[MPI.Request] = []  # nobody waits for these, but they hold their buffers
        self._tickets = itertools.count()
        self._replies: dict[int, list[Any]] = {}
        self._unconfirmed: set[int] = set()  # PEs that may not have handled all that they were told
        self._goodbyes: list[bool] = []
        self._has_abandoned = False
        self._last_traffic = self._last_driven = self._last_needed = 0.0
        self._bell = Bell(Mapping(-1, 64))
        self._thread = ServiceThread(target=self._run, name="pyshmem-progress", daemon=True)

    def start(self) -> None:
        """Begin to serve, once the handlers are in place."""
        self._waits.server = self
        self._thread.start()

    # Messages

    def tell(self, pe: int, handler: str, *arguments: object) -> None:
        """Have a handler run on that PE, some time soon."""
        self._send(pe, (handler, arguments, None))
        self._unconfirmed.add(pe)

    def send(self, pe: int, handler: str, *arguments: object) -> None:
        """As `tell`, for a message that ends no wait, so that `settle` need not wait for it."""
        self._send(pe, (handler, arguments, None))

    def ask(self, pe: int, handler: str, *arguments: object, patience: float = math.inf) -> Any:
        """Run a handler on that PE, and return its result. Raises TimeoutError when patience runs out."""
        return self._ask_each([pe], handler, arguments, patience)[0]

    def ask_beside(self, requests: list[MPI.Request], pe: int, handler: str, *arguments: object) -> None:
        """Run a handler that does the other ends of these bulk transfers."""
        try:
            self._ask_each([pe], handler, arguments, math.inf, naps=False)
        except BaseException:
            self._abandon(requests)
            raise
        self.finish(requests)

    def settle(self, patience: float = math.inf) -> bool:
        """Wait until all that this PE has told others has been handled. False if that takes too long."""
        pes = list(self._unconfirmed)
        self._unconfirmed.difference_update(pes)
        try:
            self._ask_each(pes, "ping", (), patience)
        except (TimeoutError, Error):
            self._unconfirmed.update(pes)
            return False
        return True

    def _ask_each(
        self, pes: list[int], handler: str, arguments: tuple[object, ...], patience: float, naps: bool = True
    ) -> list[Any]:
        ticket = next(self._tickets)
        replies = self._replies[ticket] = []

        def answered() -> bool:
            self.drive()
            return len(replies) == len(pes)

        try:
            for pe in pes:
                self._send(pe, (handler, arguments, (self._me, ticket)))
            self._wait(answered, patience, naps)
        finally:
            del self._replies[ticket]
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def _send(self, pe: int, message: object) -> None:
        with self._sending:
            if self.is_open:
                request = self._messages.isend(message, pe)
                if not request.Test():
                    self._unfinished.append(request)

    def _take_reply(self, ticket: int, result: object) -> None:
        self._replies.get(ticket, []).append(result)

    # Bulk data, which goes straight from one buffer to the other

    def fresh_tag(self) -> int:
        return _TEAM_TAGS + next(self._tickets) % (_TAGS - _TEAM_TAGS)

    def start_send(self, data: Bytes, pe: int, tag: int) -> list[MPI.Request]:
        return [self._bulk.Isend(piece, pe, tag) for piece in self._pieces(data)]

    def start_receive(self, data: Bytes, pe: int, tag: int) -> list[MPI.Request]:
        return [self._bulk.Irecv(piece, pe, tag) for piece in self._pieces(data)]

    def finish(self, requests: list[MPI.Request]) -> None:
        """Wait for transfers whose other ends are sure to be started."""

        tests = range(1 if self._waits.crowded else _TESTS_A_TURN)

        def finished() -> bool:
            if time.monotonic() - self._last_driven > _DRIVEN_SECONDS / 2:
                self.drive()
            return any(MPI.Request.Testall(requests) for _ in tests)

        try:
            self._wait(finished, math.inf, naps=False)
        except BaseException:
            self._abandon(requests)
            raise

    def finish_serving(self, requests: list[MPI.Request]) -> None:
        """For a handler, whose asker has started the other ends. Polling would queue for the GIL at each step."""
        if not poll_briefly(lambda: MPI.Request.Testall(requests), self._waits.crowded):
            MPI.Request.Waitall(requests)

    def _abandon(self, requests: list[MPI.Request]) -> None:
        self._has_abandoned = True
        with self._sending:
            self._unfinished += requests

    def _pieces(self, data: Bytes) -> list[Bytes]:
        self._require_open()
        if data.size <= _PIECE_BYTES:
            return [data]
        return [data[at : at + _PIECE_BYTES] for at in range(0, data.size, _PIECE_BYTES)]

    # Waiting and serving

    def drive(self) -> None:
        self._last_driven = time.monotonic()
        self._serve()

    def serve_briefly(self, ready: Callable[[], bool], crowded: bool) -> bool:
        def look() -> bool:
            self.drive()
            return ready()

        if poll_briefly(look, crowded):
            return True
        self._last_driven, self._last_needed = 0.0, time.monotonic()  # the caller will sleep, so the thread takes over
        self._bell.ring()
        return False

    def _wait(self, done: Callable[[], bool], patience: float, naps: bool) -> None:
        """The monitor takes a thread in here to be running, as it is: no other thread of the program is needed."""
        waits, began = self._waits, time.monotonic()
        while not (done() or poll_briefly(done, waits.crowded)):
            waited = time.monotonic() - began
            if waits.failure is not None and waited > _GRACE_SECONDS:
                raise waits.failure
            self._require_open(is_overdue=waited > _GRACE_SECONDS)
            if waited > patience:
                raise TimeoutError
            if naps:
                time.sleep(min(waited / 8, _IDLE_NAP))

    def _require_open(self, is_overdue: bool = False) -> None:
        if not self.is_open or (is_overdue and self._goodbyes):
            raise InvalidState("a PE on another host cannot be reached after finalize, or from a forked child")

    def _serve(self) -> bool:
        """Handle one message, if there is one and no other thread is at it."""
        if self._serving.locked():
            return False
        with self._serving:
            if self._messages == MPI.COMM_NULL:
                return False
            if self._unfinished:
                self._last_traffic = time.monotonic()
                with self._sending:
                    self._unfinished = [request for request in self._unfinished if not request.Test()]
            message = self._messages.improbe()
            if message is None:
                return False
            handler, arguments, asker = message.recv()
            if asker is None:
                if handler in self.handlers:  # its team may have been destroyed
                    self.handlers[handler](*arguments)
            else:
                try:
                    result = self.handlers[handler](*arguments)
                except Exception as error:
                    result = error
                self._send(asker[0], ("reply", (asker[1], result), None))
            self._last_traffic = time.monotonic()
            return True

    def _run(self) -> None:
        try:
            self._serve_until_closed()
        except Exception as error:
            self._fail(PeerFailed(f"PE {self._me} cannot serve other hosts any more: {error!r}", where=""))
            raise

    def _serve_until_closed(self) -> None:
        def is_driven() -> bool:
            return time.monotonic() - self._last_driven < _DRIVEN_SECONDS

        while self.is_open:
            rings = self._bell.arm()
            if not is_driven():
                with short_switch_interval():
                    # Twice, as some MPIs look for a message first and read the network only then.
                    if self._serve() or self._serve():
                        while poll_briefly(lambda: is_driven() or self._serve(), True) and not is_driven():
                            pass
                        self._last_needed = time.monotonic()
            now = time.monotonic()
            longest = _BUSY_NAP if now - self._last_traffic < _BUSY_SECONDS else _IDLE_NAP
            if self.is_open:
                self._bell.sleep(rings, min(_SHORTEST_NAP + (now - self._last_needed) / 8, longest))

    # The end

    def close(self) -> None:
        """Collective, once every PE has left. A goodbye is a PE's last message, so none stays unread."""
        self._waits.server = None
        with self._serving, self._sending:
            self.is_open = False
            goodbye = ("goodbye", (self._has_abandoned,), None)
            farewells = [self._messages.isend(goodbye, pe) for pe in self._remote]
        self._bell.ring()
        self._thread.join()

        def parted() -> bool:
            self._serve()
            return MPI.Request.Testall(farewells) and len(self._goodbyes) == len(self._remote)

        while not poll_briefly(parted, True):
            time.sleep(_SHORTEST_NAP)
        with self._serving:
            self._release_requests()
            self._messages.Free()
            if not any(self._goodbyes) and not self._has_abandoned:  # or a later communicator might get stray data
                self._bulk.Free()
        self.handlers.clear()

    def _take_goodbye(self, has_abandoned: bool) -> None:
        self._goodbyes.append(has_abandoned)

    def _release_requests(self) -> None:
        """Only those of a failed job can still be open, and their buffers are about to go."""
        for request in self._unfinished:
            if not request.Test():
                request.Cancel()
        deadline = time.monotonic() + _GRACE_SECONDS
        while not MPI.Request.Testall(self._unfinished) and time.monotonic() < deadline:
            time.sleep(_SHORTEST_NAP)
        for request in filter(None, self._unfinished):
            request.Free()
        self._unfinished.clear()
