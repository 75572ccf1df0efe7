"""Passing the GIL on sooner. Each MPI call gives it up, and a program that computes would keep it for 5 ms."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TURN_SECONDS, _ROUNDING = 1e-4, 1e-7  # Python rounds its switch interval down to microseconds


@contextmanager
def short_switch_interval() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(_TURN_SECONDS, usual + _ROUNDING))
    quick = sys.getswitchinterval()
    try:
        yield
    finally:
        if sys.getswitchinterval() == quick:
            sys.setswitchinterval(usual + _ROUNDING)
