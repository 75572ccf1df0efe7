"""What one more 8-PE `pes` test costs, against starting the same body under a fresh mpirun.

The time runs from one test's start to the next one's, in the pytest that the user starts, so it holds everything:
a fresh world, the three phases on every rank, and the reports.
"""

import json
import statistics
import tempfile
from pathlib import Path

from harness import Mpi, Scoreboard, mpis, output_of, seconds

PES, TESTS = 8, 60
BODY = "shmem.zeros(1024); shmem.barrier_all()"
SUITE = f"""
import pytest
import pyshmem as shmem

@pytest.mark.pes({PES})
@pytest.mark.parametrize("turn", range({TESTS}))
def test_small(turn):
    {BODY}
"""
CLOCK = """
import json, pathlib, time

starts = []

def pytest_runtest_logstart():
    starts.append(time.perf_counter())

def pytest_sessionfinish():
    if starts:
        pathlib.Path(__file__).with_name("starts.json").write_text(json.dumps(starts))
"""


def first_and_later_test(mpi: Mpi) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_small.py").write_text(SUITE)
        (folder / "conftest.py").write_text(CLOCK)
        output_of([mpi.python, "-m", "pytest", "-q", name])
        starts = json.loads((folder / "starts.json").read_text())
    return starts[1] - starts[0], (starts[-1] - starts[1]) / (TESTS - 2)


def fresh_mpirun(mpi: Mpi) -> float:
    return statistics.median(seconds(lambda: mpi.run(PES, "-c", f"import pyshmem as shmem; {BODY}")) for _ in range(3))


if __name__ == "__main__":
    board = Scoreboard()
    for mpi in mpis():
        (first, later), fresh = first_and_later_test(mpi), fresh_mpirun(mpi)
        board.at_most(
            f"{mpi.name}: ms for each {PES}-PE test after the first", later * 1e3, 50, f"first: {first:.1f} s"
        )
        board.at_least(f"{mpi.name}: a fresh mpirun / one such test", fresh / later, 20, f"mpirun: {fresh:.2f} s")
    board.finish()
