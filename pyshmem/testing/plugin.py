"""The pytest plugin. Every pytest run loads it, so it imports the rest only when a test has the marker."""

import os
from argparse import ArgumentTypeError
from typing import Any

import pytest

_RUNNER = "pyshmem-pes"  # the plugin that runs marked tests in this process


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("pyshmem").addoption(
        "--pyshmem-compat",
        action="store_true",
        help="make asc, shmem and torch_npu importable, and map torch's npu device to the CPU; turns the checker on",
    )
    parser.getgroup("pyshmem").addoption(
        "--pyshmem-seeds",
        type=_seed_count,
        metavar="N",
        help="repeat each test under the hostile schedules of seeds 1 to N, and say how to replay those that fail",
    )


def _seed_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 6 and int(text)):
        raise ArgumentTypeError(f"it must be a number from 1 to 99999, not {text!r}")
    return int(text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may import `asc` too. Ranks start with the same arguments, so they pass here as well."""
    if early_config.known_args_namespace.pyshmem_compat:
        from pyshmem import compat

        compat.enable()
        if not os.environ.get("PYSHMEM_CHECK", "").strip():
            os.environ["PYSHMEM_CHECK"] = "1"
            early_config.add_cleanup(lambda: os.environ.update(PYSHMEM_CHECK=""))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "pes(*counts, **settings): run the test on that many real ranks, once for each count (pyshmem)."
    )
    if config.getoption("pyshmem_compat", None):
        config.addinivalue_line("markers", "soc(*chips): the chips that a PyPTO test is for; it selects nothing here.")
    if count := config.getoption("pyshmem_seeds", None):
        from pyshmem.testing._seeds import Seeds

        config.pluginmanager.register(Seeds(count), "pyshmem-seeds")
    if os.environ.get("PYSHMEM_REPORT", "").strip():
        from pyshmem.testing._findings import Findings

        config.pluginmanager.register(Findings(config), "pyshmem-findings")


@pytest.fixture
def _pyshmem_pes() -> None:
    """Holds the count of a `pes` test."""


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.definition.get_closest_marker("pes"):
        from pyshmem.errors import Error
        from pyshmem.testing._marker import COUNT, counts_of

        try:
            counts = counts_of(metafunc.definition)
        except Error:
            return  # it fails this test when it runs, rather than the whole collection now
        metafunc.fixturenames.append(COUNT)
        metafunc.parametrize(COUNT, counts, ids=[f"{count}pes" for count in counts])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if not (item.get_closest_marker("pes") or _is_our_mpi_test(item)) or item.config.getoption("setupplan", False):
        return None
    plugins = item.config.pluginmanager
    runner: Any = plugins.getplugin(_RUNNER)
    if runner is None:
        if _is_one_of_several_ranks():
            from pyshmem.testing._outer import OuterJob

            runner = OuterJob(item.config)
        else:
            from pyshmem.testing._owner import Owner

            runner = Owner(item.session)
        plugins.register(runner, _RUNNER)
    runner.run_test(item, nextitem)
    return True


def _is_our_mpi_test(item: pytest.Item) -> bool:
    """A pytest-mpi test in a file that names pyshmem. Every rank must give the same answer, whatever it has run."""
    return (
        item.get_closest_marker("mpi") is not None
        and (item.config.getoption("with_mpi", False) or item.config.getoption("only_mpi", False))
        and _is_one_of_several_ranks()
        and b"pyshmem" in item.path.read_bytes()
    )


def _is_one_of_several_ranks() -> bool:
    from pyshmem.process.mpi import launcher

    started_by = launcher()
    return started_by is not None and started_by.size > 1
