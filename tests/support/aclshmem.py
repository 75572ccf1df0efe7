"""ACLSHMEM's type tables, written out again so that the tests do not take them from the code under test."""

import ml_dtypes
import numpy as np

import pyshmem as shmem
from pyshmem.device import asc

INTEGERS = {f"{sign}int{bits}": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)}
WAITED = INTEGERS | {"float": np.dtype(np.float32), "char": np.dtype(np.int8)}
ON_HOST = WAITED | {"double": np.dtype(np.float64)}
ON_DEVICE = ON_HOST | {"half": np.dtype(np.float16), "bfloat16": np.dtype(ml_dtypes.bfloat16)}
BITS = (8, 16, 32, 64, 128)


def in_kernel(body, blocks=1, stream=None, **options):
    """Run a closure on simulated cores."""

    def kernel():
        body()

    launch = asc.jit(**options)(kernel) if options else asc.jit(kernel)
    launch[blocks if stream is None else (blocks, stream)]()


def on(side, body):
    in_kernel(body) if side == "device" else body()


def ring():
    """This PE, and its neighbours."""
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    return me, (me - 1) % n_pes, (me + 1) % n_pes


def pattern(pe, dtype, count=12):
    return (np.arange(count) + 1 + 20 * pe).astype(dtype)


def symmetric(values):
    array = shmem.zeros(values.shape, values.dtype)
    array[...] = values
    shmem.barrier_all()
    return array


def ub_tensor(dtype, count, offset=32768):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, offset, count)
