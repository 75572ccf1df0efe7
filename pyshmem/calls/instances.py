"""Instances. pyshmem has only the default one."""

from typing import Any, NamedTuple

from pyshmem.base.arguments import whole_number
from pyshmem.errors import NotModelled
from pyshmem.session import this_pe

__all__ = ["aclshmem_instance_ctx", "aclshmemx_instance_ctx_get", "aclshmemx_instance_ctx_set"]


class aclshmem_instance_ctx(NamedTuple):
    id: int = 0


def require_default_instance(call: str, instance_id: Any) -> None:
    if whole_number(instance_id, f"{call}'s instance_id"):
        raise NotModelled(
            f"{call} names instance {instance_id}, but only instance 0 is modelled",
            fix="use teams within one instance, or finalize before the next init",
        )


def aclshmemx_instance_ctx_get() -> aclshmem_instance_ctx:
    this_pe().require_world("aclshmemx_instance_ctx_get")
    return aclshmem_instance_ctx()


def aclshmemx_instance_ctx_set(instance_id: int) -> int:
    require_default_instance("aclshmemx_instance_ctx_set", instance_id)
    this_pe().require_world("aclshmemx_instance_ctx_set")
    return 0
