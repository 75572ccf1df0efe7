"""The messages between pytest and its ranks, beside the `Phase` of each test."""

from pathlib import Path
from typing import Any, NamedTuple

from pyshmem.jobs.coverage import Measured
from pyshmem.testing._marker import Key


class StartSession(NamedTuple):
    """How to start a pytest session like the owner's."""

    arguments: list[str]
    plugins: list[str]
    directory: Path
    files: list[str]
    is_capturing: bool
    coverage: bytes | None


class RunTest(NamedTuple):
    test: Key
    settings: dict[str, object]
    tmp_path: Path | None
    following: Key | None  # the test that these ranks are expected to run next
    is_last: bool


class CancelTest(NamedTuple):
    """Another PE has failed. The library says so too, but only to PEs that still share a world with it."""

    reason: str


class Ping(NamedTuple):
    pass


class Heartbeat(NamedTuple):
    progress: int
    timeout: float
    is_in_debugger: bool


class Ready(NamedTuple):
    pass


class RankError(NamedTuple):
    """A failure that is not, or not yet, the outcome of a phase."""

    text: str


class Debugging(NamedTuple):
    """A debugger is about to prompt."""


class Exit(NamedTuple):
    """The test called `pytest.exit`, or raised KeyboardInterrupt."""

    reason: str
    status: int | None


class RecordedWarning(NamedTuple):
    module: str
    category: str
    message: str
    file: str
    line: int


class Done(NamedTuple):
    is_reusable: bool
    warnings: list[RecordedWarning]
    subtests: list[dict[str, Any]]
    coverage: Measured
