"""The parameter structs of copies. A kernel may change their fields, so each copy checks them afresh."""

from dataclasses import dataclass
from typing import Any

__all__ = [
    "DataCopyParams",
    "DataCopyExtParams",
    "DataCopyPadParams",
    "DataCopyPadExtParams",
    "DataCopyEnhancedParams",
    "SliceInfo",
]

MOST_BLOCKS = 4095  # in one copy


@dataclass(slots=True)
class DataCopyParams:
    """Strides are the gaps between blocks. For `data_copy`, they and `block_len` count 32-byte units."""

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


@dataclass(slots=True)
class DataCopyExtParams:
    """For `data_copy_pad`: `block_len` and the gap in global memory count bytes; the gap in UB, 32-byte units."""

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    rsv: int = 0


@dataclass(slots=True)
class DataCopyPadParams:
    """The paddings count elements."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Any = 0


@dataclass(slots=True)
class DataCopyPadExtParams:
    """The paddings count elements."""

    dtype: Any
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Any = 0


@dataclass(slots=True)
class DataCopyEnhancedParams:
    """It affects only copies from L0C to UB on older chips; the other routes pay no heed to it."""

    block_mode: int = 0
    deq_scale: int = 0
    deq_value_in: int = 0
    sid_store_mode_in: int = 0
    is_relu_in: bool = False
    pad_mode_in: int = 0
    pad_value_in: int = 0


@dataclass(slots=True)
class SliceInfo:
    """One dimension of a slice, from `start_index` to `end_index` inclusive, with gaps of `stride`.

    The first in a list is the innermost, whose runs are `burst_len` 32-byte units long.
    """

    start_index: int = 0
    end_index: int = 31
    stride: int = 0
    burst_len: int = 32
    shape_value: int = 0
