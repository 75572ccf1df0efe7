"""ACLSHMEM's own Python package, `shmem`, in which pointers and streams are ints."""

from pyshmem.compat.shmem import core as core
from pyshmem.compat.shmem._pyshmem import *
from pyshmem.compat.shmem._tensors import *
