"""Both ends of `pyshmem.launch`: sending a call to fresh ranks, and making it there."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from pyshmem import compat
from pyshmem.base.settings import read_settings
from pyshmem.errors import Crashed, InvalidState, PeerFailed, WrongType
from pyshmem.jobs.channel import Channel
from pyshmem.jobs.coverage import CoverageCollector, Measured, record, running_configuration
from pyshmem.jobs.launcher import checked_count
from pyshmem.jobs.pickling import PickledError, Sources, serialise
from pyshmem.jobs.ranks import Ended, Ranks, forward_output
from pyshmem.report.reporting import begin_report, report_failure

_CAUSE_SECONDS = 3.0  # how long an error that only follows from another PE's waits for that one
_UNPICKLING = "PYSHMEM_UNPICKLING"  # set in a rank while it imports the modules of the call


class _Request(NamedTuple):
    pickled: bytes  # the function and its arguments
    sources: Sources
    argv: list[str]
    settings: dict[str, object]
    coverage: bytes | None
    has_compat: bool


class _Reply(NamedTuple):
    result: bytes | PickledError
    coverage: Measured


def call_on_ranks(fn: Callable[..., Any], n_pes: int, args: Iterable[Any], settings: dict[str, object]) -> list[Any]:
    __tracebackhide__ = True
    if _UNPICKLING in os.environ:
        raise InvalidState(
            "a module calls pyshmem.launch when it is imported, and the ranks need to import it",
            fix='put that call under `if __name__ == "__main__":`',
        )
    if not callable(fn):
        raise WrongType(f"launch needs a function, not {fn!r}")
    if isinstance(args, str | bytes) or hasattr(args, "__array__") or not isinstance(args, Iterable):
        raise WrongType(f"args must be a tuple of arguments, not a {type(args).__name__}", fix="write args=(value,)")
    n_pes = checked_count(n_pes)
    begin_report(read_settings(settings).report)
    pickled = serialise((fn, tuple(args)), "the function or its arguments")
    call = _Request(pickled, Sources.here(), sys.argv, settings, running_configuration(), compat.is_enabled())
    ranks = Ranks(n_pes, __name__, forward_output, _keyboard())
    try:
        ranks.send_to_all(call)
        results = _collect(ranks)
        ranks.close()
    except Exception as error:
        report_failure(error)
        raise
    finally:
        ranks.end()
    return [pickle.loads(results.pop(pe)) for pe in range(n_pes)]


def _collect(ranks: Ranks) -> dict[int, bytes]:
    __tracebackhide__ = True
    results: dict[int, bytes] = {}
    secondary: BaseException | None = None
    deadline = float("inf")
    while len(results) < ranks.n_pes and (received := ranks.receive(deadline - time.monotonic())):
        pe, message = received
        if isinstance(message, Ended):
            raise Crashed(message.describe(pe), where="")
        record(message.coverage)
        if isinstance(message.result, PickledError):
            error = message.result.rebuild(pe, ranks.n_pes)
            if not isinstance(error, PeerFailed):
                raise error
            secondary, deadline = secondary or error, min(deadline, time.monotonic() + _CAUSE_SECONDS)
        else:
            results[pe] = message.result
    if secondary is not None:
        raise secondary
    return results


def _keyboard() -> int | None:
    with suppress(OSError):
        os.fstat(0)
        return 0
    return None


def serve(channel: Channel) -> None:
    call: _Request | None = channel.receive()
    if call is None:
        return
    collector = CoverageCollector(call.coverage) if call.coverage else None
    result: bytes | PickledError
    try:
        result = _make(call, channel)
    except SystemExit as stop:
        error = Crashed(f"PE {channel.rank} called sys.exit({stop.code!r}) and so has no result", where="")
        result = PickledError.of(error.with_traceback(stop.__traceback__))
    except BaseException as error:
        result = PickledError.of(error)
    channel.send(_Reply(result, collector.take() if collector else {}))
    channel.receive()


def _make(call: _Request, channel: Channel) -> bytes:
    from pyshmem.process.debugger import Debuggers
    from pyshmem.session import joined_world, this_pe, this_session

    sys.argv = call.argv
    if call.has_compat:
        compat.enable()
    call.sources.install()
    Debuggers(channel.rank, channel.keyboard).install()
    pe = this_pe()
    pe.keywords = call.settings
    joined_world()
    os.environ[_UNPICKLING] = "1"
    fn, args = pickle.loads(call.pickled)
    del os.environ[_UNPICKLING]
    result = fn(*args)
    if pe.device is not None:
        pe.device.synchronise()
    pickled = serialise(result, "the result")
    this_session().leave()
    return pickled
