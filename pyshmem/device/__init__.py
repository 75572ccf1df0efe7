"""What a kernel calls: ACLSHMEM under its C names, and Ascend C in `asc`."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.base.constants import *
    from pyshmem.device._context import *
    from pyshmem.device._signals import *
else:
    __getattr__, __dir__ = lazy_exports(__name__, ["..base.constants", "._context", "._signals"])
