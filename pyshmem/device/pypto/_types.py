"""Element types and enums."""

from enum import Enum, IntEnum, IntFlag
from typing import Any

from pyshmem.base.missing import MissingName
from pyshmem.base.pipes import PipeID
from pyshmem.device._values.enums import RoundMode as RoundMode
from pyshmem.errors import NotModelled, WrongType
from pyshmem.memory.dtypes import DataType

__all__ = [
    "DT_BOOL", "DT_FP16", "DT_BF16", "DT_FP32", "DT_FP8E4M3FN", "DT_FP8E5M2", "DT_FP8E8M0", "DT_INT8", "DT_INT16",
    "DT_INT32", "DT_INT64", "DT_UINT8", "DT_UINT16", "DT_UINT32", "DT_UINT64", "DT_INT4", "DT_UINT4", "DT_FP4",
    "DT_FP4E2M1", "DT_FP4E1M2", "DT_HF4", "DT_HF8", "DYNAMIC", "STATIC", "TensorLayout", "ND", "DN", "NZ", "ZN", "NN",
    "ZZ", "MemorySpace", "PipeType", "RoundMode", "TilePad", "FillPadMode", "ReluPreMode", "AtomicType", "AccPhase",
    "STPhase", "AccToVecMode", "CrossCoreSyncMode", "SyncCoreType", "CacheLine", "DcciDst", "SkCap", "QuantMode",
    "SyncAllMode",
]  # fmt: skip


class UnmodelledType(str):
    """Not modelled: a type of less than a byte, or one that NumPy has no arithmetic for."""

    def __getattr__(self, name: str) -> Any:
        raise MissingName(f"{self} is not modelled, so it has no attribute {name!r}")


DT_BOOL, DT_FP16, DT_BF16, DT_FP32 = map(DataType.of, ("bool", "float16", "bfloat16", "float32"))
DT_FP8E4M3FN, DT_FP8E5M2, DT_FP8E8M0 = (DataType.of(f"float8_{name}") for name in ("e4m3fn", "e5m2", "e8m0fnu"))
DT_INT8, DT_INT16, DT_INT32, DT_INT64 = (DataType.of(f"int{bits}") for bits in (8, 16, 32, 64))
DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64 = (DataType.of(f"uint{bits}") for bits in (8, 16, 32, 64))
DT_INT4, DT_UINT4, DT_FP4, DT_FP4E2M1, DT_FP4E1M2, DT_HF4, DT_HF8 = (
    UnmodelledType(f"DT_{name}") for name in ("INT4", "UINT4", "FP4", "FP4E2M1", "FP4E1M2", "HF4", "HF8")
)


def data_type(spelling: Any) -> DataType:
    if isinstance(spelling, UnmodelledType):
        raise NotModelled(f"{spelling} is not modelled", fix="hold such data as DT_UINT8, and unpack it with shifts")
    return DataType.of(spelling)


def require_member(kind: type[Enum], value: Any, role: str) -> None:
    if not isinstance(value, kind):
        raise WrongType(f"{role} must be a pl.{kind.__name__}, not {value!r}")


class Dimension(Enum):
    DYNAMIC, STATIC = range(2)

    def __repr__(self) -> str:
        return self.name


class TensorLayout(Enum):
    ND, DN, NZ, ZN, NN, ZZ = range(6)


DYNAMIC, STATIC = Dimension
ND, DN, NZ, ZN, NN, ZZ = TensorLayout


class MemorySpace(Enum):
    Vec, Mat, Left, Right, Acc, Bias = "UB", "L1", "L0A", "L0B", "L0C", "BIAS"
    Scaling, ScaleLeft, ScaleRight = "SCALING", "L0A_MX", "L0B_MX"


class PipeType(Enum):
    S, V, M, FIX, ALL = PipeID.PIPE_S, PipeID.PIPE_V, PipeID.PIPE_M, PipeID.PIPE_FIX, PipeID.PIPE_ALL
    MTE1, MTE2, MTE3 = PipeID.PIPE_MTE1, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3


class TilePad(Enum):
    null, zero, max, min = range(4)


class FillPadMode(Enum):
    NORMAL, EXPAND, INPLACE = range(3)


class ReluPreMode(Enum):
    NoRelu, NormalRelu = range(2)


class AtomicType(Enum):
    AtomicNone, AtomicAdd = range(2)


class AccPhase(Enum):
    Unspecified, Partial, Final = 0, 2, 3  # the unit flag


class STPhase(Enum):
    Unspecified, Partial, Final = 0, 2, 3


class AccToVecMode(Enum):
    SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN = range(4)


class CrossCoreSyncMode(IntEnum):
    INTER_BLOCK, INTER_SUBBLOCK, INTRA_BLOCK, UNICAST_BLOCK = range(4)


class SyncCoreType(Enum):
    AIV_ONLY, AIC_ONLY, MIX = range(3)


class SyncAllMode(Enum):
    HARD, SOFT = range(2)


class QuantMode(Enum):
    SYM, ASYM = range(2)


class CacheLine(Enum):
    SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE = range(2)


class DcciDst(Enum):
    AUTO, CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC = range(5)


class SkCap(IntFlag):
    """The bits of a SuperKernel mask, for `pl.jit(sk_cap=...)`."""

    CAP_0_SK_ONLY = 0
    CAP_1_EARLY_START_WAIT = 1
    CAP_2_EARLY_START_SET = 2
    CAP_4_DISABLE_DCCI_ALL = 4
    CAP_8_DISABLE_BATCHMODE_CHECK = 8
    CAP_16_BLOCKDIM_SCALE_UP = 16
