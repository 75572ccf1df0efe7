import numpy as np
import pytest
from ml_dtypes import bfloat16

from pyshmem.memory.halves import narrow, widen

pytestmark = [pytest.mark.parametrize("dtype", [np.float16, bfloat16]), pytest.mark.parametrize("portable", [0, 1])]


def every_value(dtype):
    return np.arange(1 << 16, dtype=np.uint16).view(dtype)


def assert_same_bits(actual, expected):
    with np.errstate(invalid="ignore"):
        is_nan = np.isnan(expected)
        np.testing.assert_array_equal(np.isnan(actual), is_nan)
    assert actual[~is_nan].tobytes() == expected[~is_nan].tobytes()


def test_every_value_widens_exactly(dtype, portable):
    values = every_value(dtype)
    assert_same_bits(widen(values, portable=portable), values.astype(np.float32))


def test_every_value_every_tie_and_their_neighbours_narrow_as_in_numpy(dtype, portable):
    with np.errstate(all="ignore"):
        exact = every_value(dtype).astype(np.float32)
        ties = exact[:-1] / 2 + exact[1:] / 2
        points = np.concatenate([exact, ties, np.float32([65520, -65520, 1e30, 1e-30])])
        values = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])
        expected = values.astype(dtype)
    assert_same_bits(narrow(values, np.empty(values.size, dtype), portable=portable), expected)


def test_strided_arrays_keep_their_shape_and_their_gaps(dtype, portable):
    values = np.arange(60, dtype=np.float32).reshape(6, 10)
    out = np.zeros((10, 12), dtype)
    narrow(values.T, out[:, ::2], portable=portable)
    assert widen(out[:, ::2].T, portable=portable).tolist() == values.tolist()
    assert not out[:, 1::2].any()


def test_the_result_may_lie_on_its_source(dtype, portable):
    values = np.arange(64, dtype=np.float32)
    assert narrow(values, values.view(dtype)[32:96], portable=portable).tolist() == list(range(64))
