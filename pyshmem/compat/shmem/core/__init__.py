"""`shmem.core`: buffers, and transfers on streams."""

import sys
from typing import Any

from pyshmem import host
from pyshmem.base.missing import no_other_names
from pyshmem.compat.shmem import _handles, _pyshmem
from pyshmem.compat.shmem._types import AclshmemError, AclshmemInvalid, Buffer
from pyshmem.compat.shmem.core import direct, utils
from pyshmem.compat.shmem.core.direct import *
from pyshmem.errors import OutOfBounds

__all__ = [
    "direct",
    "utils",
    "Buffer",
    "UniqueID",
    "get_unique_id",
    "get_version",
    "init",
    "finalize",
    "buffer",
    "free",
    "get_peer_buffer",
    "put",
    "get",
    "put_signal",
    "signal_op",
    "signal_wait",
    "quiet",
]
__getattr__ = no_other_names(__name__)
__all__ += direct.__all__

UniqueID = host.aclshmemx_uniqueid_t


def get_unique_id(empty: bool = False) -> bytes:
    """A new id, or with `empty` one of zeros to receive a broadcast."""
    return bytes(UniqueID()) if empty else _pyshmem.aclshmem_get_unique_id()


def get_version() -> str:
    return "libaclshmem_version={}.{}".format(*host.aclshmem_info_get_version())


def init(
    device: Any = None,
    uid: Any = None,
    rank: int | None = None,
    nranks: int | None = None,
    mpi_comm: Any = None,
    initializer_method: str = "",
    mem_size: int | None = None,
) -> None:
    """Collective. `device` and `mpi_comm` have no effect."""
    if initializer_method != "uid":
        raise AclshmemInvalid(f'init\'s initializer_method must be "uid", not {initializer_method!r}')
    if uid is None or rank is None or nranks is None or mem_size is None:
        raise AclshmemInvalid("init needs uid, rank, nranks and mem_size")
    _pyshmem.aclshmem_init_using_unique_id(rank, nranks, mem_size, uid)


def finalize() -> None:
    host.aclshmem_finalize()


def buffer(size: int, release: bool = False, except_on_del: bool = True) -> Buffer:
    """Collective. Only `free` frees it, whatever `release` says: a destructor must never run a collective."""
    return Buffer(_pyshmem.aclshmem_malloc(size), size)


def free(buf: Buffer) -> None:
    host.aclshmem_free(_start(buf))


def get_peer_buffer(buf: Buffer, pe: int) -> Buffer:
    found = host.aclshmem_ptr(_start(buf), pe)
    if found is None:
        raise AclshmemError(f"PE {pe} has no mapped copy of {buf}")
    return Buffer(int(found), buf.length)


def put(dst: Buffer, src: Buffer, remote_pe: int = -1, stream: Any = None) -> None:
    """Copy `src.length` bytes to PE `remote_pe`."""
    host.aclshmemx_putmem_on_stream(*_operands(dst, src), remote_pe, _handles.stream(stream))


def get(dst: Buffer, src: Buffer, remote_pe: int = -1, stream: Any = None) -> None:
    """Copy `src.length` bytes from PE `remote_pe`."""
    host.aclshmemx_getmem_on_stream(*_operands(dst, src), remote_pe, _handles.stream(stream))


def put_signal(
    dst: Buffer,
    src: Buffer,
    signal_var: Buffer,
    signal_val: int,
    signal_operation: int,
    remote_pe: int = -1,
    stream: Any = None,
) -> None:
    """It is complete on return: as in ACLSHMEM's package, `stream` has no effect."""
    host.aclshmemx_putmem_signal(*_operands(dst, src), _start(signal_var), signal_val, signal_operation, remote_pe)


def signal_op(
    signal_var: Buffer, signal_val: int, signal_operation: int, remote_pe: int = -1, stream: Any = None
) -> None:
    queue = _required("signal_op", stream)
    host.aclshmemx_signal_op_on_stream(_start(signal_var), signal_val, signal_operation, remote_pe, queue)


def signal_wait(signal_var: Buffer, signal_val: int, signal_operation: int, stream: Any) -> None:
    """`signal_operation` is a ComparisonType."""
    queue = _required("signal_wait", stream)
    host.aclshmemx_signal_wait_until_on_stream(_start(signal_var), signal_operation, signal_val, queue)


def quiet(stream: Any) -> None:
    host.aclshmemx_quiet_on_stream(_required("quiet", stream))


def _start(buf: Buffer) -> Any:
    if not isinstance(buf, Buffer):
        raise AclshmemInvalid(f"this needs a Buffer, not {buf!r}")
    return _handles.pointer(buf.addr)


def _operands(dst: Buffer, src: Buffer) -> tuple[Any, Any, int]:
    target, source = _start(dst), _start(src)
    if dst.length < src.length:
        raise OutOfBounds(f"the source has {src.length} bytes, but the destination has only {dst.length}")
    return target, source, src.length


def _required(call: str, stream: Any) -> Any:
    if stream is None:
        raise AclshmemInvalid(f"{call} needs a stream")
    return _handles.stream(stream)


# The vendor spreads these calls over three modules, and each of those has them all here.
init_final = memory = rma = sys.modules[__name__]
sys.modules.update({f"{__name__}.{name}": rma for name in ("init_final", "memory", "rma")})
