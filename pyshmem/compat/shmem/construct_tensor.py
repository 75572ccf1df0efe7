"""Symmetric torch tensors. They are CPU tensors over the heap."""

from collections.abc import Sequence
from math import prod
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.compat.shmem._handles import pointer
from pyshmem.compat.shmem._pyshmem import aclshmem_free, aclshmem_malloc
from pyshmem.errors import InvalidArgument

__all__ = ["aclshmem_create_tensor", "aclshmem_free_tensor", "calc_nbytes", "construct_tensor_from_ptr"]


def _sizes(given: Sequence[int] | int, what: str) -> list[int]:
    return [whole_number(size, f"a tensor's {what}") for size in ([given] if isinstance(given, int) else given)]


def calc_nbytes(shape: Sequence[int] | int | None, dtype: Any) -> int:
    return 0 if shape is None else prod(_sizes(shape, "extent")) * int(dtype.itemsize)


def construct_tensor_from_ptr(
    data_ptr: int,
    shape: Sequence[int] | int,
    dtype: Any,
    device: Any = None,
    stride: Sequence[int] | None = None,
    storage_offset: int | None = None,
) -> Any:
    """A tensor over the memory at an address, such as a peer's from `aclshmem_ptr`. `device` has no effect."""
    import torch

    start, extents = pointer(whole_number(data_ptr, "a tensor's address", 1)), _sizes(shape, "extent")
    steps = [prod(extents[axis + 1 :]) for axis in range(len(extents))] if stride is None else _sizes(stride, "stride")
    if len(steps) != len(extents):
        raise InvalidArgument(f"a tensor of shape {extents} needs one stride for each axis, but is given {steps}")
    start += whole_number(storage_offset or 0, "a tensor's storage_offset") * dtype.itemsize
    count = 1 + sum((extent - 1) * step for extent, step in zip(extents, steps, strict=True)) if all(extents) else 0
    return torch.from_numpy(start.numpy(count * dtype.itemsize)).view(dtype).as_strided(extents, steps)


def aclshmem_create_tensor(shape: Sequence[int] | int, dtype: Any = None, device_id: int = 0) -> Any:
    """Collective. The dtype is torch.float32 unless given. `device_id` has no effect, as a PE has one NPU."""
    import torch

    dtype = dtype or torch.float32
    return construct_tensor_from_ptr(aclshmem_malloc(calc_nbytes(shape, dtype)), shape, dtype)


def aclshmem_free_tensor(tensor: Any) -> None:
    """Collective."""
    aclshmem_free(tensor.data_ptr())
