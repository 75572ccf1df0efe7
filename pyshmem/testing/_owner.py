"""Running `pes` tests from plain pytest: keeping pools of ranks, and reporting what happens on them."""

from __future__ import annotations

import os
import sys
import warnings
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.skipping import evaluate_skip_marks

from pyshmem.errors import Error
from pyshmem.jobs import coverage
from pyshmem.jobs.ranks import Ranks
from pyshmem.testing._marker import count_of, key_of, requirements_of
from pyshmem.testing._messages import Done, RecordedWarning, RunTest, StartSession
from pyshmem.testing._pool import RankPool, Results
from pyshmem.testing._reports import leave_scopes, log, merge, shared_tmp_path

MOST_LIVE_RANKS = 24  # in all pools together, unless one test needs more


class Owner:
    """Each count has its own job, so that MPI.COMM_WORLD in a test is exactly the test's PEs."""

    def __init__(self, session: pytest.Session) -> None:
        self._session, self._config = session, session.config
        self._capture: Any = self._config.pluginmanager.getplugin("capturemanager")
        self._is_capturing = self._config.getoption("capture", "no") in ("fd", "sys")
        self._knows_order = not hasattr(self._config, "workerinput")  # pytest-xdist deals tests out as it goes
        self._pools: dict[int, RankPool] = {}
        self._ending: list[Ranks] = []

    def run_test(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        if _is_skipped(item):
            runtestprotocol(item, nextitem=nextitem)
        else:
            self._run_on_ranks(item, nextitem)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        for n_pes in tuple(self._pools):
            if self._knows_order and self._next_use(item, n_pes) is None:
                self._retire(n_pes)

    def _run_on_ranks(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        results = Results(0, is_live=not self._is_capturing)
        try:
            self._try(item, results)
        except (Error, pytest.fail.Exception) as error:  # the latter is how pytest-timeout strikes
            results.crash = f"{type(error).__name__}: {error}"
        finally:
            if not results.leaves_ranks_reusable:
                self._retire(results.n_pes, is_orderly=len(results.done) == results.n_pes)
        reports = merge(item, results.n_pes, results.phases, results.job_failure)
        for report in reports:
            report.sections[:0] = [
                (f"Captured {stream} call (PE {pe})", text)
                for pe, stream in sorted(results.output, key=lambda source: (source[0], source[1] != "stdout"))
                if (text := results.text(pe, stream))
            ]
        leave_scopes(item, nextitem, reports)
        self._relay_extras(item, results)
        log(item, reports)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        try:
            for n_pes in tuple(self._pools):
                self._retire(n_pes)
            for ranks in self._ending:
                ranks.end()
        finally:
            yield

    def _try(self, item: pytest.Item, results: Results) -> None:
        n_pes, settings = requirements_of(item)
        results.n_pes = n_pes
        pool = self._pools.get(n_pes) or self._start(item, n_pes)
        place = self._next_use(item, n_pes) if self._knows_order else None
        following = None if place is None else key_of(self._session.items[place])
        request = RunTest(key_of(item), settings, shared_tmp_path(item), following, self._knows_order and place is None)
        pool.run(request, results, on_debugger=lambda: self._go_live(results))

    def _start(self, item: pytest.Item, n_pes: int) -> RankPool:
        while self._pools and sum(self._pools) + n_pes > MOST_LIVE_RANKS:
            self._retire(max(self._pools, key=lambda count: self._next_use(item, count) or len(self._session.items)))
        first = self._places.get(item, 0) if self._knows_order else 0
        tests = [item, *(self._session.items[place] for place in self._uses.get(n_pes, []) if place >= first)]
        invocation = self._config.invocation_params
        arguments = list(map(str, invocation.args))
        extra = ["--capture=no"] * (self._capture is not None) + ["--no-cov"] * ("no_cov" in self._config.option)
        end = arguments.index("--") if "--" in arguments else len(arguments)
        session_start = StartSession(
            arguments[:end] + extra + arguments[end:],
            [plugin for plugin in invocation.plugins or () if isinstance(plugin, str)],
            invocation.dir,
            list(dict.fromkeys(key_of(test)[0] for test in tests)),
            self._is_capturing,
            coverage.running_configuration(),
        )
        with self._keyboard() as keyboard:
            pool = self._pools[n_pes] = RankPool(n_pes, session_start, keyboard)
        return pool

    def _retire(self, n_pes: int, is_orderly: bool = True) -> None:
        pool = self._pools.pop(n_pes, None)
        if pool is not None:
            self._ending.append(pool.ranks)
            (pool.close if is_orderly else pool.ranks.kill)()

    @cached_property
    def _places(self) -> dict[pytest.Item, int]:
        return {item: place for place, item in enumerate(self._session.items)}

    @cached_property
    def _uses(self) -> dict[int, list[int]]:
        """For each count, the places of its tests in the session."""
        uses: dict[int, list[int]] = {}
        for place, item in enumerate(self._session.items):
            if item.get_closest_marker("pes"):
                with suppress(Error):
                    uses.setdefault(count_of(item), []).append(place)
        return uses

    def _next_use(self, item: pytest.Item, n_pes: int) -> int | None:
        places = self._uses.get(n_pes, [])
        index = bisect_right(places, self._places.get(item, -1))
        return places[index] if index < len(places) else None

    @contextmanager
    def _keyboard(self) -> Iterator[int | None]:
        """The real standard input, which pytest hides while it captures."""
        keyboard = None
        if self._capture is not None:
            self._capture.resume_global_capture()
            self._capture.suspend_global_capture(in_=True)
        with suppress(OSError):
            keyboard = os.dup(0)
        if self._capture is not None:
            self._capture.resume_global_capture()
            self._capture.suspend_global_capture()
        try:
            yield keyboard
        finally:
            if keyboard is not None:
                os.close(keyboard)

    def _go_live(self, results: Results) -> None:
        if not results.is_live:
            results.is_live = True
            print(flush=True)
            for (pe, stream), pieces in results.output.items():
                results.take_output(pe, stream, "".join(pieces))
            results.output.clear()

    def _relay_extras(self, item: pytest.Item, results: Results) -> None:
        """Warnings, subtests and coverage."""
        config, everyone = self._config, [results.done[pe] for pe in sorted(results.done)]
        for recorded in dict.fromkeys(recorded for done in everyone for recorded in done.warnings):
            seen = _warning(recorded)
            item.ihook.pytest_warning_recorded.call_historic(
                kwargs={"warning_message": seen, "nodeid": item.nodeid, "when": "runtest", "location": None}
            )
        for done in everyone:
            coverage.record(done.coverage)
        for data in max(everyone, key=_failed_subtests).subtests if everyone else []:
            report = config.hook.pytest_report_from_serializable(config=config, data=data)
            report.nodeid = item.nodeid
            log(item, [report])


def _is_skipped(item: pytest.Item) -> bool:
    """Whether pytest will stop at the skip markers, so that no rank is needed."""
    try:
        return evaluate_skip_marks(item) is not None
    except (Exception, pytest.fail.Exception):
        return True


def _warning(recorded: RecordedWarning) -> warnings.WarningMessage:
    """Of its own class if this process has that. Importing it might load NumPy or start MPI."""
    kind, text = getattr(sys.modules.get(recorded.module), recorded.category, None), recorded.message
    if not (isinstance(kind, type) and issubclass(kind, Warning)):
        kind, text = Warning, f"{recorded.category}: {text}"
    return warnings.WarningMessage(text, kind, recorded.file, recorded.line)


def _failed_subtests(done: Done) -> int:
    return sum(data["outcome"] == "failed" for data in done.subtests)
