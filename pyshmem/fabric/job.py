"""The ranks that make a world, and their first meeting."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from pyshmem.errors import Deadlock, Error, WrongType
from pyshmem.process import hydra
from pyshmem.process.ending import process_ending
from pyshmem.process.leavers import find_leavers, words_for_leavers
from pyshmem.process.mpi import is_started_by_mpi, running_mpi, world_communicator
from pyshmem.process.orphans import end_with_launcher
from pyshmem.process.places import JobPlace, assigned_place, launched_place, require_one_host, sign_of_other_ranks

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from pyshmem.process.membership import Membership

_LOOK_SECONDS = 0.5  # between looks for ranks that will never come to init


class Job:
    """The ranks of a communicator, the processes that share a key, or this process alone.

    Making one starts MPI if a launcher asks for it. A `JobPlace` is what an init call has said, which MPI overrules.
    """

    def __init__(self, ranks: Intracomm | JobPlace | None = None) -> None:
        self.comm: Intracomm | None = None
        self.place: JobPlace | None = None  # only for several ranks without MPI
        self._membership: Membership | None = None
        self._is_alone_by_default = False
        if ranks is not None and not isinstance(ranks, JobPlace):
            self.comm = ranks
            _require_member_of(ranks)
        elif is_started_by_mpi() or (place := assigned_place() or _find_place(ranks)) is None:
            self.comm = world_communicator()
            self._is_alone_by_default = ranks is None and not is_started_by_mpi()
        elif place.size > 1:
            require_one_host(place)
            self.place = place
        self.rank, self.size = (self.comm.rank, self.comm.size) if self.comm else (self.place or (0, 1))[:2]

    def allgather(self, value: Any) -> list[Any]:
        carrier = self._membership or self.comm
        return [value] if carrier is None else carrier.allgather(value)

    def leave(self) -> None:
        """After this, processes that were started separately no longer end together."""
        if self._membership is not None:
            self._membership.leave()

    def is_congruent(self, other: Job) -> bool:
        """Whether both have the same processes in the same order."""
        if self.comm is None or other.comm is None:
            return (self.rank, self.size) == (other.rank, other.size)
        mpi = running_mpi()
        return self.comm.Compare(other.comm) in (mpi.IDENT, mpi.CONGRUENT)

    @contextmanager
    def initialising(self) -> Iterator[None]:
        """Every rank raises the library's errors. Any other takes this rank out of init, and leaves the rest there."""
        ending = process_ending()
        ending.has_abandoned_init = self.size > 1
        try:
            yield
        except Error:
            ending.has_abandoned_init = False
            raise
        ending.has_abandoned_init = False

    def assemble(self, patience: Callable[[], float] = lambda: float("inf")) -> None:
        """Wait for every rank, saying so if that takes long. Unlike a blocking MPI call, Ctrl-C ends it."""
        if self._is_alone_by_default and self.size == 1 and (sign := sign_of_other_ranks()):
            sys.stderr.write(
                f"pyshmem: this process runs as PE 0 of 1, although {sign}. To join the others, "
                "call init_process_group first, or set RANK, WORLD_SIZE and MASTER_PORT.\n"
            )
        if self.place is not None:
            self._join(self.place._replace(patience=min(self.place.patience, patience())))
        if self.comm is None:
            return
        request, began = self.comm.Ibarrier(), time.monotonic()
        next_look, has_seen_leavers, has_complained = _LOOK_SECONDS, False, False
        while not request.Test():
            waited = time.monotonic() - began
            if waited > next_look:
                gone = self._leavers()
                # The first of the remaining ranks speaks for all, unless it is not here to.
                if gone and (has_seen_leavers or gone >= set(range(self.rank))):
                    message, fix = words_for_leavers(gone)
                    raise Deadlock(message, fix=fix)
                has_seen_leavers = bool(gone)
                next_look = waited + max(_LOOK_SECONDS * (1 + has_seen_leavers), waited / 4)
            if waited > _LOOK_SECONDS and not has_complained and waited > (limit := patience()):
                sys.stderr.write(
                    f"pyshmem: PE {self.rank} has waited {limit:g} s for the others to initialise pyshmem. "
                    "Initialisation is collective: every rank must call init, or use the NumPy API.\n"
                )
                has_complained = True
            if waited < 0.01:
                os.sched_yield()
            else:
                time.sleep(min(waited / 50, 0.01))
        _tidy_once()
        end_with_launcher()

    def _join(self, place: JobPlace) -> None:
        from pyshmem.process.membership import Membership

        self._membership = Membership(place)
        process_ending().follow(self._membership)
        self._membership.join()

    def _leavers(self) -> set[int]:
        mpi, world_ranks = running_mpi(), list(find_leavers())
        if self.comm is None or not world_ranks:
            return set()
        return set(mpi.COMM_WORLD.Get_group().Translate_ranks(world_ranks, self.comm.Get_group())) - {mpi.UNDEFINED}


def _require_member_of(comm: object) -> None:
    mpi = running_mpi()
    if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise WrongType(f"comm must be an mpi4py intracommunicator that this rank belongs to, not {comm!r}")


def _find_place(given: JobPlace | None) -> JobPlace | None:
    """PEs that are all of a launcher's ranks meet by its key, so that two jobs may name the same address."""
    launched, last = launched_place(), process_ending().membership
    if given is None:
        return launched or (last.place._replace(patience=float("inf")) if last else None)
    if launched is not None and launched.size == given.size:
        return launched._replace(rank=given.rank, patience=given.patience)
    return given if given.key or given.size == 1 else launched


@cache
def _tidy_once() -> None:
    """MPICH and its launcher need their files only while MPI starts, and leave them behind if the job is killed."""
    hydra.unlink_shared_memory()
    if os.environ.get("MPI_LOCALRANKID") == "0":
        hydra.unlink_topology_file(hydra.find_proxy())
