"""A process's place in a job that MPI did not start: its rank, the job's size, and the key by which the PEs meet."""

import math
import os
import sys
from binascii import crc32
from typing import Any, NamedTuple

from pyshmem.base.constants import ACLSHMEM_MAX_PES
from pyshmem.errors import SetupError
from pyshmem.process.rank_variables import owns_variables

USE_MPIRUN = "start a job on several hosts with mpirun"
_VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_PORT", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT")
_MADE_ON = "@"  # in a random key, before the host that made it


class JobPlace(NamedTuple):
    rank: int
    size: int
    key: str
    source: str  # what gave the key, as an error names it
    patience: float = math.inf  # seconds for the others to join, if the program limits that


class _Known:
    assigned: JobPlace | None = None
    inherited_group: Any = None  # the process group that was there at a fork


def assign_place(place: JobPlace) -> None:
    """For a launcher of ours. As under mpirun, no init call can give another."""
    _Known.assigned = place


def assigned_place() -> JobPlace | None:
    return _Known.assigned


def is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and owns_rank_variables()


def owns_rank_variables() -> bool:
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ and owns_variables("TORCH", _VARIABLES)


def launched_place() -> JobPlace | None:
    """From torch's process group, or else from RANK and WORLD_SIZE if MASTER_PORT is set too."""
    place, group = _place_in_variables(), _process_group()
    if group is None or group is _Known.inherited_group or (place and place[:2] == (group.rank(), group.size())):
        return place
    store = sys.modules["torch.distributed.distributed_c10d"]._get_default_store()
    key = store.compare_set("pyshmem/key", "", random_key()).decode()
    return JobPlace(group.rank(), group.size(), key, "torch's process group")


def torch_rank() -> int | None:
    """In the default process group, if there is one."""
    group = _process_group()
    return None if group is None else int(group.rank())


def sign_of_other_ranks() -> str:
    """What suggests that a process with no place is one of several, or nothing."""
    for rank, size in (("RANK", "WORLD_SIZE"), ("RANK_ID", "RANK_SIZE")):
        count = os.environ.get(size, "")
        if rank in os.environ and count.isdecimal() and count != "1" and (rank != "RANK" or owns_rank_variables()):
            return f"{rank} is {os.environ[rank]} and {size} is {count}"
    process = sys.modules.get("multiprocessing.process")
    target = process and getattr(process.current_process(), "_target", None)
    is_spawned = getattr(target, "__module__", "") == "torch.multiprocessing.spawn"
    return "torch.multiprocessing.spawn started it" if is_spawned else ""


def random_key() -> str:
    return f"{os.urandom(16).hex()}{_MADE_ON}{_this_host()}"


def require_one_host(place: JobPlace) -> None:
    """Refuses what is known to span hosts. Other such jobs wait in vain for their PEs."""
    nodes = os.environ.get("GROUP_WORLD_SIZE", "1")
    if place.source == "torchrun" and nodes != "1":
        cause = f"torchrun started this job on {nodes} nodes"
    elif place.key[32:33] == _MADE_ON and place.key[33:] != _this_host():
        cause = f"{place.source} comes from another host"
    else:
        return
    raise SetupError(f"{cause}, but without MPI all PEs must be on one host", fix=USE_MPIRUN, where="")


def _place_in_variables() -> JobPlace | None:
    if "MASTER_PORT" not in os.environ or not owns_rank_variables():
        return None
    rank, size, port, *run = (os.environ.get(name, "").strip() for name in _VARIABLES)
    if not (
        all(text.isdecimal() and len(text) < 9 for text in (rank, size)) and int(rank) < int(size) <= ACLSHMEM_MAX_PES
    ):
        raise SetupError(
            f"RANK is {rank!r} and WORLD_SIZE is {size!r}, but they must be whole numbers, "
            f"with RANK < WORLD_SIZE <= {ACLSHMEM_MAX_PES}",
            fix="correct them, or unset MASTER_PORT to run alone",
            where="",
        )
    return JobPlace(
        int(rank), int(size), " ".join(["port", port, *run]), "torchrun" if run[0] else f"MASTER_PORT {port}"
    )


def _process_group() -> Any:
    distributed = sys.modules.get("torch.distributed")
    return distributed.group.WORLD if distributed is not None and hasattr(distributed, "group") else None


def _this_host() -> str:
    """Processes can reach each other's Unix sockets if they share a kernel and a network namespace."""
    with open("/proc/sys/kernel/random/boot_id", "rb") as boot:
        return f"{crc32(boot.read() + os.readlink(b'/proc/self/ns/net')):08x}"


def _forget_parent() -> None:
    _Known.assigned, _Known.inherited_group = None, _process_group()


os.register_at_fork(after_in_child=_forget_parent)
