from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16, float8_e4m3fn
from support.cube import AT, contents, laid_out, numbers, nz_index, on_core, tensor, up, zn_index, zz_index
from support.small_kernels import observed

from pyshmem.base.pipes import FIX, KernelType, M
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, KernelError, OutOfBounds, WrongType
from pyshmem.events.kinds import Access, Acquire, Release

sides = st.integers(1, 36)
OLD = 1000


def multiply(a, b, chip="910B", bias=None, pass_bias=True, before=lambda: None, **options):
    """L0C after one mmad. The operands' padding holds ones, which must not reach the result."""
    (m, k), n, line = a.shape, b.shape[1], 32 // a.itemsize

    def a_index(r, c):
        return c if m == 1 else nz_index(r, c, m, line) if chip == "950" else zz_index(r, c, k, line)

    def body():
        fm = tensor(AT.A2, laid_out(a, a_index, np.ones(up(m, 16) * up(k, line), a.dtype)))
        filter = laid_out(b, lambda r, c: zn_index(r, c, n, line), np.ones(up(n, 16) * up(k, line), b.dtype))
        dst = tensor(AT.CO1, np.full(up(m, 16) * up(n, 16) + 256, OLD, "i4" if a.dtype == np.int8 else "f4"))
        table = [] if bias is None else [tensor(AT.C2, bias)]
        before()
        asc.mmad(dst, fm, tensor(AT.B2, filter), *table * pass_bias, asc.MmadParams(m, n, k, **options))
        return contents(dst)

    return on_core(body, chip)


STARTS = {
    "zero": {},
    "old": {"cmatrix_init_val": False},
    "old, as once spelled": {"is_bias": True},
    "bias": {"cmatrix_init_val": False},
    "bias table": {"cmatrix_init_val": False, "cmatrix_source": True, "pass_bias": False},
}
OPERANDS = [*product([np.float16, bfloat16, np.float32, np.int8], ["910B", "950"]), (float8_e4m3fn, "950")]


@given(st.sampled_from(OPERANDS), st.just(1) | sides, sides, sides, st.sampled_from(list(STARTS)))
def test_mmad_sums_the_products_on_top_of_its_starting_value(operands, m, n, k, start):
    dtype, chip = operands
    a, b = numbers((m, k), dtype, 1), numbers((k, n), dtype, 2)
    bias = numbers(n, "i4" if dtype is np.int8 else "f4", 3) if "bias" in start else None
    actual = multiply(a, b, chip, bias, **STARTS[start])
    rows, columns = a.astype(float).tolist(), b.T.astype(float).tolist()
    for r, c in product(range(m), range(n)):
        first = OLD if "old" in start else 0 if bias is None else bias[c]
        assert actual[nz_index(r, c, m, 16)] == first + sum(x * y for x, y in zip(rows[r], columns[c], strict=True))
    assert (actual[-256:] == OLD).all()


def test_int8_sums_are_exact_beyond_the_precision_of_float32():
    a = np.full((2, 4095), 127, np.int8)
    assert multiply(a, a.T)[0] == 127 * 127 * 4095


@pytest.mark.parametrize(
    ("mode", "away", "expected"), [(False, False, [0.5, 1.5, 0.75]), (True, False, [0, 2, 1]), (True, True, [1, 2, 1])]
)
def test_hf32_rounds_the_operands_to_eleven_fraction_bits(mode, away, expected):
    b = 1 + np.float32([[0.5, 1.5, 0.75]]) / 2**11
    actual = multiply(np.ones((1, 1), "f4"), b, before=lambda: (asc.set_hf32_mode(mode), asc.set_hf32_trans_mode(away)))
    assert ((actual[:3] - 1) * 2**11).tolist() == expected


def operands(c="f4", a="f2", b="f2"):
    return [asc.LocalTensor(np.dtype(dtype), at, 0, 512) for dtype, at in ((c, AT.CO1), (a, AT.A2), (b, AT.B2))]


def test_an_mmad_of_size_zero_does_nothing():
    def body():
        dst = tensor(AT.CO1, np.ones(256, "f4"))
        asc.mmad(dst, *operands()[1:], params=asc.MmadParams(16, 16, 0))
        return contents(dst)

    assert (on_core(body) == 1).all()


def test_the_unit_flag_is_reported_between_mmad_and_fixpipe():
    def body():
        dst, fm, filter = operands()
        asc.mmad(dst, fm, filter, asc.MmadParams(16, 16, 16, unit_flag=2))
        asc.pipe_barrier(asc.PipeID.PIPE_M)
        asc.mmad(dst, fm, filter, asc.MmadParams(16, 16, 16, unit_flag=3, cmatrix_init_val=False))
        asc.fixpipe(tensor(AT.GM, np.zeros(256, "f4")), dst, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=3))

    with observed() as events:
        on_core(body)
    verbs = {Acquire: "wait", Release: "set"}
    story = [
        it.call if type(it) is Access else (verbs[type(it)], it.pipe) for it in events if type(it) in (Access, *verbs)
    ]
    assert story == ["mmad", "mmad", ("set", M), ("wait", FIX), "fixpipe", ("set", FIX)]


@pytest.mark.parametrize(
    ("types", "params", "error", "words"),
    [
        ({"c": "f2"}, {}, WrongType, "sums float16 products in float32"),
        ({"b": "f4"}, {}, WrongType, "cannot multiply float16 by float32"),
        ({"a": "i2", "b": "i2"}, {}, WrongType, "cannot multiply int16"),
        ({}, {"k": 4096}, InvalidArgument, "k must be from 0 to 4095"),
        ({}, {"unit_flag": 1}, InvalidArgument, "0, 2 or 3"),
        ({}, {"m": 33}, OutOfBounds, "reads"),
    ],
)
def test_an_mmad_that_hardware_cannot_do_is_refused(types, params, error, words):
    with pytest.raises(error, match=words):
        on_core(lambda: asc.mmad(*operands(**types), asc.MmadParams(**{"m": 16, "n": 16, "k": 16} | params)))


def test_mmad_in_a_vector_kernel_names_the_kernel_type():
    with pytest.raises(KernelError, match="kernel_type"):
        on_core(lambda: asc.mmad(*operands(), asc.MmadParams(16, 16, 16)), kernel_type=KernelType.AIV_ONLY)
