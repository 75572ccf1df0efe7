"""Ending the whole job when one PE fails, with one report. MPI by itself would hang.

It hooks uncaught exceptions and the exit. Only a process that is about to abort ignores SIGINT and closes stderr.
"""

import atexit
import fcntl
import os
import signal
import stat
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import TracebackType
from typing import NoReturn

from pyshmem.base.tracebacks import trimmed
from pyshmem.errors import Error, PeerFailed
from pyshmem.process import hydra
from pyshmem.process.exit_status import watch_exit_status
from pyshmem.process.leavers import announce_leaving
from pyshmem.process.mpi import OPEN_MPI_LAUNCHER, has_finalised_mpi, launcher, running_mpi
from pyshmem.process.patching import all_of, patch

_REPORTER_SECONDS = 2.0  # how long a PE leaves to the one that reports
_WRITING_SECONDS = 300.0  # and how much longer, if that one has a file to write


class Ending:
    """The process's hooks. They outlive any one world, as a failure after finalize must end the job too."""

    def __init__(self) -> None:
        started_by = self._launcher = launcher()
        self.rank = started_by.rank if started_by else 0
        self.has_peers = started_by is not None and started_by.size > 1
        self.claim: Callable[[str], bool] | None = None  # picks the PE that reports, once there is a world
        self.leave: Callable[[], object] = bool  # what a clean exit does
        self.explain: Callable[[BaseException | None], None] | None = None  # adds the checker's findings to a failure
        self.after_report: Callable[[BaseException | None], None] | None = None  # for the PE that reports a failure
        self._pid = os.getpid()
        self._has_failed = False
        self._show = sys.excepthook
        self._unpatch = all_of(patch(sys, excepthook=self._on_exception), watch_exit_status(self._on_system_exit))
        atexit.register(self.on_exit)

    def uninstall(self) -> None:
        atexit.unregister(self.on_exit)
        self._unpatch()
        process_ending.cache_clear()

    def abort(self, status: int) -> NoReturn:
        """End every rank now."""
        status = status % 256 or int(status != 0)  # a failure stays one in the byte that the shell sees
        _drain_output()
        mpi = running_mpi()
        # Open MPI's launcher ends the job at a non-zero exit, and says less about it than about an abort.
        if self.has_peers and not (self._launcher and self._launcher.name == OPEN_MPI_LAUNCHER):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MPI's own banner would bury the report
            hydra.unlink_shared_memory()
            hydra.unlink_topology_file()
            if mpi is not None:
                mpi.COMM_WORLD.Abort(status)
            hydra.abort_before_mpi(status)
        os._exit(status)

    def _on_exception(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        trace = error.__traceback__ = trimmed(error)
        if os.getpid() != self._pid or not self.has_peers:
            self._has_failed = not hasattr(sys, "ps1")  # a prompt outlives its errors
            self._explain(error)
            self._show(kind, error, trace)
            if self._has_failed:
                self._after_report(error)
            return

        is_the_jobs = isinstance(error, Error) and not error.where  # every PE has met it

        def report() -> None:
            if not is_the_jobs:
                sys.stderr.write(f"pyshmem: PE {self.rank} failed, which ends the job\n")
            self._show(kind, error, trace)

        if isinstance(error, PeerFailed):
            time.sleep(_REPORTER_SECONDS)
        interrupted = isinstance(error, KeyboardInterrupt)
        self._end_job(report, error, 130 if interrupted else 1, is_shared=interrupted or is_the_jobs)

    def _on_system_exit(self, code: object) -> None:
        if code is None or code == 0 or os.getpid() != self._pid:
            return
        self._has_failed = True
        if self.has_peers and not has_finalised_mpi():
            status = (code % 256 or 1) if isinstance(code, int) else 1
            text = "" if isinstance(code, int) else f"{code}\n"
            text += f"pyshmem: PE {self.rank} exited with status {status}, which ends the job\n"
            self._end_job(lambda: sys.stderr.write(text), None, status)
        self._explain(None)
        self._after_report(None)

    def on_exit(self) -> None:
        if self._has_failed or os.getpid() != self._pid:
            return
        try:
            self.leave()
            if self.has_peers and (mpi := running_mpi()) is not None:
                announce_leaving(mpi.COMM_WORLD.Get_rank())
        except BaseException as error:
            self._on_exception(type(error), error, error.__traceback__)
            self.abort(1)

    def _end_job(
        self, report: Callable[[], object], error: BaseException | None, status: int, is_shared: bool = False
    ) -> NoReturn:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            if self.claim("the failure that ends the job") if self.claim else self.rank == 0 or not is_shared:
                self._explain(error)
                report()
                self._after_report(error)
            else:
                _drain_output()
                time.sleep(_REPORTER_SECONDS + (_WRITING_SECONDS if self.after_report or self.explain else 0))
        finally:
            self.abort(status)

    def _explain(self, error: BaseException | None) -> None:
        if self.explain is not None and os.getpid() == self._pid and not isinstance(error, KeyboardInterrupt):
            self.explain(error)

    def _after_report(self, error: BaseException | None) -> None:
        if self.after_report is not None and os.getpid() == self._pid:
            self.after_report(error)


@cache
def process_ending() -> Ending:
    return Ending()


def _drain_output() -> None:
    """Flush, and give the launcher a moment to read the pipes: an abort drops what is still in them."""
    deadline = time.monotonic() + 0.3
    for stream, descriptor in ((sys.stdout, 1), (sys.stderr, 2)):
        with suppress(Exception):
            stream.flush()
            while stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                if not any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4))) or time.monotonic() > deadline:
                    break
                time.sleep(0.002)
