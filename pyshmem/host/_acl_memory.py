"""The ACL runtime: device and host memory, and copies between them."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.base.text import format_size
from pyshmem.errors import Error, InvalidArgument, OutOfBounds, OutOfMemory
from pyshmem.fabric.pointers import as_pointer
from pyshmem.host._acl_device import ACL_ERROR_INVALID_PARAM, ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_SUCCESS, runtime
from pyshmem.host._caller import HostCaller
from pyshmem.host._fresh_memory import note_fresh
from pyshmem.location.frames import user_site
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer, Region, copy
from pyshmem.memory.spaces import ARRAY_SPACE, DEVICE_SPACE, HOST_SPACE
from pyshmem.session import this_npu, this_pe

__all__ = [
    "ACL_MEMCPY_HOST_TO_HOST",
    "ACL_MEMCPY_HOST_TO_DEVICE",
    "ACL_MEMCPY_DEVICE_TO_HOST",
    "ACL_MEMCPY_DEVICE_TO_DEVICE",
    "ACL_MEMCPY_DEFAULT",
    "ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE",
    "ACL_MEMCPY_INNER_DEVICE_TO_DEVICE",
    "ACL_MEMCPY_INTER_DEVICE_TO_DEVICE",
    "ACL_MEM_MALLOC_HUGE_FIRST",
    "ACL_MEM_MALLOC_HUGE_ONLY",
    "ACL_MEM_MALLOC_NORMAL_ONLY",
    "ACL_MEM_MALLOC_HUGE_FIRST_P2P",
    "ACL_MEM_MALLOC_HUGE_ONLY_P2P",
    "ACL_MEM_MALLOC_NORMAL_ONLY_P2P",
    "ACL_MEM_MALLOC_HUGE1G_ONLY",
    "ACL_MEM_MALLOC_HUGE1G_ONLY_P2P",
    "ACL_MEM_TYPE_LOW_BAND_WIDTH",
    "ACL_MEM_TYPE_HIGH_BAND_WIDTH",
    "aclrtMalloc",
    "aclrtFree",
    "aclrtMallocHost",
    "aclrtFreeHost",
    "aclrtMemcpy",
    "aclrtMemcpyAsync",
    "aclrtMemset",
    "aclrtMemsetAsync",
    "sizeof",
]

ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST = range(3)
ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEFAULT = 3, 4
ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE, ACL_MEMCPY_INNER_DEVICE_TO_DEVICE, ACL_MEMCPY_INTER_DEVICE_TO_DEVICE = range(5, 8)
ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY = range(3)
ACL_MEM_MALLOC_HUGE_FIRST_P2P, ACL_MEM_MALLOC_HUGE_ONLY_P2P, ACL_MEM_MALLOC_NORMAL_ONLY_P2P = range(3, 6)
ACL_MEM_MALLOC_HUGE1G_ONLY, ACL_MEM_MALLOC_HUGE1G_ONLY_P2P = 6, 7
ACL_MEM_TYPE_LOW_BAND_WIDTH, ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x100, 0x1000

_DIRECTIONS = {  # by kind: from, to
    ACL_MEMCPY_HOST_TO_HOST: ("host", "host"),
    ACL_MEMCPY_HOST_TO_DEVICE: ("host", "device"),
    ACL_MEMCPY_DEVICE_TO_HOST: ("device", "host"),
    ACL_MEMCPY_DEVICE_TO_DEVICE: ("device", "device"),
    ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE: ("host", "device"),
    ACL_MEMCPY_INNER_DEVICE_TO_DEVICE: ("device", "device"),
    ACL_MEMCPY_INTER_DEVICE_TO_DEVICE: ("device", "device"),
}
_ALIGNMENT = 512


class _Work(NamedTuple):
    call: str
    action: Action
    reads: Regions
    writes: Regions

    def run(self) -> None:
        this_pe().door.access(*self)


def sizeof(value: Any) -> int:
    """The bytes of a struct or its class, of a dtype, or of an array."""
    if isinstance(value, ctypes.Structure) or (isinstance(value, type) and issubclass(value, ctypes.Structure)):
        return ctypes.sizeof(value)
    if isinstance(value, Pointer):
        return 8
    if hasattr(value, "nbytes") and not isinstance(value, type):
        return int(value.nbytes)
    if isinstance(value, bytes | bytearray):
        return len(value)
    return DataType.of(value).itemsize


def aclrtMalloc(size: int, policy: int = ACL_MEM_MALLOC_HUGE_FIRST) -> Pointer:
    """Device memory that is not symmetric, as a uint8 pointer. The policy has no effect."""
    size = _number(size, "aclrtMalloc's size", 1)
    _number(policy, "aclrtMalloc's policy", 0, INT32_MAX)  # the runtime has a default for one that it does not know
    chip, used = this_npu().chip(), runtime().device_bytes
    if used + size > chip.global_memory:
        raise OutOfMemory(
            f"aclrtMalloc of {format_size(size)}: the {chip.name} has {format_size(chip.global_memory)}, "
            f"and {format_size(used)} are in use",
            code=ACL_ERROR_RT_MEMORY_ALLOCATION,
        )
    pointer = _allocate(size, DEVICE_SPACE, "device buffer")
    runtime().device_bytes += size
    this_pe().device_allocations.add(pointer.allocation)
    note_fresh(pointer)
    return pointer


def aclrtFree(pointer: Pointer) -> int:
    runtime().device_bytes -= _release(pointer, "aclrtFree", DEVICE_SPACE, "aclrtMalloc")
    return ACL_SUCCESS


def aclrtMallocHost(size: int) -> Pointer:
    """Host memory, as a uint8 pointer."""
    return _allocate(_number(size, "aclrtMallocHost's size", 1), HOST_SPACE, "host buffer")


def aclrtFreeHost(pointer: Pointer) -> int:
    _release(pointer, "aclrtFreeHost", HOST_SPACE, "aclrtMallocHost")
    return ACL_SUCCESS


def aclrtMemcpy(dst: Any, destMax: int, src: Any, count: int, kind: int) -> int:
    """Copy `count` bytes now. It waits for no stream. Ordinary arrays are host memory."""
    return _now(_prepare_copy("aclrtMemcpy", dst, destMax, src, count, kind))


def aclrtMemcpyAsync(dst: Any, destMax: int, src: Any, count: int, kind: int, stream: Stream | None = None) -> int:
    """Copy in stream order. The arguments are checked now."""
    return _on_stream(stream, _prepare_copy("aclrtMemcpyAsync", dst, destMax, src, count, kind))


def aclrtMemset(pointer: Any, maxCount: int, value: int, count: int) -> int:
    """Set `count` bytes to the low byte of `value`."""
    return _now(_prepare_fill("aclrtMemset", pointer, maxCount, value, count))


def aclrtMemsetAsync(pointer: Any, maxCount: int, value: int, count: int, stream: Stream | None = None) -> int:
    return _on_stream(stream, _prepare_fill("aclrtMemsetAsync", pointer, maxCount, value, count))


def _number(value: Any, what: str, low: int = 0, high: int = 2**64 - 1) -> int:
    return whole_number(value, what, low, high, ACL_ERROR_INVALID_PARAM)


def _allocate(size: int, space: str, name: str) -> Pointer:
    require_host(f"allocating a {name}")
    try:
        memory = np.zeros(size + _ALIGNMENT, np.uint8)  # untouched pages cost nothing
    except (MemoryError, ValueError):
        raise OutOfMemory(
            f"this machine has no room for {format_size(size)}", code=ACL_ERROR_RT_MEMORY_ALLOCATION
        ) from None
    skip = -memory.__array_interface__["data"][0] % _ALIGNMENT
    return Pointer(Allocation(memory[skip : skip + size], space, name, user_site()), 0, uint8)


def _release(value: Any, call: str, space: str, source: str) -> int:
    require_host(call)
    start = _bytes(value, 0, call, "pointer", False)
    allocation = start.allocation
    if allocation.space != space or start.offset:
        message = f"{call} needs a pointer that {source} returned, not byte {start.offset} of {allocation}"
        raise InvalidArgument(message, code=ACL_ERROR_INVALID_PARAM)
    this_pe().device_allocations.discard(allocation)
    allocation.release(f"was freed at {user_site()}")
    return allocation.nbytes


def _bytes(value: Any, count: int, call: str, role: str, writing: bool) -> Region:
    try:
        region = as_pointer(value, f"{call}'s {role}").view(uint8).region(count)
        region.check(call, writing)
    except Error as error:
        error.code = ACL_ERROR_INVALID_PARAM
        raise
    return region


def _limited_count(call: str, count: int, limit: int, limit_name: str) -> int:
    count = _number(count, f"{call}'s count")
    if count > _number(limit, f"{call}'s {limit_name}"):
        message = f"{call} is to write {count} bytes, but its {limit_name} is {limit}"
        raise OutOfBounds(
            message, fix=f"both are in bytes, and count must not exceed {limit_name}", code=ACL_ERROR_INVALID_PARAM
        )
    return count


def _prepare_copy(call: str, dst: Any, destMax: int, src: Any, count: int, kind: int) -> _Work:
    count = _limited_count(call, count, destMax, "destMax")
    source, target = _bytes(src, count, call, "src", False), _bytes(dst, count, call, "dst", True)
    kind = _number(kind, f"{call}'s kind", 0, ACL_MEMCPY_INTER_DEVICE_TO_DEVICE)
    actual = _side(source.allocation), _side(target.allocation)
    if kind != ACL_MEMCPY_DEFAULT and any(
        is_ not in (said, "either") for is_, said in zip(actual, _DIRECTIONS[kind], strict=True)
    ):
        message = (
            f"{call}'s kind is {_kind_name(_DIRECTIONS[kind])}, "
            f"but src is {source.allocation} and dst is {target.allocation}"
        )
        fix = f"use {_kind_name(actual)}, or check the order of the arguments: dst comes first"
        if call != "aclrtMemcpy":  # only that one ignores its kind
            raise InvalidArgument(message, fix=fix, code=ACL_ERROR_INVALID_PARAM)
        this_pe().warn("memcpy kind", f"{message}; {fix}")
    return _Work(call, copy, (source,), (target,))


def _side(allocation: Allocation) -> str:
    if allocation.space.startswith("host-side"):
        return "either"  # the host-side symmetric heap is mapped on both
    return "host" if allocation.space in (ARRAY_SPACE, HOST_SPACE) else "device"


def _kind_name(sides: tuple[str, str]) -> str:
    return "ACL_MEMCPY_{}_TO_{}".format(*sides).replace("either", "host").upper()


def _prepare_fill(call: str, pointer: Any, maxCount: int, value: int, count: int) -> _Work:
    target = _bytes(pointer, _limited_count(call, count, maxCount, "maxCount"), call, "pointer", True)
    byte = _number(value, f"{call}'s value", -(2**31), 2**32 - 1) % 256
    return _Work(call, lambda view: view.fill(byte), (), (target,))


def _now(work: _Work) -> int:
    """It waits for no stream."""
    require_host(work.call)
    npu = this_npu()
    caller = npu.pe.extras.get(HostCaller)
    if npu.null_stream.by_buffer:
        npu.null_stream.check(work.call, work.reads, work.writes)
    if caller is not None:
        caller.check_queued(work.call, work.reads, work.writes)
    npu.streams.run_on_default(work.run)
    return ACL_SUCCESS


def _on_stream(stream: Stream | None, work: _Work) -> int:
    require_host(work.call)
    if created := checked_stream(stream, work.call):
        this_pe().door.lend(work.reads + work.writes)
        created.submit(lambda runner: work.run())
        return ACL_SUCCESS
    npu = this_npu()
    npu.streams.run_on_default(work.run)
    if not work.writes[0].count:
        return ACL_SUCCESS
    if not any(region.allocation.space == ARRAY_SPACE for region in work.reads + work.writes):
        npu.null_stream.add(f"{work.call} on the null stream", work.reads, work.writes)
    elif work.reads:  # a copy of memory that is not page-locked waits for the stream
        npu.null_stream.clear()
    return ACL_SUCCESS
