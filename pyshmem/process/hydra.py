"""Tidying up after MPICH and its launcher, Hydra, which remove their files only when a job ends well."""

import os
import re
from contextlib import suppress

from pyshmem.process.lineage import HYDRA_PROXY, ancestors, descendants, open_files


def find_proxy() -> int | None:
    """The process of Hydra's that has started this host's ranks."""
    if "MPI_LOCALRANKID" not in os.environ:
        return None
    return next((pid for pid, name in ancestors() if name == HYDRA_PROXY), None)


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
