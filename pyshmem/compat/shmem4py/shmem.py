"""`shmem4py.shmem`: pyshmem's NumPy API. The cffi objects beneath shmem4py are not modelled."""

# ruff: noqa: F403

from typing import Any

from pyshmem.base.missing import MissingName
from pyshmem.host._numpy.arrays import *
from pyshmem.host._numpy.atomics import *
from pyshmem.host._numpy.collectives import *
from pyshmem.host._numpy.library import *
from pyshmem.host._numpy.locks import *
from pyshmem.host._numpy.signals import *
from pyshmem.host._numpy.teams import *
from pyshmem.host._numpy.transfers import *
from pyshmem.host._numpy.waits import *
from pyshmem.host._numpy.world import *


class _NoCffi:
    def __getattr__(self, name: str) -> Any:
        raise MissingName(f"shmem4py's cffi object {name} is not modelled", fix="pass NumPy arrays")


ffi = lib = _NoCffi()


def __getattr__(name: str) -> Any:
    if name.startswith("_") and not name.startswith("__"):
        raise MissingName(f"{name} is a private part of shmem4py, which is not modelled")
    raise AttributeError(f"module 'shmem4py.shmem' has no attribute {name!r}")
