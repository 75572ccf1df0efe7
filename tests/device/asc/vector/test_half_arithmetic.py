import numpy as np
import pytest

from pyshmem.device._lane_loops import HALF_OPERATIONS, FloatAxpy, HalfArithmetic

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


@pytest.mark.parametrize("count", [1, 8, 1003])
def test_float32_axpy_rounds_the_product_and_then_the_sum(count):
    source, sums = np.random.default_rng(count).normal(size=(2, count)).astype(np.float32)
    expected = source * np.float32(0.3) + sums
    FloatAxpy(0.3)(source, sums, sums)
    np.testing.assert_array_equal(sums, expected)
