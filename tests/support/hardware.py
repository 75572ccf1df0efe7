"""Shorthand for tests of the hardware rules."""

import re
import warnings
from contextlib import contextmanager

from pyshmem.errors import HardwareWarning


@contextmanager
def breaks(*rules):
    """The block draws warnings of exactly these rules: of none, if none is given. It yields the warnings."""
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        yield seen
    texts = [str(warning.message) for warning in seen if warning.category is HardwareWarning]
    assert {re.search(r" \[([\w-]+)\] \(", text)[1] for text in texts} == set(rules), texts
