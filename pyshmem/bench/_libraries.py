"""The calls under test, as pyshmem and as mpi4py make them.

Transfers run between PE 0 and the last PE, which is the farthest when the job spans hosts.
"""

from collections.abc import Callable
from itertools import repeat
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem.bench._options import PAIRED, Step

Loop = Callable[[int], None]  # makes the call that many times


class Library(Protocol):
    """`source` and `target` are bytes, as many as the largest step needs."""

    source: NDArray[Any]
    target: NDArray[Any]

    def loop(self, step: Step, target: NDArray[Any], source: NDArray[Any]) -> Loop | None:
        """None if the library lacks this call. A broadcast works in `target` alone."""

    def settle(self) -> None:
        """Stay in the library until no PE needs this one to make progress."""


class Pyshmem:
    def __init__(self, collective: str, nbytes: int, root: int) -> None:
        self._collective, self._root = collective, root
        self._me, self._last = shmem.my_pe(), shmem.n_pes() - 1
        self.source, self.target = shmem.empty(nbytes, np.uint8), shmem.empty(nbytes, np.uint8)
        self._signal, self._rounds = shmem.new_signal(), 0

    def loop(self, step: Step, target: NDArray[Any], source: NDArray[Any]) -> Loop:
        match self._collective:
            case "barrier":
                return _calling(shmem.barrier_all)
            case "broadcast":
                return _calling(shmem.broadcast, target, target, self._root)
            case "put" | "get" if self._me != 0:
                return _idle
            case "put":
                return _completing(shmem.put, (target, source, self._last), shmem.quiet, ())
            case "get":
                return _calling(shmem.get, target, source, self._last)
            case "signal":
                return (lambda calls: self._ping_pong(target, source, calls)) if self._me in (0, self._last) else _idle
        return _calling(getattr(shmem, self._collective), target, source, *filter(None, [step.op]))

    def settle(self) -> None:
        """A PE makes progress by itself."""

    def _ping_pong(self, target: NDArray[Any], source: NDArray[Any], calls: int) -> None:
        signal, serves, partner = self._signal, self._me == 0, self._last - self._me
        for turn in range(self._rounds + 1, self._rounds + calls + 1):
            if serves:
                shmem.put_signal(target, source, partner, signal, turn, shmem.SIGNAL_SET)
            shmem.signal_wait_until(signal, shmem.CMP_EQ, turn)
            if not serves:
                shmem.put_signal(target, source, partner, signal, turn, shmem.SIGNAL_SET)
        self._rounds += calls


class Mpi4py:
    """MPI at its best: typed buffers that are made once, a window that MPI allocates, and one lock for the run."""

    def __init__(self, collective: str, nbytes: int, root: int) -> None:
        from mpi4py import MPI

        self._mpi, self._collective, self._root = MPI, collective, root
        self._me, last = shmem.my_pe(), shmem.n_pes() - 1
        self._takes_part = collective not in PAIRED or self._me in (0, last)
        self._comm = MPI.COMM_WORLD.Split(self._takes_part) if collective in PAIRED else MPI.COMM_WORLD
        self.source, self.target = np.empty(nbytes, np.uint8), np.empty(nbytes, np.uint8)
        self._window: Any = None
        if collective in ("put", "get") and self._takes_part:
            self._window = MPI.Win.Allocate(nbytes, comm=MPI.Intracomm(self._comm))
            self._window.Lock_all(MPI.MODE_NOCHECK)
            exposed = np.frombuffer(self._window.tomemory(), np.uint8)
            self.source, self.target = (self.source, exposed) if collective == "put" else (exposed, self.target)

    @property
    def name(self) -> str:
        vendor, version = self._mpi.get_vendor()
        return f"{vendor} {'.'.join(map(str, version))}"

    def loop(self, step: Step, target: NDArray[Any], source: NDArray[Any]) -> Loop | None:
        if step.op and step.dtype in ("float16", "bfloat16"):
            return None
        comm, window, last = self._comm, self._window, self._comm.Get_size() - 1
        into, origin = (self._message(array, step) for array in (target, source))
        match self._collective:
            case "barrier":
                return _calling(comm.Barrier)
            case "broadcast":
                return _calling(comm.Bcast, into, self._root)
            case "put" | "get" if self._me != 0:
                return _idle
            case "put":
                return _completing(window.Put, (origin, last), window.Flush, (last,))
            case "get":
                return _completing(window.Get, (into, last), window.Flush, (last,))
            case "signal" if self._me == 0:
                return _completing(comm.Send, (origin, last), comm.Recv, (into, last))
            case "signal":
                return _completing(comm.Recv, (into, 0), comm.Send, (origin, 0)) if self._takes_part else _idle
        call = getattr(comm, self._collective.capitalize().replace("scatter", "scatter_block"))
        return _calling(call, origin, into, *([getattr(self._mpi, step.op.upper())] if step.op else []))

    def settle(self) -> None:
        if self._takes_part:
            self._comm.Barrier()
        if self._window is not None:
            self._window.Sync()

    def close(self) -> None:
        if self._window is not None:
            self._window.Unlock_all()
            self._window.Free()

    def _message(self, array: NDArray[Any], step: Step) -> list[Any]:
        datatype = self._mpi.Datatype.fromcode(array.dtype.char) if step.op else self._mpi.BYTE
        return [self._mpi.buffer(array.view(np.uint8)), datatype]


def _calling(function: Callable[..., object], *arguments: object) -> Loop:
    def loop(calls: int) -> None:
        for _ in repeat(None, calls):
            function(*arguments)

    return loop


def _completing(
    first: Callable[..., object], arguments: tuple[Any, ...], second: Callable[..., object], others: tuple[Any, ...]
) -> Loop:
    def loop(calls: int) -> None:
        for _ in repeat(None, calls):
            first(*arguments)
            second(*others)

    return loop


def _idle(calls: int) -> None:
    """The loop of a PE that only receives, or takes no part."""
