"""Cross every launcher with an exception, an exit, a kill and a deadlock, before, during and after init.

    python tools/launcher_matrix.py [LAUNCHER | FAULT | MOMENT ...]

Each job must end in time, with one explanation and nothing left behind. The suite runs a few of the cells.
"""

import glob
import itertools
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.launchers import FAULTS, LAUNCHERS, MOMENTS, PATIENCE, complaints, needs_time_limit, run_cell
from support.testing import eventually

SECONDS = 3.0
FILES = ("/dev/shm/*", "/tmp/hydra_hwloc_xmlfile_*")


def files() -> set[str]:
    return {path for pattern in FILES for path in glob.glob(pattern)}


def main(chosen: list[str]) -> int:
    axes = [[name for name in axis if name in chosen] or axis for axis in (LAUNCHERS, FAULTS, MOMENTS)]
    failures = 0
    for cell in itertools.product(*axes):
        before = files()
        with tempfile.TemporaryDirectory() as folder:
            outcome = run_cell(Path(folder), *cell)
        found = complaints(outcome, *cell)
        found += ["it ends late"] * (outcome.seconds > SECONDS + PATIENCE * needs_time_limit(*cell))
        if cell != ("mpirun", "kill", "before"):  # MPICH's launcher kills every rank before one can tidy up
            eventually(lambda before=before: files() <= before, seconds=10)  # they may be another job's
            found += [f"{path} is left" for path in files() - before]
        print(f"{' '.join(cell):<34} status {outcome.status:<4} {outcome.seconds:4.1f} s  {'; '.join(found) or 'ok'}")
        print(outcome.output * bool(found), end="", flush=True)
        failures += bool(found)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
