"""A timeline of what a program would do on the hardware. Its times are estimates from a model."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.timeline.format import *
    from pyshmem.trace._regions import *
else:
    __getattr__, __dir__ = lazy_exports(__name__, ["._regions", "..timeline.format"])
