"""What a Matmul needs on hardware: its waits, its layouts, its tiling, and the atomic mode."""

import copy
import pickle

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run

from pyshmem.device import asc
from pyshmem.device.asc import LayoutMode, adv
from pyshmem.device.asc.lib import host

MIX = {"kernel_type": asc.KernelType.MIX_AIC_1_1}
pytestmark = pytest.mark.usefixtures("nothing_is_queued")


def tiling(is_trans=False, heads=0):
    maker, made = host.MatmulApiTiling(), adv.TCubeTiling()
    for set_type in (maker.set_a_type, maker.set_b_type):
        set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT, is_trans)
    maker.set_shape(16, 16, 16)
    if heads:
        for set_layout in (maker.set_a_layout, maker.set_b_layout, maker.set_c_layout):
            set_layout(2, 16, heads, 1, 16)
        maker.set_batch_num(1)
    assert maker.get_tiling(made) == 0
    return made


def product(use, layout=LayoutMode.NONE, is_trans=False, plan=None, options=MIX, a=None):
    """Calls `use(matmul, c)`, with matrices of ones. It returns an element of C, which starts as 100."""

    def body(a, c, plan):
        kind = adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32, is_trans, layout)
        matmul = adv.Matmul(kind, kind, kind, matmul_config=adv.MatmulConfig(is_n_batch=True))
        adv.register_matmul(asc.TPipe(), None, matmul, plan)
        matmul.set_tensor_a(gm(a), is_trans)
        matmul.set_tensor_b(gm(a), is_trans)
        matmul.set_workspace(gm(c))
        use(matmul, gm(c))

    a = np.ones(4096, np.float32) if a is None else a
    run(body, a, c := np.full(4096, 100, np.float32), plan or tiling(), **options)
    return c[0]


STARTS = {
    "all": (LayoutMode.NONE, lambda mm, c, wait: mm.iterate_all(c, sync=False, wait_iterate_all=wait)),
    "batch": (LayoutMode.NORMAL, lambda mm, c, wait: mm.iterate_batch(c, 1, 1, 0, sync=False, wait_iterate_batch=wait)),
    "n_batch": (
        LayoutMode.BNGS1S2,
        lambda mm, c, wait: mm.iterate_n_batch(1, 1, 1, False, sync=False, wait_iterate_batch=wait),
    ),
}


@pytest.mark.parametrize(
    ("form", "promises", "waits"),
    [
        *[(form, (True, True), 1) for form in STARTS],
        ("all", (False,), 1),
        ("batch", (False,), 1),
        ("n_batch", (True,), 2),
    ],
)
@twins("matmul-not-awaited")
def test_each_promised_wait_is_made_once(form, promises, waits, fixed):
    layout, start = STARTS[form]

    def use(matmul, c):
        for promise in promises:
            start(matmul, c, promise)
        for _ in range(sum(promises) if fixed else waits):
            matmul.wait_iterate_all() if form == "all" else matmul.wait_iterate_batch()

    assert product(use, layout) == 16


@pytest.mark.parametrize("form", ["all", "batch"])
@twins("matmul-not-awaited")
def test_only_a_product_into_global_memory_can_be_awaited(form, fixed):
    layout, start = STARTS[form]

    def use(matmul, c):
        target = c if fixed else asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 256)
        start(matmul, target, True)
        matmul.wait_iterate_all() if form == "all" else matmul.wait_iterate_batch()
        c.set_value(0, target.get_value(0))

    assert product(use, layout) == 16


@pytest.mark.parametrize("form", ["all", "batch"])
@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("chip", ["910B", "950"])
def test_no_product_into_ub_may_be_asynchronous(form, sync, chip, settings):
    settings(chip=chip)

    def use(matmul, c):
        target = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 256)
        matmul.iterate_all(target, sync=sync) if form == "all" else matmul.iterate_batch(target, 1, 1, 0, sync=sync)

    with breaks(*() if sync else ["matmul-not-awaited"]):
        product(use, STARTS[form][0])


@pytest.mark.parametrize(
    ("loops", "options", "waits", "fetches", "is_right"),
    [
        (2, {"sync": False}, 0, 2, True),
        (2, {"sync": False}, 2, 0, True),
        (2, {"sync": False}, 0, 1, False),
        (16, {"sync": False}, 0, 16, True),
        (16, {"sync": False}, 0, 14, True),
        (16, {"sync": False}, 0, 13, False),
        (1, {"sync": False, "wait_iterate_batch": True}, 0, 1, True),
        (1, {"sync": False, "wait_iterate_batch": True}, 1, 1, False),
        (1, {}, 0, 0, True),
        (1, {}, 0, 1, False),
    ],
)
def test_a_fetch_of_a_batch_takes_the_flag_of_one_loop(loops, options, waits, fetches, is_right):
    def use(matmul, c):
        matmul.iterate_n_batch(loops, 1, 1, False, **options)
        for _ in range(waits):
            matmul.wait_iterate_batch()
        for _ in range(fetches):
            matmul.get_batch_tensor_c(1, 1)

    with breaks(*() if is_right else ["matmul-not-awaited"]):
        assert product(use, LayoutMode.BNGS1S2) == 16


@pytest.mark.parametrize(("layout", "pitch"), [("BSNGD", 32), ("SBNGD", 64)])
@pytest.mark.parametrize("count", [1, 2])
def test_a_batch_that_is_fetched_into_ub_keeps_the_gaps_of_its_layout(layout, pitch, count):
    factors = np.float32([[1, 2], [3, 4]])  # by batch and head
    a = np.ones((2, 16, 2, 16), np.float32) * factors[:, None, :, None]
    fetched = []

    def use(matmul, c):
        matmul.iterate_n_batch(4 // count, count, count, False, sync=False)
        for loop in range(4 // count):
            target = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 4096 * loop, 1024)
            matmul.get_batch_tensor_c(target, count, count)
            fetched.extend({float(target.get_value(row * pitch + 16 * at)) for row in range(16)} for at in range(count))

    with breaks():
        product(use, LayoutMode[layout], plan=tiling(heads=2), a=(a if layout == "BSNGD" else a.swapaxes(0, 1)).ravel())
    assert fetched == [{16 * factor**2} for factor in factors.flat]


@pytest.mark.parametrize(
    ("form", "wrong"),
    [("all", "NORMAL"), ("batch", "NONE"), ("n_batch", "NONE"), ("n_batch", "NORMAL")],
)
@twins("matmul-setup")
def test_each_call_has_its_layouts(form, wrong, fixed):
    layout, start = STARTS[form]

    def use(matmul, c):
        start(matmul, c, True)
        matmul.wait_iterate_all() if form == "all" else matmul.wait_iterate_batch()

    assert product(use, layout if fixed else LayoutMode[wrong]) == 16


@pytest.mark.parametrize("is_trans", [False, True])
@twins("matmul-setup")
def test_the_tiling_must_know_of_a_transpose(is_trans, fixed):
    assert product(adv.Matmul.iterate_all, is_trans=is_trans, plan=tiling(is_trans == fixed)) == 16


def test_that_knowledge_is_no_part_of_the_struct():
    plan = tiling(True)
    assert plan == tiling(False) == copy.deepcopy(plan) == pickle.loads(pickle.dumps(plan))
    assert bytes(plan) == bytes(tiling(False))


@pytest.mark.parametrize(
    ("on_cube", "en_atomic", "expected", "is_left_on"),
    [(True, 0, 116, True), (True, 3, 16, False), (False, 0, 16, True), (False, 1, 116, True)],
)
def test_only_a_cube_core_shares_its_atomic_mode_with_a_matmul(on_cube, en_atomic, expected, is_left_on):
    def use(matmul, c):
        asc.set_atomic_add(asc.float32)
        matmul.iterate_all(c, en_atomic)

    with breaks(*["atomic-left-on"] * is_left_on):
        assert product(use, options={"matmul_cube_only": True} if on_cube else MIX) == expected
