"""`--pyshmem-seeds N`: each test once for each seed. Ranks get the option too, so this runs on them as well."""

import os
import re
import shlex
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from pyshmem.base.settings import TABLE

_FIXTURE, _VARIABLE = "_pyshmem_seed", TABLE["seed"].variable
_SEEDED_ID = re.compile(r"(.*)([-\[])seed(\d+)\]", re.DOTALL)


class Seeds:
    def __init__(self, count: int) -> None:
        self._seeds = range(1, count + 1)

    @pytest.hookimpl(wrapper=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None]:
        """The seed comes last in a test's id. A test whose marker gives a seed keeps it."""
        yield
        if not any("seed" in marker.kwargs for marker in metafunc.definition.iter_markers("pes")):
            metafunc.parametrize(_FIXTURE, self._seeds, indirect=True, ids=[f"seed{seed}" for seed in self._seeds])

    @pytest.fixture(name=_FIXTURE, autouse=True)
    def _seed(self, request: pytest.FixtureRequest) -> Iterator[None]:
        """The variable is for the worlds and processes that the test starts; a PE that exists is told directly."""
        if not hasattr(request, "param"):
            yield
            return
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(_VARIABLE, str(request.param))
            _reseed(request.param)
            yield
        _reseed(None)

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        failed: dict[str, dict[str, None]] = {}  # seeds, by test
        for report in terminalreporter.getreports("failed") + terminalreporter.getreports("error"):
            file, _, name = report.nodeid.partition("::")  # the file is named from the root, not from here
            file = os.path.relpath(config.rootpath / file, config.invocation_params.dir)
            if found := _SEEDED_ID.fullmatch(f"{file}::{name}"):
                failed.setdefault(found[1] + "]" * (found[2] == "-"), {})[found[3]] = None
        if failed:
            terminalreporter.section("pyshmem seeds")
        options = " --pyshmem-compat" * config.getoption("pyshmem_compat")
        for test, found_seeds in failed.items():
            seeds = sorted(found_seeds, key=int)
            terminalreporter.line(f"{test} failed with seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}. To replay:")
            terminalreporter.line(f"  {_VARIABLE}={seeds[0]} pytest{options} {shlex.quote(test)}")


def _reseed(seed: int | None) -> None:
    if module := sys.modules.get("pyshmem.session"):
        session = module.this_session()
        session.complete_transfers()
        session.use_seed(seed)
