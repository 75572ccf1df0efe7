"""ACLSHMEM's own Python package, `shmem`, in which pointers and streams are ints."""

from pyshmem.base.missing import no_other_names
from pyshmem.compat.shmem import _pyshmem, construct_tensor, core
from pyshmem.compat.shmem._pyshmem import *
from pyshmem.compat.shmem.construct_tensor import *

__all__ = ["core"]
__all__ += _pyshmem.__all__
__all__ += construct_tensor.__all__
__getattr__ = no_other_names(__name__)
