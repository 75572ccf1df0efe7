"""The way into the report. Every rank imports this, so the rest is imported only if the setting asks for a report."""

import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from pyshmem.base.settings import TABLE, read_setting
from pyshmem.errors import Error
from pyshmem.location.sites import Site


def is_wanted() -> bool:
    return bool(os.environ.get(TABLE["report"].variable, "").strip())


def begin_report(path: str | None) -> None:
    """This process and its children report to that file from now on. What an earlier run left there is replaced."""
    if path is not None:
        from pyshmem.report import sarif

        os.environ[TABLE["report"].variable] = path
        sarif.add([])


def give_warning(rule: str, text: str, category: type[Warning], sites: Sequence[Site | None]) -> None:
    """The report gets it too, whatever Python's filters do with it. The first site is where it points."""
    if is_wanted():
        from pyshmem.report import entries, sarif

        sarif.add([entries.entry(rule, "warning", text, sites)])
    warnings.warn_explicit(text, category, *(sites[0] or ("?", 0)))


def report_races(findings: Iterable[Any]) -> None:
    if is_wanted():
        from pyshmem.report import entries, sarif

        sarif.add(map(entries.of_finding, findings))


def report_failure(error: BaseException | None, cause: str = "") -> None:
    """The job fails anyway, so a report that cannot be written must not hide why. With no error, give its cause."""
    if is_wanted():
        from pyshmem.report import entries, sarif

        try:
            read_setting("report")  # it may fail before it has read its settings
            sarif.add(entries.of_error(error) if error else [entries.entry("error/exit", "error", cause)])
        except Error as reason:
            sys.stderr.write(f"pyshmem: {reason.args[0]}\n" * (reason.args != (error and error.args)))


def report_status(status: int) -> None:
    """For the process that started a job. A PE that is killed cannot report that itself."""
    if status and is_wanted():
        from pyshmem.report import entries, sarif

        sarif.add_unless_explained(entries.entry("error/exit", "error", f"the job ended with status {status}"))
