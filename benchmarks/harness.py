"""What the benchmarks share: running ranks under each MPI, running a peer, and printing ratios against targets.

Every MPI needs a Python environment of its own, and so do the other interpreters. `make bench` makes them.
BENCH_PYTHONS lists the interpreters that have pyshmem and an MPI; PEERS_PYTHON is the one with Triton and JAX.
"""

import importlib.util
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
# Open MPI refuses root and more ranks than CPUs unless told; MPICH ignores these.
PERMISSIONS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


class Mpi(NamedTuple):
    name: str
    python: str

    def command(self, n: int, *arguments: object) -> list[str]:
        beside = Path(self.python).with_name("mpirun")
        return [str(beside) if beside.exists() else "mpirun", "-n", str(n), self.python, *map(str, arguments)]

    def run(self, n: int, *arguments: object) -> str:
        return output_of(self.command(n, *arguments))

    def result(self, n: int, *arguments: object) -> Any:
        """The JSON on the last line that the ranks print."""
        return json.loads(self.run(n, *arguments).splitlines()[-1])


@cache
def mpis() -> list[Mpi]:
    ask = "import mpi4py; mpi4py.rc(initialize=False); from mpi4py import MPI; print(MPI.get_vendor()[0])"
    pythons = os.environ.get("BENCH_PYTHONS", sys.executable).split(os.pathsep)
    found = [Mpi(output_of([python, "-c", ask]).strip(), os.path.abspath(python)) for python in pythons]
    if len(found) < 2:
        print(f"# Only {found[0].name} is compared. `make bench` compares both MPIs.")
    return found


def output_of(command: Sequence[str]) -> str:
    done = subprocess.run(
        command, env=os.environ | PERMISSIONS, text=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_package() -> None:
    """pip compiles what it installs, NumPy included; a checkout may have been kept from doing so."""
    package = importlib.util.find_spec("pyshmem")
    assert package and package.submodule_search_locations
    output_of([sys.executable, "-m", "compileall", "-q", *package.submodule_search_locations])


def peer_microseconds(script: str, *arguments: str) -> float:
    """The figure that a script in peers/ prints last."""
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    return float(output_of([python, str(HERE / "peers" / script), *arguments]).split()[-1])


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    """The time of one call, as the mean of `calls`."""
    began = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - began) / calls


class Scoreboard:
    """Prints each figure with its target. `finish` exits with 1 if one was missed."""

    def __init__(self) -> None:
        self._missed = False

    def at_least(self, what: str, figure: float, target: float, detail: str = "") -> None:
        self._show(what, figure, f">= {target:g}", figure >= target, detail)

    def at_most(self, what: str, figure: float, target: float, detail: str = "") -> None:
        self._show(what, figure, f"<= {target:g}", figure <= target, detail)

    def finish(self) -> None:
        sys.exit(int(self._missed))

    def _show(self, what: str, figure: float, target: str, met: bool, detail: str) -> None:
        self._missed |= not met
        print(f"{what:<62} {figure:>8.2f}  {target:<7} {'ok' if met else 'MISSED':<6}  {detail}", flush=True)
