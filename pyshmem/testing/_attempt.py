"""One PE's part in one test: a fresh world, the three phases, and a way out when another PE fails."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest
from _pytest.runner import runtestprotocol

from pyshmem.base.tracebacks import trimmed
from pyshmem.errors import DataRace, Error, PeerFailed
from pyshmem.fabric.status import ServiceThread, is_in_debugger
from pyshmem.process.signals import handle_own_signal
from pyshmem.session import joined_world, renew_pe, this_pe, this_session
from pyshmem.testing._reports import GRACE_SECONDS, Phase, phase_of

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_INTERRUPT = signal.SIGRTMIN + 5
_HOOKS = "pyshmem-attempt"


class Attempt:
    """One test on one rank. It tells each phase at once, as it may never get through the next."""

    def __init__(
        self, item: pytest.Item, rank: int, tmp_path: Path | None, tell: Callable[[Phase | Error], None]
    ) -> None:
        self.was_interrupted = False  # at an arbitrary point, so the process's state is in doubt
        self.post_mortem: Callable[[BaseException], None] | None = None
        self._item, self._rank, self._tmp_path, self._tell = item, rank, tmp_path, tell
        self._owns_world = self._has_raised = False
        self._in_user_code = False  # the user's code is running, and pytest will catch what it raises
        self._body_is_over = threading.Event()

    def run_in_fresh_world(self, nextitem: Any, comm: Intracomm | None, settings: dict[str, object]) -> None:
        """Collective over `comm`."""
        pe = renew_pe()
        pe.comm, pe.keywords, self._owns_world = comm, settings, True
        self.run(nextitem)
        renew_pe()

    def run(self, nextitem: Any) -> None:
        pe = this_pe()
        pe.under_test, pe.on_failure = True, self._on_failure
        plugins = self._item.config.pluginmanager
        if not plugins.has_plugin(_HOOKS):
            plugins.register(_Hooks(), _HOOKS)
        hooks: Any = plugins.getplugin(_HOOKS)
        hooks.attempt = self
        undo_handler = handle_own_signal(_INTERRUPT, self._interrupt)
        try:
            runtestprotocol(self._item, log=False, nextitem=nextitem)
        finally:
            self._body_is_over.set()
            hooks.attempt = None
            undo_handler()

    def around_setup(self) -> Generator[None]:
        __tracebackhide__ = True
        if self._owns_world:
            joined_world()
        self._in_user_code = True
        try:
            yield
        finally:
            self._in_user_code = False

    def around_call(self) -> Generator[None]:
        __tracebackhide__ = True
        self._in_user_code = True
        try:
            yield
            self._drain_streams()
        except (Exception, pytest.fail.Exception) as error:
            self._in_user_code = False
            if (checker := this_session().checker) is not None:
                checker.explain_failure(error)
            raise
        finally:
            self._in_user_code = False

    def around_teardown(self) -> Generator[None]:
        __tracebackhide__ = True
        self._body_is_over.set()
        yield
        if self._owns_world and not self._has_raised:
            this_session().leave()

    def around_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, pytest.TestReport, Any]:
        moment = time.time()
        if call.excinfo and isinstance(call.excinfo.value, Error) and not self._item.config.getoption("fulltrace"):
            _hide_library_frames(call.excinfo)
        report = yield
        error = call.excinfo.value if call.excinfo else None  # only now does it show a unittest failure
        if call.when == "teardown" and isinstance(error, DataRace):  # the traceback would show only pytest
            report.longrepr = f"{type(error).__name__}: {error}"
        if isinstance(error, pytest.skip.Exception) and not self._owns_world:
            error = None  # with pytest-mpi, each rank skips for itself
        if error is not None and not self._has_raised:
            if self.post_mortem and report.failed and not isinstance(error, PeerFailed):
                self.post_mortem(error)
            self._has_raised = True
            self._release_peers(error, call.when)
        self._tell(phase_of(self._item.config, report, self._rank, error, moment))
        return report

    def shared_fixture(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Path | None:
        if self._tmp_path is None or (fixturedef.func.__module__, fixturedef.argname) != ("_pytest.tmpdir", "tmp_path"):
            return None
        fixturedef.cached_result = (self._tmp_path, fixturedef.cache_key(request), None)
        return self._tmp_path

    def _drain_streams(self) -> None:
        """A kernel that fails on a stream fails the test, even if the test never waits for it."""
        __tracebackhide__ = True
        device = this_pe().device
        if device is not None:
            device.synchronise()

    def _release_peers(self, error: BaseException, when: Literal["collect", "setup", "call", "teardown"]) -> None:
        if not isinstance(error, PeerFailed):
            this_pe().fail_everyone(PeerFailed(f"PE {self._rank} raised {type(error).__name__} in {when}", where=""))

    def _on_failure(self, error: Error) -> None:
        if not isinstance(error, PeerFailed):
            self._tell(error)
        ServiceThread(target=self._interrupt_soon, name="pyshmem-interrupt", daemon=True).start()

    def _interrupt_soon(self) -> None:
        """The library's waits end by themselves. A loop or a sleep in the test needs a signal."""
        seconds = GRACE_SECONDS
        while not self._body_is_over.wait(seconds):
            seconds = GRACE_SECONDS / 4
            with suppress(OSError):
                signal.pthread_kill(threading.main_thread().ident or 0, _INTERRUPT)

    def _interrupt(self, number: int, frame: Any) -> None:
        __tracebackhide__ = True
        failure = this_pe().waits.failure
        if self._in_user_code and failure is not None and not is_in_debugger(frame):
            self.was_interrupted = True
            raise failure


class _Hooks:
    """The plugin that passes pytest's hooks to the running attempt. It stays, as registering one is slow."""

    attempt: Attempt | None = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self.attempt.around_setup() if self.attempt else _unchanged()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self.attempt.around_call() if self.attempt else _unchanged()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self.attempt.around_teardown() if self.attempt else _unchanged()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, pytest.TestReport, Any]:
        return (yield from self.attempt.around_makereport(call) if self.attempt else _unchanged())

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Path | None:
        return self.attempt.shared_fixture(fixturedef, request) if self.attempt else None


def _unchanged() -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    return (yield)


def _hide_library_frames(info: pytest.ExceptionInfo[BaseException]) -> None:
    """They say nothing about an error that the library raised on purpose."""
    if (kept := trimmed(info.value)) is not None:
        info.traceback = type(info.traceback)(kept)
