"""`acl.rt`. A call returns its status, after its result if it has one. A failure raises, so the status is 0."""

from typing import Any

from pyshmem import host
from pyshmem.base.missing import MissingName
from pyshmem.compat.shmem import _handles

__all__ = [
    "set_device",
    "reset_device",
    "get_device",
    "synchronize_device",
    "create_stream",
    "destroy_stream",
    "synchronize_stream",
    "malloc",
    "free",
    "malloc_host",
    "free_host",
    "memcpy",
    "memcpy_async",
    "memset",
    "memset_async",
]

set_device, reset_device = host.aclrtSetDevice, host.aclrtResetDevice
synchronize_device = host.aclrtSynchronizeDevice


def get_device() -> tuple[int, int]:
    return host.aclrtGetDevice(), host.ACL_SUCCESS


def create_stream() -> tuple[int, int]:
    return host.aclrtCreateStream().number, host.ACL_SUCCESS


def destroy_stream(stream: int) -> int:
    return host.aclrtDestroyStream(_handles.stream(stream))


def synchronize_stream(stream: int) -> int:
    return host.aclrtSynchronizeStream(_handles.stream(stream))


def malloc(size: int, policy: int) -> tuple[int, int]:
    return _handles.remember(host.aclrtMalloc(size, policy)), host.ACL_SUCCESS


def free(dev_ptr: int) -> int:
    return host.aclrtFree(_handles.pointer(dev_ptr))


def malloc_host(size: int) -> tuple[int, int]:
    return _handles.remember(host.aclrtMallocHost(size)), host.ACL_SUCCESS


def free_host(host_ptr: int) -> int:
    return host.aclrtFreeHost(_handles.pointer(host_ptr))


def memcpy(dst: int, dest_max: int, src: int, count: int, kind: int) -> int:
    return host.aclrtMemcpy(*_copy_arguments(dst, dest_max, src, count, kind))


def memcpy_async(dst: int, dest_max: int, src: int, count: int, kind: int, stream: int) -> int:
    return host.aclrtMemcpyAsync(*_copy_arguments(dst, dest_max, src, count, kind), _handles.stream(stream))


def memset(dev_ptr: int, max_count: int, value: int, count: int) -> int:
    return host.aclrtMemset(_handles.pointer(dev_ptr), max_count, value, count)


def memset_async(dev_ptr: int, max_count: int, value: int, count: int, stream: int) -> int:
    return host.aclrtMemsetAsync(_handles.pointer(dev_ptr), max_count, value, count, _handles.stream(stream))


def _copy_arguments(dst: int, dest_max: int, src: int, count: int, kind: int) -> tuple[Any, int, Any, int, int]:
    """An ordinary address may be an npu tensor's, so it can stand for device memory too."""
    target, source = _handles.pointer(dst), _handles.pointer(src)
    if kind in (host.ACL_MEMCPY_HOST_TO_DEVICE, host.ACL_MEMCPY_DEVICE_TO_HOST):
        is_unknown = _handles.is_ordinary(target) and _handles.is_ordinary(source)
    else:
        is_unknown = kind == host.ACL_MEMCPY_DEVICE_TO_DEVICE and any(map(_handles.is_ordinary, (target, source)))
    if is_unknown:
        kind = host.ACL_MEMCPY_DEFAULT
    return target, dest_max, source, count, kind


def __getattr__(name: str) -> Any:
    raise MissingName(f"acl.rt.{name} is not modelled", fix=f"use only {', '.join(__all__)}")
