"""Symmetric torch tensors. They are CPU tensors over the heap."""

from collections.abc import Sequence
from math import prod
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.compat.shmem._handles import pointer
from pyshmem.compat.shmem._pyshmem import aclshmem_free, aclshmem_malloc

__all__ = ["aclshmem_create_tensor", "aclshmem_free_tensor"]


def aclshmem_create_tensor(shape: Sequence[int] | int, dtype: Any = None, device_id: int = 0) -> Any:
    """Collective. The dtype is torch.float32 unless given. `device_id` has no effect, as a PE has one NPU."""
    import torch

    dtype = dtype or torch.float32
    extents = [whole_number(extent, "a tensor's extent") for extent in ([shape] if isinstance(shape, int) else shape)]
    nbytes = prod(extents) * dtype.itemsize
    return torch.from_numpy(pointer(aclshmem_malloc(nbytes)).numpy(nbytes)).view(dtype).reshape(extents)


def aclshmem_free_tensor(tensor: Any) -> None:
    """Collective."""
    aclshmem_free(tensor.data_ptr())
