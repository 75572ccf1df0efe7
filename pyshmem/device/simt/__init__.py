"""ACLSHMEM for SIMT threads, under the names of its `simt` namespace."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.simt._families import *
else:
    __getattr__, __dir__ = lazy_exports(__name__, ["._families"], is_vendors=True)
