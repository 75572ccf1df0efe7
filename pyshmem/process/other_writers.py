"""What can write to a PE's memory although it is none of its threads: a forked child, or a signal's handler."""

import os
import select
import signal
import threading
from contextlib import suppress

from pyshmem.process.process_tree import children, is_running

_NOT_FOR_THE_PROGRAM = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH, signal.SIGPROF}
_OF_TOOLS = ("pyshmem.", "pytest_timeout", "torch.", "coverage.")  # their handlers end no wait


class _Forks(threading.local):
    """Each forked child gets the writing end of a pipe. That closes when it and its own forks have ended or exec'd."""

    pipe: tuple[int, int] | None = None  # during this thread's fork


_forks = _Forks()
_lifelines: set[int] = set()
_lock = threading.RLock()


def possible_writer() -> str:
    """Words for something that may still end a wait, or nothing."""
    if _prune():
        return "has forked a process that is still running"
    for number in signal.valid_signals() - _NOT_FOR_THE_PROGRAM:
        if _has_programs_handler(number) and _may_come(number):
            return f"has a handler for {getattr(number, 'name', f'signal {number}')}"
    return ""


def forget_forks() -> None:
    """The children so far cannot reach a heap that is mapped now."""
    with _lock:
        while _lifelines:
            os.close(_lifelines.pop())


def _has_programs_handler(number: int) -> bool:
    handler = signal.getsignal(number)
    return callable(handler) and not str(getattr(handler, "__module__", "")).startswith(_OF_TOOLS)


def _may_come(number: int) -> bool:
    if number == signal.SIGALRM and signal.getitimer(signal.ITIMER_REAL)[0]:
        return True
    return number not in (signal.SIGALRM, signal.SIGCHLD) or any(map(is_running, children()))


def _prune() -> bool:
    with _lock:
        poll = select.poll()
        for descriptor in _lifelines:
            poll.register(descriptor, 0)
        for descriptor, _ in poll.poll(0):
            _lifelines.remove(descriptor)
            os.close(descriptor)
        return bool(_lifelines)


def _before_fork() -> None:
    _prune()
    _forks.pipe = None
    with suppress(OSError), _lock:
        _forks.pipe = os.pipe()
        _lifelines.add(_forks.pipe[0])


def _in_parent() -> None:
    if _forks.pipe is not None:
        os.close(_forks.pipe[1])


def _in_child() -> None:
    global _lock
    _lock = threading.RLock()
    forget_forks()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
