"""`pl.simt`: what SIMT threads call."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.pypto.simt._atomics import *
    from pyshmem.device.pypto.simt._blocks import *
    from pyshmem.device.pypto.simt._math import *
    from pyshmem.device.pypto.simt._warps import *
else:
    __getattr__, __dir__ = lazy_exports(__name__, ["._blocks", "._atomics", "._warps", "._math"], is_vendors=True)
