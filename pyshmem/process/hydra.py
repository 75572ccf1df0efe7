"""Helping MPICH and its launcher, Hydra. They overlook early exits, and tidy up only when a job ends well."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyshmem.base.text import numbered
from pyshmem.process.process_tree import (
    HYDRA_PROXY,
    children,
    descendants,
    has_reaped_child,
    nearest_ancestor,
    open_files,
)
from pyshmem.process.threads import ServiceThread

FILES_OF_ANY_MPI = r"mpich_|sm_segment\."  # how their names in /dev/shm begin
_LOOK_SECONDS = 0.4


def find_proxy() -> int | None:
    """The process of Hydra's that has started this host's ranks."""
    return nearest_ancestor([HYDRA_PROXY]) if "MPI_LOCALRANKID" in os.environ else None


def unlink_files() -> None:
    """Those of every rank on this host, as the job is about to be killed."""
    proxy = find_proxy()
    for pid in descendants(proxy) if proxy else ["self"]:
        unlink_shared_memory(pid)
    unlink_topology_file(proxy)


def unlink_shared_memory(pid: int | str = "self", names: str = "mpich_") -> None:
    """Once every rank has mapped MPICH's file, it can go. `names` is a pattern for how the files' names begin."""
    with suppress(OSError), open(f"/proc/{pid}/maps") as maps:
        for path in set(re.findall(rf"/dev/shm/(?:{names})\S+$", maps.read(), re.MULTILINE)):
            with suppress(OSError):
                os.unlink(path)


def unlink_topology_file(proxy: int | None) -> None:
    """The ranks need it only while MPI starts."""
    for path in open_files(proxy) if proxy else ():
        if os.path.basename(path).startswith("hydra_hwloc_xmlfile_"):
            with suppress(OSError):
                os.unlink(path)


def abort_before_mpi(status: int) -> None:
    """Hydra overlooks a rank that exits without having started MPI, and the others would wait in MPI_Init for ever."""
    import socket  # only a failing job needs it

    descriptor = os.environ.get("PMI_FD", "")
    if descriptor.isdecimal() and find_proxy():
        with suppress(OSError), socket.fromfd(int(descriptor), socket.AF_UNIX, socket.SOCK_STREAM) as channel:
            channel.settimeout(0.3)
            channel.sendall(f"cmd=abort exitcode={status}\n".encode())
            channel.recv(1)


@contextmanager
def watching_for_ended_ranks(proxy: int) -> Iterator[None]:
    """Around MPI_Init. A rank that has ended before it imported pyshmem could not tell Hydra."""
    is_over = threading.Event()

    def watch() -> None:
        looks, ranks, wanted = 0, list[int](), int(os.environ.get("MPI_LOCALNRANKS", 0))
        while not is_over.wait(_LOOK_SECONDS):
            before, ranks = ranks, children(proxy)
            looks = looks + 1 if len(ranks) < wanted and ranks == before and has_reaped_child(proxy) else 0
            # The first of the remaining ranks speaks for all, unless it is not here to.
            if looks >= (1 if ranks[:1] == [os.getpid()] else 3):
                _end_job_without(ranks)

    ServiceThread(target=watch, name="pyshmem-init-watch", daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


def _end_job_without(survivors: list[int]) -> None:
    who = "a rank on this host"
    if os.environ.get("MPI_LOCALNRANKS") == (size := os.environ.get("PMI_SIZE", "")):
        with suppress(OSError, IndexError):
            who = numbered("PE", set(range(int(size))) - set(map(_rank_of, survivors)))
    os.write(2, f"pyshmem: {who} ended without starting MPI, which ends the job\n".encode())
    time.sleep(0.1)  # an abort drops what Hydra has not read
    unlink_files()
    abort_before_mpi(1)
    os._exit(1)


def _rank_of(pid: int) -> int:
    with open(f"/proc/{pid}/environ", "rb") as variables:
        return int(re.findall(rb"(?:^|\0)PMI_RANK=(\d+)", variables.read())[0])
