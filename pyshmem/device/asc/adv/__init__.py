"""Ascend C's high-level calls, spelled as in pyasc."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.asc.adv._layers import *
    from pyshmem.device.asc.adv._math import *
    from pyshmem.device.asc.adv._matmul import *
    from pyshmem.device.asc.adv._matmul_split import *
    from pyshmem.device.asc.adv._matmul_types import *
    from pyshmem.device.asc.adv._records import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__, ["._math", "._layers", "._records", "._matmul_types", "._matmul", "._matmul_split"]
    )
