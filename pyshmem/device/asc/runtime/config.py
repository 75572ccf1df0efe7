"""Choosing the chip, as pyasc programs do."""

from enum import Enum
from typing import Any

from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.base.chips import CHIPS, find_chip
from pyshmem.base.missing import no_other_names
from pyshmem.base.pipes import KernelType
from pyshmem.errors import InvalidArgument
from pyshmem.session import this_npu

__all__ = ["Backend", "Platform", "KernelType", "set_platform"]
__getattr__ = no_other_names(__name__)


class Backend(Enum):
    """Both mean the simulated NPU."""

    Model = "Model"
    NPU = "NPU"


Platform = Enum("Platform", {f"Ascend{name.replace('-', '_')}": f"Ascend{name}" for name in CHIPS})  # type: ignore[misc]


def set_platform(
    backend: Backend | str, soc_version: Any = None, device_id: int | None = None, check: bool = True
) -> None:
    """Simulate `soc_version` from the next launch on, unless PYSHMEM_CHIP names a chip. Each PE has one device."""
    if not isinstance(backend, Backend) and backend not in ("Model", "NPU"):
        raise InvalidArgument(f"the backend must be Model or NPU, not {backend!r}")
    try:
        chip = None if soc_version is None else find_chip(str(getattr(soc_version, "value", soc_version)))
    except ValueError as error:
        raise InvalidArgument(f"soc_version is {soc_version!r}, but {error}") from None
    if device_id is not None:
        this_npu().device_id = whole_number(device_id, "a device id", 0, INT32_MAX)
    this_npu().preferred_chip = chip
