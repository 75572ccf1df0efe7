"""The ACL runtime: initialisation and the device. Each PE has one NPU, whatever number it gives it."""

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.session import this_npu, this_pe

__all__ = [
    "ACL_SUCCESS",
    "ACL_ERROR_NONE",
    "ACL_ERROR_INVALID_PARAM",
    "ACL_ERROR_UNINITIALIZE",
    "ACL_ERROR_REPEAT_INITIALIZE",
    "ACL_ERROR_REPEAT_FINALIZE",
    "ACL_ERROR_BAD_ALLOC",
    "ACL_ERROR_INTERNAL_ERROR",
    "ACL_ERROR_RT_PARAM_INVALID",
    "ACL_ERROR_RT_INVALID_DEVICEID",
    "ACL_ERROR_RT_CONTEXT_NULL",
    "ACL_ERROR_RT_STREAM_CONTEXT",
    "ACL_ERROR_RT_MEMORY_ALLOCATION",
    "ACL_ERROR_RT_AICORE_TIMEOUT",
    "ACL_ERROR_RT_AICORE_EXCEPTION",
    "ACL_ERROR_RT_VECTOR_CORE_TIMEOUT",
    "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION",
    "ACL_ERROR_RT_STREAM_SYNC_TIMEOUT",
    "aclInit",
    "aclFinalize",
    "aclrtSetDevice",
    "aclrtResetDevice",
    "aclrtGetDevice",
    "aclrtGetSocName",
    "aclrtSynchronizeDevice",
]

ACL_SUCCESS = ACL_ERROR_NONE = 0
ACL_ERROR_INVALID_PARAM, ACL_ERROR_UNINITIALIZE, ACL_ERROR_REPEAT_INITIALIZE = 100000, 100001, 100002
ACL_ERROR_REPEAT_FINALIZE, ACL_ERROR_BAD_ALLOC, ACL_ERROR_INTERNAL_ERROR = 100037, 200000, 500000
ACL_ERROR_RT_PARAM_INVALID, ACL_ERROR_RT_INVALID_DEVICEID = 107000, 107001
ACL_ERROR_RT_CONTEXT_NULL, ACL_ERROR_RT_STREAM_CONTEXT, ACL_ERROR_RT_MEMORY_ALLOCATION = 107002, 107003, 207001
ACL_ERROR_RT_AICORE_TIMEOUT, ACL_ERROR_RT_AICORE_EXCEPTION = 507014, 507015
ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507034, 507035
ACL_ERROR_RT_STREAM_SYNC_TIMEOUT = 507046


class Runtime:
    """What a PE has done through ACL."""

    def __init__(self) -> None:
        self.stage = "new"  # then "initialised", then "finalised"
        self.device: int | None = None
        self.device_bytes = 0


def runtime() -> Runtime:
    extras = this_pe().extras
    if Runtime not in extras:
        extras[Runtime] = Runtime()
    return extras[Runtime]  # type: ignore[no-any-return]


def aclInit(config_path: str | None = None) -> int:
    """Start the runtime. The configuration file has no effect."""
    if runtime().stage == "initialised":
        raise InvalidState("aclInit has been called already", code=ACL_ERROR_REPEAT_INITIALIZE)
    runtime().stage = "initialised"
    return ACL_SUCCESS


def aclFinalize() -> int:
    """Wait for every stream and stop the runtime. `aclInit` may follow."""
    if runtime().stage == "new":
        raise InvalidState("aclFinalize comes before aclInit", code=ACL_ERROR_UNINITIALIZE)
    if runtime().stage == "finalised":
        raise InvalidState("aclFinalize has been called already", code=ACL_ERROR_REPEAT_FINALIZE)
    this_npu().null_stream.require_none()  # the vendor promises no wait here
    aclrtSynchronizeDevice()
    runtime().stage = "finalised"
    return ACL_SUCCESS


def aclrtSetDevice(device_id: int) -> int:
    runtime().device = _device_id(device_id)
    return ACL_SUCCESS


def aclrtResetDevice(device_id: int) -> int:
    """Wait for every stream, and let go of the device."""
    if runtime().device not in (None, _device_id(device_id)):
        message = f"aclrtResetDevice is given device {device_id}, but this PE uses device {runtime().device}"
        raise InvalidArgument(message, code=ACL_ERROR_RT_INVALID_DEVICEID)
    aclrtSynchronizeDevice()
    runtime().device = None
    return ACL_SUCCESS


def aclrtGetDevice() -> int:
    device = runtime().device
    if device is None:
        raise InvalidState("no device is set", fix="call aclrtSetDevice first", code=ACL_ERROR_RT_CONTEXT_NULL)
    return device


def aclrtGetSocName() -> str:
    return this_npu().chip().soc_name


def aclrtSynchronizeDevice() -> int:
    """Wait for every stream, and raise the first failure."""
    require_host("aclrtSynchronizeDevice")
    this_npu().synchronise()
    return ACL_SUCCESS


def _device_id(device_id: int) -> int:
    return whole_number(device_id, "a device id", 0, INT32_MAX, ACL_ERROR_RT_INVALID_DEVICEID)
