"""`acl`, the runtime's Python package, which can be imported but not used."""

from typing import Any

from pyshmem.base.missing import MissingName


def __getattr__(name: str) -> Any:
    raise MissingName(f"acl.{name} is not modelled", fix="use the C names in pyshmem.host, such as aclrtMalloc")
