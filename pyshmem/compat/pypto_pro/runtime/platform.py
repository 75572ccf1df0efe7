"""`pypto_pro.runtime.platform`: the chip that kernels will run on."""

from typing import NamedTuple

from pyshmem.base.chips import DEFAULT_950
from pyshmem.session import this_npu

__all__ = ["PlatformInfo", "get_platform_info"]


class PlatformInfo(NamedTuple):
    """`soc_version` names the architecture, as in DAV_3510. PyPTO calls every chip before the 950 an a3."""

    soc_version: str
    arch: str
    core_num: int
    cube_core_num: int
    vector_core_num: int


def get_platform_info(force_refresh: bool = False) -> PlatformInfo:
    chip = this_npu().chip(DEFAULT_950)
    arch = "a5" if chip.generation == "A5" else "a3"
    return PlatformInfo(f"DAV_{chip.arch}", arch, chip.cube_cores, chip.cube_cores, chip.vector_cores)
