"""The functions of the `shmem` package's extension module."""

import inspect
from collections.abc import Callable
from typing import Any

from pyshmem import host
from pyshmem.base.missing import unknown_name
from pyshmem.compat.shmem._handles import address_of, pointer
from pyshmem.compat.shmem._types import AclshmemError, InitAttr, InitStatus, OpEngineType
from pyshmem.errors import WrongType
from pyshmem.host import _families
from pyshmem.host._fresh_memory import note_unwatched
from pyshmem.memory.pointers import Pointer

__all__ = [
    "InitAttr",
    "InitStatus",
    "OpEngineType",
    "aclshmem_init",
    "aclshmem_get_unique_id",
    "aclshmem_init_using_unique_id",
    "aclshmem_finalize",
    "aclshmemx_init_status",
    "aclshmem_global_exit",
    "aclshmem_malloc",
    "aclshmem_calloc",
    "aclshmem_align",
    "aclshmem_free",
    "aclshmem_ptr",
    "aclshmemx_get_heap_base",
    "my_pe",
    "pe_count",
    "team_split_strided",
    "team_split_2d",
    "team_my_pe",
    "team_n_pes",
    "team_translate_pe",
    "team_destroy",
    "aclshmem_team_get_config",
    "aclshmem_putmem",
    "aclshmem_putmem_nbi",
    "aclshmem_getmem",
    "aclshmem_getmem_nbi",
    "aclshmemx_putmem_signal",
    "aclshmemx_putmem_signal_nbi",
    "aclshmem_signal_wait_until",
    "aclshmem_info_get_version",
    "aclshmem_info_get_name",
    "get_ffts_config",
    "set_log_level",
    "set_extern_logger",
    "set_conf_store_tls",
    "set_conf_store_tls_key",
]

_POINTER_PARAMETERS = {"dest", "source", "dst", "src", "sig_addr", "ivar", "ivars", "status", "indices"}

aclshmem_finalize, aclshmem_global_exit = host.aclshmem_finalize, host.aclshmem_global_exit
aclshmem_info_get_version, aclshmem_info_get_name = host.aclshmem_info_get_version, host.aclshmem_info_get_name
team_translate_pe, team_destroy = host.aclshmem_team_translate_pe, host.aclshmem_team_destroy
aclshmem_team_get_config, get_ffts_config = host.aclshmem_team_get_config, host.util_get_ffts_config
set_log_level, set_extern_logger = host.aclshmemx_set_log_level, host.aclshmemx_set_extern_logger
set_conf_store_tls = host.aclshmemx_set_conf_store_tls


def __getattr__(name: str) -> Callable[..., Any]:
    """The typed, sized and strided transfers, and the waits and tests, with ints for their pointers."""
    if name not in _families.__all__:  # type: ignore[attr-defined]
        raise unknown_name(__name__, name)
    function = getattr(_families, name)
    parameters = list(inspect.signature(function).parameters)
    pointers = _POINTER_PARAMETERS | ({"value"} if name.endswith("_vector") else set())
    has_result = "_test" in name or "_any" in name or "_some" in name

    def with_addresses(*args: Any, **named: Any) -> Any:
        res_out = None
        if has_result and len(args) == len(parameters) + 1:  # as in C, the result may go through a last pointer
            res_out = pointer(args[-1]).view("uint64" if "_any" in name or "_some" in name else "int32").numpy(1)
            args = args[:-1]
        given = inspect.signature(function).bind(*args, **named).arguments
        result = function(*(pointer(value) if key in pointers else value for key, value in given.items()))
        if res_out is not None:
            res_out[0] = result
        return result

    globals()[name] = with_addresses
    return with_addresses


def aclshmem_init(attributes: InitAttr) -> int:
    if not isinstance(attributes, InitAttr):
        raise WrongType(f"aclshmem_init needs an InitAttr, not {attributes!r}")
    attr = host.aclshmemx_init_attr_t(
        attributes.my_rank, attributes.n_ranks, attributes.ip_port, attributes.local_mem_size, attributes.option_attr
    )
    return host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_DEFAULT, attr)


def aclshmem_get_unique_id() -> bytes:
    return bytes(host.aclshmemx_get_uniqueid())


def aclshmem_init_using_unique_id(mype: int, npes: int, mem_size: int, uid: Any) -> int:
    attr = host.aclshmemx_set_attr_uniqueid_args(mype, npes, mem_size, uid)
    return host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_UNIQUEID, attr)


def aclshmemx_init_status() -> InitStatus:
    return InitStatus(host.aclshmemx_init_status())


def aclshmem_malloc(size: int) -> int:
    return _allocated("aclshmem_malloc", host.aclshmem_malloc(size))


def aclshmem_calloc(nmemb: int, size: int) -> int:
    return _allocated("aclshmem_calloc", host.aclshmem_calloc(nmemb, size))


def aclshmem_align(alignment: int, size: int) -> int:
    return _allocated("aclshmem_align", host.aclshmem_align(alignment, size))


def aclshmem_free(ptr: int) -> None:
    host.aclshmem_free(pointer(ptr))


def aclshmem_ptr(ptr: int, peer: int) -> int:
    return address_of(host.aclshmem_ptr(pointer(ptr), peer))


def aclshmemx_get_heap_base(mem_type: int | None = None) -> int:
    return address_of(host.aclshmemx_get_heap_base(host.DEVICE_SIDE if mem_type is None else mem_type))


def my_pe(team: int = host.ACLSHMEM_TEAM_WORLD) -> int:
    return host.aclshmem_team_my_pe(team)


def pe_count(team: int = host.ACLSHMEM_TEAM_WORLD) -> int:
    return host.aclshmem_team_n_pes(team)


def team_my_pe(team_id: int) -> int:
    return host.aclshmem_team_my_pe(team_id)


def team_n_pes(team_id: int) -> int:
    return host.aclshmem_team_n_pes(team_id)


def team_split_strided(parent: int, start: int, stride: int, size: int) -> int:
    return host.aclshmem_team_split_strided(parent, start, stride, size)


def team_split_2d(parent: int, x_range: int) -> tuple[int, int]:
    return host.aclshmem_team_split_2d(parent, x_range)


def aclshmemx_putmem_signal(dst: int, src: int, elem_size: int, sig: int, signal: int, sig_op: int, pe: int) -> None:
    host.aclshmemx_putmem_signal(pointer(dst), pointer(src), elem_size, pointer(sig), signal, sig_op, pe)


def aclshmem_signal_wait_until(sig_addr: int, cmp: int, cmp_val: int) -> int:
    return host.aclshmem_signal_wait_until(pointer(sig_addr), cmp, cmp_val)


def set_conf_store_tls_key(tls_pk: Any, tls_pk_pw: Any, py_decrypt_func: Any) -> int:
    """It has no effect."""
    return 0


def _allocated(call: str, block: Pointer | None) -> int:
    if block is None:
        raise AclshmemError(f"{call} failed; the log has the reason", code=host.ACLSHMEM_MALLOC_FAILED)
    note_unwatched(block)
    return int(block)


aclshmem_putmem, aclshmem_putmem_nbi = __getattr__("aclshmem_putmem"), __getattr__("aclshmem_putmem_nbi")
aclshmem_getmem, aclshmem_getmem_nbi = __getattr__("aclshmem_getmem"), __getattr__("aclshmem_getmem_nbi")
aclshmemx_putmem_signal_nbi = aclshmemx_putmem_signal
