import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from support.cube import exact, numbers

from pyshmem.device import blaze
from pyshmem.errors import InvalidArgument, NotModelled, OutOfMemory, WrongType

POLICIES = [
    blaze.MatmulMultiBlockBasic,
    blaze.MatmulMultiBlockPolicy[blaze.A_FULL_LOAD_MODE],
    blaze.MatmulMultiBlockAFullLoad,
    blaze.MatmulMultiBlockBFullLoad,
    blaze.MatmulMultiBlockBasicSplitK,
    blaze.MatmulMultiBlockWithStreamK,
    blaze.MatmulWithScaleMix,
]
sides = st.integers(1, 70)


def whole(shape, dtype, seed=0):
    """Sums of these are exact in float32, so the only rounding is the result's."""
    return numbers(shape, dtype, seed, limit=4)


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.__name__)
@settings(max_examples=20)
@given(
    m=sides,
    n=sides,
    k=st.integers(1, 150),
    batch=st.sampled_from([(), (), (2,)]),
    dtype=st.sampled_from([np.float16, bfloat16, np.float32, np.int8]),
    flips=st.tuples(st.booleans(), st.booleans()),
    has_bias=st.booleans(),
    cores=st.integers(1, 5),
    base=st.sampled_from([(None, None, None), (32, 48, 32), (24, 40, 32)]),
)
def test_any_shape_type_and_policy_matches_numpy(policy, m, n, k, batch, dtype, flips, has_bias, cores, base):
    a, b = whole((*batch, m, k), dtype, 1), whole((*batch, k, n), dtype, 2)
    bias = whole(n, np.int32 if dtype is np.int8 else dtype, 3) if has_bias else None
    stored = [x.mT.copy() if flip else x for x, flip in zip((a, b), flips, strict=True)]
    options = dict(zip(("base_m", "base_n", "base_k", "transpose_a", "transpose_b"), base + flips, strict=True))
    c = blaze.matmul(*stored, bias, policy=policy, cores=cores, **options)
    np.testing.assert_array_equal(c, (exact(a, b) + (bias.astype(float) if has_bias else 0)).astype(c.dtype))


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.__name__)
def test_a_long_sum_on_every_core_matches_numpy(policy):
    a, b = whole((150, 2100), np.float16, 1), whole((2100, 270), np.float16, 2)
    np.testing.assert_array_equal(blaze.matmul(a, b, policy=policy, out_dtype=np.float32), exact(a, b))


@pytest.mark.parametrize(
    ("dtype", "result"), [(np.float16,) * 2, (bfloat16,) * 2, (np.float32,) * 2, (np.int8, np.int32)]
)
def test_the_result_has_the_operands_type(dtype, result):
    assert blaze.matmul(whole((2, 3), dtype), whole((3, 4), dtype)).dtype == result


def test_real_numbers_are_summed_in_float32():
    a, b = np.random.default_rng(0).normal(size=(2, 130, 130)).astype(np.float16)
    np.testing.assert_allclose(blaze.matmul(a, b, out_dtype=np.float32), exact(a, b), atol=1e-4)


@pytest.mark.parametrize("result", [np.float16, bfloat16, np.float32, np.int8])
@pytest.mark.parametrize("scale", [0.25, 2.0 ** -(np.arange(70) % 5)], ids=["per tensor", "per channel"])
def test_int8_sums_are_scaled_on_the_way_out(scale, result):
    a, b, bias = whole((50, 90), np.int8, 1), whole((90, 70), np.int8, 2), whole(70, np.int32)
    expected = (exact(a, b) + bias) * scale
    expected = np.rint(expected).clip(-128, 127) if result is np.int8 else expected
    c = blaze.matmul(a, b, bias, scale=scale, out_dtype=result, base_n=32, cores=2)
    np.testing.assert_array_equal(c, expected.astype(result))


def test_the_fixpipe_drops_a_scales_low_13_bits_and_only_float16_saturates():
    one = np.ones((1, 1), np.int8)
    assert blaze.matmul(one, one, scale=1 + 2**-10 + 2**-11, out_dtype=np.float32) == 1 + 2**-10
    assert blaze.matmul(one, one, scale=2.0**20, out_dtype=np.float32) == 2**20
    assert blaze.matmul(one, one, scale=2.0**20) == 65504


def test_vector_cores_apply_per_token_scales():
    a, b, random = whole((45, 90), np.int8, 1), whole((90, 70), np.int8, 2), np.random.default_rng(0)
    by_column, by_row = random.random(70), random.random(45)
    c = blaze.matmul(a, b, scale=by_column, per_token_scale=by_row, out_dtype=np.float32, base_m=16, cores=2)
    np.testing.assert_allclose(c, exact(a, b) * by_column * by_row[:, None], rtol=1e-6)


def test_a_policy_can_fuse_relu():
    a, b = whole((20, 30), np.float16, 1), whole((30, 20), np.float16, 2)
    policy = blaze.MatmulMultiBlockBasic[0, blaze.FusedOpType.OP_TYPE_RELU]
    np.testing.assert_array_equal(blaze.matmul(a, b, policy=policy), exact(a, b).clip(0))


@pytest.mark.parametrize(("m", "n", "k"), [(0, 3, 2), (3, 0, 2), (3, 2, 0)])
def test_empty_matrices_multiply_as_in_numpy(m, n, k):
    a, b, bias = whole((m, k), np.float32), whole((k, n), np.float32), whole(n, np.float32)
    np.testing.assert_array_equal(blaze.matmul(a, b, bias), a @ b + bias, strict=True)


def test_strided_and_read_only_arrays_are_operands_too():
    a, b = whole((40, 60), np.float32, 1)[::2, ::3], np.broadcast_to(whole(9, np.float32), (20, 9))
    np.testing.assert_array_equal(blaze.matmul(a, b), a @ b)


def test_torch_tensors_give_a_torch_tensor():
    torch = pytest.importorskip("torch")
    a = torch.from_numpy(whole((20, 9), np.float32)).bfloat16()
    assert torch.equal(blaze.matmul(a, a.T), a @ a.T)


@pytest.mark.parametrize(
    ("sizes", "sum_"),
    [
        ((256, 256, 64, 512), "L1 needs A 2 x (256 x 512 x 2 bytes) + B 2 x (256 x 512 x 2 bytes) = 1048576 bytes"),
        ((256, 64, 128, 128), "L0A needs A 2 x (256 x 128 x 2 bytes) = 131072 bytes"),
        ((64, 256, 128, 128), "L0B needs B 2 x (128 x 256 x 2 bytes) = 131072 bytes"),
        ((512, 256, 16, 16), "L0C needs C 1 x (512 x 256 x 4 bytes) = 524288 bytes"),
    ],
)
def test_tiles_that_do_not_fit_are_refused_with_their_sum(sizes, sum_):
    a = whole((8, 8), np.float16)
    with pytest.raises(OutOfMemory, match="but the 950") as refusal:
        blaze.matmul(a, a, **dict(zip(("base_m", "base_n", "base_k", "k_l1"), sizes, strict=True)))
    assert sum_ in str(refusal.value)


def test_an_operand_too_long_for_l1_cannot_be_fully_loaded():
    with pytest.raises(OutOfMemory, match="without full load"):
        blaze.make_tiling((16, 16, 20000), np.float16, blaze.MatmulMultiBlockAFullLoad)


def test_a_large_half_precision_problem_gets_the_usual_tiles_on_every_core():
    tiling = blaze.make_tiling((1024, 1024, 1024), np.float16)
    assert tiling == blaze.Tiling(used_core_num=32, base_m=256, base_n=256, base_k=64, k_l1=256, m_tail_cnt=2)


HALVES, BYTES = whole((4, 4), np.float16), whole((4, 4), np.int8)


@pytest.mark.parametrize(
    ("a", "b", "options", "error", "words"),
    [
        (HALVES, HALVES[:3], {}, InvalidArgument, r"shapes \(4, 4\) and \(3, 4\)"),
        (HALVES, HALVES[0], {}, InvalidArgument, "2 or 3 dimensions"),
        (HALVES, [[1]], {}, WrongType, "not list"),
        (HALVES, BYTES, {}, WrongType, "float16 by int8"),
        (np.eye(2), np.eye(2), {}, WrongType, "float64"),
        (HALVES, HALVES, {"bias": HALVES}, InvalidArgument, r"shape \(4,\)"),
        (BYTES, BYTES, {"bias": HALVES[0]}, WrongType, "must be int32"),
        (BYTES, BYTES, {"out_dtype": np.float16}, WrongType, "give a scale"),
        (BYTES, BYTES, {"scale": [1, 2]}, InvalidArgument, r"shape \(4,\)"),
        (BYTES, BYTES, {"scale": "big"}, WrongType, "real numbers"),
        (HALVES, HALVES, {"transpose_a": "no"}, WrongType, "transpose_a must be True or False, not 'no'"),
        (HALVES, HALVES, {"transpose_b": HALVES}, WrongType, "transpose_b must be True or False"),
        (HALVES, HALVES, {"cores": 33}, InvalidArgument, "from 1 to 32"),
        (HALVES, HALVES, {"base_k": 24}, InvalidArgument, "multiple of 16"),
        (HALVES, HALVES, {"base_k": 32, "k_l1": 48}, InvalidArgument, "multiple of base_k"),
        (HALVES, HALVES, {"policy": "fast"}, WrongType, "ScheduleType"),
        (HALVES, HALVES, {"policy": blaze.MatmulWithScaleMx}, NotModelled, "MX"),
        (HALVES, HALVES, {"policy": blaze.MatmulMultiBlockBasicSplitK, "out_dtype": "float16"}, WrongType, "float32"),
    ],
)
def test_bad_arguments_are_named(a, b, options, error, words):
    with pytest.raises(error, match=words):
        blaze.matmul(a, b, **options)


def test_make_tiling_refuses_a_word_for_a_switch():
    with pytest.raises(WrongType, match="has_scales must be True or False"):
        blaze.make_tiling((16, 16, 16), np.float16, has_scales="no")
