from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from support.moe import FLOATS, UNTOUCHED, Exchange, back_to_back, weighted_sum

import pyshmem as shmem
from pyshmem import host, ops
from pyshmem.device import asc, sk
from pyshmem.errors import CollectiveMismatch, InvalidArgument, InvalidState, WrongType
from pyshmem.examples import moe_layer
from pyshmem.ops import _moe
from pyshmem.ops._kernels.moe_dispatch import MOST_PES, Dispatch, MoeShape
from pyshmem.ops._kernels.status import StatusReader, StatusWriter

pytestmark = pytest.mark.filterwarnings("error")


def each_pe(*counts):
    return [counts[pe % len(counts)] for pe in range(shmem.n_pes())]


@pytest.mark.pes(1, 2, 3, 5, 8)
def test_rows_arrive_in_order_and_come_back_weighted():
    last_expert = 3 * shmem.n_pes() - 1
    with ops.Workspace(cores=3) as workspace:
        Exchange(0, each_pe(7, 0, 4), hidden=21, top_k=3).run(workspace).verify()
        Exchange(1, each_pe(4), choose=last_expert).run(workspace).verify()
        Exchange(2, each_pe(0)).run(workspace).verify()


@pytest.mark.pes(2)
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_row_may_be_one_element_or_larger_than_ub(dtype):
    with ops.Workspace(cores=2) as workspace:
        for hidden in (1, 100_003):
            Exchange(hidden, [2, 1], hidden, dtype=dtype).run(workspace).verify()


@pytest.mark.pes(1)
def test_rows_that_share_a_copy_need_not_fill_the_last_one():
    with ops.Workspace(cores=1) as workspace:
        Exchange(0, [2], hidden=7001, top_k=3).run(workspace).verify()
        Exchange(1, [3], hidden=3, top_k=100).run(workspace).verify()


@pytest.mark.pes(2)
def test_the_most_experts_and_choices_fit_ub():
    Exchange(0, [1, 2], top_k=256, experts_per_pe=2048, dtype=np.float32).run(ops.Workspace(cores=1)).verify()


@pytest.mark.pes(3)
def test_the_counts_may_fill_more_than_one_tile():
    Exchange(0, [5, 2, 4], top_k=9, experts_per_pe=200).run(ops.Workspace(cores=2)).verify()


@pytest.mark.pes(1)
def test_the_counters_of_the_most_pes_fit_ub():
    @asc.jit
    def allocate(memory: asc.GlobalAddress):
        turn = SimpleNamespace(n_pes=MOST_PES, pes=(), cores=48, staging=memory, status=memory, compare_calls=bool)
        pipe = asc.TPipe()
        op = Dispatch(pipe, turn, MoeShape(2, 256, 0, 1), asc.float32)
        StatusWriter(pipe, turn), StatusReader(pipe, turn)
        sizes.append(op.next_row.get_size())

    sizes = []
    allocate[1](np.zeros(MOST_PES * 48 * 32 + 32, np.uint8))
    assert sizes == [2000 * 8]


@pytest.mark.pes(2)
def test_more_pes_than_fit_ub_are_refused(monkeypatch):
    monkeypatch.setattr(_moe, "MOST_PES", 1)
    with pytest.raises(InvalidArgument, match="has 2 PEs, but a core's UB holds the counters of at most 1"):
        ops.MoeRoutes(1, 1, 1)


@pytest.mark.pes(1)
def test_a_float16_sum_saturates_but_keeps_an_infinity():
    exchange = Exchange(0, [1], hidden=3)
    exchange.x[:], exchange.weights[:] = [60000, -60000, np.inf], 1
    assert exchange.run(None).y.tolist() == [[65504, -65504, np.inf]]


@pytest.mark.pes(3)
def test_each_slot_gets_its_own_experts_result_in_any_width_and_dtype():
    exchange = Exchange(0, [5, 2, 9], top_k=4)
    exchange.dispatch(None)
    routes, y = exchange.routes, np.empty((len(exchange.x), 7), np.float32)
    experts = 3 * shmem.my_pe() + np.arange(3).repeat(np.diff(routes.offsets))
    results = exchange.rows[: len(experts), :7].astype(np.float32) + experts[:, None].astype(np.float32)
    ops.moe_combine(y, results, exchange.weights, routes)
    expected = exchange.x[:, None, :7].astype(np.float32) + exchange.expert_ids[..., None].astype(np.float32)
    np.testing.assert_array_equal(y, weighted_sum(exchange.weights, expected))


@pytest.mark.pes(2)
def test_a_hundred_exchanges_need_no_host_barrier():
    back_to_back(100, ops.Workspace(cores=2, stream=host.aclrtCreateStream()))


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=pytest.mark.pes(2, seed=seed)) for seed in range(1, 21)])
def test_a_hostile_schedule_changes_nothing(seed):
    back_to_back(2, ops.Workspace(cores=2), shuffle_every=1, first_seed=seed)


@pytest.mark.pes(3)
def test_a_replayed_superkernel_follows_new_routing():
    exchange, workspace = Exchange(0, [4, 0, 6]), ops.Workspace(cores=2)
    with sk.scope("exchange") as fused:
        exchange.run(workspace)
    assert len(fused.groups) == 1
    for _ in range(3):
        exchange.verify()
        exchange.refill()
        fused.replay()
    exchange.verify()


@pytest.mark.pes(3, 8)
def test_the_example_is_one_launch_and_matches_numpy(capsys):
    is_first = shmem.my_pe() == 0
    assert moe_layer.main(["--tokens=5", "--hidden=37", "--experts=7", "--width=19"]) == 0
    printed = capsys.readouterr().out
    assert printed.endswith("[SUCCESS] Result Correct!\n") == ("3 kernels in 1 launch" in printed) == is_first


@pytest.mark.pes(2)
def test_the_examples_cube_cores_share_an_expert_with_several_tiles():
    assert moe_layer.main(["--tokens=70", "--hidden=16", "--experts=1", "--top-k=1", "--width=16"]) == 0


@pytest.mark.pes(1)
@pytest.mark.parametrize("expert", [-1, 3])
def test_an_expert_that_does_not_exist_is_named(expert):
    exchange = Exchange(0, [12])
    exchange.expert_ids[11, 1] = expert
    with pytest.raises(InvalidArgument, match=rf"expert_ids\[11, 1\] is {expert}, .* experts 0 to 2"):
        exchange.dispatch(None)
    assert (exchange.rows == UNTOUCHED).all() and not exchange.routes.offsets.any()


@pytest.mark.pes(1)
def test_too_few_rows_are_refused_before_any_is_written():
    exchange = Exchange(0, [12])
    with pytest.raises(InvalidArgument, match="brings 24 rows to PE 0, but its rows array has room for 23"):
        ops.moe_dispatch(exchange.rows[:23], exchange.x, exchange.expert_ids, exchange.routes)
    assert (exchange.rows == UNTOUCHED).all() and not exchange.routes.offsets.any()
    exchange.dispatch(None)
    with pytest.raises(InvalidArgument, match="is given 23 rows, but moe_dispatch brought 24"):
        ops.moe_combine(exchange.y, exchange.rows[:23], exchange.weights, exchange.routes)
    assert (exchange.y == UNTOUCHED).all()


@pytest.mark.pes(2)
def test_pes_that_disagree_on_the_routes_are_told():
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: .*max_tokens=4.*PE 1: .*max_tokens=5"):
        Exchange(0, each_pe(4 + shmem.my_pe())).dispatch(None)


@pytest.mark.pes(1)
def test_bad_arguments_are_refused_by_name():
    exchange = Exchange(0, [4])
    rows, x, ids, routes = exchange.rows, exchange.x, exchange.expert_ids, exchange.routes
    y, weights = exchange.y, exchange.weights
    with pytest.raises(InvalidState, match="routes are empty"):
        exchange.combine(None)
    exchange.dispatch(None)
    for error, words, call, *arguments in [
        (InvalidArgument, "top_k must be from 1 to 256", ops.MoeRoutes, 3, 0, 4),
        (InvalidArgument, "experts_per_pe must be from 1 to 4096", ops.MoeRoutes, 4097, 2, 4),
        (WrongType, "routes must be an ops.MoeRoutes", ops.moe_dispatch, rows, x, ids, None),
        (InvalidArgument, "or 'low_latency'", partial(ops.moe_dispatch, algorithm="ll"), rows, x, ids, routes),
        (WrongType, "x must be float16, bfloat16 or float32", ops.moe_dispatch, rows, ids, ids, routes),
        (WrongType, "expert_ids must be int32", ops.moe_dispatch, rows, x, ids.astype(np.int64), routes),
        (WrongType, "rows must be float16", ops.moe_dispatch, rows.astype(np.float32), x, ids, routes),
        (InvalidArgument, r"expert_ids must have shape \(4, 2\)", ops.moe_dispatch, rows, x, ids[:3], routes),
        (InvalidArgument, r"rows must have shape \(any, 24\)", ops.moe_dispatch, rows.reshape(4, -1), x, ids, routes),
        (InvalidArgument, "rows and x overlap", ops.moe_dispatch, rows, rows[:4], ids, routes),
        (InvalidArgument, "4 tokens, .* max_tokens=3", ops.moe_dispatch, rows, x, ids, ops.MoeRoutes(3, 2, 3)),
        (InvalidArgument, r"y must have shape \(4, 24\)", ops.moe_combine, y[:3], rows, weights, routes),
        (InvalidArgument, r"weights must have shape \(4, 2\)", ops.moe_combine, y, rows, weights[:3], routes),
        (WrongType, "weights must be float32", ops.moe_combine, y, rows, weights.astype(np.float16), routes),
    ]:
        with pytest.raises(error, match=words):
            call(*arguments)
