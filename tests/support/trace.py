"""The figures of the 910B1, written out again so that the tests work out their own times, in microseconds."""

import pytest

from pyshmem import trace

CYCLE = 1 / 1850
LAUNCH, CORE_BARRIER, TEAM_BARRIER = 6.47, 1.03, 6.7
READ, SCALAR_READ, WRITE, REMOTE_READ, FAR = 0.235, 0.11, 0.123, 0.5, 1.9
STAGED, LINK, NETWORK = 40e3, 20e3, 25e3  # bytes in a microsecond


def copy_in(nbytes):
    return READ + nbytes / 32 * CYCLE


def copy_out(nbytes):
    return WRITE + nbytes / 64 * CYCLE


def vector(nbytes):
    return (16 + nbytes / 256) * CYCLE


def about(microseconds):
    return pytest.approx(microseconds, abs=1e-4)


def modelled(launch, *arguments):
    with trace.region() as timed:
        launch(*arguments)
    return timed


def spans(timed, **wanted):
    return [span for span in timed.spans if all(getattr(span, field) == value for field, value in wanted.items())]
