"""Copies between global and local memory."""

from typing import Any

from pyshmem.device.asc._tensors import LocalTensor, Tensor
from pyshmem.errors import WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.machine.pipes import MTE2, MTE3, V
from pyshmem.native.address import copy

__all__ = ["data_copy"]


def data_copy(dst: Tensor, src: Tensor, count: Any = None, intri_params: Any = None) -> None:
    """Copy `count` elements, rounded down to whole 32-byte blocks. Params with a `run_copy` method do their own."""
    params = count if intri_params is None else intri_params
    if hasattr(params, "run_copy"):
        params.run_copy(dst, src)
        return
    if dst.dtype is not src.dtype:
        raise WrongType(f"data_copy cannot convert {src.dtype} to {dst.dtype}")
    for tensor in (dst, src):
        if isinstance(tensor, LocalTensor):
            require_aligned("data_copy", tensor.pointer)
    pipe = MTE3 if not isinstance(dst, LocalTensor) else V if isinstance(src, LocalTensor) else MTE2
    count -= count % (32 // dst.dtype.itemsize)
    running_core().issue("data_copy", pipe, copy, (src.pointer.region(count),), (dst.pointer.region(count),))
