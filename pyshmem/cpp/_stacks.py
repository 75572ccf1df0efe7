"""C++ frames among Python's: their lines, their tracebacks, and what an error does to them."""

import ctypes
import re
import signal
import sys
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType, TracebackType
from typing import Any, NoReturn, Protocol, TypeVar

from pyshmem.cpp._spellings import in_cpp
from pyshmem.cpp._symbols import UserFrame, calls_in, library_at
from pyshmem.errors import Crashed, Error, InvalidArgument, InvalidState, KernelError, OutOfMemory
from pyshmem.location import languages
from pyshmem.location.sites import NATIVE_STACKS, Site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.process.ending import process_ending

__tracebackhide__ = True
_Result = TypeVar("_Result")
_REFUSALS = InvalidArgument, InvalidState, OutOfMemory  # exactly these: their subclasses are findings
_CAUSES = {
    signal.SIGSEGV: "an access to address {address:#x}, which is not mapped, or an overflow of the stack",
    signal.SIGBUS: "an access to address {address:#x}, which has no memory behind it",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGABRT: "a call of abort, a failed assert or an uncaught exception",
}
languages.to_cpp = in_cpp


class Stack(Protocol):
    def call_from_host(self, name: int, given: int, count: int, wanted: int) -> None: ...
    def returns(self) -> tuple[int, ...]: ...
    def site(self) -> Site | None: ...


@lru_cache(4096)
def site_at(returns: tuple[int, ...]) -> Site | None:
    return next((call.site for call in calls_in(returns)), None)


def sites_at(returns: tuple[int, ...]) -> list[Site]:
    """The innermost first."""
    return [call.site for call in calls_in(returns)]


@lru_cache(4096)
def places_at(returns: tuple[int, ...]) -> list[Any]:
    from pyshmem.cpp._places import places_of  # only an observer needs its parser

    return places_of(calls_in(returns))


def is_static(address: int) -> bool:
    return library_at(address) is not None


def pause() -> None:
    """Being Python is all that it has to do."""


def run_on(stack: Stack, work: Callable[..., _Result], *arguments: Any) -> _Result:
    """This function's frame stands for the C++ frames, for whatever looks for the user's line."""
    NATIVE_STACKS[sys._getframe()] = stack
    try:
        return work(*arguments)
    except (Exception, KeyboardInterrupt) as error:
        for call in calls_in(stack.returns()):
            error.__traceback__ = _entry(call, error.__traceback__)
        raise
    finally:
        del NATIVE_STACKS[sys._getframe()]


def _entry(call: UserFrame, inner: TracebackType | None) -> TracebackType:
    languages.remember_source(call.site.file)
    code = (lambda: sys._getframe()).__code__
    code = code.replace(co_filename=call.site.file, co_name=call.function, co_firstlineno=call.site.line)
    return TracebackType(inner, FunctionType(code, {"sys": sys})(), -1, call.site.line)


def crash(number: int, address: int) -> Error:
    kind, core = signal.Signals(number), RUNNING_AGENT.get()
    cause = _CAUSES.get(kind, "an illegal instruction, as at the end of a function that returns no value")
    message = f"crashes with {kind.name}: {cause.format(address=address)}"
    return KernelError(f"kernel {core.launch.name} {message}") if core else Crashed(f"the program {message}")


def call_from_host(stack: Stack, has_status: bool, *call: int) -> int:
    """A call that is refused returns its status, if it has one. Anything else that goes wrong ends the job."""
    try:
        run_on(stack, stack.call_from_host, *call)
        return 0
    except BaseException as error:
        is_refusal = isinstance(error, Error) and type(error) in _REFUSALS and re.search(r"\bhost(,|$)", error.where)
        if has_status and is_refusal:
            assert isinstance(error, Error)
            sys.stderr.write(f"pyshmem: a call returns status {error.code}: {error}\n")
            return error.code
        end_job(error)
    finally:
        sys.stdout.flush()


def end_job(error: BaseException) -> NoReturn:
    """As if the error had reached the top of a Python program. It cannot, as C++ frames are in the way."""
    ctypes.CDLL(None).fflush(None)
    ending = process_ending()
    if isinstance(error, SystemExit):
        ending.abort(error.code if isinstance(error.code, int) else 1)
    sys.last_value = error  # as Python does; the hook then lets only one PE report
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        ending.abort(1)
