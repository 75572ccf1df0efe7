"""`pypto_pro.language.parser`. Nothing is parsed here, so it has only the errors that programs catch."""

from typing import Any

from pyshmem.base.missing import MissingName
from pyshmem.compat.pypto_pro.parser import diagnostics

__all__ = ["diagnostics"]


def __getattr__(name: str) -> Any:
    raise MissingName(f"pypto_pro.language.parser.{name} is not modelled", fix="use pl.jit")
