"""What the corpus is written in. A pair is one function: it is racy when `safe` is false, and correct when it is true.

The comment `# racy` marks the lines that the report must name.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support.small_kernels import gm, ub

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc

N = 16  # int32 words in a 64-byte line
# These programs rely on the documented ordering, so of the hardware rules only that on counting flags applies.
ORDERING_WARNINGS = (
    "error::pyshmem.errors.KernelWarning",
    "ignore::pyshmem.errors.HardwareWarning",
    "error:.*flag-count",
)


class Pair(NamedTuple):
    program: Callable
    pes: int
    hosts: tuple[int, ...]
    settings: dict


def pair(pes=2, one_host=False, **settings):
    return lambda program: Pair(program, pes, (1,) if one_host or pes == 1 else (1, 2), settings)


def racy_lines(function):
    lines, first = inspect.getsourcelines(function)
    name = Path(inspect.getfile(function)).name
    return [f"{name}:{number}" for number, line in enumerate(lines, first) if "# racy" in line]


def words(count=N):
    return shmem.zeros(count, np.int32)


def private(count=N, value=1):
    return np.full(count, value, np.int32)


def launch(*arguments, blocks=1, stream=None, **options):
    """Launch the decorated function at once. Arrays reach it as global tensors."""

    def decorate(body):
        def kernel(*addresses):
            body(*map(gm, addresses))

        asc.jit(kernel, **options)[blocks if stream is None else (blocks, stream)](*arguments)

    return decorate


def tiles(count):
    """Separate tensors of N words, clear of the UB that transfers pass through."""
    return [ub(asc.int32, N, (32 << 10) + 4 * N * index) for index in range(count)]


def filled(value=1):
    """A tensor of N words that every pipe may read."""
    tile = ub(asc.int32, 4 * N, 64 << 10)
    asc.duplicate(tile, value, 4 * N)
    drain()
    return tile


def flag(event, event_id=0):
    asc.set_flag(asc.HardEvent[event], event_id)
    asc.wait_flag(asc.HardEvent[event], event_id)


def drain(pipe="ALL"):
    asc.pipe_barrier(asc.PipeID[f"PIPE_{pipe}"])


def dcci(tensor, entire=False):
    asc.data_cache_clean_and_invalid(asc.CacheLine["ENTIRE_DATA_CACHE" if entire else "SINGLE_CACHE_LINE"], tensor)


def signal(word, pe, value=1):
    device.aclshmemx_signal_op(word, value, device.ACLSHMEM_SIGNAL_SET, pe)


def count_up(word, pe):
    device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_ADD, pe)


def wait(word, least=1):
    device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_GE, least)
