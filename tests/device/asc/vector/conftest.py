import pytest

from pyshmem.base.settings import read_settings
from pyshmem.fabric.pe import this_pe


@pytest.fixture
def on_950(monkeypatch):
    monkeypatch.setattr(this_pe(), "_settings", read_settings({"chip": "950"}))
