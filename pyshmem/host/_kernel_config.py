"""What the host sets for its kernels' ACLSHMEM calls, and the profile that it reads back."""

from pyshmem.calls.config import config_of, ub_range
from pyshmem.calls.profile import FrameProfile, frames_of
from pyshmem.session import this_npu, this_pe

__all__ = [
    "aclshmemx_set_mte_config",
    "aclshmemx_set_sdma_config",
    "aclshmemx_set_rdma_config",
    "aclshmemx_set_udma_config",
    "util_get_ffts_config",
    "aclshmemx_get_prof",
    "aclshmemx_show_prof",
]


def aclshmemx_set_mte_config(offset: int, ub_size: int, sync_id: int) -> int:
    """Choose the UB that kernels' generic transfers pass through. The default is the first 16 KiB."""
    return _configure("aclshmemx_set_mte_config", "MTE", offset, ub_size, sync_id)


def aclshmemx_set_sdma_config(offset: int, ub_size: int, sync_id: int) -> int:
    return _configure("aclshmemx_set_sdma_config", "SDMA", offset, ub_size, sync_id)


def aclshmemx_set_rdma_config(offset: int, ub_size: int, sync_id: int) -> int:
    return _configure("aclshmemx_set_rdma_config", "ROCE", offset, ub_size, sync_id)


def aclshmemx_set_udma_config(offset: int, ub_size: int, sync_id: int) -> int:
    return _configure("aclshmemx_set_udma_config", "UDMA", offset, ub_size, sync_id)


def util_get_ffts_config() -> int:
    """A token for a kernel's `util_set_ffts_config`. Barriers here do not need it."""
    return 1


def aclshmemx_get_prof(verbose: bool = False) -> list[FrameProfile]:
    """What SHMEMI_PROF_START and SHMEMI_PROF_END have counted on this PE. `verbose` prints it too."""
    frames = sorted(frames_of(this_pe()).values())
    if verbose and frames:
        row = "{:>8} {:>8} {:>14} {:>10} {:>12}".format
        print(row("BlockID", "FrameID", "Cycles", "Count", "AvgTime(us)"))
        for *counts, passes, microseconds in frames:
            print(row(*counts, passes, f"{microseconds / passes:.3f}"))
    return frames


def aclshmemx_show_prof() -> None:
    aclshmemx_get_prof(verbose=True)


def _configure(call: str, engine: str, offset: int, ub_size: int, sync_id: int) -> int:
    config = config_of(this_pe().require_world(call))
    config.hosts_ub[engine] = ub_range(call, engine, this_npu().chip(), offset, ub_size, sync_id)
    config.update_device()
    return 0
