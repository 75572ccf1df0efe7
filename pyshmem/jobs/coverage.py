"""Coverage on ranks. They measure as the owner does, and hand over what they saw after each test.

So no data file is written, a crash loses only one test's lines, and pytest-cov and `coverage run` both work.
"""

import pickle
import sys
from typing import Any

Measured = dict[str, list[Any]]  # for each file, its lines or its arcs


def running_configuration() -> bytes | None:
    running = _running()
    return None if running is None else pickle.dumps(running.config)


def record(measured: Measured) -> None:
    running = _running()
    if running is not None and measured:
        data = running.get_data()
        (data.add_arcs if running.config.branch else data.add_lines)(measured)


class CoverageCollector:
    def __init__(self, configuration: bytes) -> None:
        import coverage

        self._coverage = coverage.Coverage(data_file=None, config_file=False)
        config = self._coverage.config = pickle.loads(configuration)
        config.concurrency = ["thread", "greenlet"]  # cores are greenlets, and streams have a thread
        config.core, config.dynamic_context, config.patch, config.parallel = None, None, [], False
        config.disable_warnings = ["no-data-collected", "module-not-imported", "module-not-measured", "no-sysmon"]
        self._coverage.start()

    def take(self) -> Measured:
        data = self._coverage.get_data()
        read = data.arcs if data.has_arcs() else data.lines
        measured: Measured = {file: seen for file in data.measured_files() if (seen := read(file))}
        data.purge_files(list(measured))
        return measured


def _running() -> Any:
    coverage = sys.modules.get("coverage")
    return coverage.Coverage.current() if coverage else None
