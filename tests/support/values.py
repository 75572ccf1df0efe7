"""Shorthand for tests of the observers of values."""

import inspect
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pyshmem.device import asc
from pyshmem.examples.moe_layer import experts_kernel, tiling_of
from pyshmem.session import this_pe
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


@contextmanager
def unwritten_warnings():
    """Yields a list that gets each as `file:line: text`, whether or not that line has warned before."""
    texts = []
    this_pe()._warned.clear()
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        try:
            yield texts
        finally:
            found = [each for each in seen if "reads unwritten data" in str(each.message)]
            texts += [f"{Path(each.filename).name}:{each.lineno}: {each.message}" for each in found]
