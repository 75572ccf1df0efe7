from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.device import asc
from pyshmem.device.asc.lib import host
from pyshmem.errors import InvalidState, KernelWarning, NotModelled, WrongType

TYPES = {host.DataType.DT_INT8: 1, host.DataType.DT_FLOAT16: 2, host.DataType.DT_FLOAT: 4}


def planner(shape, cores, dtype=host.DataType.DT_FLOAT16, c_at=host.TPosition.GM):
    made = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    made.set_a_type(host.TPosition.GM, host.CubeFormat.ND, dtype, False)
    made.set_b_type(host.TPosition.GM, host.CubeFormat.ND, dtype, False)
    made.set_c_type(c_at, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    made.set_dim(cores)
    made.set_org_shape(*shape)
    made.set_shape(*shape)
    made.set_buffer_space(-1, -1, -1)
    return made


def tiling_of(made):
    tiling = asc.adv.TCubeTiling()
    assert made.get_tiling(tiling) == 0
    return tiling


@given(st.tuples(*[st.integers(1, 5000)] * 3), st.integers(1, 48), st.sampled_from(list(TYPES)), st.booleans())
def test_the_parts_cover_the_product_and_the_tiles_fit_the_cube(shape, cores, dtype, splits_k):
    made = planner(shape, cores, dtype)
    made.enable_multi_core_split_k(splits_k)
    it, (m, n, k) = tiling_of(made), shape
    assert (it.m, it.n, it.k_a, it.k_b) == (m, n, k, k)
    assert ceil(m / it.single_core_m) * ceil(n / it.single_core_n) * ceil(k / it.single_core_k) == it.used_core_num
    assert it.used_core_num <= cores and (splits_k or it.single_core_k == k)
    assert it.base_m % 16 == it.base_n % 16 == it.base_k % 16 == 0
    assert max(it.base_m, it.base_n) * it.base_k * TYPES[dtype] <= 64 << 10 and it.base_m * it.base_n * 4 <= 128 << 10
    assert made.get_single_shape() == (it.single_core_m, it.single_core_n, it.single_core_k)
    assert (made.get_base_m(), made.get_core_num()[0]) == (it.base_m, it.used_core_num)


@given(st.integers(1, 64), st.integers(1, 64), st.sampled_from([2, 16, 48]))
def test_round_sizes_need_no_tails_and_leave_room_for_two_tiles_in_ub(high, wide, cores):
    it = tiling_of(planner((32 * high, 32 * wide, 256), cores, c_at=host.TPosition.VECCALC))
    assert it.m % it.single_core_m == it.n % it.single_core_n == it.used_core_num % 2 == 0
    assert it.single_core_m % it.base_m == it.single_core_n % it.base_n == 0
    assert 2 * it.base_m * it.base_n * 4 <= 192 << 10


def test_requests_are_kept():
    made = planner((1024, 640, 256), 2, c_at=host.TPosition.VECCALC)
    made.set_fix_split(256, 128, -1)
    made.enable_bias(True)
    made.set_traverse(host.MatrixTraverse.FIRSTN)
    it = tiling_of(made)
    assert (it.single_core_m, it.single_core_n, it.base_m, it.base_n) == (512, 640, 256, 128)
    assert (it.used_core_num, it.is_bias, it.iterate_order) == (2, 1, 1)


def test_the_matrices_of_a_batch_stay_whole():
    made = planner((64, 32, 48), 16)
    made.set_batch_info_for_normal(4, 2, 64, 32, 48)
    it = tiling_of(made)
    assert (it.used_core_num, it.batch_num, it.a_layout_info_b, it.b_layout_info_b) == (1, 4, 4, 2)


@pytest.mark.parametrize("request_", [lambda it: it.set_fix_split(512, 512), lambda it: it.set_single_shape(16, 16)])
def test_an_impossible_request_gives_minus_one_and_the_reason(request_, monkeypatch):
    monkeypatch.setattr(host.this_pe(), "_warned", set())
    made = planner((1024, 1024, 1024), 2)
    request_(made)
    with pytest.warns(KernelWarning, match="sizes (that were )?asked for"):
        assert made.get_tiling(asc.adv.TCubeTiling()) == -1


def test_misuse_is_named():
    made = host.MatmulApiTiling(host.get_ascendc_platform())
    with pytest.raises(InvalidState, match="set_shape"):
        made.get_tiling(asc.adv.TCubeTiling())
    with pytest.raises(WrongType, match=r"needs a host\.DataType"):
        made.set_a_type(host.TPosition.GM, host.CubeFormat.ND, asc.float16, False)


def test_a_sparse_matmul_is_not_modelled():
    kind = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.int8)
    with pytest.raises(NotModelled, match=r"(?s)set_sparse needs.*mmad_with_sparse"):
        planner((16, 16, 16), 1).set_sparse(True)
    with pytest.raises(NotModelled, match=r"(?s)set_sparse_index needs.*mmad_with_sparse"):
        asc.jit(lambda: asc.adv.Matmul(kind, kind, kind).set_sparse_index(None))[1]()
