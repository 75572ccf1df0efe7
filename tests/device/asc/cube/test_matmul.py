from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from support.cube import AT, contents, exact, laid_out, numbers, nz_index, on_core, tensor, up
from support.small_kernels import observed

from pyshmem.base.pipes import KernelType
from pyshmem.device import asc
from pyshmem.device.asc import adv
from pyshmem.errors import (
    InvalidArgument,
    InvalidState,
    KernelError,
    KernelWarning,
    NotModelled,
    OutOfMemory,
    WrongType,
)
from pyshmem.events.kinds import Access
from pyshmem.examples import matmul as example

ND, NZ, LAYOUT = asc.CubeFormat.ND, asc.CubeFormat.NZ, asc.LayoutMode
sides = st.integers(1, 40)


def gm(values):
    return tensor(AT.GM, values)


def kind(dtype, format=ND, position=AT.GM, **options):
    return adv.MatmulType(position, format, np.dtype(dtype), **options)


def tiling(m, n, k, **fields):
    sizes = {"m": m, "n": n, "k_a": k, "k_b": k, "single_core_m": m, "single_core_n": n, "single_core_k": k}
    return adv.TCubeTiling(**sizes | {"base_m": 16, "base_n": 16, "base_k": 16, "is_bias": 1} | fields)


def registered(plan, a=None, b=None, c=None, **options):
    mm = adv.Matmul(a or kind("f2"), b or kind("f2"), c or kind("f4"), **options)
    adv.register_matmul(asc.TPipe(), None, mm, plan)
    return mm


def stored(matrix, format, line, fill=0):
    if format is ND:
        return matrix.copy().ravel()
    rows, columns = matrix.shape
    memory = np.full(up(rows, 16) * up(columns, line), fill, matrix.dtype)
    return laid_out(matrix, lambda r, c: nz_index(r, c, rows, line), memory)


@given(
    st.sampled_from([np.float16, bfloat16, np.float32, np.int8]),
    st.tuples(sides, sides, sides),
    st.tuples(*[st.sampled_from([ND, NZ])] * 3),
    st.tuples(*[st.booleans()] * 4),
    st.integers(0, 3),
)
def test_matmul_writes_its_part_of_c_and_nothing_else(dtype, part, formats, choices, atomic):
    (m, n, k), (flip_a, flip_b, has_bias, by_tiles) = part, choices
    sums, line = np.int32 if dtype is np.int8 else np.float32, 32 // np.dtype(dtype).itemsize
    a, b, bias = numbers((m + 3, k + 5), dtype, 1), numbers((k + 2, n + 7), dtype, 2), numbers(n, sums, 3)
    expected = numbers((m + 3, n + 7), sums, 4)
    c = stored(expected, formats[2], 16)
    combine = [lambda _, new: new, np.add, np.maximum, np.minimum][atomic]
    expected[:m, :n] = combine(expected[:m, :n], exact(a[:m, :k], b[:k, :n]) + bias * has_bias)

    def body():
        types = kind(dtype, formats[0], is_trans=flip_a), kind(dtype, formats[1], is_trans=flip_b)
        mm = registered(tiling(m + 3, n + 7, k + 5, k_b=k + 2), *types, kind(sums, formats[2]))
        mm.set_tensor_a(gm(stored(a.T if flip_a else a, formats[0], line, 1)), flip_a)
        mm.set_tensor_b(gm(stored(b.T if flip_b else b, formats[1], line, 1)), transpose=flip_b)
        mm.set_bias(gm(bias))
        if not has_bias:
            mm.disable_bias()
        mm.set_tail(m, n, k)
        if by_tiles:
            while mm.iterate():
                mm.get_tensor_c(gm(c), atomic)
        else:
            mm.iterate_all(gm(c), en_atomic=atomic)
        mm.end()

    on_core(body)
    np.testing.assert_array_equal(c, stored(expected, formats[2], 16))


def test_in_a_mix_kernel_only_vector_cores_go_on_and_with_iterate_is_a_loop():
    a, b, c, went_on = numbers((64, 24), "f2", 1), numbers((24, 32), "f2", 2), np.zeros((64, 32), "f4"), []

    @asc.jit
    def kernel(a, b, c, plan):
        pipe, top = asc.TPipe(), asc.get_block_idx() * plan.single_core_m
        mm = adv.Matmul(kind("f2"), kind("f2"), kind("f4", position=AT.VECCALC))
        adv.register_matmul(pipe, None, mm, plan)
        went_on.append(bool(asc.ascend_is_aiv()))
        tile = asc.LocalTensor(asc.float32, AT.VECOUT, 0, 256)
        mm.set_tensor_a(gm(a + top * plan.k_a))
        mm.set_tensor_b(gm(b))
        with mm.iterate() as count:
            mm.get_tensor_c(tile, en_sequential_write=True)
            corner = (top + count % 2 * 16) * plan.n + count // 2 * 16
            asc.data_copy(gm(c + corner), tile, asc.DataCopyParams(16, 2, 0, 2))

    kernel[1](a, b, c, tiling(64, 32, 24, single_core_m=32))
    assert went_on == [True, True]
    np.testing.assert_array_equal(c, exact(a, b))


def test_with_matmul_cube_only_the_vector_cores_of_a_mix_kernel_compute_nothing():
    a, c = numbers((16, 16), "f2"), np.zeros((16, 16), "f4")

    @asc.jit(kernel_type=KernelType.MIX_AIC_1_2, matmul_cube_only=True)
    def kernel():
        ready(a, a).iterate_all(gm(c), 1)

    kernel[1]()
    np.testing.assert_array_equal(c, exact(a, a))


def ready(a, b, c=None, config=None, layout=LAYOUT.NONE, **fields):
    plan = tiling(a.shape[-2], b.shape[-1], a.shape[-1], **fields)
    types = (kind(it.dtype, layout=layout) for it in (a, b))
    mm = registered(plan, *types, c, matmul_config=config)
    mm.set_tensor_a(gm(a))
    mm.set_tensor_b(gm(b))
    return mm


@pytest.mark.parametrize(
    ("fields", "order"),
    [({}, "00 10 01 11 02 12"), ({"iterate_order": 1}, "00 01 02 10 11 12"), ({"step_n": 2}, "00 01 10 11 02 12")],
)
def test_tiles_come_in_the_tilings_order(fields, order):
    def body():
        mm = ready(np.ones((32, 16), "f2"), np.ones((16, 48), "f2"), **fields)
        return " ".join(f"{mm.get_offset_c().row}{mm.get_offset_c().col}" for _ in mm.iterate())

    assert on_core(body) == order


def test_operands_and_the_result_may_be_in_ub():
    a, b = numbers((20, 32), "f2", 1), numbers((32, 16), "f2", 2)

    def body():
        types = (kind(dtype, position=AT.VECOUT) for dtype in ("f2", "f2", "f2"))
        mm, c = registered(tiling(200, 160, 320), *types), tensor(AT.VECIN, np.zeros(320, "f2"), 8192)
        mm.set_single_shape(20, 16, 32)
        mm.set_tensor_a(tensor(AT.VECOUT, a))
        mm.set_tensor_b(tensor(AT.VECOUT, b, 4096))
        mm.iterate_all(c)
        return contents(c)

    np.testing.assert_array_equal(on_core(body, kernel_type=KernelType.MIX_AIC_1_1), exact(a, b).ravel())


def test_partial_sums_add_to_the_tile_before():
    a, b, c = numbers((16, 8), "f2", 1), numbers((8, 16), "f2", 2), np.zeros((16, 16), "f4")

    def body():
        mm = ready(a, b)
        mm.iterate()
        mm.set_tensor_a(2)
        mm.iterate(en_partial_sum=True)
        mm.get_tensor_c(gm(c))

    on_core(body)
    np.testing.assert_array_equal(c, exact(a + 2, b))


def test_after_one_asynchronous_iterate_each_fetch_takes_the_next_tile():
    a, b = numbers((32, 8), "f2", 1), numbers((8, 16), "f2", 2)

    def body():
        mm = ready(a, b)
        mm.set_workspace(gm(np.zeros(512, "f4")))
        mm.iterate(sync=False)
        tiles = [mm.get_tensor_c(sync=False).pointer.numpy(256) for _ in range(2)]
        with pytest.raises(InvalidState, match="every tile"):
            mm.get_tensor_c(sync=False)
        return np.concatenate(tiles)

    np.testing.assert_array_equal(on_core(body), exact(a, b).ravel())


@pytest.mark.parametrize(("dtype", "per_column"), list(product(["f2", "i1"], [False, True])))
def test_quantisation_words_scale_the_result(dtype, per_column):
    a, b, c = numbers((20, 32), "i1", 1), numbers((32, 24), "i1", 2), np.zeros((20, 24), dtype)
    scales = np.arange(1, 25, dtype="f4") / 16 if per_column else np.float32([0.75])
    words = scales.view(np.uint32).astype(np.uint64)

    def body():
        mm = ready(a, b, kind(dtype))
        mm.set_quant_vector(gm(words)) if per_column else mm.set_quant_scalar(words[0])
        for _ in mm.iterate():
            mm.get_tensor_c(gm(c))

    on_core(body)
    scaled = exact(a, b) * scales
    np.testing.assert_array_equal(c, scaled.astype("f2") if dtype == "f2" else np.rint(scaled).clip(-128, 127))


@pytest.mark.parametrize("form", ["counted", "tiled", "n_batch"])
def test_a_batch_broadcasts_the_smaller_side(form):
    a, b, bias = numbers((4, 5, 7), "f2", 1), numbers((2, 7, 9), "f2", 2), numbers((4, 1, 9), "f4", 3)
    c = np.zeros((4, 5, 9), "f4")

    def body():
        layout = LAYOUT.BNGS1S2 if form == "n_batch" else LAYOUT.NORMAL
        mm = ready(a, b, config=adv.get_normal_config(batch_loop=True), layout=layout)
        mm.set_bias(gm(bias))
        if form == "counted":
            mm.iterate_batch(gm(c), 4, 2, False)
        elif form == "tiled":
            mm.set_batch_num(4, 2)
            mm.iterate_batch(gm(c), False, 0, False)
        else:
            mm.set_workspace(gm(np.zeros(c.nbytes, np.uint8)))
            mm.iterate_n_batch(2, 2, 1, True, sync=False)
            for half in c.reshape(2, -1):
                half[:] = mm.get_batch_tensor_c(2, 1, sync=False).pointer.numpy(half.size)

    on_core(body)
    np.testing.assert_array_equal(c, exact(a, b.repeat(2, 0)) + bias)


@pytest.mark.parametrize(
    ("layout", "axes"), [(LAYOUT.BSNGD, (0, 2, 1, 3)), (LAYOUT.SBNGD, (2, 0, 1, 3)), (LAYOUT.BNGS1S2, (0, 1, 2, 3))]
)
def test_attention_layouts_interleave_the_heads(layout, axes):
    q, k = numbers((2, 3, 5, 8), "f2", 1), numbers((2, 3, 6, 8), "f2", 2)
    expected = exact(q, k.swapaxes(2, 3)).transpose(axes)
    c = np.zeros(expected.shape, "f4")
    sizes = {"a": {"s": 5, "d": 8}, "b": {"s": 6, "d": 8}, "c": {"s1": 5, "s2": 6}}
    fields = {f"{x}_layout_info_{a}": n for x in sizes for a, n in (sizes[x] | {"b": 2, "n": 1, "g": 3}).items()}

    def body():
        types = (kind(dtype, layout=layout, is_trans=True) for dtype in ("f2", "f2", "f4"))
        mm = registered(tiling(5, 6, 8, **fields), *types, matmul_config=adv.MatmulConfig(is_n_batch=True))
        mm.set_tensor_a(gm(q.transpose(axes).copy()))
        mm.set_tensor_b(gm(k.transpose(axes).copy()), True)
        mm.set_workspace(gm(c))
        mm.iterate_n_batch(2, 3, 3, False)

    on_core(body)
    np.testing.assert_array_equal(c, expected)


def test_observers_see_exactly_the_elements_of_the_part():
    def body():
        mm = ready(np.ones((40, 30), "f2"), np.ones((30, 50), "f2"))
        mm.set_tail(3, 5, 7)
        mm.iterate_all(gm(np.zeros((40, 50), "f4")))

    with observed() as events:
        on_core(body)
    counts = [sum(region.count for region in it.reads + it.writes) for it in events if isinstance(it, Access)]
    assert counts == [3 * 7, 7 * 5, 0, 3 * 5]


def test_a_configuration_fixes_sizes_that_the_tiling_leaves_open():
    config = adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, adv.MatmulShapeParams(32, 16, 8, 16, 16, 16))
    static = adv.get_matmul_api_tiling(config, kind("f2"), kind("f2"), kind("f4"), kind("f4"))
    assert (config.do_multi_data_load, config.do_norm) == (True, False)
    assert (static.single_core_m, static.base_m, static.m) == (32, 16, -1)

    def tiles(mm):
        mm.set_tensor_a(1)
        mm.set_tensor_b(scalar=1)
        return len(list(mm.iterate()))

    assert on_core(lambda: tiles(registered(static))) == 2
    assert on_core(lambda: tiles(registered(None, matmul_config=config))) == 2


@pytest.mark.parametrize(
    ("config", "flag"),
    [
        (adv.get_normal_config(True), "do_norm"),
        (adv.get_mdl_config(True), "do_multi_data_load"),
        (adv.get_special_mdl_config(True), "do_special_mdl"),
        (adv.get_ib_share_norm_config(True), "do_ib_share_norm"),
        (adv.get_basic_config(16, 16, 16, True), "do_basic_block"),
        (adv.get_special_basic_config(16, 16, 16, 16, 16, 16, 1, 1, True), "do_special_basic_block"),
        (adv.get_mm_config(adv.MatmulFuncParams(True), adv.MatmulBatchParams(), adv.MatmulQuantParams()), "do_norm"),
    ],
)
def test_each_template_gives_its_configuration(config, flag):
    assert getattr(config, flag) and config.intrinsics_check


ONES = np.ones((16, 16), "f2")


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: adv.Matmul(kind("f2"), kind("f2"), kind("f4")).set_tail(1), InvalidState, "not registered"),
        (lambda: registered(None).iterate(), InvalidState, "no tiling"),
        (lambda: registered(adv.TCubeTiling()), InvalidArgument, "empty part"),
        (lambda: registered(tiling(512, 512, 16, base_m=256, base_n=256)), OutOfMemory, "L0C"),
        (lambda: registered(tiling(16, 16, 16)).iterate(), InvalidState, "set_tensor_a"),
        (lambda: registered(tiling(16, 16, 16), c=kind("i4")), WrongType, "its c is int32"),
        (lambda: ready(ONES, ONES).set_tensor_a(gm(np.ones(256, "f4"))), WrongType, "MatmulType says float16"),
        (lambda: ready(ONES, ONES).get_tensor_c(gm(np.ones(256, "f4"))), InvalidState, "call iterate first"),
        (lambda: ready(ONES, ONES, kind("i1")).iterate_all(gm(np.ones(256, "i1"))), InvalidArgument, "set_quant"),
        (lambda: ready(ONES, ONES).iterate_batch(gm(np.ones(256, "f4")), 3, 2, False), InvalidArgument, "broadcast"),
        (lambda: ready(ONES, ONES, config=adv.MatmulConfig(is_partial_output=True)), NotModelled, "partial_output"),
        (lambda: ready(ONES, ONES).iterate().__enter__(), InvalidState, "for count in"),
    ],
)
def test_a_misused_matmul_says_what_is_wrong(mistake, error, words):
    with pytest.raises(error, match=words):
        on_core(mistake)


def test_a_kernel_with_no_cube_core_cannot_register_a_matmul():
    with pytest.raises(KernelError, match="needs a cube core"):
        on_core(lambda: ready(ONES, ONES), kernel_type=KernelType.AIV_ONLY)


def test_a_bias_that_the_tiling_does_not_know_of_draws_a_warning():
    with pytest.warns(KernelWarning, match="is_bias is 0"):
        on_core(lambda: ready(ONES, ONES, is_bias=0).set_bias(gm(np.ones(16, "f4"))))


@pytest.mark.parametrize("sizes", ["", "-m 1 -n 1 -k 1", "-m 129 -n 257 -k 65"])
def test_the_example_matches_numpy(sizes, capsys):
    assert example.main(sizes.split()) == 0
    assert capsys.readouterr().out.count("matches NumPy") == 2
