"""A job of ranks on this host that serve this process, their owner."""

from __future__ import annotations

import codecs
import os
import selectors
import socket
import struct
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from pyshmem.base.memory_files import memory_file
from pyshmem.errors import SetupError
from pyshmem.jobs.endings import describe_end
from pyshmem.jobs.launcher import ranks_command
from pyshmem.jobs.supervisor import NUMBER
from pyshmem.process.coordinator import peer_process

_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from pyshmem.jobs.supervisor import main; main(*sys.argv[1:3])"
_START_SECONDS = 120.0
_EXIT_SECONDS = 10.0

Output = Callable[[int, str, str], None]  # takes the PE, "stdout" or "stderr", and the text


class Ended(NamedTuple):
    """The last message from a rank. The status is negative for a signal, and None if the launcher ended the job."""

    status: int | None

    def describe(self, pe: int) -> str:
        if self.status is None:
            return "the whole job was ended, by MPI_Abort or from outside"
        return describe_end(pe, self.status)


class Ranks:
    """Each rank runs `serve(channel)` of the module `service`. None outlives `kill()`, or this process."""

    def __init__(self, n_pes: int, service: str, output: Output, keyboard: int | None = None) -> None:
        self.n_pes, self.output = n_pes, output
        self._channels: dict[int, Connection] = {}
        self._readers: dict[int, list[Callable[[], None]]] = {}
        self._inbox: deque[tuple[int, Any]] = deque()
        self._ended: set[int] = set()
        self._process: subprocess.Popen[bytes] | None = None
        self._open = ExitStack()
        self._selector = self._open.enter_context(selectors.DefaultSelector())
        try:
            self._start(service, keyboard)
        except BaseException:
            self.end()
            raise

    def send_to_all(self, message: object) -> None:
        for pe in range(self.n_pes):
            with suppress(OSError):  # `receive` tells of a rank that has ended
                self._channels[pe].send(message)

    def receive(self, seconds: float) -> tuple[int, Any] | None:
        """The next message and its sender, or None after this long. Output is passed on meanwhile."""
        deadline = time.monotonic() + seconds
        while not self._inbox:
            for key, _ in self._selector.select(max(0, min(deadline - time.monotonic(), 3600))):
                key.data()
            if not self._inbox and time.monotonic() >= deadline:
                return None
        return self._inbox.popleft()

    def close(self, patience: float = _EXIT_SECONDS) -> None:
        """Let the ranks exit by themselves, and kill those that do not."""
        try:
            self.send_to_all(None)
            while len(self._ended) < self.n_pes and self.receive(patience):
                pass
        finally:
            self.kill()

    def kill(self) -> None:
        """Hang up, at which each supervisor kills its rank."""
        readers, self._readers = self._readers, {}
        try:
            for read in (read for of_pe in readers.values() for read in of_pe):
                read()
        finally:
            self._open.close()

    def end(self) -> None:
        """Kill any rank that is left, and wait for the launcher to clean up."""
        self.kill()
        if self._process is None:
            return
        for stop in (self._process.terminate, self._process.kill):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS / 2)
            stop()
        self._process.wait()

    def _start(self, service: str, keyboard: int | None) -> None:
        address = f"pyshmem-{os.urandom(16).hex()}"
        path = [os.path.abspath(entry) for entry in sys.path]
        command = ranks_command(self.n_pes, [sys.executable, "-c", _BOOT, address, service, *path])
        with (
            socket.socket(socket.AF_UNIX) as listener,
            open(memory_file("pyshmem-launcher"), "w+", errors="replace") as log,
            open(os.devnull) as nothing,
        ):
            listener.bind("\0" + address)
            listener.listen(self.n_pes)
            listener.settimeout(0.1)
            # In a session of its own, so that Ctrl-C reaches only the owner, which then ends the ranks in order.
            self._process = subprocess.Popen(
                command.arguments,
                env=command.environment,
                stdin=nothing,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            deadline = time.monotonic() + _START_SECONDS
            while len(self._channels) < self.n_pes:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SetupError(
                        f"{command.arguments[0]} did not start {self.n_pes} ranks. It said:\n{log.read().strip()}",
                        fix="`pyshmem info` checks the set-up",
                        where="",
                    )
                with suppress(TimeoutError, ConnectionError):
                    supervisor = self._open.enter_context(listener.accept()[0])
                    if peer_process(supervisor) is not None and (number := supervisor.recv(NUMBER.size)):
                        (pe,) = NUMBER.unpack(number)
                        self._admit(pe, supervisor, nothing.fileno() if keyboard is None else keyboard)

    def _admit(self, pe: int, supervisor: socket.socket, keyboard: int) -> None:
        with ExitStack() as theirs:
            mine, other = socket.socketpair()
            channel = self._channels[pe] = self._open.enter_context(Connection(mine.detach()))
            descriptors = [theirs.enter_context(other).fileno(), keyboard]
            self._readers[pe] = []
            for stream in ("stdout", "stderr"):
                source, sink = os.pipe()
                self._open.callback(os.close, source)
                theirs.callback(os.close, sink)
                os.set_blocking(source, False)
                descriptors.append(sink)
                read = partial(self._read_output, pe, stream, source, codecs.getincrementaldecoder("utf-8")("replace"))
                self._readers[pe].append(read)
                self._selector.register(source, selectors.EVENT_READ, read)
            socket.send_fds(supervisor, [b"!"], descriptors)
        self._selector.register(channel, selectors.EVENT_READ, partial(self._read_message, pe))
        self._selector.register(supervisor, selectors.EVENT_READ, partial(self._read_end, pe, supervisor))

    def _read_output(self, pe: int, stream: str, source: int, decoder: codecs.IncrementalDecoder) -> None:
        try:
            data = os.read(source, 1 << 20)  # all that a pipe holds
        except BlockingIOError:
            return
        if data:
            self.output(pe, stream, decoder.decode(data))
        else:
            self._forget(source)

    def _read_message(self, pe: int) -> bool:
        channel = self._channels[pe]
        try:
            if not channel.poll():
                return False
            self._post(pe, channel.recv())
        except (EOFError, OSError):
            self._forget(channel)
            return False
        return True

    def _read_end(self, pe: int, supervisor: socket.socket) -> None:
        status = None
        with suppress(OSError, struct.error):
            (status,) = NUMBER.unpack(supervisor.recv(NUMBER.size))
        self._forget(supervisor)
        while self._read_message(pe):
            pass
        self._ended.add(pe)
        self._post(pe, Ended(status))

    def _post(self, pe: int, message: object) -> None:
        for read in self._readers[pe]:
            read()
        self._inbox.append((pe, message))

    def _forget(self, source: Any) -> None:
        with suppress(KeyError):
            self._selector.unregister(source)


def forward_output(pe: int, stream: str, text: str) -> None:
    """An `Output` that shows the text now. Through `sys`, as a notebook shows nothing else."""
    file = getattr(sys, stream)
    if file is not None:
        file.write(text)
        file.flush()
