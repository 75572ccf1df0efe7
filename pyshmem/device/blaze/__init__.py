"""Blaze: matmul kernels assembled from a policy, a BlockMmad, a scheduler and an epilogue."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.blaze._block_mmad import *
    from pyshmem.device.blaze._copies import *
    from pyshmem.device.blaze._epilogues import *
    from pyshmem.device.blaze._fixpipe import *
    from pyshmem.device.blaze._gemm_universal import *
    from pyshmem.device.blaze._kernels import *
    from pyshmem.device.blaze._matmul import *
    from pyshmem.device.blaze._mix_kernels import *
    from pyshmem.device.blaze._mmad import *
    from pyshmem.device.blaze._policies import *
    from pyshmem.device.blaze._schedulers import *
    from pyshmem.device.blaze._shapes import *
    from pyshmem.device.blaze._tensors import *
    from pyshmem.device.blaze._tiling import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._shapes",
            "._tensors",
            "._policies",
            "._schedulers",
            "._fixpipe",
            "._copies",
            "._mmad",
            "._block_mmad",
            "._epilogues",
            "._kernels",
            "._mix_kernels",
            "._gemm_universal",
            "._tiling",
            "._matmul",
        ],
        is_vendors=True,
    )
