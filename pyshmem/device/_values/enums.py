"""The enums of instructions' modes."""

from enum import IntEnum

__all__ = [
    "AippInputFormat",
    "AtomicDtype",
    "AtomicOp",
    "BatchMode",
    "BatchOutMode",
    "BlockMode",
    "CacheLine",
    "CacheMode",
    "CacheRwMode",
    "CMPMODE",
    "CO2Layout",
    "CubeFormat",
    "DataFormat",
    "DcciDst",
    "DeqScale",
    "GatherMaskMode",
    "IterateMode",
    "IterateOrder",
    "LayoutMode",
    "MaskMode",
    "MatmulConfigMode",
    "MatmulPolicy",
    "MemDsbT",
    "pad_t",
    "PaddingMode",
    "QuantModes",
    "ReduceOrder",
    "RoundMode",
    "ScheduleType",
    "SelMode",
    "TransposeType",
]


class AippInputFormat(IntEnum):
    YUV420SP_U8, XRGB8888_U8, RGB888_U8, YUV400_U8 = 0, 1, 4, 9


class AtomicDtype(IntEnum):
    ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 = range(7)


class AtomicOp(IntEnum):
    ATOMIC_SUM = 0


class BatchMode(IntEnum):
    NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 = range(4)


class BatchOutMode(IntEnum):
    SINGLE_BATCH, MULTI_BATCH, DYNAMIC = range(3)


class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL = range(4)
    BLOCK_MODE_DEPTHWISE = 4


class CacheLine(IntEnum):
    SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE = 0, 1


class CacheMode(IntEnum):
    CACHE_MODE_NORMAL, CACHE_MODE_DISABLE, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 0, 1, 2, 4


class CacheRwMode(IntEnum):
    READ, WRITE, RW = range(1, 4)


class CMPMODE(IntEnum):
    LT, GT, EQ, LE, GE, NE = range(6)


class CO2Layout(IntEnum):
    NZ, ROW_MAJOR, COLUMN_MAJOR = range(3)


class CubeFormat(IntEnum):
    ND, NZ = 0, 1


class DataFormat(IntEnum):
    ND, NZ, NCHW, NC1HWC0, NHWC = range(5)


class DcciDst(IntEnum):
    CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC = range(4)


class DeqScale(IntEnum):
    DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 = range(7)


class GatherMaskMode(IntEnum):
    DEFAULT = 0


class IterateMode(IntEnum):
    ITERATE_MODE_NORMAL, ITERATE_MODE_ALL, ITERATE_MODE_BATCH, ITERATE_MODE_N_BATCH = 1, 2, 4, 8
    ITERATE_MODE_DEFAULT = 255


class IterateOrder(IntEnum):
    ORDER_M, ORDER_N, UNDEF = range(3)


class LayoutMode(IntEnum):
    NONE, NORMAL, BSNGD, SBNGD, BNGS1S2 = range(5)


class MaskMode(IntEnum):
    NORMAL, COUNTER = 0, 1


class MatmulConfigMode(IntEnum):
    CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE = range(1, 5)


class MatmulPolicy(IntEnum):
    MatmulPolicy, TrianUpperMatmulPolicy, TrianLowerMatmulPolicy, NBuffer33MatmulPolicy = range(4)


class MemDsbT(IntEnum):
    ALL, DDR, UB, SEQ = range(4)


class pad_t(IntEnum):
    PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 = range(9)


class PaddingMode(IntEnum):
    Normal, Compact = 0, 1


class QuantModes(IntEnum):
    NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 = range(9)


class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX = range(4)


class RoundMode(IntEnum):
    CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD = range(7)


class ScheduleType(IntEnum):
    INNER_PRODUCT, OUTER_PRODUCT = 0, 1


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE = range(3)


class TransposeType(IntEnum):
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N = range(4)
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N = range(4, 7)
    TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16 = range(7, 11)
    TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW = 11, 12
