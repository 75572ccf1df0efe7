"""The device and its streams, as pyasc programs ask for them. Memory is in `pyshmem.host`."""

from typing import Any

from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.base.missing import MissingName, unknown_name
from pyshmem.device.asc.lib.runtime.support import DeviceInfoType, DeviceModuleType
from pyshmem.device.asc.runtime.config import Backend, Platform, set_platform
from pyshmem.errors import NotModelled
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.session import this_npu, this_pe

__all__ = [
    "Stream",
    "DeviceModuleType",
    "DeviceInfoType",
    "is_available",
    "is_model",
    "default_device",
    "current_device",
    "set_device",
    "reset_device",
    "device_count",
    "device_info",
    "current_platform",
    "get_soc_version",
    "set_soc_version",
    "current_stream",
    "synchronize",
    "synchronize_device",
]
_KINDS_OF_CORE = DeviceModuleType.RT_MODULE_TYPE_AICORE, DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE
_COUNTS = DeviceInfoType.INFO_TYPE_CORE_NUM, DeviceInfoType.INFO_TYPE_CUBE_NUM
_FOR_COMPILED_KERNELS = """use_model use_npu is_initialized magic_elf_value check_device_handle create_stream
    destroy_stream register_device_binary_kernel unregister_device_binary_kernel register_function malloc memcpy
    copy_data_to_device copy_data_from_device launch_kernel free free_mem c2c_ctrl_addr set_pro_switch current_tick
    acl_init acl_finalize npu_utils msprof_task_type Memory Kernel Function CoreType MemorySizes ProfilingCommandHandle
    call_print_interface MsprofTaskType"""


def is_available() -> bool:
    return True


def is_model() -> bool:
    return True


def default_device() -> int:
    return 0


def current_device() -> int:
    return this_npu().device_id


def set_device(device_id: int) -> None:
    """Each PE has one NPU, whatever number it gives it."""
    this_npu().device_id = whole_number(device_id, "a device id", 0, INT32_MAX)


def reset_device(device_id: int | None = None) -> None:
    synchronize_device()
    set_device(default_device())


def device_count() -> int:
    """One for each PE, once the PEs have met."""
    world = this_pe().world
    return 1 if world is None else world.n_pes


def device_info(module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None) -> int:
    if module_type not in _KINDS_OF_CORE or info_type not in _COUNTS:
        raise NotModelled(f"device_info gives only core counts, not {info_type!r} of {module_type!r}")
    chip = this_npu().chip()
    counts_vectors = module_type.name.endswith("VECTOR_CORE") and info_type is DeviceInfoType.INFO_TYPE_CORE_NUM
    return chip.vector_cores if counts_vectors else chip.cube_cores


def current_platform() -> str:
    return this_npu().chip().soc_name


def get_soc_version() -> Any:
    return Platform(current_platform())


def set_soc_version(soc_version: Any) -> None:
    set_platform(Backend.Model, soc_version)


def current_stream(device_id: int | None = None) -> None:
    """The default stream, which is None. A launch on it has ended when it returns."""
    this_npu().launches_block = True


def synchronize(stream_handle: Stream | None = None, timeout: int = 0) -> None:
    stream = checked_stream(stream_handle, "synchronize")
    if stream is not None:
        stream.synchronise()
    else:
        this_npu().null_stream.clear()


def synchronize_device() -> None:
    this_npu().synchronise()


def __getattr__(name: str) -> Any:
    if name not in _FOR_COMPILED_KERNELS.split():
        raise unknown_name(__name__, name)
    raise MissingName(f"asc.lib.runtime.{name} is not modelled", fix="memory and streams are in pyshmem.host")
