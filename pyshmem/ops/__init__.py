"""Ready kernels, each with a host wrapper. They use only the public API, so that a program can start from a copy."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.ops._round import *
    from pyshmem.ops._workspace import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._workspace",
            "._round",
        ],
    )
