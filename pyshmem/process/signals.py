"""Setting signal handlers for a while. Only the main thread may."""

import signal
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pyshmem.process.patching import Undo, all_of

Handler = Callable[[int, Any], object] | signal.Handlers


def handle_signals(numbers: Iterable[int], handler: Handler) -> Undo:
    return all_of(*[partial(signal.signal, number, signal.signal(number, handler)) for number in numbers])


def handle_own_signal(number: int, handler: Handler) -> Undo:
    """For a signal that this process sends to itself. One that comes after the undo is ignored, and kills nothing."""
    previous = signal.signal(number, handler)
    return partial(signal.signal, number, previous if callable(previous) else signal.SIG_IGN)


def call_every(seconds: float, action: Callable[[], object]) -> Undo:
    """On the main thread, even while it blocks."""
    undo = handle_signals([signal.SIGALRM], lambda *_: action())
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    return all_of(undo, partial(signal.setitimer, signal.ITIMER_REAL, 0))
