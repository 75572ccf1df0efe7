"""Ready kernels: those in `_kernels/` run on the device, and the modules beside it check arguments and launch them.

They use only the public API, and import each other relatively, so a program can start from a copy of this folder.
`_workspace` and `_round` are imported by their full names, so that a copy shares workspaces with the original.
"""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.ops._round import *
    from pyshmem.ops._workspace import *

    from ._collectives import *
    from ._kv_shuffle import *
    from ._matmuls import *
    from ._moe import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        ["pyshmem.ops._workspace", "pyshmem.ops._round", "._collectives", "._moe", "._kv_shuffle", "._matmuls"],
    )
