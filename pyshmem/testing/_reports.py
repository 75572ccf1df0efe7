"""Making one test's reports out of every PE's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pytest
from _pytest.skipping import evaluate_xfail_marks

from pyshmem.base.text import numbered
from pyshmem.errors import CollectiveMismatch, DataRace, Deadlock, Error, PeerFailed, Timeout

GRACE_SECONDS = 1.5  # how long the other PEs may go on after one has failed
_MOST_OTHERS = 8
When = Literal["setup", "call", "teardown"]


class Phase(NamedTuple):
    """How setup, call or teardown went on one PE."""

    pe: int
    when: str
    outcome: str
    report: dict[str, Any]
    moment: float
    error: str  # one line; empty if nothing was raised
    is_secondary: bool  # the error only says that another PE failed
    may_be_secondary: bool  # another PE's earlier failure would explain it


def phase_of(
    config: pytest.Config, report: pytest.TestReport, pe: int, error: BaseException | None, moment: float
) -> Phase:
    data = config.hook.pytest_report_to_serializable(config=config, report=report)
    data["user_properties"] = [(name, _plain(value)) for name, value in data["user_properties"]]
    line = ""
    if error is not None:
        crash = getattr(report.longrepr, "reprcrash", None)
        line = (crash.message.partition("\n")[0] if crash else "") or type(error).__name__
    if report.when == "teardown" and isinstance(error, DataRace):  # the body's fault, found as its world closed
        return Phase(pe, "call", report.outcome, data | {"when": "call"}, moment, line, False, True)
    follows = Error if report.when == "teardown" else (CollectiveMismatch, Deadlock, Timeout)
    is_secondary = isinstance(error, PeerFailed)
    return Phase(pe, report.when, report.outcome, data, moment, line, is_secondary, isinstance(error, follows))


def local_report(item: pytest.Item, call: pytest.CallInfo[Any]) -> pytest.TestReport:
    """A report of something that happened in this process. Other plugins are not asked: they saw no setup here."""
    return pytest.TestReport.from_item_and_call(item, call)


def failure_report(item: pytest.Item, when: When, text: str) -> pytest.TestReport:
    """A failure that has no traceback to show. An xfail marker covers it, unless that expects a certain exception."""
    report = local_report(item, pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), when))
    expected = evaluate_xfail_marks(item)
    if expected and expected.raises is None and when == "call" and not item.config.getoption("runxfail"):
        report.outcome, report.wasxfail = "skipped", expected.reason
    return report


def passing_report(item: pytest.Item, when: When) -> pytest.TestReport:
    return local_report(item, pytest.CallInfo.from_call(lambda: None, when))


def has_cause(phases: Iterable[Phase]) -> bool:
    """Whether some PE has failed in its own right."""
    return any(phase.error and not phase.is_secondary for phase in phases)


def merge(item: pytest.Item, n_pes: int, phases: Sequence[Phase], job_failure: str = "") -> list[pytest.TestReport]:
    """The reports to log. `job_failure` is one that no PE could report, such as a crash."""
    raised = sorted((phase for phase in phases if phase.error), key=lambda phase: (phase.is_secondary, phase.moment))
    causes = raised[:1] + [phase for phase in raised[1:] if not phase.is_secondary and not phase.may_be_secondary]
    if job_failure:
        causes = [phase for phase in causes if not phase.is_secondary]
    reports: list[pytest.TestReport] = []
    for when in ("setup", "call", "teardown"):
        if when == "call" and not reports[0].passed:
            continue
        present = sorted((phase for phase in phases if phase.when == when), key=lambda phase: phase.pe)
        here = sorted((phase for phase in causes if phase.when == when), key=lambda phase: phase.outcome != "failed")
        quiet = [phase for phase in present if not phase.error]
        # A crash counts against the test itself, unless that has been reported as failed already.
        is_due = when == "call" or (when == "teardown" and not any(report.failed for report in reports))
        if job_failure and is_due and not any(phase.outcome == "failed" for phase in here):
            report, job_failure = failure_report(item, when, job_failure), ""
        elif here:
            report = _restored(item, here[0])
            _attribute(report, n_pes, here[0], [phase for phase in here if phase.outcome == "failed"])
        elif quiet:
            report = _restored(item, min(quiet, key=lambda phase: phase.outcome != "failed"))
        else:
            report = passing_report(item, when)
        report.duration = max((phase.report["duration"] for phase in present), default=0.0)
        latest = {phase.pe: phase for phase in phases if phase.when == when or phase.when == "setup"}
        report.sections = [
            (f"{title} (PE {pe})", text) for pe in sorted(latest) for title, text in latest[pe].report["sections"]
        ]
        reports.append(report)
    return reports


def log(item: pytest.Item, reports: Iterable[pytest.TestReport]) -> None:
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)


def shared_tmp_path(item: pytest.Item) -> Path | None:
    """A directory for every PE's `tmp_path`, if the test can ask for one."""
    factory = getattr(item.config, "_tmp_path_factory", None)
    if factory is None or not {"tmp_path", "tmp_path_factory", "request"} & set(getattr(item, "fixturenames", ())):
        return None
    return Path(factory.mktemp(re.sub(r"\W", "_", item.name)[:30]))


def leave_scopes(item: pytest.Item, nextitem: pytest.Item | None, reports: list[pytest.TestReport]) -> None:
    """The test ran elsewhere, but this process may hold fixtures of earlier tests whose scope ends with it."""
    call = pytest.CallInfo.from_call(
        lambda: item.session._setupstate.teardown_exact(nextitem),
        "teardown",
        reraise=(pytest.exit.Exception, KeyboardInterrupt),
    )
    if call.excinfo is not None:
        reports[-1] = local_report(item, call)


def _restored(item: pytest.Item, phase: Phase) -> pytest.TestReport:
    config = item.config
    report: pytest.TestReport = config.hook.pytest_report_from_serializable(config=config, data=dict(phase.report))
    report.nodeid, report.location = item.nodeid, item.location
    return report


def _attribute(report: pytest.TestReport, n_pes: int, shown: Phase, failed: list[Phase]) -> None:
    """Say whose traceback this is, and how the other PEs failed."""
    if not report.failed:
        return
    others: dict[str, list[int]] = {}
    for phase in sorted(failed[1:], key=lambda phase: phase.pe):
        others.setdefault(phase.error, []).append(phase.pe)
    lines = [f"{numbered('PE', pes)} also failed: {error}" for error, pes in others.items()]
    if len(lines) > _MOST_OTHERS:
        lines[_MOST_OTHERS:] = [f"... and {len(lines) - _MOST_OTHERS} more"]
    text = "\n".join([f"The traceback is from PE {shown.pe} of {n_pes}.", *lines])
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection(f"PE {shown.pe} failed", text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n{text}"


def _plain(value: object) -> object:
    return value if type(value) in (int, float, bool, str, type(None)) else str(value)
