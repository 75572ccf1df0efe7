import warnings

import pytest

from pyshmem.errors import KernelWarning
from pyshmem.session import renew_pe


@pytest.fixture
def settings(monkeypatch):
    """Call it with settings, for a fresh PE that has them. A warning that the test does not expect fails it."""

    def use(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"PYSHMEM_{name.upper()}", str(value))
        renew_pe()

    with warnings.catch_warnings():
        warnings.simplefilter("error", KernelWarning)
        yield use
    monkeypatch.undo()
    renew_pe()
