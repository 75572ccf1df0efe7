"""`shmem.core.direct`: queries and enums."""

from pyshmem.base.missing import no_other_names
from pyshmem.compat.shmem._pyshmem import aclshmemx_init_status as init_status
from pyshmem.compat.shmem._pyshmem import my_pe, team_my_pe, team_n_pes
from pyshmem.compat.shmem._pyshmem import pe_count as n_pes
from pyshmem.compat.shmem._types import ComparisonType, InitStatus, SignalOp

__all__ = ["my_pe", "n_pes", "team_my_pe", "team_n_pes", "init_status", "InitStatus", "SignalOp", "ComparisonType"]
__getattr__ = no_other_names(__name__)
