"""Finding out how the process was launched, and starting MPI only if there are other ranks.

mpi4py is kept from starting MPI as it is imported, as MPI crashes under the wrong launcher. It finalises MPI at exit.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from pyshmem.errors import SetupError
from pyshmem.process import hydra
from pyshmem.process.patching import Undo, patch
from pyshmem.process.places import assigned_place, is_under_torchrun
from pyshmem.process.rank_variables import is_multiprocessing_child, owns_variables

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

OPEN_MPI_LAUNCHER, MPICH_LAUNCHER = "Open MPI's mpirun", "an MPICH-style mpirun"
_LAUNCHERS = [
    (OPEN_MPI_LAUNCHER, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    (MPICH_LAUNCHER, "PMI_RANK", "PMI_SIZE"),
    ("Slurm's srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
]
_OTHER_LAUNCHER_VARIABLES = ("PMIX_RANK", "PMI_ID", "PMI_PORT", "PMI_FD")
_SIGNS = (*(rank for _, rank, _ in _LAUNCHERS), *_OTHER_LAUNCHER_VARIABLES)
_JOB_IDS = ("PMI_SIZE", "PMIX_NAMESPACE", "SLURM_STEP_ID")
KEYBOARD = "PYSHMEM_KEYBOARD"  # where `pyshmem run` tells the ranks to find its standard input
INSTALL_MPI = "install one with `pip install mpich` (it brings mpirun), or put yours on LD_LIBRARY_PATH"


class Launcher(NamedTuple):
    name: str
    rank: int
    size: int


class _Inherited:
    mpi = False  # it was running in the process that forked this one


def launcher() -> Launcher | None:
    """The launcher that started this process, as far as the environment tells."""
    for name, rank, size in _LAUNCHERS if _has_own_variables() else ():
        with suppress(KeyError, ValueError):
            return Launcher(name, int(os.environ[rank]), int(os.environ[size]))
    return None


def rank_and_size() -> tuple[int, int]:
    """What MPI's launcher or ours has given this process. With neither, it is alone."""
    place = assigned_place() or launcher()
    return (place.rank, place.size) if place else (0, 1)


def is_started_by_mpi() -> bool:
    """One task of Slurm's does not count: it is usually a shell."""
    if started_by := launcher():
        return started_by.size > 1 or started_by.name in (OPEN_MPI_LAUNCHER, MPICH_LAUNCHER)
    return _has_own_variables() and any(name in os.environ for name in _OTHER_LAUNCHER_VARIABLES)


def running_mpi() -> Any:
    """The `mpi4py.MPI` module if MPI is running, else None."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi if mpi and not _Inherited.mpi and mpi.Is_initialized() and not mpi.Is_finalized() else None


def has_inherited_mpi() -> bool:
    return _Inherited.mpi


def has_finalised_mpi() -> bool:
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi is not None and mpi.Is_finalized()


def at_mpi_finalize(callback: Callable[[], None]) -> Undo:
    """Have `MPI.Finalize()` begin with a callback, while MPI still works."""
    mpi, pending = running_mpi(), [callback]
    if mpi is None:
        return bool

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


def world_communicator() -> Intracomm | None:
    started_by = launcher()
    alone = started_by.size == 1 if started_by else not is_started_by_mpi()
    if alone and running_mpi() is None:
        return None
    mpi = _start_mpi(started_by)
    if started_by and started_by.size > 1 and mpi.COMM_WORLD.Get_size() == 1:
        raise _mismatch(started_by, mpi)
    return mpi.COMM_WORLD  # type: ignore[no-any-return]


def _has_own_variables() -> bool:
    """An MPI launcher may have started an ancestor instead: a rank, or torchrun."""
    if not any(name in os.environ for name in _SIGNS) or is_multiprocessing_child() or is_under_torchrun():
        return False
    return assigned_place() is None and owns_variables("MPI", _SIGNS + _JOB_IDS)


def _start_mpi(started_by: Launcher | None) -> Any:
    try:
        import mpi4py

        undo = patch(mpi4py.rc, initialize=False, finalize=True)  # only the first import reads these
        try:
            from mpi4py import MPI
        finally:
            undo()
    except (ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise SetupError(f"mpi4py found no MPI library ({cause})", fix=INSTALL_MPI, where="") from None
    if MPI.Is_finalized():
        raise SetupError("MPI has been finalised", fix="call MPI.Finalize() after the last pyshmem call, or not at all")
    if not MPI.Is_initialized():
        if started_by and not _can_talk(started_by, MPI):
            raise _mismatch(started_by, MPI)
        if proxy := hydra.find_proxy():
            with hydra.watching_for_ended_ranks(proxy):
                _init_without_gil(MPI, mpi4py.rc.errors)
        else:
            MPI.Init_thread(MPI.THREAD_MULTIPLE)
    return MPI


def _init_without_gil(mpi: Any, errors: str) -> None:
    """As `MPI.Init_thread`, which lets no other thread run."""
    import ctypes

    if code := ctypes.CDLL(mpi.__file__).MPI_Init_thread(None, None, mpi.THREAD_MULTIPLE, (ctypes.c_int * 1)()):
        raise SetupError(f"MPI_Init_thread failed with code {code}", fix="`pyshmem info` checks the set-up", where="")
    if errors == "exception":
        for comm in (mpi.COMM_SELF, mpi.COMM_WORLD):
            comm.Set_errhandler(mpi.ERRORS_RETURN)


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


def _note_fork() -> None:
    _Inherited.mpi |= running_mpi() is not None


os.register_at_fork(after_in_child=_note_fork)
