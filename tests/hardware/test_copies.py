"""The rules for `data_copy` and `data_copy_pad`, and the repairs that they advise."""

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

from pyshmem import cpp
from pyshmem.device import asc
from pyshmem.device.asc import DataCopyExtParams, DataCopyPadExtParams, PaddingMode, TPosition
from pyshmem.errors import InvalidArgument, KernelError

CUBE = {"kernel_type": asc.KernelType.AIC_ONLY}
pytestmark = pytest.mark.usefixtures("nothing_is_queued")


def barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def copied_from_l1(position, dtype, form):
    """Which of the numbers 1 to 64 reach a table, with 0 for the places that nothing reaches."""

    def body(x):
        source, table = (asc.LocalTensor(dtype, at, 0, 64) for at in (TPosition.A1, position))
        table.pointer.numpy(64)[:] = 0
        asc.data_copy(source, gm(x), 64)
        barrier()
        asc.data_copy(table, source, form)
        found.extend(table.pointer.numpy(64).tolist())

    found = []
    run(body, np.arange(1, 65).astype(dtype), **CUBE)
    return found


@pytest.mark.parametrize(
    ("chip", "position", "dtype", "count", "moved"),
    [
        ("910B", TPosition.C2, asc.float32, 24, 16),
        ("950", TPosition.C2, asc.float32, 20, 16),
        ("950", TPosition.C2, asc.float32, 24, 24),  # three blocks are no whole number of pairs
        ("910B", TPosition.C2PIPE2GM, asc.uint64, 20, 16),
        ("950", TPosition.C2PIPE2GM, asc.uint64, 24, 16),
    ],
)
@twins("partial-block")
def test_the_cubes_tables_have_blocks_of_their_own(settings, chip, position, dtype, count, moved, fixed):
    settings(chip=chip)
    count, moved = (32, 32) if fixed else (count, moved)
    assert copied_from_l1(position, dtype, count) == [*range(1, moved + 1)] + [0] * (64 - moved)


def test_a_950_counts_the_bias_table_in_32_bytes(settings):
    settings(chip="950")
    with breaks():
        found = copied_from_l1(TPosition.C2, asc.float32, asc.DataCopyParams(2, 2, 1, 2))
    assert found == [*range(1, 17), *[0] * 16, *range(25, 41), *[0] * 16]


def test_only_a_950_pads_on_the_way_to_l1(settings):
    def body(x):
        tile = asc.LocalTensor(asc.int32, TPosition.A1, 0, 16)
        padding = DataCopyPadExtParams(asc.int32, True, 0, 0, 9)
        asc.data_copy_pad(tile, gm(x), DataCopyExtParams(2, 12, 4, 0), padding)
        found.extend(tile.pointer.numpy(16).tolist())

    found, x = [], np.arange(8, dtype=np.int32)
    with pytest.raises(InvalidArgument, match="no route from GM to L1 on the"):
        run(body, x, **CUBE)
    settings(chip="950")
    run(body, x, **CUBE)
    assert found == [0, 1, 2, 9, 9, 9, 9, 9, 4, 5, 6, 9, 9, 9, 9, 9]


def compact(x, out):
    tile, padding = ub(asc.int32, 16), DataCopyPadExtParams(asc.int32, True, 1, 1, -5)
    asc.data_copy_pad(tile, gm(x), DataCopyExtParams(3, 12, 4, 7), padding, mode=PaddingMode.Compact)
    barrier()
    asc.data_copy_pad(gm(out), tile, DataCopyExtParams(2, 20, 7, 4), mode=PaddingMode.Compact)


COMPACT = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __vector__ void compact(__gm__ int32_t *x, __gm__ int32_t *out) {
    GlobalTensor<int32_t> from, to;
    from.SetGlobalBuffer(x);
    to.SetGlobalBuffer(out);
    LocalTensor<int32_t> tile(TPosition::VECCALC, 0, 16);
    DataCopyPad<int32_t, PaddingMode::Compact>(tile, from, DataCopyExtParams{3, 12, 4, 7, 0}, {true, 1, 1, -5});
    PipeBarrier<PIPE_ALL>();
    DataCopyPad<int32_t, PaddingMode::Compact>(to, tile, DataCopyExtParams{2, 20, 7, 4, 0});
}
"""


@pytest.mark.parametrize("language", ["Python", "C++"])
def test_compact_rows_lie_in_ub_with_no_gaps(settings, tmp_path, language):
    settings(chip="950")
    (path := tmp_path / "compact.cpp").write_text(COMPACT)
    kernel = asc.jit(compact) if language == "Python" else cpp.load(path).compact
    with breaks():
        kernel[1](np.arange(12, dtype=np.int32), out := np.zeros(11, np.int32))
    assert out.tolist() == [0, 1, 2, 4, 5, 0, 6, 8, 9, 10, -5]


def test_older_chips_have_no_compact_rows():
    with pytest.raises(KernelError, match=r"has no data_copy_pad with PaddingMode\.Compact"):
        run(compact, np.zeros(12, np.int32), np.zeros(11, np.int32))


@twins("rows-in-ub")
def test_a_column_that_is_loaded_over_an_earlier_result(fixed):
    def body(x, out):
        tile, column = ub(asc.float32, 128), DataCopyExtParams(16, 4, 0, 0)
        asc.duplicate(tile, 1.0, 16)
        barrier()
        asc.data_copy_pad(tile, gm(x), column) if fixed else asc.data_copy(tile, gm(x), 16)
        barrier()
        asc.data_copy_pad(gm(out), tile, column)

    run(body, x := np.arange(16, dtype=np.float32), out := np.zeros(16, np.float32))
    assert np.array_equal(out, x) == fixed


@twins("too-many-rows")
def test_a_950_does_not_check_the_blocks_of_the_short_params(settings, fixed):
    settings(chip="950")
    shape = asc.DataCopyParams(4096 - fixed, 4, 0, 0)
    run(lambda out: asc.data_copy_pad(gm(out), ub(asc.int32, 8 * 4096), shape), np.zeros(4096, np.int32))
