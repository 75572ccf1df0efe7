"""A PE's connection to the coordinator of its job. The first PE to come starts the coordinator."""

import errno
import hashlib
import os
import pickle
import socket
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from pyshmem.errors import Deadlock, SetupError
from pyshmem.process.coordinator import Refusal, peer_process
from pyshmem.process.places import JobPlace

_BOOT = "import sys; sys.path.append(sys.argv[1]); import pyshmem.process.coordinator as c; c.main(int(sys.argv[2]))"
_ATTEMPTS = 500  # to reach a coordinator that is just starting or ending
_BACKLOG = 1 << 14


def address_of(key: str) -> str:
    return f"\0pyshmem-{os.geteuid()}-{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:32]}"


def listen(key: str) -> socket.socket | None:
    """None if another process listens for that key."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(address_of(key))
    except OSError as error:
        listener.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    listener.listen(_BACKLOG)
    return listener


class Membership:
    def __init__(self, place: JobPlace) -> None:
        self.place = place
        self.is_bound = False  # from joining until leaving, this process and the others end together
        self._connection: Connection | None = None
        self._requests = 0

    def join(self) -> None:
        """Wait for every PE."""
        for _ in range(_ATTEMPTS):
            with suppress(ConnectionError, EOFError):
                self._connect()
                self.is_bound = True
                self._ask("join", self.place)
                return
            self.close()
            time.sleep(0.01)
        raise SetupError(f"the socket for {self.place.source} is taken, but nothing answers there", where="")

    def allgather(self, value: Any) -> list[Any]:
        try:
            return list(map(pickle.loads, self._ask("allgather", self.place, pickle.dumps(value))))
        except (ConnectionError, EOFError):
            raise SetupError(
                "the coordinator process, which connects the PEs, was killed during init", where=""
            ) from None

    def leave(self) -> None:
        if self.is_bound:
            self.is_bound = False
            with suppress(OSError, EOFError):
                self._ask("leave")

    def claim(self, cause: str) -> bool:
        """Whether this PE is to report the failure that ends the job. If not, it returns when that is done."""
        try:
            return bool(self._ask("claim", cause))
        except (OSError, EOFError):
            return True

    def close(self) -> None:
        connection, self._connection, self.is_bound = self._connection, None, False
        if connection is not None:
            connection.close()

    def _connect(self) -> None:
        listener = listen(self.place.key)
        with socket.socket(socket.AF_UNIX) as connection, listener or connection, open(os.devnull, "wb") as nothing:
            connection.setblocking(True)  # whatever default timeout the program has set
            connection.connect(address_of(self.place.key))
            if peer_process(connection) is None:
                raise SetupError(f"the socket for {self.place.source} belongs to another user", where="")
            socket.send_fds(connection, [b"!"], [nothing.fileno() if sys.__stderr__ is None else 2])
            if listener is not None:
                _start_coordinator(listener)
            self._connection = Connection(connection.detach())

    def _ask(self, name: str, *arguments: object) -> Any:
        if self._connection is None:
            raise EOFError
        self._requests += 1
        self._connection.send((self._requests, name, arguments))
        request, answer = self._connection.recv()
        while request != self._requests:  # the wait for that one was interrupted
            request, answer = self._connection.recv()
        if isinstance(answer, Refusal):
            self.is_bound = False
            raise (Deadlock if answer.is_deadlock else SetupError)(answer.message, fix=answer.fix, where="")
        return answer


def _start_coordinator(listener: socket.socket) -> None:
    """In a session of its own, as a launcher or Ctrl-C may end this PE's whole process group."""
    root = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    listener.setblocking(True)
    command = [sys.executable, "-I", "-S", "-c", _BOOT, root, str(listener.fileno())]
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    try:
        subprocess.run(command, pass_fds=[listener.fileno()], start_new_session=True, cwd="/", check=True, **quiet)  # type: ignore[call-overload]
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"cannot start the coordinator process, which connects the PEs: {error}", where="") from None
