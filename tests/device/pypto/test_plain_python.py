"""Ordinary Python in a kernel gives Python's result, unless hardware computes another."""

import math

import numpy as np
import pytest
from support.hardware import breaks
from support.tiles import result_of

from pyshmem.device import pypto as pl
from pyshmem.errors import NotModelled

I32, F32 = pl.DT_INT32, pl.DT_FP32
DT_SUMS = I32
TENS, SIZES, FLAGS, GAINS, HUGE = [10, 20], [64, 128], [False, True], [0.1, 0.3], [1 << 100, 1 << 90]
both_modes = pytest.mark.parametrize("mode", ["simd", "simt"])


def divided_up(n):
    for step in (2, 3):
        n = -(-n // step)
    return n


def next_power(n):
    assert n > 0
    power = 1
    while power < n:
        power *= 2
    return power.bit_length()


def grown(n):
    while n < 100:
        n *= 2
    return n.bit_length()


def popcount(n):
    count = 0
    while n:
        count += n & 1
        n >>= 1
    return count


def total(options):
    result = 0
    for k in range(options["n"], 0, -1):
        result += k
    return result


def helpers(one):
    return divided_up(7), next_power(5), grown(3), popcount(1 << 100), total({"n": 3})


def truth_values(one):
    indexed = TENS[one in (1, 2)], TENS[FLAGS[one]], TENS[True if one > 0 else False], TENS[not one]  # noqa: SIM210
    kinds = isinstance(FLAGS[one], bool), (not one) is False, f"{one in (1, 2)}" == "True"
    return *indexed, *kinds, TENS[one and 1], -(one in (1, 2))


def integer_items(one):
    bits = 0
    for i in range(2):
        bits += SIZES[i].bit_length() + (SIZES[i] - 1).bit_length() + int(SIZES[i]).bit_length()
    return bits, 2 ** -TENS[0 * one], HUGE[one] >> 88, isinstance(SIZES[one], int), (1 << SIZES[one]) >> 126


def float_items(one):
    return {0.1: 1, 0.3: 2}[GAINS[one]], GAINS.index(GAINS[one]), -(GAINS[one] > 0.2), math.ceil(SIZES[one] / 3)


def swapped(one):
    a, b = 1, 2
    for _ in (0, 1):
        a, b = b, a
    return (-(-a // 2),)


def with_a_default(one, key=lambda value: value + 1):
    return (key(one),)


def comprehensions(one):
    return (0 < sum([k for k in (TENS if one > 0 else FLAGS)]) < 100,)  # noqa: C416


def ranges(one):
    return sum(range(3, 0, -1)), list(range(3, 0, -1))[0], len(range(0, 10, 4))  # noqa: RUF015


@pytest.mark.filterwarnings("ignore:.*own compiler (refuses|shifts) it")
@pytest.mark.parametrize(
    "idioms", [helpers, truth_values, integer_items, float_items, swapped, with_a_default, comprehensions, ranges]
)
@both_modes
def test_a_kernel_agrees_with_python(idioms, mode):
    results = []

    def function(one):
        results.extend(idioms(one))
        return 0

    result_of(function, mode)
    assert results == list(idioms(1))


@both_modes
def test_a_range_that_python_computes_may_fall(mode):
    def function(one):
        return sum(range(3, 0, -1)) + total({"n": 3})

    with breaks():
        assert result_of(function, mode) == 12


@both_modes
def test_a_typed_constant_has_numpys_methods(mode):
    def function(one):
        three = pl.const(3, I32)
        return (~pl.const(0, pl.DT_UINT8) >> 4) + three.astype(np.float32) + three.item() + ~pl.const(1, pl.DT_BOOL)

    assert result_of(function, mode) == 21


@pytest.mark.parametrize("value", [3, 3.5])
@both_modes
def test_an_annotation_is_checked_under_any_name(value, mode):
    def function(one):
        checked: DT_SUMS = value
        unchecked: Unknown = checked  # noqa: F821
        return unchecked

    with breaks(*() if value == 3 else ["pypto-ignored"]):
        assert result_of(function, mode) == value


def test_each_thread_may_have_its_own_index_into_a_list():
    rows = [[1, 2], [3, 4]]

    @pl.jit(mode="simt")
    def kernel(out: pl.Ptr[I32]):
        t, own = pl.simt.thread_idx().x, [0, 0]
        if t < 2:
            own[t] += 100
            out[t] = TENS[t] + rows[t][1 - t] + own[0]

    @pl.jit(mode="simt")
    def writes_to_a_row():
        rows[pl.simt.thread_idx().x][0] = 5

    kernel[1, 3](out := np.zeros(3, np.int32))
    assert out.tolist() == [112, 23, 0]
    with pytest.raises(NotModelled, match="differs between threads"):
        writes_to_a_row[1, 2]()
