"""The newer dialect's init, by attributes or by unique id. An address only names the job, and is never contacted."""

import ctypes
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pyshmem.base import constants
from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.constants import ACLSHMEM_INVALID_VALUE
from pyshmem.base.text import numbered
from pyshmem.calls.config import config_of
from pyshmem.calls.instances import require_default_instance
from pyshmem.errors import Error, InvalidArgument, SetupError, WrongType
from pyshmem.fabric.job import Job
from pyshmem.fabric.world import World
from pyshmem.host._caller import host_caller
from pyshmem.host._init import aclshmem_finalize, given_place, require_place, start
from pyshmem.process.mpi import running_mpi
from pyshmem.process.places import JobPlace, random_key
from pyshmem.session import this_pe, this_session

__all__ = [
    "aclshmem_init_optional_attr_t",
    "aclshmemx_init_attr_t",
    "aclshmemx_uniqueid_t",
    "aclshmemx_get_uniqueid",
    "aclshmemx_set_attr_uniqueid_args",
    "aclshmemx_init_attr",
    "aclshmemx_init_status",
    "aclshmemx_finalize",
]

_FLAGS = {getattr(constants, name): name for name in dir(constants) if name.startswith("ACLSHMEMX_INIT_WITH_")}
_ALL_ENGINES = 0b1111
_LEAST_HEAP_BYTES = constants.ACLSHMEM_PAGE_SIZE + 4096  # a heap must exceed 2 MiB, but local_mem_size need not


@dataclass(slots=True)
class aclshmem_init_optional_attr_t:
    """Without MPI, init waits at most `shm_init_timeout` seconds. The other timeouts and the socket do nothing."""

    version: int = 1
    data_op_engine_type: int = constants.ACLSHMEM_DATA_OP_MTE
    shm_init_timeout: int = 120
    shm_create_timeout: int = 120
    control_operation_timeout: int = 120
    sockFd: int = -1


@dataclass(slots=True)
class aclshmemx_init_attr_t:
    """`local_mem_size` overrides SYMMETRIC_SIZE. `comm_args` is a unique id or an mpi4py communicator."""

    my_pe: int = 0
    n_pes: int = 0
    ip_port: str = ""
    local_mem_size: int | None = None
    option_attr: aclshmem_init_optional_attr_t = field(default_factory=aclshmem_init_optional_attr_t)
    comm_args: Any = None
    instance_id: int = 0


class aclshmemx_uniqueid_t(ctypes.Structure):
    """A buffer of 136 bytes, which also pickles."""

    _fields_ = (
        ("version", ctypes.c_int32),
        ("my_pe", ctypes.c_int32),
        ("n_pes", ctypes.c_int32),
        ("internal", ctypes.c_char * 124),
    )


def aclshmemx_get_uniqueid() -> aclshmemx_uniqueid_t:
    """A new id. One PE makes it, and the program broadcasts it."""
    return aclshmemx_uniqueid_t(version=1, internal=random_key().encode())


def aclshmemx_set_attr_uniqueid_args(
    my_pe: int, n_pes: int, local_mem_size: int, uid: Any, attr: aclshmemx_init_attr_t | None = None
) -> aclshmemx_init_attr_t:
    """The attributes for ACLSHMEMX_INIT_WITH_UNIQUEID: new ones, or `attr` filled in."""
    attr = attr or aclshmemx_init_attr_t()
    attr.my_pe, attr.n_pes, attr.local_mem_size, attr.comm_args = my_pe, n_pes, local_mem_size, _unique_id(uid)
    return attr


def aclshmemx_init_attr(flags: int, attr: aclshmemx_init_attr_t) -> int:
    """Collective. Under mpirun, `my_pe` and `n_pes` must be MPI's, or those of the communicator in `comm_args`.

    Otherwise the processes on this host that give the same `ip_port` or unique id become the PEs.
    """
    heap_bytes = None
    with suppress(AttributeError, InvalidArgument):  # `check` raises it, on every PE
        heap_bytes = _heap_bytes(attr)
    mpi, given = running_mpi(), getattr(attr, "comm_args", None)
    ranks = given if mpi and isinstance(given, mpi.Intracomm) else _place(flags, attr)
    ids: list[bytes] = []

    def check(job: Job) -> None:
        _check_attributes(flags, attr)
        require_place(job, my_pe=attr.my_pe, n_pes=attr.n_pes)
        if flags == constants.ACLSHMEMX_INIT_WITH_UNIQUEID:
            ids.append(_unique_id(attr.comm_args).internal)

    earlier = this_pe().world
    world = start(check, heap_bytes, ranks)
    try:
        _require_one_id(world, ids)
    except SetupError:
        if world is not earlier:
            this_session().finalize()
        raise
    config = config_of(world)
    config.is_initialised = config.has_chosen_engines = True
    config.engines = attr.option_attr.data_op_engine_type
    host_caller().join_world()
    return 0


def aclshmemx_init_status() -> int:
    if this_pe().world is None:
        return constants.ACLSHMEM_STATUS_NOT_INITIALIZED
    return constants.ACLSHMEM_STATUS_IS_INITIALIZED


def aclshmemx_finalize(instance_id: int = 0) -> int:
    require_default_instance("aclshmemx_finalize", instance_id)
    return aclshmem_finalize()


def _place(flags: Any, attr: Any) -> JobPlace | None:
    try:
        _check_attributes(flags, attr)
        if attr.ip_port and flags != constants.ACLSHMEMX_INIT_WITH_UNIQUEID:
            key, source = f"address {attr.ip_port}", f"ip_port {attr.ip_port!r}"
        else:
            key = "" if attr.comm_args is None else _unique_id(attr.comm_args).internal.decode("latin-1")
            source = "the unique id"
    except Error:
        return None
    return given_place(attr.my_pe, attr.n_pes, key, source, attr.option_attr.shm_init_timeout)


def _value(number: Any, name: str, low: int, high: int) -> int:
    return whole_number(number, f"attr's {name}", low, high, ACLSHMEM_INVALID_VALUE)


def _heap_bytes(attr: aclshmemx_init_attr_t) -> int | None:
    if attr.local_mem_size is None:
        return None
    return max(_value(attr.local_mem_size, "local_mem_size", 1, constants.ACLSHMEM_MAX_LOCAL_SIZE), _LEAST_HEAP_BYTES)


def _check_attributes(flags: Any, attr: Any) -> None:
    if not isinstance(attr, aclshmemx_init_attr_t):
        raise WrongType(f"aclshmemx_init_attr needs an aclshmemx_init_attr_t, not {attr!r}")
    if whole_number(flags, "aclshmemx_init_attr's flags") not in _FLAGS:
        raise InvalidArgument(f"aclshmemx_init_attr's flags must be one of {', '.join(_FLAGS.values())}, not {flags}")
    n_pes = _value(attr.n_pes, "n_pes", 1, constants.ACLSHMEM_MAX_PES)
    if _value(attr.my_pe, "my_pe", 0, UINT32_MAX) >= n_pes:
        raise InvalidArgument(f"attr's my_pe must be less than its n_pes, {n_pes}, but it is {attr.my_pe}")
    _heap_bytes(attr)
    options = attr.option_attr
    if not isinstance(options, aclshmem_init_optional_attr_t):
        raise WrongType(f"attr's option_attr must be an aclshmem_init_optional_attr_t, not {options!r}")
    _value(options.data_op_engine_type, "data_op_engine_type, a mask of ACLSHMEM_DATA_OP_ values,", 1, _ALL_ENGINES)
    _value(options.shm_init_timeout, "shm_init_timeout", 1, UINT32_MAX)
    _value(options.control_operation_timeout, "control_operation_timeout", 1, UINT32_MAX)
    require_default_instance("aclshmemx_init_attr", attr.instance_id)


def _unique_id(uid: Any) -> aclshmemx_uniqueid_t:
    if isinstance(uid, aclshmemx_uniqueid_t):
        return uid  # not a copy: the program may broadcast into it later
    try:
        return aclshmemx_uniqueid_t.from_buffer_copy(uid)
    except (TypeError, ValueError):
        raise WrongType(f"a unique id is what aclshmemx_get_uniqueid returns, or its 136 bytes, not {uid!r}") from None


def _require_one_id(world: World, mine: list[bytes]) -> None:
    """On hardware, PEs with different ids never find each other."""
    ids = world.everyone.exchange("aclshmemx_init_attr", mine)
    strangers = [pe for pe, theirs in enumerate(ids) if theirs != ids[0]]
    if strangers or ids[0] == [b""]:
        raise SetupError(
            f"the unique id of {numbered('PE', strangers)} is not PE 0's" if strangers else "the unique id is empty",
            fix="call aclshmemx_get_uniqueid on one PE, and broadcast the result",
            where="",
        )
