"""Softmax along each row of a matrix, written with the basic vector instructions.

    python -m pyshmem.examples.softmax --rows 100 --columns 1001

The cores take rows in turn. A row's maximum and sum are reduced into a small tensor, and the scalar unit hands them
to the next instruction. float16 rows are widened to float32 for the arithmetic.
"""

import argparse
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import asc
from pyshmem.examples.vector_add import BUFFERS, copy_in, copy_out, positive


@asc.jit
def softmax_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, columns: int) -> None:
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, rows * columns)
    y_gm.set_global_buffer(y, rows * columns)

    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, BUFFERS, columns * x.dtype.sizeof())
    pipe.init_buffer(y_queue, BUFFERS, columns * y.dtype.sizeof())
    wide, scratch = floats(pipe, columns), floats(pipe, columns)

    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        copy_in(x_queue, x_gm[row * columns :], columns)
        x_local, y_local = x_queue.deque(x.dtype), y_queue.alloc_tensor(y.dtype)
        if x.dtype == asc.float32:
            softmax_row(y_local, x_local, scratch, columns)
        else:
            asc.cast(wide, x_local, asc.RoundMode.CAST_NONE, columns)
            softmax_row(wide, wide, scratch, columns)
            asc.cast(y_local, wide, asc.RoundMode.CAST_RINT, columns)
        y_queue.enque(y_local)
        x_queue.free_tensor(x_local)
        copy_out(y_gm[row * columns :], y_queue, columns)


@asc.jit
def floats(pipe: asc.TPipe, count: int) -> Any:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, count * asc.float32.sizeof())
    return buffer.get(asc.float32)


@asc.jit
def softmax_row(y: asc.LocalTensor, x: asc.LocalTensor, scratch: asc.LocalTensor, count: int) -> None:
    # The compiler orders vector instructions with each other and with get_value, so there are no flags here.
    asc.reduce_max(scratch, x, scratch, count)
    asc.adds(y, x, -scratch.get_value(0), count)  # nothing is above 0 now, so exp cannot overflow
    asc.exp(y, y, count)
    asc.reduce_sum(scratch, y, scratch, count)
    asc.muls(y, y, 1 / scratch.get_value(0), count)


def softmax(x: NDArray[Any], cores: int = 8) -> NDArray[Any]:
    y = np.empty_like(x)
    softmax_kernel[cores](x, y, *x.shape)
    return y


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=positive, default=100)
    parser.add_argument("--columns", type=positive, default=1001, help="six rows of float32 must fit in UB")
    parser.add_argument("--cores", type=positive, default=8, help="vector cores")
    parser.add_argument("--dtype", choices=["float32", "float16"], default="float32")
    options = parser.parse_args()
    if options.rows * options.columns > 2**28:
        parser.error(f"the matrix may have at most {2**28} elements")

    x = np.random.default_rng(0).normal(100, 3, (options.rows, options.columns)).astype(options.dtype)
    powers = np.exp(x.astype(np.float64) - x.max(axis=1, keepdims=True))
    expected, limits = powers / powers.sum(axis=1, keepdims=True), np.finfo(x.dtype)
    close = np.isclose(softmax(x, options.cores), expected, rtol=8 * limits.eps, atol=limits.smallest_subnormal)
    verdict = "every value matches NumPy" if close.all() else f"{np.count_nonzero(~close)} values differ from NumPy's"
    print(f"softmax: {options.rows} x {options.columns} {options.dtype} on {options.cores} cores: {verdict}")
    return int(not close.all())


if __name__ == "__main__":
    sys.exit(main())
