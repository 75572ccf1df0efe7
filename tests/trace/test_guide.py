"""The manual's walk from a slow allgather-matmul to a fast one, and its calibration."""

import json
import re
from pathlib import Path

import pytest

from pyshmem import trace

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "timeline.md").read_text()
GUIDE = PAGE[PAGE.index("## Tune") : PAGE.index("## The report")]
LAYER, FUSED = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


@pytest.mark.pes(3, check=False)
def test_the_guides_program_is_right_and_its_report_gives_the_guides_advice():
    """At a smaller size, which is quick."""
    small = LAYER.replace("512, 1024, 2048, 4", "128, 512, 256, 3").replace("1, 24, (64, 128)", "1, 24, (32, 64)")
    with trace.region() as timed:
        exec(small, {})
    for advice in (
        "the links work one after another: send to all peers at once",
        "use larger tiles, which load the operands less",
    ):
        assert advice in GUIDE and advice in str(timed)
    exec(small.replace("gather[SENDERS](rows, a)\nmultiply[CUBES](c, rows, b, tiling)\n", FUSED.replace("48", "4")), {})


def test_the_calibrations_kernels_still_give_the_published_times(mpirun):
    """Two points of the fitted half, on an A2."""
    cases = [["add_high_performance", "3"], ["data_copy", "L1-2"]]
    job = mpirun(None, ROOT / "benchmarks" / "calibration" / "one_chip.py", json.dumps(cases))
    assert json.loads(job.stdout) == pytest.approx([268.5, 230.2], rel=0.1), job.stderr
