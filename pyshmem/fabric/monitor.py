"""Finding hangs. Each PE has a monitor thread that answers questions; the first PE's also asks them."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pyshmem.base.settings import Settings
from pyshmem.base.text import numbered
from pyshmem.errors import Deadlock, Error, PeerFailed, Timeout
from pyshmem.fabric.hang_report import Row, deadlock, format_table
from pyshmem.fabric.hidden_errors import HiddenErrors
from pyshmem.fabric.log_exchange import LogExchange
from pyshmem.fabric.mail import Mail
from pyshmem.fabric.status import (
    Activity,
    ServiceThread,
    Status,
    hides_failure,
    soon,
    take_detailed_status,
    take_status,
)
from pyshmem.process.ending import Ending

_TICK = 0.05
_LONGEST_PAUSE = 0.4  # between surveys, while the first PE is stuck
_IDLE_SECONDS, _SEARCH_SECONDS, _LONGEST_REST = 1.0, 0.5, 30.0  # before, of, and between searches for hung polls
_ANSWER_SECONDS = 1.0  # a PE that holds the GIL for longer is taken to be busy
_FAILURE_SECONDS = 1.5  # without progress, after which a failed stream is taken to be the cause


class Monitored(Activity, Protocol):
    under_test: bool
    ending: Ending
    seek_hangs: Callable[[bool], object]
    logs: dict[str, Callable[[], bytes]]
    explain_deadlock: Callable[[Deadlock], Deadlock] | None

    @property
    def settings(self) -> Settings: ...
    def fail(self, error: Error) -> None: ...


class _Question(NamedTuple):
    survey: int
    detailed: bool = False
    verdict: Error | None = None  # the waiters are to withdraw, and raise this once released
    is_last_chance: bool = False  # a wait that can give way is to do so


class _Answer(NamedTuple):
    survey: int
    status: Status


class Monitor(ServiceThread):
    def __init__(self, pe: Monitored, mail: Mail, pes: Sequence[int]) -> None:
        super().__init__(name="pyshmem-monitor", daemon=True)
        self._pe, self._mail, self._pes = pe, mail, pes
        self.log_exchange = LogExchange(pe.number, mail, pe.logs)
        self._stopped = False
        self._survey = 0
        self._answers: dict[int, Status] = {}
        self._progress: dict[int, int] = {}  # each PE's, when last seen
        self._quiet_since = self._next_survey = time.monotonic()
        self._polls = self._parked_polls = 0
        self._own_progress, self._idle_since, self._search_at = -1, 0.0, 0.0
        self._has_shown_table = self._suspects_failure = False
        self.start()

    def fail_everyone(self, error: Error) -> None:
        """End every wait of every PE with this error, from now until finalize."""
        for pe in self._pes:
            self._mail.post(pe, error)

    def stop(self) -> None:
        self._stopped = True
        self._mail.post(self._pe.number, None)
        self.join()

    def run(self) -> None:
        leads = self._pe.number == self._pes[0]
        hidden_errors = HiddenErrors(self._pe.ending)
        while not self._stopped:
            self._read_mail((_TICK if leads else _SEARCH_SECONDS) * self._pe.waits.slowdown)
            self._search()
            if len(self._pes) > 1:
                hidden_errors.look()
            if not leads and hides_failure(self._pe):
                self._mail.post(self._pes[0], "failed")
            if leads and self._pe.waits.failure is None:
                self._watch()
        self._pe.seek_hangs(False)
        self._release()

    # Every PE

    def _search(self) -> None:
        """A PE that is awake and gets nowhere may be polling in vain. A long computation is disturbed ever less."""
        now, progress = time.monotonic(), self._pe.progress
        if progress != self._own_progress:
            self._own_progress, self._idle_since = progress, now
            self._search_at = now + _IDLE_SECONDS * self._pe.waits.slowdown
        if self._parked_polls != self._pe.waits.parked_polls:  # it is finding some, so it goes on
            self._parked_polls = self._pe.waits.parked_polls
            self._search_at = min(now, self._search_at + _SEARCH_SECONDS)
        is_due = now >= self._search_at and not take_status(self._pe).stuck
        self._pe.seek_hangs(is_due)
        if is_due and now >= self._search_at + _SEARCH_SECONDS + (now - self._idle_since) / 16:
            self._search_at = now + min((now - self._idle_since) / 2, _LONGEST_REST)

    def _read_mail(self, seconds: float) -> None:
        for message in self._mail.collect(seconds):
            if isinstance(message, _Question):
                if message.verdict is not None:
                    self._withdraw(message.verdict)
                if message.is_last_chance:
                    self._give_way()
                status = take_detailed_status(self._pe) if message.detailed else take_status(self._pe)
                self._mail.post(self._pes[0], _Answer(message.survey, status))
            elif isinstance(message, _Answer) and message.survey == self._survey:
                self._answers[message.status.pe] = message.status
            elif isinstance(message, Error):
                self._pe.fail(message)
            elif message == "failed":
                self._suspects_failure = True
            elif message == "release":
                self._release()
            else:
                self.log_exchange.receive(message)

    def _give_way(self) -> None:
        if self._pe.device is not None and self._pe.device.give_way():
            self._pe.waits.progress += 1
            self._pe.waits.bell.ring()

    def _withdraw(self, verdict: Error) -> None:
        device = self._pe.device
        cause = device.take_failure() if device is not None else None
        sleepers = [sleeper for sleeper in tuple(self._pe.waits.sleepers.values()) if sleeper.wait.interruptible]
        for sleeper in sleepers:
            sleeper.verdict = cause or verdict
        soon(self._pe, lambda: all(sleeper.withdrawn for sleeper in sleepers), seconds=10)

    def _release(self) -> None:
        for sleeper in tuple(self._pe.waits.sleepers.values()):
            if sleeper.verdict is not None:
                sleeper.released.set()

    # The first PE

    def _watch(self) -> None:
        now, timeout = time.monotonic(), self._pe.settings.timeout
        if self._note_progress({self._pe.number: self._pe.progress}) or now < self._next_survey:
            return
        # No PE can be deadlocked unless this one is stuck. Unless it is, or a stream has failed, a rare look will do.
        own = take_status(self._pe)
        is_urgent, self._suspects_failure = self._suspects_failure or own.stuck or own.hides_failure, False
        if not is_urgent and now < self._next_survey + min(timeout / 4, 5):
            return
        first = self._ask()
        polls = sum(status.polls for status in first.values())
        someone_waits = polls != self._polls or any(status.waiting for status in first.values())
        self._polls = polls
        self._note_progress({pe: status.progress for pe, status in first.items()})
        self._next_survey = time.monotonic() + min((now - self._quiet_since) / 4, _LONGEST_PAUSE)
        if self._all_stuck(first):
            second = self._ask(detailed=True)
            is_certain = self._all_stuck(second) and all(first[pe].progress == second[pe].progress for pe in self._pes)
            if is_certain and not self._moves_at_last():
                self._end_deadlock(second)
        elif now - self._quiet_since > _FAILURE_SECONDS and any(status.hides_failure for status in first.values()):
            self._end_deadlock(first)  # an idle thread, or a PE in another library, keeps it from being certain
        elif now - self._quiet_since > timeout and not self._has_shown_table and (someone_waits or self._pe.under_test):
            self._show_table(timeout)

    def _note_progress(self, progress: dict[int, int]) -> bool:
        moved = any(self._progress.get(pe, count) != count for pe, count in progress.items())
        self._progress |= progress
        if moved:
            self._quiet_since = self._next_survey = time.monotonic()
            self._has_shown_table = False
        return moved

    def _moves_at_last(self) -> bool:
        """Only now may a wait take a set that is not its own: until now, another PE might have led to the right one."""
        return self._note_progress({pe: status.progress for pe, status in self._ask(is_last_chance=True).items()})

    def _ask(
        self, detailed: bool = False, verdict: Error | None = None, is_last_chance: bool = False
    ) -> dict[int, Status]:
        self._survey += 1
        self._answers = {}
        for pe in self._pes:
            self._mail.post(pe, _Question(self._survey, detailed, verdict, is_last_chance))
        deadline = time.monotonic() + _ANSWER_SECONDS * (20 if verdict else 1) + 0.02 * len(self._pes)
        while len(self._answers) < len(self._pes) and not self._stopped and time.monotonic() < deadline:
            self._read_mail(_TICK)
        return self._answers

    def _all_stuck(self, statuses: dict[int, Status]) -> bool:
        return (
            len(statuses) == len(self._pes)
            and all(status.stuck for status in statuses.values())
            and not all(status.left for status in statuses.values())
        )

    def _end_deadlock(self, statuses: dict[int, Status]) -> None:
        failed = [pe for pe, status in statuses.items() if status.has_failed_stream]
        verdict: Error
        if failed:  # the hang only follows from that failure, so its PE raises the real error
            verdict = PeerFailed(f"a stream failed on {numbered('PE', failed)}", where="")
        else:
            verdict = deadlock(
                self._rows(statuses),
                "every PE is waiting or has left, and nothing is in flight",
                fix="give each wait an update that satisfies it and is not overwritten first, "
                "and make every PE reach each collective call",
            )
            verdict = self._explained(verdict)
        self._ask(verdict=verdict)
        for pe in self._pes:
            self._mail.post(pe, "release")

    def _explained(self, error: Deadlock) -> Deadlock:
        """The checker fetches the PEs' journals, which needs this thread to go on reading the mail."""
        explain, results = self._pe.explain_deadlock, [error]
        if explain is not None:
            helper = ServiceThread(target=lambda: results.append(explain(error)), daemon=True)
            helper.start()
            while helper.is_alive():
                self._read_mail(0.002)
        return results[-1]

    def _show_table(self, timeout: float) -> None:
        statuses = self._ask(detailed=True)
        if self._stopped or self._note_progress({pe: status.progress for pe, status in statuses.items()}):
            return
        in_debugger = any(status.in_debugger for status in statuses.values())
        if not in_debugger and self._moves_at_last():
            return
        table = f"no progress for {timeout:g} s (PYSHMEM_TIMEOUT). The waits:\n{format_table(self._rows(statuses))}"
        if not self._pe.under_test:
            self._has_shown_table = True
            sys.stderr.write(f"pyshmem: {table}\nThe job goes on, as something is still running.\n")
            sys.stderr.flush()
        elif in_debugger:
            self._quiet_since = time.monotonic()
        else:
            self.fail_everyone(Timeout(table, fix="if the test is only slow, raise its timeout setting", where=""))

    def _rows(self, statuses: dict[int, Status]) -> list[Row]:
        busy = "does not answer: it is in a call that holds the GIL, is stopped, or is out of reach"
        return [
            row
            for pe in self._pes
            for row in (statuses[pe].rows if pe in statuses else [Row(pe, "host", None, None, busy)])
        ]
