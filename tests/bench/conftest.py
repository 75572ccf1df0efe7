import sys

import pytest


@pytest.fixture
def empty_folder(tmp_path_factory, monkeypatch):
    """The current directory, from which a benchmark may import the module `mine`."""
    folder = tmp_path_factory.mktemp("mine")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield folder
    sys.modules.pop("mine", None)
