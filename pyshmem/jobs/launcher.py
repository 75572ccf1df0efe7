"""The command that starts ranks on this host, with the launcher that belongs to mpi4py's MPI library."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pyshmem.base.constants import ACLSHMEM_MAX_PES
from pyshmem.errors import InvalidArgument, SetupError, WrongType
from pyshmem.process.mpi import INSTALL_MPI
from pyshmem.process.rank_variables import NOTE_PREFIX

OPEN_MPI, HYDRA = "Open MPI", "Hydra"
START = str(Path(__file__).with_name("_start.py"))
_NAMES = ["mpiexec", "mpirun"]
_DISTRIBUTION_NAMES = ["mpiexec.hydra", "mpiexec.mpich", "mpiexec.openmpi", "mpirun.openmpi"]
_OF_AN_OUTER_JOB = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_", "OMPI_MCA_ess", "OMPI_MCA_orte_", "HYDI_", "MPI_LOCAL")
_OF_ANY_OUTER_JOB = (*_OF_AN_OUTER_JOB, "TORCHELASTIC_", NOTE_PREFIX + "MPI")
_SHM_BYTES_PER_RANK = 32 << 20  # ample for MPICH's own queues

# It runs in a child process, so that the caller neither loads MPI nor shares the fate of a broken library.
_PROBE = """
import mpi4py
mpi4py.rc(initialize=False, finalize=False)
from mpi4py import MPI
vendor, version = MPI.get_vendor()
paths = [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps") if "/libmpi" in line]
print(vendor, ".".join(map(str, version)), paths[0] if paths else "", sep="\\n")
"""


class MpiLibrary(NamedTuple):
    vendor: str
    version: str
    path: str

    @property
    def family(self) -> str:
        """The kind of launcher that it needs. Intel MPI and MVAPICH descend from MPICH, and use its Hydra."""
        return OPEN_MPI if self.vendor == OPEN_MPI else HYDRA


class Command(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]


def checked_count(n_pes: object) -> int:
    if isinstance(n_pes, bool) or not hasattr(n_pes, "__index__"):
        raise WrongType(f"a number of PEs must be an integer, not {n_pes!r}", where="")
    count: int = n_pes.__index__()
    if not 1 <= count <= ACLSHMEM_MAX_PES:
        raise InvalidArgument(f"a number of PEs must be from 1 to {ACLSHMEM_MAX_PES}, not {count}", where="")
    return count


@cache
def mpi_library() -> MpiLibrary:
    probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if probe.returncode:
        lines = probe.stderr.splitlines()
        cause = next((line for line in reversed(lines) if "Error: " in line), f"status {probe.returncode}")
        fix = "install it with `pip install mpi4py`" if "ModuleNotFoundError" in cause else INSTALL_MPI
        raise SetupError(f"mpi4py cannot load an MPI library ({cause})", fix=fix, where="")
    return MpiLibrary(*probe.stdout.split("\n")[-4:-1])


@cache
def matching_launcher() -> str:
    library = mpi_library()
    for path in _candidates(library):
        if launcher_family(path) == library.family:
            return path
    raise SetupError(
        f"there is no mpiexec or mpirun for {library.vendor} {library.version}, which mpi4py loads from {library.path}",
        fix="put that library's bin directory on PATH, or `pip install mpich`, which brings both",
        where="",
    )


def launcher_family(path: str) -> str | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run([path, "--version"], capture_output=True, stdin=subprocess.DEVNULL, timeout=30).stdout
        if b"Open MPI" in said or b"OpenRTE" in said:
            return OPEN_MPI
        if b"HYDRA" in said or b"Intel" in said:
            return HYDRA
    return None


def ranks_command(n_pes: int, program: list[str]) -> Command:
    """How to run `program` as that many ranks. What the user has set in the environment is kept."""
    library, launcher = mpi_library(), matching_launcher()
    if library.family == OPEN_MPI:
        # Its default binds each rank to one CPU, which the rank's device thread would have to share.
        flags = ["--oversubscribe", "--bind-to", "none", "--host", f"localhost:{n_pes}"]
        if int(library.version.partition(".")[0]) >= 5:
            flags += ["--output", ":raw"]  # else a prompt is held back until its line ends
        defaults = {
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1",  # not looking for networks halves the start-up
            "OMPI_MCA_btl": "self,sm" if "--output" in flags else "self,vader",
        }
        if n_pes > len(os.sched_getaffinity(0)):
            defaults["OMPI_MCA_mpi_yield_when_idle"] = "1"
    else:
        flags, defaults = ["-launcher", "fork", "-hosts", "localhost"], {}
        if free_shared_memory() < n_pes * _SHM_BYTES_PER_RANK:
            defaults = {"UCX_TLS": "self,sysv", "MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS": "16"}
    return Command([launcher, *flags, "-n", str(n_pes), *program], defaults | fresh_environment())


def fresh_environment() -> dict[str, str]:
    """This process's, without what would place a rank in the job that this process belongs to."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_OF_ANY_OUTER_JOB) or name.startswith("PMIX_MCA_")
    }


def free_shared_memory() -> int:
    try:
        return shutil.disk_usage("/dev/shm").free
    except OSError:
        return 0


def _candidates(library: MpiLibrary) -> Iterator[str]:
    """Launchers, the likeliest first: installed with the library, beside Python, on PATH."""
    beside_library = [str(prefix / "bin") for prefix in Path(library.path).parents[1:3]]
    for folder in dict.fromkeys([*beside_library, os.path.dirname(sys.executable), *os.get_exec_path()]):
        for name in _NAMES + _DISTRIBUTION_NAMES:
            if path := shutil.which(name, path=folder):
                yield path
