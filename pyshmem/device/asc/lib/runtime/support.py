"""What `device_info` can be asked."""

from enum import Enum

from pyshmem.base.missing import no_other_names

__all__ = ["DeviceModuleType", "DeviceInfoType"]
__getattr__ = no_other_names(__name__)


class DeviceModuleType(Enum):
    RT_MODULE_TYPE_SYSTEM, RT_MODULE_TYPE_AICPU, RT_MODULE_TYPE_CCPU, RT_MODULE_TYPE_DCPU = range(4)
    RT_MODULE_TYPE_AICORE, RT_MODULE_TYPE_TSCPU, RT_MODULE_TYPE_PCIE, RT_MODULE_TYPE_VECTOR_CORE = range(4, 8)
    RT_MODULE_TYPE_HOST_AICPU = 8


class DeviceInfoType(Enum):
    INFO_TYPE_ENV, INFO_TYPE_VERSION, INFO_TYPE_MASTERID, INFO_TYPE_CORE_NUM, INFO_TYPE_OS_SCHED = range(5)
    INFO_TYPE_IN_USED, INFO_TYPE_ERROR_MAP, INFO_TYPE_OCCUPY, INFO_TYPE_ID, INFO_TYPE_IP = range(5, 10)
    INFO_TYPE_ENDIAN = 10
    INFO_TYPE_CUBE_NUM = 0x775A5A5A
