"""z = x + y in Ascend C's three stages: CopyIn, Compute and CopyOut.

    python -m pyshmem.examples.vector_add --length 100003

The arrays are cut into tiles, and each core takes a run of them. Queues hand a tile's buffers from one stage to the
next. With two buffers in each queue, the hardware copies one tile in while it adds another.
"""

import argparse
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import asc

BUFFERS = 2  # double buffering
BLOCK = 32  # bytes; data_copy moves only whole blocks


@asc.jit
def add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, length: int, tile: int) -> None:
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, length)
    y_gm.set_global_buffer(y, length)
    z_gm.set_global_buffer(z, length)

    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, BUFFERS, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, BUFFERS, tile * y.dtype.sizeof())
    pipe.init_buffer(z_queue, BUFFERS, tile * z.dtype.sizeof())

    # Every core runs this function, and finds its own tiles from its index. The last cores may have none.
    share = asc.ceildiv(asc.ceildiv(length, tile), asc.get_block_num()) * tile
    first = asc.get_block_idx() * share
    for start in range(first, min(first + share, length), tile):
        count = min(tile, length - start)  # the last tile is ragged
        copy_in(x_queue, x_gm[start:], count)
        copy_in(y_queue, y_gm[start:], count)
        compute(z_queue, x_queue, y_queue, z.dtype, count)
        copy_out(z_gm[start:], z_queue, count)


@asc.jit
def copy_in(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> None:
    local = queue.alloc_tensor(source.dtype)
    nbytes = count * source.dtype.sizeof()
    if nbytes % BLOCK == 0:
        asc.data_copy(local, source, count)
    else:
        asc.data_copy_pad(local, source, asc.DataCopyExtParams(1, nbytes), asc.DataCopyPadExtParams(source.dtype))
    queue.enque(local)


@asc.jit
def compute(z_queue: asc.TQue, x_queue: asc.TQue, y_queue: asc.TQue, dtype: asc.DataType, count: int) -> None:
    x_local, y_local, z_local = x_queue.deque(dtype), y_queue.deque(dtype), z_queue.alloc_tensor(dtype)
    asc.add(z_local, x_local, y_local, count)
    z_queue.enque(z_local)
    x_queue.free_tensor(x_local)
    y_queue.free_tensor(y_local)


@asc.jit
def copy_out(target: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    local = queue.deque(target.dtype)
    nbytes = count * target.dtype.sizeof()
    if nbytes % BLOCK == 0:
        asc.data_copy(target, local, count)
    else:
        asc.data_copy_pad(target, local, asc.DataCopyExtParams(1, nbytes))
    queue.free_tensor(local)


def vector_add(x: NDArray[Any], y: NDArray[Any], cores: int = 8, tile: int = 2048) -> NDArray[Any]:
    z = np.empty_like(x)
    add_kernel[cores](x, y, z, x.size, tile)
    return z


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 2**28:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**28}")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--length", type=positive, default=100_003, help="elements in each array")
    parser.add_argument("--cores", type=positive, default=8, help="vector cores")
    parser.add_argument("--tile", type=positive, default=2048, help="elements in a tile; six tiles must fit in UB")
    parser.add_argument("--dtype", choices=["float32", "float16", "int32", "int16"], default="float32")
    options = parser.parse_args()

    x, y = np.random.default_rng(0).uniform(-1000, 1000, (2, options.length)).astype(options.dtype)
    wrong = np.count_nonzero(vector_add(x, y, options.cores, options.tile) != x + y)
    verdict = f"{wrong} sums differ from NumPy's" if wrong else "every sum matches NumPy"
    print(f"vector_add: {options.length} {options.dtype} elements on {options.cores} cores: {verdict}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
