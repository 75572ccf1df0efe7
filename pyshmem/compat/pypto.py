"""The one name of `pypto` that PyPTO Pro's programs use. Its tensor-level front end is not modelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

__all__ = ["options"]


@contextmanager
def options(**compiler_options: Any) -> Iterator[None]:
    """As a decorator or a `with`. The options tune the compiler, and nothing is compiled here."""
    yield
