import pytest
from checking import checker as checker

from pyshmem.fabric.pe import this_pe


@pytest.fixture
def events():
    """What observers are told while the test runs."""
    seen, observers = [], this_pe().observers
    observers.append(record := seen.append)
    yield seen
    observers.remove(record)
