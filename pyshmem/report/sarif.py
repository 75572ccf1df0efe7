"""The file. Each process adds its entries at once, so the report is whole however the job ends."""

import fcntl
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyshmem.base.files import resolved, write_atomically
from pyshmem.base.process_status import process_status
from pyshmem.base.settings import TABLE
from pyshmem.errors import SetupError
from pyshmem.location.sites import Site
from pyshmem.report.entries import ReportEntry

FORMAT = 1
_VARIABLE = TABLE["report"].variable
_RUN = "_PYSHMEM_REPORT_RUN"  # the path, when the run began, and in which folder. Its processes inherit it
_ROOT = "SRCROOT"


def add(entries: Iterable[ReportEntry]) -> None:
    """An entry with the rule and the lines of an earlier one is left out."""
    with _results() as (results, root):
        known = {_identity(result) for result in results}
        for result in (_result(entry, root) for entry in entries):
            if _identity(result) not in known:
                known.add(_identity(result))
                results.append(result)


def add_unless_explained(entry: ReportEntry) -> None:
    """For a job that has failed, perhaps with no chance to say why."""
    with _results() as (results, root):
        if not any(result["level"] == "error" for result in results):
            results.append(_result(entry, root))


@contextmanager
def _results() -> Iterator[tuple[list[Any], Path]]:
    path, began, root = _this_run()
    try:
        folder = os.open(path.parent, os.O_RDONLY)  # the file itself is replaced, so it cannot hold the lock
    except OSError as error:
        raise SetupError(f"cannot write {str(path)!r}: {error.strerror}") from None
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        is_ours = path.exists() and path.stat().st_mtime >= began
        results = _read_results(path) if is_ours else []
        count = len(results)
        yield results, root
        if len(results) > count or not is_ours:
            write_atomically(path, [json.dumps(_document(results, root), indent=1).encode(), b"\n"])
    finally:
        os.close(folder)


def _read_results(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())["runs"][0]["results"]
    except (ValueError, LookupError, TypeError):
        message = f"cannot add to the report {str(path)!r}: something else has written that file during the run"
        raise SetupError(message, fix="give the report a file of its own", where="") from None


def _this_run() -> tuple[Path, float, Path]:
    """Ranks that a launcher starts together all start before any of them writes, so they need agree on nothing."""
    given = os.environ[_VARIABLE].strip()
    path, began, root = json.loads(os.environ.get(_RUN, '["", 0, ""]'))
    if resolved(given) != path:
        path, began, root = resolved(given), process_status().started_by, os.getcwd()
    os.environ.update({_VARIABLE: path, _RUN: json.dumps([path, began, root])})
    return Path(path), began, Path(root)


def _document(results: list[Any], root: Path) -> dict[str, Any]:
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "pyshmem", "version": version("pyshmem-ascend"), "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "results": results,
        "properties": {"format": FORMAT},
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(entry: ReportEntry, root: Path) -> dict[str, Any]:
    places = [_location(site, root) for site in entry.sites if os.path.isfile(site.file)]
    result = {"ruleId": entry.rule, "level": entry.level, "message": {"text": _as_text(entry.text)}}
    return result | {"locations": places[:1], "relatedLocations": places[1:]}


def _location(site: Site, root: Path) -> dict[str, Any]:
    file = Path(os.path.abspath(site.file))
    artifact = {"uri": file.as_uri()}
    if file.is_relative_to(root):
        artifact = {"uri": quote(os.fsencode(file.relative_to(root))), "uriBaseId": _ROOT}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": site.line}}}


def _as_text(text: str) -> str:
    """In a SARIF message, braces make a placeholder, and `kernel[8](x)` would be a link."""
    return re.sub(r"\[([^][]*)\]\(", r"\\[\1\\](", text.replace("{", "{{").replace("}", "}}"))


def _identity(result: Any) -> str:
    places = sorted(map(json.dumps, result["locations"] + result["relatedLocations"]))
    return json.dumps([result["ruleId"], result["level"], places or result["message"]])
