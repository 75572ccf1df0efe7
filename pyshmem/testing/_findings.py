"""Failed tests in the report of the run. Warnings reach it from wherever they are given."""

from collections.abc import Generator
from typing import Any

import pytest

from pyshmem.base.settings import read_setting
from pyshmem.errors import Error
from pyshmem.location.sites import Site
from pyshmem.report import entries, sarif
from pyshmem.report.reporting import begin_report

_ENTRIES = "pyshmem_entries"  # on a test's report, which takes them from a rank to the process that logs it


class Findings:
    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        try:
            begin_report(read_setting("report"))
        except Error as error:
            raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, pytest.TestReport, Any]:
        report = yield
        if call.excinfo is not None and report.failed:
            found = entries.of_error(call.excinfo.value)
            setattr(report, _ENTRIES, [(each.rule, each.text, list(map(tuple, each.sites))) for each in found])
        return report

    @pytest.hookimpl
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            file, line, _ = report.location
            test = str(self._root / file), (line or 0) + 1
            found = getattr(report, _ENTRIES, [("error/test", report.longreprtext, [])])
            sarif.add(
                entries.entry(rule, "error", f"{text}\nIn {report.nodeid}", [Site(*site) for site in sites or [test]])
                for rule, text, sites in found
            )

    @pytest.hookimpl
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            site = Site(str(self._root / report.fspath), 1)
            sarif.add([entries.entry("error/collection", "error", report.longreprtext, [site])])
