"""A process's ancestors, children and open files, as /proc shows them."""

import os
from collections.abc import Container, Iterator
from contextlib import suppress

from pyshmem.base.process_status import process_status

HYDRA_PROXY = "hydra_pmi_proxy"  # the name of the process that starts a host's ranks under MPICH


def ancestors() -> Iterator[tuple[int, str]]:
    """The id and name of the parent, of its parent, and so on."""
    pid = os.getppid()
    with suppress(OSError):
        while pid:
            status = process_status(pid)
            yield pid, status.name
            pid = status.parent


def nearest_ancestor(names: Container[str]) -> int | None:
    return next((pid for pid, name in ancestors() if name in names), None)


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
