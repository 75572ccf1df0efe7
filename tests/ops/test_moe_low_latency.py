"""Dispatch and combine that poll status blocks. These tests run under the checker."""

import time
from functools import partial

import pytest
from support.moe import Exchange, back_to_back

import pyshmem as shmem
from pyshmem import host, ops, trace
from pyshmem.device import sk
from pyshmem.errors import CollectiveMismatch, DataRace
from pyshmem.ops._kernels.status import StatusWriter

pytestmark = pytest.mark.filterwarnings("error")
Polled = partial(Exchange, algorithm="low_latency")


@pytest.mark.parametrize(
    "tokens",
    [
        pytest.param([5], marks=pytest.mark.pes(1)),
        pytest.param([7, 0, 4], marks=pytest.mark.pes(3, chip="910_9382")),
        pytest.param([1, 6], marks=pytest.mark.pes(2, hosts=2, chip="910_9382")),
    ],
    ids=["alone", "A3", "two hosts"],
)
def test_uneven_one_sided_and_empty_routing_match_numpy(tokens):
    with ops.Workspace(cores=3) as workspace:
        Polled(0, tokens, hidden=21, top_k=3).run(workspace).verify()
        Polled(1, tokens, choose=0).run(workspace).verify()
        Polled(2, [0] * len(tokens)).run(workspace).verify()


@pytest.mark.pes(1)
def test_more_blocks_than_one_poll_takes_and_rows_larger_than_a_tile():
    Polled(0, [1], top_k=70).run(ops.Workspace(cores=1)).verify()
    Polled(0, [1], hidden=20_001).run(ops.Workspace(cores=1)).verify()


@pytest.mark.pes(2)
def test_many_exchanges_need_no_barrier():
    back_to_back(6, ops.Workspace(cores=2, stream=host.aclrtCreateStream()), algorithms=["low_latency"])


@pytest.mark.pes(2, seed=1)
def test_a_hostile_schedule_changes_nothing_and_the_algorithms_may_alternate():
    back_to_back(4, ops.Workspace(cores=2), first_seed=1, algorithms=["low_latency"] * 3 + ["meeting"])


@pytest.mark.pes(2)
def test_a_replayed_superkernel_follows_new_routing():
    exchange, workspace = Polled(0, [4, 1]), ops.Workspace(cores=2)
    with sk.scope("exchange") as fused:
        exchange.run(workspace)
    for _ in range(2):
        exchange.verify()
        exchange.refill()
        fused.replay()
    exchange.verify()


@pytest.mark.pes(2, check=0)
def test_the_modelled_time_is_the_same_whichever_host_is_late():
    def modelled(late):
        exchange, workspace = Polled(0, [4, 3]), ops.Workspace(cores=2)
        exchange.run(workspace)
        with trace.region() as timed:
            for call in (exchange.dispatch, exchange.combine):
                time.sleep(0.02 * (late == shmem.my_pe()))
                call(workspace)
        return timed.microseconds

    assert len({modelled(late) for late in (None, 0, 1)}) == 1


@pytest.mark.pes(2)
def test_the_checker_sees_through_the_polls(monkeypatch):
    monkeypatch.setattr(StatusWriter, "fence", lambda _: None)
    exchange = Exchange(0, [1, 1], top_k=1)
    exchange.expert_ids[:] = 3 - 3 * shmem.my_pe()  # each token crosses to the other PE
    with pytest.raises(DataRace, match=r"moe_combine\.py"), ops.Workspace(cores=1) as workspace:
        exchange.dispatch(workspace)
        ops.moe_combine(exchange.y, exchange.rows, exchange.weights, exchange.routes, algorithm="low_latency")


@pytest.mark.pes(2)
def test_pes_that_differ_in_the_algorithm_are_told():
    exchange, workspace = Polled(0, [2, 2]), ops.Workspace(cores=2)
    exchange.run(workspace)
    exchange.algorithm = ["meeting", "low_latency"][shmem.my_pe()]
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: moe_dispatch \(meeting\).*PE 1: moe_dispatch \(low_"):
        exchange.dispatch(workspace)
