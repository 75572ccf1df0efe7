"""Ready kernels, each with a host wrapper. They use only the public API, so that a program can start from a copy."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.ops._allgather import *
    from pyshmem.ops._alltoall import *
    from pyshmem.ops._collectives import *
    from pyshmem.ops._kv_shuffle import *
    from pyshmem.ops._matmul.kernels import *
    from pyshmem.ops._matmul.wrappers import *
    from pyshmem.ops._moe import *
    from pyshmem.ops._moe_combine import *
    from pyshmem.ops._moe_dispatch import *
    from pyshmem.ops._reductions import *
    from pyshmem.ops._round import *
    from pyshmem.ops._workspace import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._workspace",
            "._round",
            "._moe",
            "._moe_dispatch",
            "._moe_combine",
            "._kv_shuffle",
            "._collectives",
            "._allgather",
            "._alltoall",
            "._reductions",
            "._matmul.wrappers",
            "._matmul.kernels",
        ],
    )
