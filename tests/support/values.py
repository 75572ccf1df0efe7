"""Shorthand for tests of the observers of values."""

import inspect
from pathlib import Path

import numpy as np

from pyshmem.device import asc
from pyshmem.examples.moe_layer import experts_kernel, tiling_of
from support.small_kernels import gm, ub

RINT = asc.RoundMode.CAST_RINT


def line(mark, file=None):
    """`file:line` of the one line that ends with the comment `@mark`, in the caller's file by default."""
    path = Path(file or inspect.currentframe().f_back.f_code.co_filename)
    (number,) = [at for at, text in enumerate(path.read_text().splitlines(), 1) if text.endswith(f" @{mark}")]
    return f"{path.name}:{number}"


def loaded(address, count, addr=0):
    tile = ub(address.dtype, count, addr)
    asc.data_copy(tile, gm(address), count)
    return tile


def multiply(a, b):
    """By a Matmul object, which holds its product between its loads and its store."""
    c = np.zeros((len(a), b.shape[1]), np.float16)
    bounds, workspace = np.array([0, len(a)], np.int32), np.zeros(16 << 20, np.uint8)
    experts_kernel[1](c, a, b, bounds, 1, workspace, tiling_of(*b.shape))
    return c
