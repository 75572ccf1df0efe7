"""PYSHMEM_TRAP stops at the instruction that makes a special value, and at no other."""

import numpy as np
import pytest
from support.small_kernels import gm, run, ub
from support.values import RINT, line, loaded, multiply

from pyshmem.base.settings import read_settings
from pyshmem.device import asc
from pyshmem.errors import SettingsError, ValueTrap

ALL_KINDS = pytest.mark.pes(1, trap="nan,inf,overflow", check=0)
ONLY_NAN = pytest.mark.pes(1, trap="nan", check=0)
INF, NAN = np.inf, np.nan
PARAMS = asc.UnaryRepeatParams(1, 1, 8, 8)


def compute(instruction, *lanes, dtype=np.float32, into=None):
    """Each operand is all ones, but for its lane 5."""
    arrays = [np.ones(64, dtype) for _ in lanes]
    for array, value in zip(arrays, lanes, strict=True):
        array[5] = value

    def kernel(x, y):
        tiles = loaded(x, 64), loaded(y, 64, 1024)
        instruction(ub(into or dtype, 64, 2048), *tiles[: len(lanes)])

    run(kernel, arrays[0], arrays[-1])


def counted(instruction, *more):
    return lambda *tensors: instruction(*tensors, *more, 64)


def total(out, x):
    asc.reduce_sum(out, x, ub(x.dtype, 64, 4096), 64)


def doubled_total(out, x):
    asc.duplicate(x, 2000.0, 64)
    total(out, x)


MAKES_NAN, MAKES_INF, CASTS = "makes a NaN", "makes an infinity", "casts a NaN to an integer"
STOPS = {
    "0 / 0": (counted(asc.div), [0, 0], {}, f"div {MAKES_NAN} from ordinary numbers, in lane 5 of 64"),
    "inf - inf": (counted(asc.sub), [INF, INF], {}, f"sub {MAKES_NAN}"),
    "half root": (counted(asc.sqrt), [-1], {"dtype": np.float16}, "operand -1.0, from float16 element 5 of"),
    "0 * inf": (counted(asc.muls, INF), [0], {}, "operand 0.0, .*\n  scalar inf\n  result nan"),
    "masked": (lambda out, x: asc.muls(out, x, INF, 64, 1, PARAMS), [0], {}, "scalar inf"),
    "NaN scalar": (counted(asc.adds, NAN), [1], {}, "lane 0 and 63 more"),
    "cast": (counted(asc.cast, RINT), [NAN], {"into": np.int32}, f"cast {CASTS}, in lane 5"),
    "int4": (counted(asc.cast, RINT), [NAN], {"dtype": np.float16, "into": "int4"}, CASTS),
    "1 / 0": (counted(asc.div), [1, 0], {}, f"div {MAKES_INF}"),
    "exp": (counted(asc.exp), [12], {"dtype": np.float16}, f"exp {MAKES_INF}"),
    "to int8": (counted(asc.cast, RINT), [128], {"dtype": np.float16, "into": np.int8}, "saturates int8"),
    "to uint8": (counted(asc.cast, RINT), [-1], {"dtype": np.float16, "into": np.uint8}, "saturates uint8"),
    "to half": (counted(asc.cast, RINT), [65520], {"into": np.float16}, "saturates float16"),
    "to int32": (counted(asc.cast, RINT), [3e9], {"into": np.int32}, "saturates int32"),
    "sum": (doubled_total, [1], {"dtype": np.float16}, "reduce_sum saturates float16(.|\n)*among others"),
}
PASSES = {
    "a NaN goes on": (counted(asc.add), [NAN, 1], {}),
    "an infinity goes on": (counted(asc.mul), [INF, 2], {}),
    "a sum of a NaN": (total, [NAN], {}),
    "a fill": (lambda out, x: asc.duplicate(out, -INF, 64), [1], {}),
    "a mask of -inf": (counted(asc.adds, -INF), [1], {}),
    "a loaded NaN": (lambda out, x: asc.muls(out, out, x.get_value(5), 64), [NAN], {}),
    "a comparison": (counted(asc.compare, asc.CMPMODE.LT), [NAN, 1], {"into": np.uint8}),
    "the largest int8": (counted(asc.cast, RINT), [127.4], {"dtype": np.float16, "into": np.int8}),
    "the least int8": (counted(asc.cast, RINT), [-128], {"dtype": np.float16, "into": np.int8}),
    "the largest half": (counted(asc.cast, RINT), [65510], {"into": np.float16}),
    "integers wrap": (counted(asc.add), [2**31 - 2, 1], {"dtype": np.int32}),
}


@ALL_KINDS
@pytest.mark.parametrize("name", STOPS)
def test_it_stops_at(name):
    instruction, lanes, types, text = STOPS[name]
    with pytest.raises(ValueTrap, match=text):
        compute(instruction, *lanes, **types)


@ALL_KINDS
@pytest.mark.parametrize("name", PASSES)
def test_it_lets_pass(name):
    instruction, lanes, types = PASSES[name]
    compute(instruction, *lanes, **types)


def scale(out, x):
    row = loaded(x, 64)
    factor = 127.0 / row.get_value(0)  # @divides
    asc.muls(row, row, factor, 64)  # @scales
    asc.data_copy(gm(out), row, 64)


@ONLY_NAN
def test_a_zero_row_is_named_where_it_becomes_nan():
    with pytest.raises(ValueTrap, match=line("scales")):
        run(scale, np.ones(64, np.float32), np.zeros(64, np.float32))


@ALL_KINDS
def test_a_kernels_scalar_arithmetic_is_trapped():
    with pytest.raises(ValueTrap, match=f"float32 127 / 0 gives inf\n.*{line('divides')}"):
        run(scale, np.ones(64, np.float32), np.zeros(64, np.float32))


@ONLY_NAN
def test_a_nan_that_is_made_beside_an_old_one_is_found():
    x = np.ones(64, np.float32)
    x[[2, 9]] = NAN, -4

    def kernel(x):
        tile = loaded(x, 64)
        asc.ln(tile, tile, 64)

    with pytest.raises(ValueTrap, match=r"lane 9 of 64(.|\n)*operand -4.0"):
        run(kernel, x)


@ONLY_NAN
def test_a_comment_excuses_a_line():
    def root(out, x):
        asc.sqrt(out, x, 64)  # pyshmem: ignore[nan]

    compute(root, -1)


@ONLY_NAN
def test_a_matmul_object_is_one_instruction():
    a, b = np.ones((16, 32), np.float16), np.ones((32, 16), np.float16)
    a[3, 7], b[7, 2] = INF, 0
    with pytest.raises(ValueTrap, match=f"iterate_all {MAKES_NAN}.* lane 50 of(.|\n)*inf, from float16 element 103"):
        multiply(a, b)


def test_the_setting_names_its_choices():
    assert read_settings({"trap": "Overflow, nan"}).trap == "nan,overflow"
    assert read_settings({"trap": 0}).trap is None
    with pytest.raises(SettingsError, match="nan, inf and overflow"):
        read_settings({"trap": "1"})
