"""Tests under `mpirun -n 4 pytest`, where every rank runs its own pytest, and all must stay in step."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from pyshmem.errors import Error, PeerFailed
from pyshmem.fabric.job import Job
from pyshmem.fabric.status import ServiceThread
from pyshmem.fabric.waits import Until
from pyshmem.process.mpi import running_mpi
from pyshmem.session import renew_pe, this_pe
from pyshmem.testing._attempt import Attempt
from pyshmem.testing._marker import Requirements, requirements_of
from pyshmem.testing._reports import (
    Phase,
    has_cause,
    leave_scopes,
    local_report,
    log,
    merge,
    passing_report,
    shared_tmp_path,
)

_ABORT_SECONDS = 15.0  # after a failure, for ranks that nothing gets out of an MPI call
_LOOK_SECONDS = 0.2


class OuterJob:
    def __init__(self, config: pytest.Config) -> None:
        job = Job()
        job.assemble()
        assert job.comm is not None
        self._config, self._rank, self._size = config, job.rank, job.size
        self._comm = job.comm.Dup()
        self._phases: list[Phase] = []
        self._rank_error = ""
        self._failed_at: float | None = None
        self._has_notified = False  # it has sent every other rank a message about its failure
        self._is_in_step = True
        this_pe().comm = self._comm.Dup()

    def run_test(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self._phases, self._rank_error, self._failed_at, self._is_in_step = [], "", None, False
        run = self._run_pes_test if item.get_closest_marker("pes") else self._run_mpi_test
        log(item, run(item, nextitem))
        self._is_in_step = True
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def pytest_unconfigure(self) -> None:
        """Let every rank print its summary, before the first to exit with a failure ends the job."""
        if self._is_in_step and running_mpi() is not None:
            sys.stdout.flush()
            ending = renew_pe().ending
            self._wait_for_all()
            ending.has_peers = False

    def _run_pes_test(self, item: pytest.Item, nextitem: pytest.Item | None) -> list[pytest.TestReport]:
        """On the first ranks, in a world of its own."""
        asked = pytest.CallInfo.from_call(lambda: self._requirements(item), "setup")
        if asked.excinfo is not None:
            reports = [local_report(item, asked), passing_report(item, "teardown")]
            leave_scopes(item, nextitem, reports)
            return reports
        n_pes, settings = asked.result
        is_member, standing = self._rank < n_pes, this_pe().comm
        renew_pe()
        tmp_path = self._comm.bcast(shared_tmp_path(item) if self._rank == 0 else None)
        comm: Any = self._comm.Split(int(is_member), self._rank)
        with self._watched(item):
            if is_member:
                Attempt(item, self._rank, tmp_path, self._tell).run_in_fresh_world(nextitem, comm, settings)
            self._wait_for_all()
        phases, job_failure = self._gather()
        if not has_cause(phases) and not job_failure:  # otherwise a call may still be pending on it
            comm.Free()
        renew_pe().comm = standing
        reports = merge(item, n_pes, phases, job_failure)
        if not is_member:
            leave_scopes(item, nextitem, reports)
        return reports

    def _run_mpi_test(self, item: pytest.Item, nextitem: pytest.Item | None) -> list[pytest.TestReport]:
        """On every rank, in whatever world the tests keep. Only a failure replaces that."""
        pe = this_pe()
        with self._watched(item):
            Attempt(item, self._rank, None, self._tell).run(nextitem)
            self._wait_for_all()
        pe.under_test, pe.on_failure = False, None
        phases, job_failure = self._gather()
        if not job_failure and not any(phase.error for phase in phases):
            return merge(item, self._size, self._phases)
        renew_pe().comm = self._comm.Dup()
        return merge(item, self._size, phases, job_failure)

    def _requirements(self, item: pytest.Item) -> Requirements:
        required = requirements_of(item)
        if required.n_pes > self._size:
            reason = f"it needs {required.n_pes} PEs, but mpirun started {self._size} ranks"
            raise pytest.skip.Exception(reason, _use_item_location=True)
        return required

    def _tell(self, news: Phase | Error) -> None:
        if isinstance(news, Phase):
            self._phases.append(news)
        else:
            self._rank_error = f"{type(news).__name__}: {news}"
        if self._failed_at is None and (self._rank_error or has_cause(self._phases)):
            self._failed_at = time.monotonic()

    def _wait_for_all(self) -> None:
        """Without burning a CPU. A PE that waits for this one in the library gets its report."""
        request, pe = self._comm.Ibarrier(), this_pe()
        if pe.world is not None:
            wait = Until("has left: it has finished the test", request.Test)
            wait.leaving, wait.interruptible = True, False
            pe.waits.block(wait)
        began = time.monotonic()
        while not request.Test():
            time.sleep(min((time.monotonic() - began) / 8, 0.02))

    def _gather(self) -> tuple[list[Phase], str]:
        everyones = self._comm.allgather((self._phases, self._rank_error, self._has_notified))
        for rank, (_, _, has_notified) in enumerate(everyones):
            if has_notified and rank != self._rank:
                self._comm.recv(source=rank)
        phases = [phase for of_rank, _, _ in everyones for phase in of_rank]
        return phases, "" if has_cause(phases) else next((error for _, error, _ in everyones if error), "")

    @contextmanager
    def _watched(self, item: pytest.Item) -> Iterator[None]:
        self._has_notified = False
        is_over = threading.Event()

        def watch() -> None:
            while not is_over.wait(_LOOK_SECONDS):
                self._look(item)

        thread = ServiceThread(target=watch, name="pyshmem-watchdog", daemon=True)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()

    def _look(self, item: pytest.Item) -> None:
        """The library tells of a failure too, but only to ranks that share a world at that moment."""
        mpi, pe = running_mpi(), this_pe()
        if mpi is not None and mpi.Query_thread() == mpi.THREAD_MULTIPLE:
            if self._failed_at is not None and not self._has_notified:
                self._has_notified = True
                for rank in set(range(self._size)) - {self._rank}:
                    self._comm.send(None, rank)
            if pe.under_test and self._comm.iprobe():
                pe.fail(PeerFailed("the test has failed on another rank", where=""))
        if self._failed_at is not None and time.monotonic() > self._failed_at + _ABORT_SECONDS:
            self._abort(item)

    def _abort(self, item: pytest.Item) -> None:
        capture: Any = self._config.pluginmanager.getplugin("capturemanager")
        if capture is not None:
            capture.suspend_global_capture()
        cause = "\n".join(report.longreprtext for report in merge(item, self._size, self._phases, self._rank_error))
        text = (
            f"\nFAILED {item.nodeid}\n{cause}\npyshmem: {_ABORT_SECONDS:g} s after this failure, another rank is still "
            "in the test, probably in an MPI call. That ends the job.\n"
        )
        os.write(1, text.encode(errors="replace"))
        this_pe().ending.abort(1)
