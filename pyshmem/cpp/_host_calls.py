"""What a C++ host program asks for, where Python's call has another shape or none is needed."""

import ctypes
from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem import host
from pyshmem.cpp._addresses import find, host_pointer, note_freed
from pyshmem.cpp._kernels import kernel_at
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_npu

__tracebackhide__ = True


def launch(record: int, packed: bytes | None, blocks: int, stream: Any) -> None:
    kernel_at(record).launch_packed((blocks, stream), packed or b"")


def launch_without_brackets(name: str) -> NoReturn:
    raise InvalidState(
        f"{name} is a kernel, so the host cannot call it", fix=f"launch it: {name}<<<blocks, nullptr, stream>>>(...)"
    )


def exit_from_thread(status: int) -> NoReturn:
    raise SystemExit(status)


def copy(call: str, dst: int, dest_max: int, src: int, count: int, *rest: Any) -> None:
    target, source = host_pointer(dst, count, f"{call}'s dst"), host_pointer(src, count, f"{call}'s src")
    getattr(host, call)(target, dest_max, source, count, *rest)


def fill(call: str, address: int, max_count: int, value: int, count: int, *rest: Any) -> None:
    getattr(host, call)(host_pointer(address, count, f"{call}'s pointer"), max_count, value, count, *rest)


def free(call: str, pointer: Pointer | None, *rest: Any) -> None:
    getattr(host, call)(pointer, *rest)
    if pointer is not None:
        note_freed(pointer)


def null_result(call: str) -> NoReturn:
    call = call.rpartition(".")[2]
    code = host.ACLSHMEM_INVALID_PARAM if "shmem" in call else host.ACL_ERROR_INVALID_PARAM
    raise InvalidArgument(f"{call} is given a null pointer", code=code)


class _Context(int):
    """A PE has one device, so a context is only its number."""


def create_context(device_id: int) -> _Context:
    host.aclrtSetDevice(device_id)
    return _Context(device_id)


def use_context(context: object) -> None:
    host.aclrtSetDevice(_device_of(context))


def destroy_context(context: object) -> None:
    _device_of(context)
    host.aclrtSynchronizeDevice()


def _device_of(context: object) -> int:
    if not isinstance(context, _Context):
        raise InvalidArgument("this is not a context from aclrtCreateContext", code=host.ACL_ERROR_RT_CONTEXT_NULL)
    return int(context)


def init(flags: int, my_pe: int, n_pes: int, address: bytes, *rest: Any) -> None:
    ip_port = address.partition(b"\0")[0].decode(errors="replace")
    host.aclshmemx_init_attr(flags, host.aclshmemx_init_attr_t(my_pe, n_pes, ip_port, *rest))


def instance() -> int:
    return host.aclshmemx_instance_ctx_get().id


def on_pe(address: int, pe: int) -> Pointer | None:
    return host.aclshmem_ptr(find(address), pe)


def memory_sizes() -> tuple[int, int]:
    """What is free, and all of it."""
    from pyshmem.host._acl_device import runtime

    total = this_npu().chip().global_memory
    return total - runtime().device_bytes, total


def set_extern_logger(address: int) -> None:
    logger: Callable[[int, bytes], None] = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p)(address)
    host.aclshmemx_set_extern_logger((lambda level, text: logger(level, text.encode())) if address else None)


def profile(verbose: bool, blocks: int, frames: int) -> bytes:
    """For each block, the passes of each frame and then the cycles of each."""
    counters = (ctypes.c_int64 * frames * 2 * blocks)()
    for frame in host.aclshmemx_get_prof(verbose):
        if frame.block_id < blocks:
            counters[frame.block_id][0][frame.frame_id] = frame.passes
            counters[frame.block_id][1][frame.frame_id] = frame.cycles
    return bytes(counters)
