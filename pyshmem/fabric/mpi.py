"""Finding out how the process was launched, and starting MPI only if there are other ranks."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from pyshmem.base.text import numbered
from pyshmem.errors import Deadlock, SetupError, WrongType
from pyshmem.fabric.hydra import unlink_shared_memory
from pyshmem.fabric.leavers import find_leavers

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

OPEN_MPI_LAUNCHER, MPICH_LAUNCHER = "Open MPI's mpirun", "an MPICH-style mpirun"
_LAUNCHERS = [
    (OPEN_MPI_LAUNCHER, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    (MPICH_LAUNCHER, "PMI_RANK", "PMI_SIZE"),
    ("Slurm's srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
]
_OTHER_LAUNCHER_VARIABLES = ("PMIX_RANK", "PMI_ID", "PMI_PORT", "PMI_FD")
_LOOK_SECONDS = 0.5  # between looks for ranks that will never come to init
INSTALL_MPI = "install one with `pip install mpich` (it brings mpirun), or put yours on LD_LIBRARY_PATH"


class Launcher(NamedTuple):
    name: str
    rank: int
    size: int


def launcher() -> Launcher | None:
    """The launcher that started this process, as far as the environment tells."""
    for name, rank, size in _LAUNCHERS:
        with suppress(KeyError, ValueError):
            return Launcher(name, int(os.environ[rank]), int(os.environ[size]))
    return None


def running_mpi() -> Any:
    """The `mpi4py.MPI` module if MPI is running, else None."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi if mpi and mpi.Is_initialized() and not mpi.Is_finalized() else None


def has_finalised_mpi() -> bool:
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi is not None and mpi.Is_finalized()


def at_mpi_finalize(callback: Callable[[], None]) -> Callable[[], None]:
    """Have `MPI.Finalize()` begin with a callback, while MPI still works. Returns what cancels that."""
    mpi, pending = running_mpi(), [callback]

    def finalizing(*_: object) -> None:
        if pending:
            pending.pop()()

    def cancel() -> None:
        if pending:
            pending.clear()
            mpi.COMM_SELF.Delete_attr(key)
            mpi.Comm.Free_keyval(key)

    key = mpi.Comm.Create_keyval(delete_fn=finalizing)
    mpi.COMM_SELF.Set_attr(key, True)
    return cancel


_tidy_once = cache(unlink_shared_memory)  # MPICH makes its file as it starts, and looking takes half a millisecond


class Job:
    """The ranks of a communicator, or this process alone. Making one starts MPI if a launcher asks for it."""

    def __init__(self, comm: Intracomm | None = None) -> None:
        self.comm = _world_communicator() if comm is None else _checked(comm)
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


def _checked(comm: Any) -> Intracomm:
    mpi = running_mpi()
    if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise WrongType(f"comm must be an mpi4py intracommunicator that this rank belongs to, not {comm!r}")
    return comm  # type: ignore[no-any-return]


def _world_communicator() -> Intracomm | None:
    started_by = launcher()
    alone = started_by.size == 1 if started_by else not any(name in os.environ for name in _OTHER_LAUNCHER_VARIABLES)
    if alone and running_mpi() is None:
        return None
    mpi = _start_mpi(started_by)
    if started_by and started_by.size > 1 and mpi.COMM_WORLD.Get_size() == 1:
        raise _mismatch(started_by, mpi)
    return mpi.COMM_WORLD  # type: ignore[no-any-return]


def _start_mpi(started_by: Launcher | None) -> Any:
    try:
        import mpi4py

        if "mpi4py.MPI" not in sys.modules:
            # Started below instead, as MPI itself crashes under the wrong launcher.
            mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise SetupError(f"mpi4py found no MPI library ({cause})", fix=INSTALL_MPI, where="") from None
    if MPI.Is_finalized():
        raise SetupError("MPI has been finalised", fix="call MPI.Finalize() after the last pyshmem call, or not at all")
    if not MPI.Is_initialized():
        if started_by and not _can_talk(started_by, MPI):
            raise _mismatch(started_by, MPI)
        MPI.Init_thread(MPI.THREAD_MULTIPLE)
    return MPI


def _can_talk(started_by: Launcher, mpi: Any) -> bool:
    """Open MPI speaks only PMIx to its launcher, and MPICH does so only if it was built to."""
    vendor = mpi.get_vendor()[0]
    if (started_by.name, vendor) == (MPICH_LAUNCHER, "Open MPI"):
        return "PMIX_RANK" in os.environ
    return (started_by.name, vendor) != (OPEN_MPI_LAUNCHER, "MPICH") or "pmix" in mpi.Get_library_version()


def _mismatch(started_by: Launcher, mpi: Any) -> SetupError:
    beside = os.path.join(os.path.dirname(sys.executable), "mpirun")
    matching = beside if os.path.exists(beside) else "the mpirun that came with that library"
    return SetupError(
        f"the launcher does not match the MPI library: {started_by.name} started {started_by.size} ranks, "
        f"but mpi4py loaded {mpi.get_vendor()[0]}, so each rank would run alone",
        fix=f"start the job with {matching}, or with `pyshmem run -n {started_by.size}`, which finds it",
        where="",
    )
