"""`shmem4py.shmem`: pyshmem's own names. The cffi objects beneath shmem4py are not modelled."""

from typing import Any

import pyshmem
from pyshmem.base.missing import MissingName


class _NoCffi:
    def __getattr__(self, name: str) -> Any:
        raise MissingName(f"shmem4py's cffi object {name} is not modelled", fix="pass NumPy arrays")


ffi = lib = _NoCffi()


def __getattr__(name: str) -> Any:
    if name.startswith("_") and not name.startswith("__"):
        raise MissingName(f"{name} is a private part of shmem4py, which is not modelled")
    if name == "__path__":  # this is no package
        raise AttributeError(name)
    return getattr(pyshmem, name)
