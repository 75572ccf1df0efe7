import warnings

import pytest

from pyshmem.errors import KernelWarning
from pyshmem.session import renew_pe


@pytest.fixture(autouse=True)
def fresh_pe():
    """A PE that has read no settings and given no warnings. A warning that a test does not expect fails it."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", KernelWarning)
        yield renew_pe()
    renew_pe()
