"""Ascend C's high-level calls, spelled as in pyasc."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.asc.adv._layers import *
    from pyshmem.device.asc.adv._math import *
    from pyshmem.device.asc.adv._matmul.config import *
    from pyshmem.device.asc.adv._matmul.iteration import *
    from pyshmem.device.asc.adv._matmul.tiling import *
    from pyshmem.device.asc.adv._matmul.types import *
    from pyshmem.device.asc.adv._records import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._math",
            "._layers",
            "._records",
            "._matmul.types",
            "._matmul.config",
            "._matmul.iteration",
            "._matmul.tiling",
        ],
        is_vendors=True,
    )
