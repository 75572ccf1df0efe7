import ctypes
import math
import pickle
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, KernelError, KernelWarning, NotModelled, OutOfBounds, WrongType

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
HALF = 0.5


def on_core(function, *args):
    """What a device function returns for these kernel arguments."""
    results, device_function = [], asc.jit(function)
    asc.jit(lambda *values: results.append(device_function(*values)))[1](*args)
    return results[0]


@st.composite
def pairs(draw):
    name = draw(st.sampled_from(INTEGERS))
    values = st.integers(np.iinfo(name).min, np.iinfo(name).max)
    return name, draw(values), draw(values.filter(bool))


@given(pairs())
def test_integer_arithmetic_is_that_of_c(pair):
    name, a, b = pair
    quotient = math.trunc(Fraction(a, b))
    exact = [a + b, a - b, a * b, quotient, quotient, a - quotient * b, math.ceil(Fraction(a, b))]
    exact += [a & b, a | b, a ^ b, -a, ~a, a << 3, a >> 3]

    def compute(a, b):
        return [a + b, a - b, a * b, a / b, a // b, a % b, a.ceildiv(b), a & b, a | b, a ^ b, -a, ~a, a << 3, a >> 3]

    results = on_core(compute, np.dtype(name).type(a), np.dtype(name).type(b))
    assert results == [getattr(ctypes, f"c_{name}")(value).value for value in exact]
    assert {result.dtype for result in results} == {asc.DataType(name)}


@given(st.sampled_from([np.float16, np.float32]), st.floats(-6e4, 6e4), st.floats(-6e4, 6e4))
def test_floats_round_to_their_width_and_floor_division_is_true_division(dtype, a, b):
    a, b = dtype(a), dtype(b)
    with np.errstate(all="ignore"):
        expected = [a + b, a - b, a * b, a / b, a / b]
    np.testing.assert_array_equal(on_core(lambda a, b: [a + b, a - b, a * b, a / b, a // b], a, b), expected)


def test_the_least_int64_over_minus_one_wraps():
    assert on_core(lambda a: (a // -1, a % -1), np.int64(-(2**63))) == (-(2**63), 0)


def test_the_leftmost_runtime_operand_sets_the_type():
    results = on_core(lambda i, x, wide: [x * i, i * x, i + wide, wide + i, 7 // -i], 2, 3.0, np.int64(2**32))
    assert results == [6.0, 6, 2, 2**32 + 2, -3]
    assert [str(result.dtype) for result in results] == ["float32", "int32", "int32", "int64", "int32"]


def half_last(i):
    return i * 0.5


def half_first(i):
    return 0.5 * i


def half_in_a_global(i):
    return HALF * i


def half_in_a_variable(i):
    half = 1.0 / 2
    return half * i


@pytest.mark.parametrize("function", [half_last, half_first, half_in_a_global, half_in_a_variable])
def test_a_runtime_integer_times_a_half_is_zero_with_a_warning(function):
    with pytest.warns(KernelWarning, match=r"0.5 is cut.*cast\(asc.float32\)"):
        assert on_core(function, 6) == 0


def one_over(i):
    return 1.0 / i


def over_sixteen(i):
    return i / 16.0


@pytest.mark.parametrize(("function", "exact"), [(one_over, 1), (over_sixteen, 16)])
def test_a_division_with_a_whole_float_warns_if_it_drops_a_fraction(function, exact):
    with warnings.catch_warnings(action="error"):
        assert on_core(function, exact) == 1
    with pytest.warns(KernelWarning, match=r"0\.25 is cut"):
        assert on_core(function, 4) == 0


def test_casts_truncate_and_wrap():
    def casts(i, x):
        return [i.cast(asc.uint8), i.cast(asc.float32) * 0.5, x.cast(asc.int32), (i < 0).cast(asc.int32), x == -2.7]

    assert on_core(casts, -3, -2.7) == [253, -1.5, -2, 1, True]


def test_constants_globals_and_literals_keep_pythons_arithmetic():
    seen = []

    @asc.jit
    def kernel(runtime: asc.ConstExpr[int], other: "asc.ConstExpr", wrongly_annotated: float):
        seen.extend([runtime // 2, other % 2, -7 / 2, HALF * runtime, wrongly_annotated // 2])

    kernel[1](-7, -7, -7)
    assert seen == [-4, 1, -3.5, -3.5, -3]


def test_loop_variables_are_runtime_scalars_except_in_static_range():
    def loops():
        results = []
        for i in range(-3, -2):
            results += [i // 2, i.dtype]
        for i in asc.range(-3, -6, -5):
            results.append(i // 2)
        for i in asc.static_range(-3, -2):
            results.append(i // 2)
        for i in range(2**40, 2**40 + 1):
            results.append(i)
        return [*results, len(range(5)), list(reversed(range(3))), 4 in range(5)]

    assert on_core(loops) == [-1, asc.int32, -1, -2, 2**40, 5, [2, 1, 0], True]


def test_a_comprehension_counts_in_pythons_numbers():
    def halves(n):
        return [i / 2 for i in range(n)]

    assert on_core(halves, 3) == [0, 0.5, 1]


def test_a_device_function_makes_literals_runtime_scalars_unless_they_are_constexprs():
    @asc.jit
    def halves(a, b: asc.ConstExpr[int]):
        return a // 2, b // 2

    assert on_core(lambda: [halves(-7, -7), halves(b=-7, a=-7)]) == [(-3, -4)] * 2


def test_runtime_scalars_work_as_plain_numbers():
    def uses(i):
        return ["abc"[i], [0] * i, f"{i:03d} {i!r}", {2: "two"}[i], np.arange(4)[i], i**3, np.zeros(i).size, max(i, 1)]

    assert on_core(uses, 2) == ["c", [0, 0], "002 2", "two", 2, 8, 2, 2]


def test_outside_a_kernels_own_code_arithmetic_is_pythons():
    value, in_library = on_core(lambda i: (i, Fraction(i, 2).__floor__()), -7)
    assert (value // 2, value * 0.5, in_library) == (-4, -3.5, -4)
    assert type(pickle.loads(pickle.dumps(value))) is int


def test_and_and_or_evaluate_both_sides_after_a_runtime_value():
    calls = []

    def note(value):
        calls.append(value)
        return True

    def conditions(i):
        nothing = None
        return [i > 5 and note(1), i < 5 or note(2), nothing is not None and note(3), i != 0 and note(8 // i)]

    assert on_core(conditions, 0) == [False, True, False, False]
    assert calls == [1, 2]


def test_integer_division_by_zero_is_an_error():
    with pytest.raises(ZeroDivisionError):
        on_core(lambda i: 1 // i, 0)


def test_number_ceildiv_and_property_give_typed_values():
    def values(n):
        sizes = [asc.DEFAULT_C0_SIZE, asc.ONE_BLK_SIZE, asc.TOTAL_L1_SIZE, asc.TOTAL_L0C_SIZE]
        return [asc.number(300, asc.uint8), asc.ceildiv(n, 4).ceildiv(2), asc.ceildiv(9, 4), *map(asc.property, sizes)]

    assert on_core(values, 9) == [44, 2, 3, 32, 32, 512 * 1024 - 128, 128 * 1024]


def test_an_array_holds_scalars_of_its_type():
    def use():
        values = asc.array(asc.int8, 3, fill_value=1)
        values[1] = 200
        return list(values), len(asc.array(asc.float32, [1, 2]))

    assert on_core(use) == ([1, -56, 1], 2)


@pytest.mark.parametrize(
    ("body", "error", "text"),
    [
        (lambda: asc.array(asc.int32, [1, 2])[-1], OutOfBounds, "index -1"),
        (lambda: asc.array(asc.int32, 2)[0], KernelError, "before it is written"),
        (lambda: asc.array(asc.int32, 10**12), InvalidArgument, "from 1 to 8192"),
        (lambda: asc.number("1", asc.int32), WrongType, "must be a number"),
        (lambda: asc.static_assert(1 > 2, "too small"), AssertionError, "too small"),
        (lambda: asc.inline("int x;"), NotModelled, "C\\+\\+"),
    ],
)
def test_misused_built_ins_say_what_is_wrong(body, error, text):
    with pytest.raises(error, match=text):
        on_core(body)
