"""The manual's walk from a slow allgather-matmul to a fast one, and its calibration."""

import json
import re
from pathlib import Path

import pytest

import pyshmem as shmem
from pyshmem import trace

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "timeline.md").read_text()
GUIDE = PAGE[PAGE.index("## Tune") : PAGE.index("## The report")]


@pytest.mark.pes(4, check=False)
def test_after_two_steps_the_guides_program_has_the_report_that_the_manual_quotes():
    """The slower versions take too long for the suite."""
    source = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1].replace("1, 24, (64, 128)", "4, 24, (128, 256)")
    with trace.region() as timed:
        exec(source, {})
    assert f"After:  PEs 0-3, 910B1: {timed.microseconds:.3f} us" in GUIDE
    if shmem.my_pe() == 0:
        quoted = re.search(r"Step 3.*?```text\n(.*?)```", GUIDE, re.DOTALL)[1]
        assert set(quoted.splitlines()) - set(str(timed).splitlines()) == {"  ..."}


def test_the_calibrations_kernels_still_give_the_published_times(mpirun):
    """Two points of the fitted half, on an A2."""
    cases = [["add_high_performance", "3"], ["data_copy", "L1-2"]]
    job = mpirun(None, ROOT / "benchmarks" / "calibration" / "one_chip.py", json.dumps(cases))
    assert json.loads(job.stdout) == pytest.approx([268.5, 230.2], rel=0.1), job.stderr
