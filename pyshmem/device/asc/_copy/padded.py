"""`data_copy_pad`, which moves any number of elements between global memory and UB."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT16_MAX, UINT32_MAX, whole_number
from pyshmem.device.asc._copy.blocks import MOST_BLOCKS
from pyshmem.device.asc._copy.params import DataCopyExtParams, DataCopyPadExtParams, DataCopyPadParams, DataCopyParams
from pyshmem.device.asc._copy.routes import PLAIN_COPIES, CopyRoute, rows
from pyshmem.device.asc._positions import GM, MEMORY_AT, TPosition, member
from pyshmem.device.asc._tensors import BLOCK, Tensor, as_element, whole_blocks
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.machine.core import running_core
from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import copy
from pyshmem.memory.spaces import POISON

__all__ = ["data_copy_pad", "set_pad_value"]
__tracebackhide__ = True

_LIMITS = {DataCopyParams: (UINT16_MAX, UINT16_MAX), DataCopyExtParams: (2**21 - 1, UINT32_MAX)}  # length, gap


class _PadRegister:
    value: Any = None


def set_pad_value(padding_value: Any, pos: TPosition = TPosition.MAX) -> None:
    """The padding of later copies whose `is_pad` is false."""
    if member(TPosition, pos, "set_pad_value's pos") is not TPosition.MAX and MEMORY_AT.get(pos) != "UB":
        raise InvalidArgument(f"set_pad_value's pos must be in UB, but it is {pos!r}")
    as_element(padding_value, DataType.of(np.float64), "set_pad_value's padding_value")
    running_core().state(_PadRegister).value = padding_value


def data_copy_pad(
    dst: Tensor, src: Tensor, data_copy_params: Any, pad_params: Any = None, nd2nz_params: Any = None
) -> None:
    """Copy blocks of `block_len` bytes. In UB each block, with its padding, fills whole 32-byte units."""
    limits = _LIMITS.get(type(data_copy_params))
    fits = pad_params is None or type(pad_params) is DataCopyPadParams or _is_for(pad_params, dst)
    is_usual = fits and nd2nz_params is None
    if limits and is_usual and PLAIN_COPIES.padded(dst, src, data_copy_params, limits[0], pad_params):
        return
    if nd2nz_params is not None or hasattr(pad_params, "run_copy"):
        raise NotModelled(
            "data_copy_pad from UB to L1, which hardware relays through a Matmul object's workspace",
            fix="copy to global memory, then use data_copy with Nd2NzParams on the cube core",
        )
    route = CopyRoute("data_copy_pad", dst, src)
    source, target, dtype = route.source, route.target, route.source.dtype
    if route.memories not in ((GM, "UB"), ("UB", GM)):
        raise InvalidArgument("data_copy_pad has no route from {} to {}".format(*route.memories), fix="use data_copy")
    count, nbytes, source_gap, target_gap = _geometry(data_copy_params, dtype)
    length = nbytes // dtype.itemsize
    if route.memories[0] == GM:
        fill = _Fill(DataCopyPadParams() if pad_params is None else pad_params, dtype)
        row = whole_blocks(nbytes + (fill.left + fill.right) * dtype.itemsize)
        reads = rows(source, count, length, nbytes + source_gap)
        writes = rows(target, count, row // dtype.itemsize, row + target_gap * BLOCK)
        action = copy if row == nbytes else fill
    elif pad_params is not None:
        raise WrongType("data_copy_pad takes no pad_params on the way to global memory, where it writes no padding")
    else:
        reads = rows(source, count, length, whole_blocks(nbytes) + source_gap * BLOCK)
        writes, action = rows(target, count, length, nbytes + target_gap), copy
    if count and nbytes:
        route.issue(reads, writes, action)


def _is_for(pad_params: Any, dst: Any) -> bool:
    return type(pad_params) is DataCopyPadExtParams and pad_params.dtype is getattr(dst, "dtype", None)


def _geometry(params: Any, dtype: DataType) -> tuple[int, int, int, int]:
    if type(params) not in _LIMITS:
        raise WrongType(f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {params!r}")
    name, (longest, widest) = type(params).__name__, _LIMITS[type(params)]
    nbytes = whole_number(params.block_len, f"{name}.block_len", 0, longest)
    if nbytes % dtype.itemsize:
        raise InvalidArgument(
            f"data_copy_pad's block_len counts bytes, and {nbytes} is not a whole number of {dtype} elements",
            fix="multiply the number of elements by dtype.sizeof()",
        )
    return (
        whole_number(params.block_count, f"{name}.block_count", 0, MOST_BLOCKS),
        nbytes,
        whole_number(params.src_stride, f"{name}.src_stride", 0, widest),
        whole_number(params.dst_stride, f"{name}.dst_stride", 0, widest),
    )


class _Fill:
    """The action of a copy into rows that are longer than its blocks."""

    def __init__(self, params: Any, dtype: DataType) -> None:
        if not isinstance(params, DataCopyPadParams | DataCopyPadExtParams):
            raise WrongType(f"data_copy_pad takes DataCopyPadExtParams or DataCopyPadParams, not {params!r}")
        if isinstance(params, DataCopyPadExtParams) and DataType.of(params.dtype) is not dtype:
            raise WrongType(f"data_copy_pad copies {dtype}, but its pad_params are for {DataType.of(params.dtype)}")
        most = BLOCK // dtype.itemsize
        self.left = whole_number(params.left_padding, f"left_padding, in {dtype} elements,", 0, most)
        self.right = whole_number(params.right_padding, f"right_padding, in {dtype} elements,", 0, most)
        value = params.padding_value if params.is_pad else running_core().state(_PadRegister).value
        if value is None:
            self._value = np.full(dtype.itemsize, POISON, np.uint8).view(dtype.dtype)
        else:
            self._value = as_element(value, dtype, "padding_value")
            if dtype.itemsize == 8 and value != 0 and (params.is_pad or self.left or self.right):
                raise InvalidArgument(f"data_copy_pad can pad {dtype} only with 0, not {value}")

    def __call__(self, blocks: NDArray[Any], padded: NDArray[Any]) -> None:
        end = self.left + blocks.shape[1]
        padded[:, self.left : end] = blocks
        padded[:, : self.left] = self._value
        padded[:, end:] = self._value if self.left or self.right else blocks[:, :1]
