import pytest

from pyshmem import host
from pyshmem.session import this_npu, this_pe


@pytest.fixture
def nothing_is_queued(monkeypatch):
    host.aclrtSynchronizeDevice()
    monkeypatch.setattr(this_npu(), "launches_block", False)
    monkeypatch.setattr(this_pe(), "_warned", set())


@pytest.fixture
def settings(monkeypatch):
    return lambda **changes: monkeypatch.setattr(this_pe(), "_settings", this_pe().settings._replace(**changes))
