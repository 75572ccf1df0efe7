"""`pypto_pro`. Its `language` is pyshmem.device.pypto, whose dtypes it has too."""

from typing import Any

from pyshmem.base.missing import unknown_name
from pyshmem.device import pypto as language

__all__ = ["language"]


def __getattr__(name: str) -> Any:
    if name.startswith("DT_"):
        return getattr(language, name)
    raise unknown_name(__name__, name)
