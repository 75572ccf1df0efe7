"""Shorthand for tests of the hardware rules."""

import re
import warnings
from contextlib import contextmanager
from functools import wraps

import pytest

from pyshmem.errors import HardwareWarning


@contextmanager
def breaks(*rules):
    """The block draws warnings of exactly these rules: of none, if none is given. It yields the warnings."""
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        yield seen
    texts = [str(warning.message) for warning in seen if warning.category is HardwareWarning]
    assert {re.search(r" \[([\w-]+)\] \(", text)[1] for text in texts} == set(rules), texts


def twins(*rules):
    """Runs a test as written and as repaired: it takes `fixed`, and must break the rules only if that is false."""

    def decorate(test):
        @wraps(test)
        def both(*args, fixed, **named):
            with breaks(*() if fixed else rules):
                test(*args, fixed=fixed, **named)

        return pytest.mark.parametrize("fixed", [False, True], ids=["faulty", "repaired"])(both)

    return decorate
