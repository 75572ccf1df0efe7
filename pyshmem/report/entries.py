"""What the report says of an error or a warning."""

import os
import re
import sysconfig
from collections.abc import Iterable
from traceback import format_exception_only, walk_tb
from typing import Any, NamedTuple

from pyshmem.errors import CompileError, DataRace, Deadlock, Error
from pyshmem.location.sites import Site, is_users_file

# For an error inside a template, g++ and clang also name the line that uses it.
_COMPILERS_PLACE = re.compile(
    r"^(\S.*?):(\d+):(?:\d+:)? +(?:(?:fatal )?error:|required from here|note: in instantiation)", re.MULTILINE
)


class ReportEntry(NamedTuple):
    rule: str  # as "checker/RAW"
    level: str  # "error" or "warning"
    text: str
    sites: tuple[Site, ...] = ()  # the one to mark comes first


def entry(rule: str, level: str, text: str, sites: Iterable[Site | None] = ()) -> ReportEntry:
    known = dict.fromkeys(site for site in sites if site is not None and site.line > 0)
    return ReportEntry(rule.replace(" ", "-"), level, text, tuple(known))


def of_finding(finding: Any) -> ReportEntry:
    return entry(finding.rule, "error", str(finding), finding.sites)


def of_error(error: BaseException) -> list[ReportEntry]:
    found = list(map(of_finding, error.findings)) if isinstance(error, DataRace) else []
    if found and not isinstance(error, Deadlock):
        return found
    text = "".join(format_exception_only(error)).rstrip().removeprefix("pyshmem.errors.")
    return [entry(f"error/{type(error).__name__}", "error", text, _sites_of(error)), *found]


def _sites_of(error: BaseException) -> Iterable[Site | None]:
    if isinstance(error, Deadlock) and error.waits:  # hosts and streams mostly just wait for the kernel that hangs
        return [row.site for row in sorted(error.waits, key=lambda row: (row.agent == "host", row.agent == "stream"))]
    if isinstance(error, CompileError):
        places = [Site(os.path.abspath(file), int(line)) for file, line in _COMPILERS_PLACE.findall(error.args[0])]
        if places := _users_own(places):
            return places
    if isinstance(error, Error) and (named := re.search(r", at (.+):(\d+)$", error.where)):
        return [Site(named[1], int(named[2]))]  # a C++ line is in no traceback
    frames = [Site(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    return _users_own(frames)[-1:]


def _users_own(sites: Iterable[Site]) -> list[Site]:
    return [site for site in sites if is_users_file(site.file) and not _is_installed(site.file)]


def _is_installed(file: str) -> bool:
    """A line of a library is not one that the user can mend."""
    return file.startswith(("<", "/usr/include/", sysconfig.get_path("stdlib"))) or "-packages/" in file
