"""The parameter structs of vector instructions. Strides run from start to start, in 32-byte blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pyshmem.device._values.enums import TransposeType
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.errors import WrongType

__all__ = [
    "UnaryRepeatParams",
    "BinaryRepeatParams",
    "BrcbRepeatParams",
    "GatherRepeatParams",
    "CopyRepeatParams",
    "GatherMaskParams",
    "TransposeParamsExt",
    "TransDataTo5HDParams",
    "MrgSortSrcList",
    "MrgSort4Info",
    "VdeqInfo",
]

_Params = TypeVar("_Params")


@dataclass(slots=True)
class UnaryRepeatParams:
    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


@dataclass(slots=True)
class BinaryRepeatParams:
    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


@dataclass(slots=True)
class BrcbRepeatParams:
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@dataclass(slots=True)
class GatherRepeatParams:
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@dataclass(slots=True)
class CopyRepeatParams:
    """The `stride` fields step between blocks, and the `repeat_size` fields between repeats."""

    dst_stride: int = 0
    src_stride: int = 0
    dst_repeat_size: int = 0
    src_repeat_size: int = 0


@dataclass(slots=True)
class GatherMaskParams:
    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 0
    src1_repeat_stride: int = 0


@dataclass(slots=True)
class TransposeParamsExt:
    n_size: int = 0
    c_size: int = 0
    h_size: int = 0
    w_size: int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@dataclass(slots=True)
class TransDataTo5HDParams:
    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = 1
    dst_rep_stride: int = 0
    src_rep_stride: int = 0


class MrgSortSrcList:
    """Two to four sorted queues. The dtype in front of them may be left out."""

    __slots__ = ("src1", "src2", "src3", "src4")

    def __init__(
        self,
        dtype: Any = None,
        src1: LocalTensor | None = None,
        src2: LocalTensor | None = None,
        src3: LocalTensor | None = None,
        src4: LocalTensor | None = None,
    ) -> None:
        queues = (dtype, src1, src2, src3) if isinstance(dtype, LocalTensor) else (src1, src2, src3, src4)
        self.src1, self.src2, self.src3, self.src4 = queues


@dataclass(slots=True)
class MrgSort4Info:
    element_lengths: Sequence[int]
    if_exhausted_suspension: bool = False
    valid_bit: int = 15
    repeat_times: int = 1


@dataclass(slots=True)
class VdeqInfo:
    """A scale, an offset and a sign mode for each of a block's 16 lanes."""

    scale: Sequence[float] = (1.0,) * 16
    offset: Sequence[int] = (0,) * 16
    sign_mode: Sequence[bool] = (False,) * 16


def params_of(call: str, value: Any, kind: type[_Params]) -> _Params:
    if not isinstance(value, kind):
        raise WrongType(f"{call} takes a {kind.__name__}, not {type(value).__name__}")
    return value
