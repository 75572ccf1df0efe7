"""The ranks that make a world, and their first meeting."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from pyshmem.base.text import numbered
from pyshmem.errors import Deadlock, WrongType
from pyshmem.process.hydra import unlink_shared_memory
from pyshmem.process.leavers import find_leavers
from pyshmem.process.mpi import running_mpi, world_communicator

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_LOOK_SECONDS = 0.5  # between looks for ranks that will never come to init
_tidy_once = cache(unlink_shared_memory)  # MPICH makes its file as it starts, and looking takes half a millisecond


class Job:
    """The ranks of a communicator, or this process alone. Making one starts MPI if a launcher asks for it."""

    def __init__(self, comm: Intracomm | None = None) -> None:
        mpi = running_mpi()
        if comm is not None and (mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL):
            raise WrongType(f"comm must be an mpi4py intracommunicator that this rank belongs to, not {comm!r}")
        self.comm: Intracomm | None = world_communicator() if comm is None else comm
        self.rank = 0 if self.comm is None else self.comm.Get_rank()
        self.size = 1 if self.comm is None else self.comm.Get_size()

    def allgather(self, value: Any) -> list[Any]:
        return [value] if self.comm is None else self.comm.allgather(value)

    def is_congruent(self, other: Job) -> bool:
        """Whether both have the same processes in the same order."""
        if self.comm is None or other.comm is None:
            return self.size == other.size
        mpi = running_mpi()
        return self.comm.Compare(other.comm) in (mpi.IDENT, mpi.CONGRUENT)

    def assemble(self, patience: Callable[[], float] = lambda: float("inf")) -> None:
        """Wait for every rank, saying so if that takes long. Unlike a blocking MPI call, Ctrl-C ends it."""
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
                    raise Deadlock(
                        f"deadlock: this call initialises pyshmem, which is collective, but {numbered('PE', gone)} "
                        f"{'have' if len(gone) > 1 else 'has'} left",
                        fix="make a first call on every rank, and none after finalize; or give init a smaller comm",
                    )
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

    def _leavers(self) -> set[int]:
        mpi, world_ranks = running_mpi(), list(find_leavers())
        if self.comm is None or not world_ranks:
            return set()
        return set(mpi.COMM_WORLD.Get_group().Translate_ranks(world_ranks, self.comm.Get_group())) - {mpi.UNDEFINED}
