"""The device calls that come from tables. Editors and type checkers read the stub beside this file."""

from pyshmem.calls.table import DEVICE_TYPES, family_exports
from pyshmem.calls.transfers import transfer_families
from pyshmem.calls.waiting import wait_families
from pyshmem.device._atomics import atomic_families
from pyshmem.device._caller import core_caller

__all__, __getattr__ = family_exports(
    __name__,
    core_caller,
    [*transfer_families(DEVICE_TYPES, "aclshmem_putmem_signal"), *wait_families(), *atomic_families()],
)
