"""ACLSHMEM's own Python package, `shmem`, in which pointers and streams are ints."""

from pyshmem.compat.shmem import _pyshmem, _tensors, core
from pyshmem.compat.shmem._pyshmem import *
from pyshmem.compat.shmem._tensors import *

__all__ = ["core"]
__all__ += _pyshmem.__all__
__all__ += _tensors.__all__
