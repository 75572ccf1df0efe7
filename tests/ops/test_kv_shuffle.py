import numpy as np
import pytest
from support.moe import FLOATS, Caches

import pyshmem as shmem
from pyshmem import host, ops
from pyshmem.errors import CollectiveMismatch, Deadlock, InvalidArgument, NotSymmetric, WrongType

pytestmark = pytest.mark.filterwarnings("error")

ZERO_TO_ONE = [(1, 0), (0, 1)]


def blocks(*numbers):
    return np.array(numbers, np.int32)


@pytest.mark.pes(1, 2, 3, 5, 8)
def test_blocks_reach_the_partner_and_the_rest_stay():
    caches = Caches()
    with ops.Workspace(cores=3) as workspace:
        for seed in range(4):
            caches.shuffle(seed, workspace)
            caches.verify()


@pytest.mark.pes(2)
@pytest.mark.parametrize("dtype", [*FLOATS, np.int8])
def test_a_block_may_be_one_element_or_larger_than_ub(dtype):
    caches = Caches(3, (3, 70_001), (1,), dtype)
    caches.shuffle(0, None)
    caches.verify()


@pytest.mark.pes(3)
def test_a_hundred_shuffles_need_no_host_barrier():
    caches = Caches()
    with ops.Workspace(cores=2, stream=host.aclrtCreateStream()) as workspace:
        for seed in range(100):
            caches.shuffle(seed, workspace)
    caches.verify()


@pytest.mark.pes(3)
def test_a_table_that_does_not_pair_is_refused():
    caches = Caches()
    for error, words, partners in [
        (InvalidArgument, "PE 0 names PE 1, which names 2", [(1, 0), (2, 1), (1, 0)]),
        (InvalidArgument, "PEs 0 and 1 both send", [(1, 0), (0, 0), (-1, 0)]),
        (InvalidArgument, "PEs 1 and 2 both receive", [(-1, 0), (2, 1), (1, 1)]),
        (InvalidArgument, "PE 2 the partner 2", [*ZERO_TO_ONE, (2, 0)]),
        (InvalidArgument, "PE 2 the partner 3", [*ZERO_TO_ONE, (3, 0)]),
        (InvalidArgument, "PE 1 the role 2", [(1, 0), (0, 2), (-1, 0)]),
        (InvalidArgument, r"must have shape \(3, 2\)", ZERO_TO_ONE),
        (InvalidArgument, "rows differ in length", [*ZERO_TO_ONE, (-1,)]),
        (WrongType, "must hold integers", None),
    ]:
        with pytest.raises(error, match=words):
            ops.kv_shuffle(caches.k, caches.v, partners, blocks(), blocks())


@pytest.mark.pes(2)
def test_pes_with_different_tables_are_told():
    caches, workspace = Caches(), ops.Workspace()
    caches.shuffle(0, workspace)
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: .*from PE 0 to 1.*PE 1: .*from PE 1 to 0"):
        me = shmem.my_pe()
        ops.kv_shuffle(caches.k, caches.v, [(1, me), (0, 1 - me)], blocks(0), blocks(0), workspace=workspace)


@pytest.mark.pes(2)
def test_bad_caches_and_tables_are_refused_by_name():
    caches, me = Caches(), shmem.my_pe()
    k, v, i_send = caches.k, caches.v, [(1, me), (0, 1 - me)]
    for error, words, *arguments in [
        (NotSymmetric, "v_cache must be symmetric", k, np.zeros((6, 3)), i_send),
        (InvalidArgument, "k_cache has 6 blocks, but its v_cache has 5", k, v[:5], i_send),
        (InvalidArgument, "k_cache and v_cache overlap", k, k, i_send),
        (InvalidArgument, f"PE {me} sends, so .* needs source_blocks", k, v, i_send),
        (InvalidArgument, r"target_blocks must have shape \(2", k, v, i_send, blocks(0, 1), blocks(0)),
    ]:
        with pytest.raises(error, match=words):
            ops.kv_shuffle(*arguments)


@pytest.mark.parametrize(
    ("sources", "targets", "words"),
    [
        ([0, 6], [0, 1], r"source_blocks\[1\] is 6, but a cache has 6 blocks"),
        ([0, 1], [0, -1], r"target_blocks\[1\] is -1"),
        ([0, 1, 2], [4, 0, 4], r"target_blocks\[0\] and \[2\] are both 4"),
    ],
    ids=["source", "target", "twice"],
)
@pytest.mark.pes(2)
def test_a_bad_block_is_refused_before_any_moves(sources, targets, words):
    caches = Caches()
    error, words = (InvalidArgument, words) if shmem.my_pe() == 0 else (Deadlock, "kv_shuffle")
    with pytest.raises(error, match=words):
        ops.kv_shuffle(caches.k, caches.v, ZERO_TO_ONE, blocks(*sources), blocks(*targets))
    caches.verify()
