# Compiled: every ACLSHMEM transfer passes here.
"""Turning whatever a program passes for a pointer into one, and checking it."""

import re
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.errors import InvalidArgument, NotSymmetric, WrongType
from pyshmem.fabric.heap import find_symmetric
from pyshmem.memory.allocations import Allocation, ArrayAllocation, DataType, TensorAllocation
from pyshmem.memory.dtypes import int32, uint8, uint32
from pyshmem.memory.pointers import Pointer, pointer_into
from pyshmem.memory.spaces import ARRAY_SPACE


class PointerHolder:
    """The base of a kernel's tensors, whose pointer is found without a call."""

    _start: Pointer | None


def as_pointer(value: Any, role: str) -> Pointer:
    """A pointer to the start of an array, a torch tensor, a buffer or a kernel's tensor. Nothing is copied.

    `role` names the argument in errors, as in "aclrtMemcpy's dst".
    """
    if type(value) is Pointer:
        return value
    if isinstance(value, PointerHolder):
        holder: PointerHolder = value
        if holder._start is not None:
            return holder._start
    if isinstance(value, np.ndarray):
        return _array_pointer(value, role)
    if value is None:
        raise InvalidArgument(f"{role} is NULL (None)", fix="check that its allocation succeeded")
    if hasattr(value, "as_pointer"):
        return value.as_pointer()  # type: ignore[no-any-return]
    if is_torch_tensor(value):
        return _tensor_pointer(value, role).view(value.dtype)
    try:
        buffer = memoryview(value)
    except TypeError:
        buffer = None
    if buffer is None or isinstance(value, np.generic):
        raise WrongType(f"{role} must be a pointer, an array or another buffer, not {type(value).__name__}")
    if not buffer.c_contiguous:
        raise _not_contiguous(role)
    if "O" in re.sub(":[^:]*:", "", buffer.format):  # without the names of a struct's fields
        raise WrongType(f"{role} holds Python objects, which device memory cannot hold")
    if buffer.format[:1] in (">", "!") and buffer.itemsize > 1:  # its type keeps a typed call from taking it for bytes
        return _array_pointer(np.asarray(buffer), role)
    code = buffer.format.lstrip("@=<")
    is_number = len(code) == 1 and code in "bBhHiIlLqQefd" and np.dtype(code).itemsize == buffer.itemsize
    return _array_pointer(np.frombuffer(buffer, code if is_number else np.uint8), role)


def as_array(value: Any, role: str, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """As `np.asarray`, which would refuse a torch tensor of bfloat16."""
    if is_torch_tensor(value):
        value = as_pointer(value.contiguous(), role).numpy(value.numel()).reshape(value.shape)
    return np.asarray(value, dtype)


def is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def typed_pointer(value: Any, dtype: DataType, role: str) -> Pointer:
    """The pointer of a typed call, which takes its own type or raw bytes."""
    pointer: Pointer = as_pointer(value, role)
    if pointer.dtype is dtype:
        return pointer
    if pointer.dtype is not uint8:
        raise WrongType(
            f"{role} points to {pointer.dtype}, but the call is for {dtype}",
            fix=f"give it dtype {dtype} (.view(np.{dtype}) casts, but converts no value), "
            "or, if it is the data, use the call for its type",
        )
    return pointer.view(dtype)


def word_pointer(value: Any, dtype: DataType, role: str) -> Pointer:
    """As `typed_pointer`, but a signal word may be int32 or uint32: the two dialects differ on that."""
    pointer: Pointer = as_pointer(value, role)
    if pointer.dtype is dtype or (_is_signal_type(pointer.dtype) and _is_signal_type(dtype)):
        return pointer
    if pointer.dtype is not uint8 and _is_signal_type(dtype):
        raise WrongType(
            f"{role} points to {pointer.dtype}, but the call is for {dtype}",
            fix=f"allocate the words as np.{dtype}; this is {pointer.allocation}",
        )
    return typed_pointer(pointer, dtype, role)


def on_pe(pointer: Pointer, pe: Any, role: str) -> Pointer:
    """Where a symmetric address of this PE lies on PE `pe`."""
    allocation: Allocation = pointer.allocation
    window = allocation.window
    if window is None:
        raise NotSymmetric(
            f"{role} must be symmetric, as it names memory on another PE, but it is {allocation}",
            fix="allocate it on every PE with aclshmem_malloc, or with a call such as pyshmem.zeros",
        )
    if allocation.pe != window.me:
        raise NotSymmetric(
            f"{role} came from aclshmem_ptr, so it is on PE {allocation.pe} already and would be translated twice",
            fix="pass this PE's own symmetric address",
        )
    if isinstance(pe, int) and 0 <= pe < window.n_pes:  # the words for an error cost more than the check
        return pointer.on(pe)
    return pointer.on(whole_number(pe, f"the PE for {role}", 0, window.n_pes - 1))


def _is_signal_type(dtype: DataType) -> bool:
    return dtype is int32 or dtype is uint32


def _array_pointer(array: NDArray[Any], role: str) -> Pointer:
    if not array.flags.forc:
        raise _not_contiguous(role)
    pointer = pointer_into(array)
    if pointer is not None:
        if array.flags.writeable:
            return pointer
        if pointer.allocation.window is not None:
            return _read_only(pointer)
    elif _is_borrowed(array) and (found := find_symmetric(array.__array_interface__["data"][0])):
        found = found.view(array.dtype)  # symmetric memory has come back through another library
        return found if array.flags.writeable else _read_only(found)
    return Pointer(ArrayAllocation(array, ARRAY_SPACE, f"an ordinary array, {role}"), 0, array.dtype)


def _read_only(pointer: Pointer) -> Pointer:
    symmetric: Any = pointer.allocation
    return Pointer(symmetric.read_only(), pointer.offset, pointer.dtype)


def _is_borrowed(array: NDArray[Any]) -> bool:
    """Whether the memory belongs to something other than a NumPy array, however many views lie between."""
    owner = array.base
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner is not None


def _tensor_pointer(tensor: Any, role: str) -> Pointer:
    if tensor.device.type != "cpu":
        raise InvalidArgument(f"{role} is a tensor on {tensor.device}", fix="pass a CPU tensor")
    if not tensor.is_contiguous():
        raise _not_contiguous(role)
    flat = tensor.detach().as_strided((tensor.numel(),), (1,)).view(sys.modules["torch"].uint8)
    found = find_symmetric(flat.data_ptr())
    return found or Pointer(TensorAllocation(flat, ARRAY_SPACE, f"an ordinary array, {role}"), 0, uint8)


def _not_contiguous(role: str) -> InvalidArgument:
    return InvalidArgument(f"{role} is not contiguous", fix="pass a contiguous copy, or use a strided call")
