"""OpenSHMEM's questions about the library, and its hints, which change nothing here."""

from enum import IntEnum, IntFlag
from typing import NoReturn

from pyshmem.base.arguments import c_int, whole_number
from pyshmem.session import joined_world, this_pe

__all__ = [
    "MAJOR_VERSION",
    "MINOR_VERSION",
    "VENDOR_STRING",
    "info_get_version",
    "info_get_name",
    "THREAD",
    "THREAD_SINGLE",
    "THREAD_FUNNELED",
    "THREAD_SERIALIZED",
    "THREAD_MULTIPLE",
    "init_thread",
    "query_thread",
    "global_exit",
    "pe_accessible",
    "pcontrol",
    "MALLOC",
    "MALLOC_ATOMICS_REMOTE",
    "MALLOC_SIGNAL_REMOTE",
]

MAJOR_VERSION, MINOR_VERSION = 1, 5  # of OpenSHMEM
VENDOR_STRING = "pyshmem"


class THREAD(IntEnum):
    """Levels of thread support."""

    SINGLE = 0
    FUNNELED = 1
    SERIALIZED = 2
    MULTIPLE = 3


class MALLOC(IntFlag):
    """Hints about the use of an allocation."""

    ATOMICS_REMOTE = 1
    SIGNAL_REMOTE = 2


THREAD_SINGLE, THREAD_FUNNELED, THREAD_SERIALIZED, THREAD_MULTIPLE = THREAD
MALLOC_ATOMICS_REMOTE, MALLOC_SIGNAL_REMOTE = MALLOC


def info_get_version() -> tuple[int, int]:
    """The version of OpenSHMEM that this API follows."""
    return MAJOR_VERSION, MINOR_VERSION


def info_get_name() -> str:
    """The library's name."""
    return VENDOR_STRING


def init_thread(requested: THREAD = THREAD_MULTIPLE) -> THREAD:
    """Collective. Initialise, if that has not happened, and return the thread level."""
    whole_number(requested, "init_thread's level", 0, THREAD_MULTIPLE)
    joined_world()
    return query_thread()


def query_thread() -> THREAD:
    """Any thread may call at any time, though a team runs one collective at a time."""
    return THREAD_MULTIPLE


def global_exit(status: int = 0) -> NoReturn:
    """End every PE at once, whatever it is doing. The job exits with `status`."""
    this_pe().ending.abort(c_int(status, "global_exit's status"))


def pe_accessible(pe: int) -> bool:
    """Whether `pe` is a PE of the world."""
    return 0 <= whole_number(pe, "pe_accessible's pe", -(2**63)) < joined_world().n_pes


def pcontrol(level: int = 1) -> None:
    """OpenSHMEM's hook for profiling libraries. As there, it does nothing by itself."""
    c_int(level, "pcontrol's level")
