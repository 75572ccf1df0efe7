"""The classes of the `shmem` package."""

from dataclasses import dataclass, field
from enum import IntEnum

from pyshmem.base import constants
from pyshmem.errors import Error, InvalidArgument
from pyshmem.host._attributes import aclshmem_init_optional_attr_t


class AclshmemError(Error, RuntimeError):
    """A call of the `shmem` package failed."""


class AclshmemInvalid(InvalidArgument):
    """An argument of a `shmem.core` call is wrong."""


class OpEngineType(IntEnum):
    MTE = constants.ACLSHMEM_DATA_OP_MTE
    SDMA = constants.ACLSHMEM_DATA_OP_SDMA
    ROCE = constants.ACLSHMEM_DATA_OP_ROCE
    UDMA = constants.ACLSHMEM_DATA_OP_UDMA


class InitStatus(IntEnum):
    NOT_INITIALIZED = constants.ACLSHMEM_STATUS_NOT_INITIALIZED
    SHM_CREATED = constants.ACLSHMEM_STATUS_SHM_CREATED
    INITIALIZED = constants.ACLSHMEM_STATUS_IS_INITIALIZED
    INVALID = constants.ACLSHMEM_STATUS_INVALID


class SignalOp(IntEnum):
    SIGNAL_SET = constants.ACLSHMEM_SIGNAL_SET
    SIGNAL_ADD = constants.ACLSHMEM_SIGNAL_ADD


class ComparisonType(IntEnum):
    CMP_EQ = constants.ACLSHMEM_CMP_EQ
    CMP_NE = constants.ACLSHMEM_CMP_NE
    CMP_GT = constants.ACLSHMEM_CMP_GT
    CMP_GE = constants.ACLSHMEM_CMP_GE
    CMP_LT = constants.ACLSHMEM_CMP_LT
    CMP_LE = constants.ACLSHMEM_CMP_LE


@dataclass(slots=True)
class InitAttr:
    my_rank: int = 0
    n_ranks: int = 0
    ip_port: str = ""
    local_mem_size: int | None = None
    option_attr: aclshmem_init_optional_attr_t = field(default_factory=aclshmem_init_optional_attr_t)


@dataclass(slots=True)
class Buffer:
    """An address, and a length in bytes."""

    addr: int
    length: int
