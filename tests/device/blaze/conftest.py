import pytest
from checking import checker as checker

from pyshmem.fabric.pe import this_pe


@pytest.fixture
def events():
    """What observers are told while the test runs."""
    seen, pe = [], this_pe()
    pe.observe(seen.append)
    yield seen
    pe.stop_observing(seen.append)
