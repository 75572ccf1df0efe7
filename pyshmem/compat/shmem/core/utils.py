"""`shmem.core.utils`: the buffer and the errors."""

from pyshmem.compat.shmem._types import AclshmemError, AclshmemInvalid, Buffer

__all__ = ["Buffer", "AclshmemError", "AclshmemInvalid"]
