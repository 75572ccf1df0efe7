"""`pyshmem info`. Whatever could crash is tried in a child process."""

import argparse
import os
import platform
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import metadata
from itertools import groupby

import pyshmem
from pyshmem.base.chips import CHIPS, FAMILIES
from pyshmem.base.settings import TABLE, read_settings
from pyshmem.base.text import format_size
from pyshmem.errors import Error, SetupError
from pyshmem.jobs.launcher import free_shared_memory, launcher_family, matching_launcher, mpi_library, ranks_command
from pyshmem.process.mpi import KEYBOARD

_PACKAGES = ["numpy", "mpi4py", "greenlet", "ml_dtypes", "cloudpickle", "threadpoolctl", "rich"]
_TRIAL = "import pyshmem; assert pyshmem.n_pes() == 2, 'each rank runs alone'; pyshmem.barrier_all()"
_TRIAL_SECONDS = 60
_SMALL_SHM_BYTES = 256 << 20


class _Diagnosis:
    def __init__(self) -> None:
        self.problems: list[str] = []  # pyshmem cannot work
        self.notes: list[str] = []  # it can, with care

    @contextmanager
    def checking(self, label: str) -> Iterator[None]:
        try:
            yield
        except Error as error:
            _row(label, "not usable; see below")
            self.problems.append(str(error))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a problem."


def main(options: argparse.Namespace) -> int:
    diagnosis = _Diagnosis()
    for section in (_installation, _mpi, _settings, _chips, _trial):
        section(diagnosis)
    for title, entries in (("Notes", diagnosis.notes), ("Problems", diagnosis.problems)):
        if entries:
            print(f"\n{title}", *("  - " + entry.replace("\n", "\n    ") for entry in entries), sep="\n")
    if not diagnosis.problems:
        print("\nNo problems found.")
    return int(bool(diagnosis.problems))


def _installation(diagnosis: _Diagnosis) -> None:
    print(f"pyshmem {pyshmem.__version__}")
    _row("location", os.path.dirname(pyshmem.__file__))
    _row("Python", f"{platform.python_version()} ({sys.executable})")
    _row("machine", f"{platform.machine()}, {len(os.sched_getaffinity(0))} CPUs")
    found = []
    for name in _PACKAGES:
        try:
            found.append(f"{name} {metadata.version(name)}")
        except metadata.PackageNotFoundError:
            diagnosis.problems.append(f"the package {name} is not installed\nFix: pip install {name}")
    _row("packages", ", ".join(found))
    with diagnosis.checking("native core"):
        _try("the native core does not load", [sys.executable, "-c", "import pyshmem.host._numpy.shortcuts"])
        _row("native core", "loads")


def _mpi(diagnosis: _Diagnosis) -> None:
    print("\nMPI")
    with diagnosis.checking("library"):
        library = mpi_library()
        _row("library", f"{library.vendor} {library.version} ({library.path})")
        with diagnosis.checking("launcher"):
            _row("launcher", matching_launcher())
            on_path = shutil.which("mpirun")
            if on_path is None or launcher_family(on_path) != library.family:
                state = f"{on_path} does not belong to {library.vendor}" if on_path else "there is no mpirun on PATH"
                diagnosis.notes.append(f"{state}\nFix: start jobs with `pyshmem run`, or with {matching_launcher()}")
    free = free_shared_memory()
    _row("/dev/shm", f"{format_size(free)} free; MPI uses it, the heaps do not")
    if free < _SMALL_SHM_BYTES:
        diagnosis.notes.append(
            "/dev/shm is small, so MPICH may crash with more than 12 ranks\nFix: `pyshmem run` allows for that"
        )


def _settings(diagnosis: _Diagnosis) -> None:
    print("\nSettings")
    for setting in TABLE.values():
        given = os.environ.get(setting.variable, "").strip()
        value = given or (f"{setting.default} (default)" if setting.default else "(unset)")
        _row(setting.variable, f"{value:<16} {setting.meaning}")
        try:
            if given:
                setting.parse(given)
        except ValueError as rule:
            diagnosis.problems.append(f"{setting.variable} is {given!r}, but {rule}")
    known = [setting.variable for setting in TABLE.values()]
    for name in sorted(os.environ.keys() - {KEYBOARD, *known}):
        if name.startswith("PYSHMEM_") and (close := get_close_matches(name, known, 1, cutoff=0.85)):
            diagnosis.notes.append(f"{name} is set, but is not a setting\nFix: did you mean {close[0]}?")
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY and not diagnosis.problems:
        most = address_space // read_settings().symmetric_size
        diagnosis.notes.append(
            f"each PE maps every heap, and `ulimit -v` leaves room for at most {most}\nFix: lower SYMMETRIC_SIZE"
        )


def _chips(diagnosis: _Diagnosis) -> None:
    print("\nChips")
    for (generation, cubes), alike in groupby(CHIPS.values(), lambda chip: (chip.generation, chip.cube_cores)):
        chips = list(alike)
        cores = f"{cubes} cube and {chips[0].vector_cores} vector cores, {chips[0].memories['UB'] >> 10} KiB of UB"
        _row(generation, f"{cores}: {', '.join(chip.name for chip in chips)}")
    for model, families in groupby(FAMILIES, FAMILIES.__getitem__):
        _row("families", f"{', '.join(families)} mean {model}")


def _trial(diagnosis: _Diagnosis) -> None:
    if not diagnosis.problems:
        print("\nTrial")
        with diagnosis.checking("2 PEs"):
            _try("a job of 2 PEs fails", *ranks_command(2, [sys.executable, "-c", _TRIAL]))
            _row("2 PEs", "start, share their heaps and pass a barrier")


def _try(failure: str, command: list[str], environment: dict[str, str] | None = None) -> None:
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        try:
            said = child.communicate(timeout=_TRIAL_SECONDS)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            child.terminate()
            raise SetupError(f"{failure}: it did not end within {_TRIAL_SECONDS} s", where="") from None
    if child.returncode:
        lines = [line for line in said.splitlines() if line.strip() and not line.startswith(("  ", "Traceback"))]
        raise SetupError("\n".join([f"{failure} (status {child.returncode})", *lines[-8:]]), where="")


def _row(label: str, text: str) -> None:
    print(f"  {label:<17} {text}")
