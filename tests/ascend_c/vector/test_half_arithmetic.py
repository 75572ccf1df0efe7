import numpy as np
import pytest

from pyshmem.native.lanes import HALF_OPERATIONS, HalfArithmetic

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


@pytest.mark.parametrize("name", HALF_OPERATIONS)
@pytest.mark.parametrize("run", [1 << 16, 7], ids=["eight at a time", "one at a time"])
@pytest.mark.parametrize(
    "right", [np.random.default_rng(0).permutation(EVERY_HALF), np.float16(-0.3)], ids=["tensor", "scalar"]
)
def test_every_float16_computes_as_in_numpy(name, run, right):
    out, operation = np.empty_like(EVERY_HALF), HalfArithmetic(name)
    for start in range(0, out.size, run):
        part = slice(start, start + run)
        operation(EVERY_HALF[part], right[part] if right.ndim else right, out[part])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(out, getattr(np, name)(EVERY_HALF, right))
