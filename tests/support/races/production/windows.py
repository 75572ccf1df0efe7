"""What the protocols share. Their kernels have `auto_sync` off, so every fence is in the source."""

from itertools import count

import numpy as np
from support.races.pairs import flag
from support.small_kernels import gm, ub

from pyshmem import device
from pyshmem.device import asc

BLOCK = 8  # 32-bit words
CALLS = 3  # the third uses the first one's half of the window again
CORES = 2


def tiles(*dtypes):
    """Tensors of 2 KiB."""
    return [ub(dtype, 2048 // dtype.sizeof(), at) for dtype, at in zip(dtypes, count(0, 2048), strict=False)]


def on(pe, address):
    return gm(device.aclshmem_ptr(address, pe))


def take_half(halves):
    """The half of the window that this call uses. Each core keeps its own note of it in global memory."""
    note, tile = gm(halves + asc.get_block_idx() * BLOCK), ub(asc.int32, BLOCK, 64 << 10)
    asc.data_copy(tile, note, BLOCK)
    flag("MTE2_S")
    half = tile.get_value(0)
    tile.set_value(0, 1 - half)
    flag("S_MTE3")
    asc.data_copy(note, tile, BLOCK)
    return half


def numbered(call, pe, rows, width):
    """Rows whose every word tells its call, PE and place."""
    return (10_000 * (3 * call + pe + 1) + np.arange(rows * width, dtype=np.float32)).reshape(rows, width)
