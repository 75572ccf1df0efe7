import pytest
from support.small_kernels import observed

from pyshmem.base.settings import read_settings
from pyshmem.session import this_pe


@pytest.fixture
def events():
    """What observers are told while the test runs."""
    with observed() as seen:
        yield seen


@pytest.fixture
def on_950(monkeypatch):
    monkeypatch.setattr(this_pe(), "_settings", read_settings({"chip": "950"}))


@pytest.fixture
def settings_with(monkeypatch):
    """Call it to change some settings of this PE, for the rest of the test."""
    return lambda **changes: monkeypatch.setattr(this_pe(), "_settings", this_pe().settings._replace(**changes))
