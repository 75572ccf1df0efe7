"""Ranks that run one test after another, as pytest sees them."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pytest

from pyshmem.base.settings import read_settings
from pyshmem.base.text import numbered
from pyshmem.errors import SetupError
from pyshmem.jobs.ranks import Ended, Ranks, forward_output
from pyshmem.testing import _messages as messages
from pyshmem.testing._reports import GRACE_SECONDS, Phase, has_cause

_KILL_SECONDS = 2 * GRACE_SECONDS  # after a failure, for a PE that not even a signal gets out of the test's body
_TEARDOWN_SECONDS = 10.0  # after a failure
_PING_SECONDS = 1.0
_MARGIN_SECONDS = 3.0  # the ranks' own timeout has the better report, so it goes first


class Results:
    """What the ranks have said about one test."""

    def __init__(self, n_pes: int, is_live: bool) -> None:
        self.n_pes, self.is_live = n_pes, is_live
        self.phases: list[Phase] = []
        self.done: dict[int, messages.Done] = {}
        self.output: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self.crash = self.rank_error = ""

    @property
    def job_failure(self) -> str:
        return self.crash or ("" if has_cause(self.phases) else self.rank_error)

    @property
    def leaves_ranks_reusable(self) -> bool:
        return len(self.done) == self.n_pes and all(done.is_reusable for done in self.done.values())

    def in_body(self) -> set[int]:
        past = {phase.pe for phase in self.phases if phase.when != "setup" or phase.error}
        return set(range(self.n_pes)) - past - set(self.done)

    def take_output(self, pe: int, stream: str, text: str) -> None:
        if self.is_live:
            forward_output(pe, stream, text)
        else:
            self.output[pe, stream].append(text)

    def text(self, pe: int, stream: str) -> str:
        return "".join(self.output[pe, stream])


class RankPool:
    def __init__(self, n_pes: int, session_start: messages.StartSession, keyboard: int | None) -> None:
        start = Results(n_pes, is_live=False)
        self.ranks = Ranks(n_pes, "pyshmem.testing._worker", start.take_output, keyboard)
        try:
            self.ranks.send_to_all(session_start)
            self._await_start(start)
        except BaseException:
            self.ranks.end()
            raise

    def run(self, request: messages.RunTest, results: Results, on_debugger: Callable[[], None]) -> None:
        """Returns when every rank is done, or when there is no more point in waiting."""
        self.ranks.output = results.take_output
        self.ranks.send_to_all(request)
        watchdog = _Watchdog(results, read_settings(request.settings).timeout)
        while len(results.done) < results.n_pes and not results.crash and not watchdog.has_given_up():
            received = self.ranks.receive(min(_PING_SECONDS, GRACE_SECONDS) / 2)
            if watchdog.is_ping_due():
                self.ranks.send_to_all(messages.Ping())
            if received is not None:
                self._handle(results, watchdog, *received, on_debugger)

    def close(self) -> None:
        self.ranks.output = lambda pe, stream, text: None
        self.ranks.close()

    def _handle(
        self, results: Results, watchdog: _Watchdog, pe: int, message: Any, on_debugger: Callable[[], None]
    ) -> None:
        if isinstance(message, Phase):
            results.phases.append(message)
            if message.error and watchdog.note_failure():
                self.ranks.send_to_all(messages.CancelTest(f"PE {pe} raised {message.error}"))
        elif isinstance(message, messages.Done):
            results.done[pe] = message
        elif isinstance(message, messages.RankError):
            results.rank_error = results.rank_error or message.text
            watchdog.note_failure()
        elif isinstance(message, messages.Heartbeat):
            watchdog.note_heartbeat(pe, message)
        elif isinstance(message, messages.Debugging):
            on_debugger()
        elif isinstance(message, messages.Exit):
            pytest.exit(message.reason, message.status)
        elif isinstance(message, Ended):
            before, fatal, dump = results.text(pe, "stderr").rpartition("Fatal Python error")
            results.crash = message.describe(pe)
            if fatal:
                results.crash += "\n\n" + _users_frames(dump)
                results.output[pe, "stderr"] = [before, fatal, dump.partition("\n")[0]]

    def _await_start(self, start: Results) -> None:
        waiting = set(range(start.n_pes))
        while waiting:
            pe, message = self.ranks.receive(float("inf")) or (0, None)
            if isinstance(message, messages.Ready):
                waiting.discard(pe)
            elif isinstance(message, messages.RankError):
                raise SetupError(message.text, where="")
            elif isinstance(message, Ended):
                said = start.text(pe, "stdout") + start.text(pe, "stderr")
                raise SetupError(f"before any test could run, {message.describe(pe)}\n{said}".strip(), where="")


class _Watchdog:
    """The clocks of one test. The ranks time themselves, but not when they have no world or hold the GIL."""

    def __init__(self, results: Results, timeout: float) -> None:
        self._results, self._timeout = results, timeout
        self._quiet_since = self._last_ping = time.monotonic()
        self._failed_at: float | None = None
        self._progress: dict[int, int] = {}

    def note_failure(self) -> bool:
        """Returns whether it is the first."""
        is_first = self._failed_at is None
        self._failed_at = time.monotonic()
        return is_first

    def note_heartbeat(self, pe: int, heartbeat: messages.Heartbeat) -> None:
        self._timeout = max(self._timeout, heartbeat.timeout)
        if self._progress.get(pe) != heartbeat.progress or heartbeat.is_in_debugger:
            self._progress[pe], self._quiet_since = heartbeat.progress, time.monotonic()
        if heartbeat.is_in_debugger and self._failed_at is not None:
            self._failed_at = time.monotonic()

    def is_ping_due(self) -> bool:
        is_due = time.monotonic() > self._last_ping + _PING_SECONDS
        if is_due:
            self._last_ping = time.monotonic()
        return is_due

    def has_given_up(self) -> bool:
        results, now = self._results, time.monotonic()
        if self._failed_at is not None:
            return now > self._failed_at + (_KILL_SECONDS if results.in_body() else _TEARDOWN_SECONDS)
        if now < self._quiet_since + 1.5 * self._timeout + _MARGIN_SECONDS:
            return False
        late = results.in_body() or set(range(results.n_pes)) - set(results.done)
        results.rank_error = (
            f"Timeout: no progress for {self._timeout:g} s (PYSHMEM_TIMEOUT), and {numbered('PE', late)} did not finish"
            "\nFix: if the test is only slow, raise its timeout setting"
        )
        return True


def _users_frames(dump: str) -> str:
    """faulthandler's stack of the thread that crashed, down to where pytest called the test."""
    lines = re.split(r"^(?:Current thread|Stack) ", dump, flags=re.MULTILINE)[-1].partition("\n\n")[0].splitlines()[1:]
    end = next((index for index, line in enumerate(lines) if "/_pytest/" in line), len(lines))
    return "\n".join(["Its stack, most recent call first:", *lines[:end]])
