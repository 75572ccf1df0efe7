"""Shorthand for tests that run a few lines on a simulated core."""

from contextlib import contextmanager

import numpy as np

from pyshmem.device import asc
from pyshmem.events.observer import listener
from pyshmem.session import this_session

UB = asc.TPosition.VECCALC


def run(body, *arguments, blocks=1, **options):
    asc.jit(body, **options)[blocks](*arguments)


def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def ub(dtype, size, addr=0):
    return asc.LocalTensor(dtype, UB, addr, size)


def noise(dtype, size, seed):
    """Small whole numbers, so that every dtype holds them exactly."""
    return np.random.default_rng(seed).integers(1, 100, size).astype(asc.DataType.of(dtype))


@contextmanager
def observed():
    events = []
    with this_session().observing(listener(events.append)):
        yield events


def flag_of(event):
    """The flag that a Release or an Acquire is for, as (from, to) and its id."""
    event_id, pipes = divmod(event.key, 128)
    return tuple(map(asc.PipeID, divmod(pipes, len(asc.PipeID)))), event_id
