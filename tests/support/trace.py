"""The figures of the 910B1, written out again so that the tests work out their own times, in microseconds."""

import pytest

from pyshmem import trace
from pyshmem.device import asc

CYCLE = 1 / 1850
LAUNCH, CORE_BARRIER, TEAM_BARRIER = 6.47, 1.03, 6.7
READ, CACHED_READ, WRITE, REMOTE_READ, FAR = 0.235, 0.11, 0.123, 0.5, 1.9
MISSED_LINE, CACHED_LINE, JUMP, SHORTEST_COPY = 0.0045, 0.0023, 0.0015, 20.6 * CYCLE
STAGED, LINK, NETWORK, MEMORY, L2 = 40e3, 20e3, 25e3, 1540e3, 5200e3  # bytes in a microsecond


def fetch(nbytes):
    """The time for which one core's load holds its pipe, if it misses L2."""
    return nbytes / 512 * MISSED_LINE


def copy_in(nbytes):
    return READ + fetch(nbytes)


def copy_out(nbytes):
    return WRITE + nbytes / 64 * CYCLE


def vector(nbytes):
    return (22 + nbytes / 128) * CYCLE


WORK = vector(32768)


def work(times):
    """In a kernel: spend that many times WORK, on nothing that cores share."""
    for _ in range(times):
        asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 65536, 8192), 0.0, 8192)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def about(microseconds):
    return pytest.approx(microseconds, abs=1e-4)


def modelled(launch, *arguments):
    with trace.region() as timed:
        launch(*arguments)
    return timed


def spans(timed, **wanted):
    return [span for span in timed.spans if all(getattr(span, field) == value for field, value in wanted.items())]
