"""Ending the whole job when one PE fails, with one report. MPI by itself would hang.

It hooks uncaught exceptions and the exit. Only a process that is about to abort ignores SIGINT and closes stderr.
"""

from __future__ import annotations

import atexit
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import TracebackType
from typing import TYPE_CHECKING, NoReturn

from pyshmem.base.tracebacks import trimmed
from pyshmem.errors import Deadlock, Error, PeerFailed
from pyshmem.process import hydra
from pyshmem.process.exit_status import watch_exit_status
from pyshmem.process.leavers import announce_leaving
from pyshmem.process.mpi import OPEN_MPI_LAUNCHER, has_finalised_mpi, has_inherited_mpi, launcher, running_mpi
from pyshmem.process.patching import all_of, patch
from pyshmem.process.shutdown import around_joining, exit_without_libraries, uncaught_error
from pyshmem.report.reporting import report_failure

if TYPE_CHECKING:
    from pyshmem.process.membership import Membership

_REPORTER_SECONDS = 2.0  # how long a PE leaves to the one that reports
_WRITING_SECONDS = 300.0  # and how much longer, if that one has a file to write
_FAILURE = "the failure that ends the job"


class Ending:
    """The process's hooks. They outlive any one world, as a failure after finalize must end the job too."""

    def __init__(self) -> None:
        self.membership: Membership | None = None  # in the last world that formed without MPI
        self._start_afresh()
        self._show = sys.excepthook
        self._unpatch = all_of(
            patch(sys, excepthook=self._on_exception),
            watch_exit_status(self._on_system_exit),
            around_joining(self._before_joining, self._after_joining),
        )
        atexit.register(self.on_exit)
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        """Also in a forked child, which is no part of its parent's job."""
        if self.membership is not None:
            self.membership.close()
        self.membership = None
        self.leave: Callable[[], object] = bool  # what a clean exit does
        self.claim: Callable[[str], bool] | None = None  # picks the PE that reports, once there is a world
        self.launchers_claim: Callable[[], bool] | None = None  # does so at any time, if the launcher is ours
        self.explain: Callable[[BaseException | None], None] | None = None  # adds the checker's findings to a failure
        self.after_report: Callable[[BaseException | None], None] | None = None  # for the PE that reports a failure
        self.has_abandoned_init = False
        self._status = 0
        self._must_abort = False
        self.find_launcher()

    def find_launcher(self) -> None:
        started_by = self._launcher = launcher()
        self.rank = started_by.rank if started_by else 0
        self.has_peers = started_by is not None and started_by.size > 1  # which end with it, world or no world

    def follow(self, membership: Membership) -> None:
        """From now on this process belongs to that job, and no longer to the last one."""
        if self.membership is not None:
            self.membership.leave()
            self.membership.close()
        self.membership, self.has_peers = membership, self.launchers_claim is not None

    def uninstall(self) -> None:
        atexit.unregister(self.on_exit)
        self._unpatch()
        process_ending.cache_clear()

    def abort(self, status: int) -> NoReturn:
        """End every rank now."""
        status = status % 256 or int(status != 0)  # a failure stays one in the byte that the shell sees
        _drain_output()
        if not self._must_abort and (self.launchers_claim or self._is_bound):  # so that it is not taken for a crash
            self._is_reporter(f"PE {self.rank} ended the job with status {status}", is_shared=False)
        # Open MPI's launcher ends the job at a non-zero exit, and says less about it than about an abort.
        if self.has_peers and not self.launchers_claim and not self._is_under_open_mpi:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MPI's own banner would bury the report
            hydra.unlink_files()
            if (mpi := running_mpi()) is not None:
                mpi.COMM_WORLD.Abort(status)
            hydra.abort_before_mpi(status)
        os._exit(status)

    def end_with(self, error: BaseException) -> None:
        """Report an error that the main thread cannot bring to the top, and end every rank. Any thread may call it."""
        if self._status:
            return
        try:
            if isinstance(error, SystemExit):
                self._on_system_exit(error.code, error.__context__)
            else:
                self._report_error(error, is_shown=False)
        finally:
            self.abort(self._status or 1)

    def on_exit(self) -> None:
        if self._status:
            return
        try:
            if self.has_abandoned_init:
                raise Deadlock(f"deadlock: PE {self.rank} has left in the middle of init, which is collective")
            self.leave()
            if self.membership is not None:
                self.membership.leave()
            if self.has_peers and (mpi := running_mpi()) is not None:
                announce_leaving(mpi.COMM_WORLD.Get_rank())
        except BaseException as error:
            try:
                self._report_error(error, is_shown=False)
            finally:
                self.abort(1)

    @property
    def _is_bound(self) -> bool:
        return self.membership is not None and self.membership.is_bound

    @property
    def _is_under_open_mpi(self) -> bool:
        return self._launcher is not None and self._launcher.name == OPEN_MPI_LAUNCHER

    # The hooks

    def _on_exception(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """It returns, as a hook that wraps it may print only afterwards. torch.distributed's does."""
        if error is getattr(sys, "last_value", None) and not hasattr(sys, "ps1"):
            self._report_error(error, is_shown=False)
        else:
            error.__traceback__ = trimmed(error)
            self._explain(error)
            self._show(kind, error, error.__traceback__)

    def _on_system_exit(self, code: object, context: BaseException | None) -> None:
        if code is None or code == 0 or self._status:
            return
        status = (code % 256 or 1) if isinstance(code, int) else 1
        if has_finalised_mpi():
            self.has_peers = False
        cause = f"PE {self.rank} exited with status {status}, which ends the job"

        def report() -> None:
            if self._must_abort:
                sys.stderr.write(("" if isinstance(code, int) else f"{code}\n") + f"pyshmem: {cause}\n")

        try:
            self._fail(report, None, status, cause, follows_another=isinstance(context, PeerFailed))
        finally:
            self._abort_if_due()

    def _before_joining(self, status: int | None) -> None:
        try:
            if status:
                self._on_system_exit(status, None)
            elif not self._status and (error := uncaught_error()) is not None:  # the program has its own hook
                self._report_error(error, is_shown=True)
        finally:
            self._abort_if_due()

    def _after_joining(self, status: int | None) -> None:
        if status is not None:
            self.on_exit()
        elif has_inherited_mpi():  # mpi4py would finalise the parent's MPI
            exit_without_libraries(self._status)

    # Failing

    def _report_error(self, error: BaseException, is_shown: bool) -> None:
        error.__traceback__ = trimmed(error)
        interrupted = isinstance(error, KeyboardInterrupt)
        is_the_jobs = isinstance(error, Error) and not error.where  # every PE has met it
        heading = f"PE {self.rank} failed, which ends the job"

        def report() -> None:
            if is_shown:
                sys.stderr.write(f"pyshmem: {heading}: {_summary(error)}\n" * self._must_abort)
                return
            sys.stderr.write(f"pyshmem: {heading}\n" * (self._must_abort and not is_the_jobs))
            self._show(type(error), error, error.__traceback__)

        cause = _summary(error) if is_the_jobs else f"{heading}: {_summary(error)}"
        status = 130 if interrupted else 1
        self._fail(report, error, status, cause, interrupted or is_the_jobs, isinstance(error, PeerFailed))

    def _fail(
        self,
        report: Callable[[], object],
        error: BaseException | None,
        status: int,
        cause: str,
        is_shared: bool = False,
        follows_another: bool = False,
    ) -> None:
        self._status = status
        self._must_abort = self.has_peers or self._is_bound or (is_shared and self.membership is not None)
        if self._must_abort:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGINT, signal.SIG_IGN)
            if follows_another:
                time.sleep(_REPORTER_SECONDS)
            _drain_output()
            if not self._is_reporter(cause, is_shared):
                if not self.has_peers:
                    return
                has_work = self.after_report or self.explain or self.launchers_claim
                time.sleep(_REPORTER_SECONDS + (_WRITING_SECONDS if has_work else 0))
                if self.claim is not None:  # otherwise PE 0 was only presumed to have the same error
                    return
        self._explain(error)
        report()
        report_failure(error, cause)
        if self.after_report is not None:
            self.after_report(error)

    def _is_reporter(self, cause: str, is_shared: bool) -> bool:
        if self.launchers_claim is not None:
            return self.launchers_claim()
        if self.membership is not None:
            return self.membership.claim(cause)
        return self.claim(_FAILURE) if self.claim else self.rank == 0 or not is_shared

    def _abort_if_due(self) -> None:
        if self._must_abort:
            self.abort(self._status)

    def _explain(self, error: BaseException | None) -> None:
        if self.explain is not None and not isinstance(error, KeyboardInterrupt):
            self.explain(error)


@cache
def process_ending() -> Ending:
    return Ending()


def _summary(error: BaseException) -> str:
    from traceback import format_exception_only

    return "".join(format_exception_only(error)).rstrip()


def _drain_output() -> None:
    """Flush, and give the launcher a moment to read the pipes: an abort drops what is still in them."""
    import fcntl
    import termios

    deadline = time.monotonic() + 0.3
    for stream, descriptor in ((sys.stdout, 1), (sys.stderr, 2)):
        with suppress(Exception):
            stream.flush()
            while stat.S_ISFIFO(os.fstat(descriptor).st_mode) and launcher() is not None:
                if not any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4))) or time.monotonic() > deadline:
                    break
                time.sleep(0.002)
