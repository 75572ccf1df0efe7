"""A fixture for folders whose tests all run under the checker. Their conftest.py imports it."""

import pytest

from pyshmem.fabric.pe import this_pe


@pytest.fixture(autouse=True)
def checker():
    """Every test runs under the race checker. Turning it on by a setting would need a world, and so MPI."""
    pe = this_pe()
    usual = pe.settings.check
    pe.use_checker("1")
    try:
        yield pe.checker
        pe.checker.check()
    finally:
        pe.use_checker(usual)
