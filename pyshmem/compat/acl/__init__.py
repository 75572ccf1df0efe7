"""CANN's Python module `acl`: the runtime, its memory and its streams. Pointers and streams are ints."""

from typing import Any

from pyshmem import host
from pyshmem.base.missing import MissingName
from pyshmem.compat.acl import rt

__all__ = ["rt", "init", "finalize", "get_soc_name"]

init, finalize, get_soc_name = host.aclInit, host.aclFinalize, host.aclrtGetSocName


def __getattr__(name: str) -> Any:
    raise MissingName(f"acl.{name} is not modelled", fix=f"use only {', '.join(__all__)}")
