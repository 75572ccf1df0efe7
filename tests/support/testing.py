"""For tests of the tools that start ranks: reading pytest's results, and looking for what a job left behind."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

# Starting pytest without the plugins that these tests do not need halves its cost on every rank.
LEAN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pyshmem.testing.plugin"}
LEAN |= {"COLUMNS": "200", "PY_COLORS": "0"}


class Result(NamedTuple):
    outcome: str
    text: str


def read_results(junit):
    results = {}
    for case in ElementTree.parse(junit).iter("testcase"):
        verdicts = [part for part in case if part.tag in ("failure", "error", "skipped")]
        kinds = ["xfailed" if part.get("type") == "pytest.xfail" else part.tag for part in verdicts]
        text = "\n".join(f"{part.get('message', '')}\n{part.text or ''}" for part in case)
        assert case.get("name") not in results, "a test was reported twice"
        results[case.get("name")] = Result("+".join(kinds) or "passed", text)
    return results


def processes_with(variable):
    """The live processes that have inherited this `NAME=value`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if os.fsencode(variable) in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
    return found


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
