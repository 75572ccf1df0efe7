"""Telling a rank from its children, which inherit its launcher's variables.

The first process to look at those variables leaves a note beside them, with its id and their values.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pyshmem.base.process_status import process_status

NOTE_PREFIX = "_PYSHMEM_RANK_OF_"
HYDRA_PROXY = "hydra_pmi_proxy"


def owns_variables(launcher: str, names: Sequence[str]) -> bool:
    """Whether the variables were set for this process, and not for an ancestor."""
    values = ",".join(os.environ.get(name, "") for name in names)
    owner, _, noted = os.environ.get(NOTE_PREFIX + launcher, "").partition(" ")
    if noted == values and owner.isdecimal():
        if int(owner) == os.getpid():
            return True
        if not _has_hydra_below(int(owner)):
            return False
    os.environ[NOTE_PREFIX + launcher] = f"{os.getpid()} {values}"
    return True


def take_over_variables() -> None:
    """For a child that is to be the rank in its parent's place."""
    for name in [name for name in os.environ if name.startswith(NOTE_PREFIX)]:
        del os.environ[name]


def is_multiprocessing_child() -> bool:
    """A spawned child has no parent process yet while it imports the main module."""
    module = sys.modules.get("multiprocessing.process")
    return module is not None and bool(module.parent_process() or hasattr(module.current_process(), "_inheriting"))


def ancestors() -> Iterator[tuple[int, str]]:
    """The id and name of the parent, of its parent, and so on."""
    pid = os.getppid()
    with suppress(OSError):
        while pid:
            status = process_status(pid)
            yield pid, status.name
            pid = status.parent


def children(pid: int | str = "self") -> list[int]:
    """Those that have ended are included until they are reaped."""
    found: list[int] = []
    with suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{task}/children") as listed:
                found += map(int, listed.read().split())
    return found


def descendants(pid: int | str = "self") -> list[int]:
    return [each for child in children(pid) for each in (child, *descendants(child))]


def open_files(pid: int) -> Iterator[str]:
    with suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{descriptor}")


def is_running(pid: int) -> bool:
    try:
        return process_status(pid).state not in "ZX"
    except OSError:
        return False


def has_reaped_child(pid: int) -> bool:
    """A child's page faults are added to its parent's account when it is reaped."""
    try:
        return process_status(pid).faults_of_reaped_children > 0
    except OSError:
        return False


def _has_hydra_below(owner: int) -> bool:
    """A job that a rank starts may get the very same values, as Hydra gives no job an id."""
    between = []
    for pid, name in ancestors():
        if pid == owner:
            return HYDRA_PROXY in between
        between.append(name)
    return False
