"""What stands in for MPI and its launcher on one host: it introduces the PEs, and ends them all when one fails.

It is a small process of its own, so that it acts whatever the PEs are doing. It listens on a Unix socket that has no
file, serves only its own user, and exits with the last PE. `membership` is the PEs' side.
"""

import math
import os
import resource
import selectors
import signal
import socket
import struct
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from pyshmem.base.text import numbered
from pyshmem.process.places import USE_MPIRUN, JobPlace

_NOTE_SECONDS = 10.0  # before it says who is awaited
_GRACE_SECONDS = 0.5  # so that a launcher sees the PE that failed end first, and blames that one
_SAME_PLACE = "give each PE its own number and the same number of PEs, and each job its own key"


class Refusal(NamedTuple):
    """The answer to a request that cannot be met."""

    message: str
    fix: str
    is_deadlock: bool = False


def peer_process(connection: socket.socket) -> int | None:
    """The id of the process at the other end, or None if it is another user's. That stands in for file permissions."""
    pid, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return pid if user == os.geteuid() else None


class JobMember:
    def __init__(self, connection: Connection, pid: int, stderr: int) -> None:
        self.connection, self.pid, self.stderr = connection, pid, stderr
        status = os.fstat(stderr)
        self.log = status.st_dev, status.st_ino  # PEs that share one need only one explanation
        self.rank = self.request = -1
        self.gathering = Gathering(0)
        self.is_bound = False  # it ends if another fails, and the others end if it does

    def answer(self, value: object) -> None:
        with suppress(OSError):
            self.connection.send((self.request, value))


class Gathering:
    """The processes that form one world, from the first one's init until they have gone."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.members: dict[int, JobMember] = {}
        self.values: dict[int, bytes] = {}  # of those that wait for the others
        self.rounds = 0
        self.is_over = False  # a process that comes now is for the next world
        self.reporter: JobMember | None = None
        self.cause = ""  # of the job's end
        self.silenced: list[JobMember] = []  # they have failed too, and wait for the reporter

    def absent(self) -> set[int]:
        return set(range(self.size)) - self.values.keys()

    def bound(self) -> list[JobMember]:
        return [member for member in self.members.values() if member.is_bound]


class Coordinator:
    def __init__(self, listener: socket.socket) -> None:
        self.selector = selectors.DefaultSelector()
        self.selector.register(listener, selectors.EVENT_READ, partial(self._accept, listener))
        self.members: set[JobMember] = set()
        self.gathering = Gathering(0)
        self._timers: list[tuple[float, Callable[[], object]]] = []
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    def serve(self, longest: float = 3600) -> None:
        """Wait for the next requests or timers, and handle them."""
        soonest = min((moment for moment, _ in self._timers), default=math.inf)
        for key, _ in self.selector.select(max(0, min(soonest - time.monotonic(), longest))):
            key.data()
        now = time.monotonic()
        due = [action for moment, action in self._timers if moment <= now]
        self._timers = [timer for timer in self._timers if timer[0] > now]
        for action in due:
            action()

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self._timers.append((time.monotonic() + seconds, action))

    def refuse(self, gathering: Gathering, refusal: Refusal) -> None:
        """Fail the init of those that wait in it."""
        waiting, gathering.values, gathering.is_over = gathering.values, {}, True
        for rank in waiting:
            gathering.members[rank].is_bound = False
            gathering.members[rank].answer(refusal)

    def lose(self, member: JobMember) -> None:
        """A process has ended without leaving its world."""
        gathering = member.gathering
        gathering.is_over, gathering.values = True, {}
        if not gathering.cause:
            gathering.reporter = None
            gathering.cause = f"PE {member.rank} (process {member.pid}) was killed or crashed, which ends the job"
        elif member is not gathering.reporter:
            return
        self.after(_GRACE_SECONDS, partial(self._end, gathering))

    # Requests

    def join(self, member: JobMember, place: JobPlace) -> None:
        if self.gathering.is_over or not self.gathering.members:
            self.gathering = Gathering(place.size)
            self.after(_NOTE_SECONDS, partial(self.note_absence, self.gathering, place))
        gathering, member.rank = self.gathering, place.rank
        if conflict := _conflict(gathering, member, place):
            if not gathering.rounds:
                member.gathering = gathering
                self.refuse(gathering, conflict)
            return member.answer(conflict)
        gathering.members[place.rank], member.gathering, member.is_bound = member, gathering, True
        self.allgather(member, place, b"")

    def allgather(self, member: JobMember, place: JobPlace, value: bytes) -> None:
        gathering = member.gathering
        if gathering.cause:
            return
        if not gathering.values and place.patience < math.inf:
            self.after(place.patience, partial(self.give_up, gathering, gathering.rounds, place))
        gathering.values[member.rank] = value
        if gathering.is_over:
            self._refuse_for_leavers(gathering)
        elif len(gathering.values) == gathering.size:
            values, gathering.values = [gathering.values[rank] for rank in range(gathering.size)], {}
            gathering.rounds += 1
            for each in gathering.members.values():
                each.answer(values)

    def leave(self, member: JobMember) -> None:
        member.is_bound, member.gathering.is_over = False, True
        member.gathering.values.pop(member.rank, None)
        self._refuse_for_leavers(member.gathering)
        member.answer(None)

    def claim(self, member: JobMember, cause: str) -> None:
        """The first PE to fail reports. The others get their answer once it has."""
        gathering = member.gathering
        if not gathering.cause:
            gathering.reporter, gathering.cause = member, cause
            member.answer(True)
        elif gathering.reporter in self.members or member.is_bound:
            gathering.silenced.append(member)
        else:
            _say(gathering.cause, [member], gathering.reporter)
            member.answer(False)

    # Connections

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError, ValueError), listener.accept()[0] as connection:
            if (pid := peer_process(connection)) is not None:
                (stderr,) = socket.recv_fds(connection, 1, 1)[1]
                member = JobMember(Connection(connection.detach()), pid, stderr)
                self.members.add(member)
                self.selector.register(member.connection, selectors.EVENT_READ, partial(self._read, member))

    def _read(self, member: JobMember) -> None:
        arguments: tuple[Any, ...]
        try:
            member.request, name, arguments = member.connection.recv()
        except (EOFError, OSError):
            return self._drop(member)
        getattr(self, name)(member, *arguments)

    def _drop(self, member: JobMember) -> None:
        self.selector.unregister(member.connection)
        self.members.remove(member)
        member.connection.close()
        os.close(member.stderr)
        was_bound, member.is_bound = member.is_bound, False
        if was_bound or member is member.gathering.reporter:
            self.lose(member)

    # Timers

    def note_absence(self, gathering: Gathering, place: JobPlace) -> None:
        if not gathering.rounds and not gathering.is_over:
            absent = numbered("PE", gathering.absent())
            text = f"init is waiting for {absent} of {gathering.size} to join by {place.source}"
            _say(f"{text}, and will give up after {place.patience:g} s", gathering.bound())

    def give_up(self, gathering: Gathering, rounds: int, place: JobPlace) -> None:
        if gathering.rounds == rounds and gathering.values:
            absent = numbered("PE", gathering.absent())
            message = f"{absent} of {gathering.size} did not join by {place.source} within {place.patience:g} s"
            fix = f"start every PE and let each call init; if they are only slow, raise PYSHMEM_TIMEOUT; {USE_MPIRUN}"
            self.refuse(gathering, Refusal(message, fix))

    def _refuse_for_leavers(self, gathering: Gathering) -> None:
        if gathering.values:
            gone = numbered("PE", [rank for rank, member in gathering.members.items() if not member.is_bound])
            self.refuse(gathering, Refusal(f"init is collective, but {gone} abandoned it", "let every PE finish init"))

    def _end(self, gathering: Gathering) -> None:
        _say(gathering.cause, self.members.intersection(gathering.bound() + gathering.silenced), gathering.reporter)
        for member in gathering.silenced:
            member.answer(False)
        self._signal([member for member in gathering.bound() if member not in gathering.silenced], signal.SIGTERM)
        self.after(_GRACE_SECONDS, lambda: self._signal(gathering.bound(), signal.SIGKILL))

    @staticmethod
    def _signal(members: list[JobMember], number: int) -> None:
        for member in members:
            with suppress(OSError):
                if member.pid:  # it is 0 for a process in another container
                    os.kill(member.pid, number)


def _conflict(gathering: Gathering, member: JobMember, place: JobPlace) -> Refusal | None:
    if place.size != gathering.size:
        message = (
            f"the PEs that meet by {place.source} disagree on their number: "
            f"it is {gathering.size} on {numbered('PE', gathering.members)}, but {place.size} on PE {place.rank}"
        )
    elif other := gathering.members.get(place.rank):
        message = f"processes {other.pid} and {member.pid} both join as PE {place.rank} by {place.source}"
    else:
        return None
    return Refusal(message, _SAME_PLACE)


def _say(text: str, members: Iterable[JobMember], reporter: JobMember | None = None) -> None:
    """Write to each standard error once, but not to the one that has the report."""
    for log, member in {member.log: member for member in members}.items():
        if reporter is None or log != reporter.log:
            with suppress(OSError):
                os.write(member.stderr, f"pyshmem: {text}\n".encode(errors="replace"))


def main(descriptor: int) -> None:
    """The PE that has started this process is connected already."""
    if os.fork():  # so that it is no PE's child
        os._exit(0)
    coordinator = Coordinator(socket.socket(fileno=descriptor))
    coordinator.serve(0)
    while coordinator.members:
        coordinator.serve()
