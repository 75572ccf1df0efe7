"""`pes` tests run under the checker, and here a warning fails them too."""

import numpy as np
import pytest
from support.matmul import DTYPES, NAMES, SMALL_TILE, Case, run_mixed_calls
from support.moe import Exchange

import pyshmem as shmem
from pyshmem import host, ops
from pyshmem.device import sk
from pyshmem.errors import CollectiveMismatch, InvalidArgument, WrongType

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.pes(1, 2, 3, 5, 8)
def test_ragged_products_of_every_dtype_match_numpy():
    with ops.Workspace(cores=4) as workspace:
        for turn, name in enumerate(NAMES):
            for dtype, shape in zip(
                np.roll(DTYPES, turn + shmem.n_pes()), [(1, 1, 1), (7, 45, 19), (37, 33, 70)], strict=True
            ):
                Case(name, *shape, dtype).run(workspace, tile=SMALL_TILE).check()


@pytest.mark.parametrize("chip", [pytest.param(chip, marks=pytest.mark.pes(3, chip=chip)) for chip in ("910B", "950")])
def test_many_steps_go_through_the_two_stages(chip):
    with ops.Workspace(cores=5) as workspace:
        for name, m in zip(NAMES, (70, 200, 83), strict=True):
            Case(name, m, 40, 24).run(workspace, tile=SMALL_TILE).check()


@pytest.mark.pes(2)
@pytest.mark.parametrize("name", NAMES)
def test_the_default_tiles_need_no_workspace(name):
    Case(name, 270, 300, 150, np.float32).run().check()


@pytest.mark.pes(3)
def test_empty_matrices_give_empty_results_or_zeros():
    with ops.Workspace(cores=4) as workspace:
        for name in NAMES:
            for shape in [(0, 5, 5), (5, 0, 5), (5, 5, 0)]:
                Case(name, *shape).run(workspace).check()


@pytest.mark.pes(2)
def test_a_float16_product_overflows_to_infinity_but_a_sum_of_products_saturates():
    target = halves(1, 2)
    ops.matmul_allreduce(target, np.float16([[200]]), np.float16([[400, 200]]))
    assert target.tolist() == [[np.inf, 65504]]


@pytest.mark.pes(3)
def test_pes_may_split_the_weights_unevenly():
    random, mine = np.random.default_rng(0), [slice(0, 50), slice(50, 50), slice(50, 61)][shmem.my_pe()]
    x, w = random.standard_normal((30, 61), np.float32), random.standard_normal((61, 61), np.float32)
    whole, rows, columns = np.empty_like(x), np.empty_like(x[:10]), np.empty_like(x[:, mine])
    with ops.Workspace(cores=2) as workspace:
        options = {"tile": SMALL_TILE, "workspace": workspace}
        ops.matmul_allreduce(whole, x[:, mine].copy(), w[mine], **options)
        ops.matmul_reduce_scatter(rows, x[:, mine].copy(), w[mine], **options)
        ops.allgather_matmul(columns, rows, w[:, mine].copy(), **options)
    np.testing.assert_allclose(whole, x @ w, atol=1e-4)
    np.testing.assert_allclose(columns, x @ w @ w[:, mine], atol=1e-3)
    everyones = np.empty((3, *whole.shape), np.float32)
    shmem.allgather(everyones, whole)
    assert (everyones == whole).all()  # to the last bit


@pytest.mark.pes(3)
def test_a_hundred_calls_follow_each_other_and_collectives_with_no_barrier():
    run_mixed_calls(100, seed=0, longest=36, cores=3, stream=host.aclrtCreateStream())


@pytest.mark.pes(2)
def test_they_share_a_workspace_with_the_moe_kernels():
    exchanges, cases = [Exchange(seed, [3, 5]) for seed in range(3)], [Case(name, 70, 40, 24) for name in NAMES]
    with ops.Workspace(cores=4) as workspace:
        for exchange, case in zip(exchanges, cases, strict=True):
            exchange.dispatch(workspace)
            case.run(workspace, tile=SMALL_TILE).check()
            exchange.combine(workspace)
    for exchange in exchanges:
        exchange.verify()


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=pytest.mark.pes(3, seed=seed)) for seed in range(1, 21)])
def test_a_hostile_schedule_changes_nothing(seed):
    with ops.Workspace(cores=4) as workspace:
        for name, m in zip(NAMES, (70, 200, 40), strict=True):
            Case(name, m, 20, 9, seed=seed).run(workspace, tile=SMALL_TILE).check()


@pytest.mark.pes(2)
def test_they_fuse_into_one_superkernel_that_replays():
    cases, stream = [Case(name, 70, 40, 24) for name in NAMES], host.aclrtCreateStream()
    ranks = np.empty(2, np.int32)
    with ops.Workspace(cores=4, stream=stream) as workspace:
        with sk.scope("layer", stream) as fused:
            for case in cases:
                case.run(workspace, tile=SMALL_TILE)
                ops.allgather(ranks, np.int32([shmem.my_pe()]), workspace=workspace)
        for seed in (1, 2):
            host.aclrtSynchronizeStream(stream)
            for case in cases:
                case.check()
                case.refill(seed)
            fused.replay()
    for case in cases:
        case.check()
    assert [len(group.kernels) for group in fused.groups] == [6] and ranks.tolist() == [0, 1]


@pytest.mark.pes(2)
def test_pes_that_disagree_on_a_shape_are_told_so():
    workspace = ops.Workspace(cores=2)
    Case("matmul_allreduce", 4, 4, 4).run(workspace)
    with pytest.raises(CollectiveMismatch, match=r"PE 0: matmul_allreduce of 4 x 5 float16.*\n.*PE 1: .* of 4 x 6"):
        Case("matmul_allreduce", 4, 5 + shmem.my_pe(), 4).run(workspace)


def halves(*shape):
    return np.ones(shape, np.float16)


@pytest.mark.pes(1)
@pytest.mark.parametrize("name", NAMES)
def test_bad_arguments_are_refused_before_anything_is_written(name):
    target, square = halves(4, 6), halves(6, 6)
    for error, message, wrong in [
        (InvalidArgument, r"cannot multiply shapes \(4, 5\) and \(3, 6\)", {"b": halves(3, 6)}),
        (InvalidArgument, r"a must have shape \(any, any\), but it has \(20,\)", {"a": halves(20)}),
        (InvalidArgument, r"target must have shape \(4, 6\), but it has \(6, 4\)", {"target": halves(6, 4)}),
        (InvalidArgument, "b is in Fortran order", {"b": halves(6, 5).T}),
        (InvalidArgument, "target and a overlap", {"a": target, "b": square}),
        (WrongType, "a must be float16, bfloat16 or float32, but it is float64", {"a": np.ones((4, 5))}),
        (WrongType, "b must be float16, but it is float32", {"b": np.ones((5, 6), np.float32)}),
        (WrongType, "target must be float16, but it is float32", {"target": np.ones((4, 6), np.float32)}),
        (WrongType, r"tile must be a pair \(rows, columns\), not 16", {"tile": 16}),
        (InvalidArgument, "multiples of 16, but it is 24 x 16", {"tile": (24, 16)}),
        (InvalidArgument, "must be from 16 to 256, but it is 512", {"tile": (16, 512)}),
        (InvalidArgument, "needs two vector cores", {"workspace": ops.Workspace(cores=1)}),
        (WrongType, "must be an ops.Workspace", {"workspace": halves(100)}),
    ]:
        with pytest.raises(error, match=message) as caught:
            getattr(ops, name)(**{"target": target, "a": halves(4, 5), "b": halves(5, 6), **wrong})
        assert name in str(caught.value) and (target == 1).all()
