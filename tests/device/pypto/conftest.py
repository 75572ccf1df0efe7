import pytest
from support.checking import checker as checker

from pyshmem.session import this_pe


@pytest.fixture(autouse=True)
def warn_afresh(monkeypatch):
    """A line warns only once, and several tests run the same lines."""
    monkeypatch.setattr(this_pe(), "_warned", set())
