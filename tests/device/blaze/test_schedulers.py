import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.device.blaze import BlockSchedulerMatmulBasic as Basic
from pyshmem.device.blaze import BlockSchedulerSplitK as SplitK
from pyshmem.device.blaze import BlockSchedulerStreamK as StreamK
from pyshmem.errors import InvalidArgument


def plan(scheduler, problem, blocks, **params):
    return [list(scheduler(problem, scheduler.Params(**params), block, blocks)) for block in range(blocks)]


def places(tiles):
    return [(coord.m, coord.n) for coord, _ in tiles]


def test_bands_of_four_rows_run_to_and_fro():
    order = places(plan(Basic, (8, 3, 1), 1, base_m=1, base_n=1)[0])
    assert order[:4] == [(0, 0), (1, 0), (2, 0), (3, 0)]
    assert order[8:16] == [(row, 2) for row in range(8)]
    assert order[20:] == [(4, 0), (5, 0), (6, 0), (7, 0)]


def test_the_last_band_absorbs_the_remaining_rows():
    order = places(plan(Basic, (11, 2, 1), 1, base_m=1, base_n=1)[0])
    assert order[8:] == [(row, column) for column in (1, 0) for row in range(4, 11)]


def test_the_last_round_is_cut_into_pieces_that_round_up():
    tiles = plan(Basic, (5, 25, 1), 4, base_m=5, base_n=5, m_tail_cnt=2, n_tail_cnt=2)
    assert [(*last[0][:2], *last[1][:2]) for _, last in tiles] == [
        (0, 20, 3, 3),
        (3, 20, 2, 3),
        (0, 23, 3, 2),
        (3, 23, 2, 2),
    ]


def test_the_last_rows_share_the_edge():
    tiles = plan(Basic, (50, 1, 1), 1, base_m=16, base_n=1, m_base_tail_split_cnt=3, m_tail_main=12)[0]
    assert [(coord.m, shape.m) for coord, shape in tiles] == [(0, 16), (16, 12), (28, 12), (40, 10)]


def test_split_k_keeps_a_tiles_chunks_on_one_block():
    tiles = plan(SplitK, (2, 1, 5), 2, base_m=1, base_n=1, single_core_k=3)[1]
    assert [(coord.m, coord.k, shape.k) for coord, shape in tiles] == [(1, 0, 3), (1, 3, 2)]


def test_a_stream_k_chunk_comes_before_the_last_whole_tile():
    tiles = plan(StreamK, (1, 5, 10), 2, base_m=1, base_n=1, single_core_k=6)[1]
    assert [(coord.n, coord.k, shape.k) for coord, shape in tiles] == [(1, 0, 10), (4, 6, 4), (3, 0, 10)]


def test_the_iterator_and_the_numbered_tiles_agree():
    scheduler = Basic((5, 3, 7), Basic.Params(base_m=4, base_n=3))
    assert scheduler.get_tile_num() == 2
    for index, shape in enumerate([(4, 3, 7, 1), (1, 3, 7, 1)]):
        coord = scheduler.get_tile_idx()
        assert coord == scheduler.get_block_coord(index) == (4 * index, 0, 0, 0)
        assert scheduler.get_block_shape(coord) == scheduler.get_block_shape(index) == shape
    assert scheduler.get_tile_idx() is None


@given(st.tuples(*[st.integers(1, 30)] * 3, st.integers(1, 2)), st.integers(2, 9), st.integers(1, 12), st.data())
def test_every_scheduler_covers_each_product_once(problem, base, blocks, data):
    m, n, k, batch = problem
    leftover = -(-m // base) * -(-n // base) * batch % blocks
    down = data.draw(st.integers(1, spare := blocks // max(leftover, 1)))
    for scheduler, params in (
        (Basic, {"m_tail_cnt": down, "n_tail_cnt": spare // down}),
        (SplitK, {"single_core_k": 11}),
        (StreamK, {"single_core_k": -(-k // spare)}),
    ):
        counts = np.zeros(problem, int)
        for tiles in plan(scheduler, problem, blocks, base_m=base, base_n=base, **params):
            for coord, shape in tiles:
                part = counts[tuple(slice(at, at + size) for at, size in zip(coord, shape, strict=True))]
                assert part.shape == shape
                part += 1
        assert (counts == 1).all()


@pytest.mark.parametrize(
    ("scheduler", "params", "words"),
    [
        (Basic, {"m_tail_cnt": 3}, "2 tiles x 3 pieces = 6, but the launch has 4"),
        (Basic, {"m_base_tail_split_cnt": 2, "m_tail_main": 2}, "do not cut m=16"),
        (StreamK, {"single_core_k": 1}, "raise single_core_k"),
        (StreamK, {"single_core_k": 8, "used_core_num": 3}, "used_core_num is 3"),
        (SplitK, {}, "single_core_k"),
    ],
)
def test_plans_that_cannot_work_are_refused(scheduler, params, words):
    with pytest.raises(InvalidArgument, match=words):
        plan(scheduler, (16, 8, 8), 4, base_m=8, base_n=8, **params)
