"""A fixture for folders whose tests all run under the checker. Their conftest.py imports it."""

import pytest

from pyshmem.session import this_session


@pytest.fixture(autouse=True)
def checker():
    """Every test runs under the race checker. It starts no world, so these tests need no MPI."""
    session = this_session()
    usual = session.pe.settings.check
    session.use_checker("1")
    try:
        yield session.checker
        session.checker.check()
    finally:
        session.use_checker(usual)
