"""What a debugger shows of tensors and of UB."""

import re

import numpy as np
import pytest
from support.small_kernels import gm, observed, run, ub
from support.tiles import on_tiles
from support.values import RINT, unwritten_warnings

import pyshmem as shmem
from pyshmem.device import asc
from pyshmem.device import pypto as pl
from pyshmem.errors import InvalidState, UnwrittenData, WrongType


def shown_by(look):
    texts = []

    def kernel(x):
        tile, whole = ub(np.float32, 8, 1024), ub(np.int32, 8, 2048)
        asc.duplicate(tile, 1.5, 6)
        asc.cast(whole, tile, RINT, 7)
        texts.extend(map(look, (tile, whole, tile[4:], gm(x))))

    run(kernel, np.arange(100), insert_sync=True)
    return texts


@pytest.mark.pes(1)
def test_a_tensor_shows_its_place_its_values_and_which_are_unwritten():
    with unwritten_warnings() as found:
        tile, whole, part, array = shown_by(repr)
    assert tile.startswith("<float32 LocalTensor")
    assert tile.endswith("VECCALC, UB address 1024, unwritten (--): 6-7; 8 elements: [1.5 1.5 1.5 1.5 1.5 1.5 -- --]>")
    assert whole.endswith("unwritten (--): 7, suspect (?): 6; 8 elements: [2 2 2 2 2 2 0? --]>")
    assert part.endswith("UB address 1040, unwritten (--): 2-3; 4 elements: [1.5 1.5 -- --]>")
    assert re.search(r"GM, address 0x\w+; 100 elements: \[0 1 2 \.\.\. 97 98 99\]>", array)
    assert " 50 " in shown_by(str)[3]
    assert not found


@pytest.mark.pes(1, check=0)
def test_without_the_checker_poison_is_marked():
    tile, whole, *_ = shown_by(repr)
    assert tile.endswith("[1.5 1.5 1.5 1.5 1.5 1.5 -- --]>")
    assert whole.endswith("[2 2 2 2 2 2 0 -1?]>")


@pytest.mark.pes(1)
def test_looking_tells_the_observers_nothing():
    def kernel(out):
        tile = ub(np.float32, 8)
        with observed() as events:
            repr(tile), str(gm(out)), shmem.print_ub_map()
        assert not events
        asc.data_copy(gm(out), tile, 8)

    with pytest.raises(UnwrittenData):
        run(kernel, np.zeros(8, np.float32))


@pytest.mark.pes(1)
def test_the_map_of_ub_has_queues_buffers_and_staging(capsys):
    def kernel(x):
        pipe, queue, scratch = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TBuf()
        pipe.init_buffer(queue, 3, 64)
        pipe.init_buffer(scratch, 16384)
        first, second = queue.alloc_tensor(asc.float32), queue.alloc_tensor(asc.float32)
        asc.data_copy(first, gm(x), 16)
        asc.data_copy(second, gm(x), 8)
        queue.enque(first)
        shmem.print_ub_map()
        queue.deque(asc.float32)

    shmem.init()
    run(kernel, np.zeros(16, np.float32))
    rows = [re.sub(r", \S+py:\d+", "", " ".join(row.split())) for row in capsys.readouterr().out.splitlines()]
    assert rows == [
        "UB of PE 0, vector core 0, in kernel kernel: 196608 bytes (192 KiB)",
        "0 to 64 VECIN TQue buffer 1 of 3, enqueued, written",
        "0 to 16384 ACLSHMEM's MTE staging a transfer through it overwrites the buffers that it overlaps",
        "64 to 128 VECIN TQue buffer 2 of 3, held by the kernel, 32 bytes unwritten",
        "128 to 192 VECIN TQue buffer 3 of 3, free, unwritten",
        "192 to 16576 VECCALC TBuf buffer unwritten",
    ]


def test_the_map_of_ub_needs_a_kernel():
    with pytest.raises(InvalidState, match="no kernel is running"):
        shmem.print_ub_map()


@pytest.mark.pes(1)
def test_a_pypto_tile_shows_its_matrix_but_not_in_an_error():
    tiles = []
    on_tiles(tiles.append, np.arange(16, dtype=np.int32).reshape(2, 8))
    assert "UB address 0; 16 elements:\n[[0 1 2 3 4 5 6 7]\n [8 9 " in repr(tiles[0])
    with pytest.raises(WrongType, match=r"given Vec tile [^,]*\(int32\[2, 8\]\)\n"):
        on_tiles(lambda tile: pl.exp(tile, tile), np.zeros((2, 8), np.int32))
