import struct
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from support.cube import AT, after, contents, numbers, nz_index, on_core, tensor, up

from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, InvalidState, OutOfBounds, WrongType

Q = asc.QuantModes
MODES = [
    *[(Q.NoQuant, dtype, dtype) for dtype in (np.float32, np.int32)],
    (Q.F322F16, np.float32, np.float16),
    (Q.F322BF16, np.float32, bfloat16),
    *product([Q.DEQF16, Q.VDEQF16], [np.int32], [np.float16]),
    *product([Q.QF322B8_PRE, Q.VQF322B8_PRE], [np.float32], [np.int8, np.uint8]),
    *product([Q.REQ8, Q.VREQ8], [np.int32], [np.int8, np.uint8]),
]
few = st.integers(0, 3)


def word(scale, offset=0):
    """The scale's low bits are set, as hardware drops them."""
    return struct.unpack("I", struct.pack("f", scale))[0] | 0x1FFF | (offset & 0x1FF) << 37


def quantised(value, mode, dtype, scale, offset):
    if mode in (Q.NoQuant, Q.F322F16, Q.F322BF16):
        return dtype(value)
    if dtype is np.float16:
        return dtype(value * scale)
    limits = np.iinfo(dtype)
    return min(max(min(max(round(value * scale), -256), 255) + offset, limits.min), limits.max)


@settings(max_examples=120)
@given(st.sampled_from(MODES), st.integers(1, 20), st.integers(1, 40), few, st.booleans(), st.booleans(), st.data())
def test_fixpipe_converts_each_element_and_leaves_the_gaps(kinds, m, n, slack, row_major, relu, data):
    mode, given_type, dtype = kinds
    size, is_vector = np.dtype(dtype).itemsize, mode.name.startswith("V")
    count = data.draw(st.integers(1, 2)) if row_major else 1
    split = not row_major and dtype is np.float32 and data.draw(st.booleans())
    line = 8 if split else 32 if size == 1 else 16
    n = n if row_major else up(n, 16)
    dst_stride = n + slack if row_major else m * line * size // 32 + slack
    source, old = numbers(4096, given_type, limit=700), np.full(4096, 77, dtype)
    factors = [(0.25 * (c % 5 - 1.5), c % 7 - 3) if is_vector else (0.375, -2) for c in range(n)]

    expected = old.copy()
    for i, r, c in product(range(count), range(m), range(n)):
        value = source[i * 6 * 256 + (c // 16 * (m + slack) + r) * 16 + c % 16].item()
        place = (
            i * 1000 + r * dst_stride + c if row_major else c // line * dst_stride * 32 // size + r * line + c % line
        )
        expected[place] = quantised(max(value, 0) if relu else value, mode, dtype, *factors[c])

    as_copy = count == 1 and not is_vector and data.draw(st.booleans())

    def move(dst, src):
        if as_copy:
            asc.set_fix_pipe_pre_quant_flag(word(*factors[0]))
            params = asc.DataCopyCO12DstParams(n, m, dst_stride, m + slack, mode, int(relu), split, row_major)
            asc.data_copy(dst, src, params)
            return
        words = [tensor(AT.A1, np.array([word(*it) for it in factors], np.uint64), 1 << 16)] if is_vector else []
        params = asc.FixpipeParamsV220(n, m, m + slack, dst_stride, mode, word(*factors[0]), count, 6, 1000, relu)
        params.is_channel_split = split
        config = asc.FixpipeConfig.cfg_row_major if row_major else asc.FixpipeConfig.cfg_nz()
        asc.fixpipe(dst, src, *words, params, config=config)

    actual = after(move, (AT.GM if row_major or slack else AT.A1, old), (AT.CO1, source))
    np.testing.assert_array_equal(actual.astype(float), expected.astype(float))


def test_a_copy_takes_each_columns_factor_from_set_fix_pipe_config():
    source, scales = numbers((16, 16), np.int32), np.arange(16) / 4 - 2
    operands = (AT.GM, np.zeros(256, np.float16)), (AT.CO1, source)

    def copy(dst, src):
        asc.data_copy(dst, src, asc.DataCopyCO12DstParams(16, 16, 16, 16, Q.VDEQF16, nz2nd_en=True))

    def configure_and_copy(dst, src):
        asc.set_fix_pipe_config(tensor(AT.C2PIPE2GM, np.array([word(scale) for scale in scales], np.uint64)))
        copy(dst, src)

    np.testing.assert_array_equal(after(configure_and_copy, *operands).reshape(16, 16), source * scales)
    with pytest.raises(InvalidState, match="set_fix_pipe_config"):
        after(copy, *operands)


@pytest.mark.parametrize(("split", "sub_block"), [(0, 0), (0, 1), (1, 0), (2, 0)])
def test_fixpipe_into_ub_gives_each_vector_core_its_part(split, sub_block):
    matrix, received = np.arange(1, 513, dtype=np.float32).reshape(16, 32), {}
    source, expected = np.zeros(512, np.float32), np.zeros((2, 16, 32))
    source[nz_index(*np.indices(matrix.shape), 16, 16)] = matrix
    for core, part in enumerate(np.split(matrix, 2, axis=split - 1)) if split else [(sub_block, matrix)]:
        expected[core, : part.shape[0], : part.shape[1]] = part

    def body():
        if asc.ascend_is_aic():
            params = asc.FixpipeParamsArch3510(32, 16, 16, 32, dual_dst_ctl=split, sub_block_id=sub_block)
            asc.sync_all(is_aiv_only=False)
            asc.fixpipe(asc.LocalTensor(asc.float32, AT.VECIN, 0, 512), tensor(AT.CO1, source), params)
            asc.sync_all(is_aiv_only=False)
        else:
            own = tensor(AT.VECIN, np.zeros(512, np.float32))
            asc.sync_all(is_aiv_only=False)
            asc.sync_all(is_aiv_only=False)
            received[int(asc.get_sub_block_idx())] = contents(own).reshape(16, 32)

    on_core(body, "950", asc.KernelType.MIX_AIC_1_2)
    np.testing.assert_array_equal([received[0], received[1]], expected)


@pytest.mark.parametrize(("name", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_fixpipe_follows_the_atomic_mode(name, combine):
    source, old = numbers((16, 16), "f4", 1), numbers((16, 16), "f2", 2)

    def move(dst, src):
        getattr(asc, f"set_atomic_{name}")(asc.float16)
        asc.fixpipe(dst, src, asc.FixpipeParamsV220(16, 16, 16, 16, Q.F322F16))
        asc.set_atomic_none()

    np.testing.assert_array_equal(after(move, (AT.GM, old), (AT.CO1, source)), combine(source, old).ravel())


@pytest.mark.parametrize(("mode", "dtype", "expected"), [(Q.F322F16, "f4", np.inf), (Q.DEQF16, "i4", 65504)])
def test_a_float_overflows_to_infinity_and_a_dequantised_integer_saturates(mode, dtype, expected):
    params = asc.FixpipeParamsV220(1, 1, 16, 1, mode, word(1))
    operands = (AT.GM, np.zeros(1, "f2")), (AT.CO1, np.full(256, 10**6, dtype))
    assert after(lambda dst, src: asc.fixpipe(dst, src, params), *operands)[0] == expected


@pytest.mark.parametrize(
    ("dtype", "fields", "nz", "error", "words"),
    [
        ("f2", {}, False, WrongType, "use QuantModes.F322F16"),
        ("i1", {"quant_pre": Q.VQF322B8_PRE}, False, InvalidArgument, "needs a cbuf_workspace"),
        ("f4", {"n_size": 10}, True, InvalidArgument, "multiple of 16"),
        ("f4", {"dst_stride": 0}, False, InvalidArgument, "must not be 0"),
        ("f4", {"is_channel_split": True}, False, InvalidArgument, "splits channels only"),
        ("f4", {"m_size": 8193}, False, InvalidArgument, "from 0 to 8192"),
        ("f4", {"nd_num": 2, "dst_nd_stride": 256}, False, OutOfBounds, "writes"),
    ],
)
def test_a_fixpipe_that_hardware_cannot_do_is_refused_before_any_byte_moves(dtype, fields, nz, error, words):
    params = asc.FixpipeParamsV220(**{"n_size": 16, "m_size": 16, "src_stride": 16, "dst_stride": 16} | fields)
    config, out = asc.FixpipeConfig.cfg_nz() if nz else asc.FixpipeConfig.cfg_row_major(), np.zeros(256, dtype)
    with pytest.raises(error, match=words):
        after(
            lambda _, src: asc.fixpipe(tensor(AT.GM, out), src, params, config),
            (AT.GM, out),
            (AT.CO1, np.ones(256, "f4")),
        )
    assert not out.any()
