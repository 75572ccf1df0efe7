"""The lower-case ACLSHMEM names of `pyshmem.host`, which `pyshmem` offers too."""

from typing import Any

from pyshmem import host

__all__ = [name for name in dir(host) if name.startswith("aclshmem")]


def __getattr__(name: str) -> Any:
    return getattr(host, name)
