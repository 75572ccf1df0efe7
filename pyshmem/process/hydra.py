"""Tidying up after MPICH and its launcher, Hydra, which remove their files only when a job ends well."""

import os
import re
from contextlib import suppress


def unlink_shared_memory(pid: int | str = "self", names: str = "mpich_") -> None:
    """Once every rank has mapped MPICH's file, it can go. `names` is a pattern for how the files' names begin."""
    with suppress(OSError), open(f"/proc/{pid}/maps") as maps:
        for path in set(re.findall(rf"/dev/shm/(?:{names})\S+$", maps.read(), re.MULTILINE)):
            with suppress(OSError):
                os.unlink(path)


def unlink_topology_file() -> None:
    with suppress(OSError):
        store = _request("cmd=get_my_kvsname").get("kvsname")
        path = _request(f"cmd=get kvsname={store} key=PMI_hwloc_xmlfile").get("value", "") if store else ""
        if os.path.basename(path).startswith("hydra_hwloc_xmlfile_"):
            os.unlink(path)


def abort_before_mpi(status: int) -> None:
    """Hydra overlooks a rank that exits without having started MPI, and the others would wait in MPI_Init for ever."""
    with suppress(OSError):
        _request(f"cmd=abort exitcode={status}")


def _request(line: str) -> dict[str, str]:
    """One exchange on the PMI channel that Hydra gave this rank. A rank's child inherits only the variables."""
    import socket  # only a failing job needs it

    descriptor = os.environ.get("PMI_FD", "")
    if "MPI_LOCALRANKID" not in os.environ or not descriptor.isdecimal() or not _is_child_of_hydra():
        return {}
    with socket.fromfd(int(descriptor), socket.AF_UNIX, socket.SOCK_STREAM) as channel:
        channel.settimeout(0.3)
        channel.sendall(f"{line}\n".encode())
        return dict(re.findall(r"(\w+)=(\S+)", channel.recv(4096).decode(errors="replace")))


def _is_child_of_hydra() -> bool:
    with open(f"/proc/{os.getppid()}/comm") as name:
        return name.read().startswith("hydra_pmi_proxy")
