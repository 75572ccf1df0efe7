"""The host calls that come from tables. Editors and type checkers read the stub beside this file."""

from pyshmem.calls.table import HOST_TYPES, family_exports
from pyshmem.calls.transfers import transfer_families
from pyshmem.calls.waiting import wait_families
from pyshmem.host._caller import host_caller

__all__, __getattr__ = family_exports(
    __name__, host_caller, [*transfer_families(HOST_TYPES, "aclshmemx_putmem_signal"), *wait_families()]
)
