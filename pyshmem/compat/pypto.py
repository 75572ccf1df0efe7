"""The one name of `pypto` that PyPTO Pro's programs use. Its tensor-level front end is not modelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyshmem.base.missing import MissingName

__all__ = ["options"]


@contextmanager
def options(**compiler_options: Any) -> Iterator[None]:
    """As a decorator or a `with`. The options tune the compiler, and nothing is compiled here."""
    yield


def __getattr__(name: str) -> Any:
    raise MissingName(f"pypto.{name} is not modelled", fix="write the kernel with pypto_pro.language")
