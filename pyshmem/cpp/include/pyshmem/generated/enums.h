// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/language.h"

namespace AscendC { enum class TPosition { GM = 0, A1 = 1, A2 = 2, B1 = 3, B2 = 4, C1 = 5, C2 = 6, CO1 = 7, CO2 = 8, VECIN = 9, VECOUT = 10, VECCALC = 11, MAX = 12, C2PIPE2GM = 13, LCM = VECCALC }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::TPosition> = "asc.TPosition";
namespace AscendC { using QuePosition = TPosition; }
namespace AscendC { enum class Hardware { GM = 0, UB = 1, L1 = 2, L0A = 3, L0B = 4, L0C = 5, BIAS = 6, FIXBUF = 7, MAX = 8 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::Hardware> = "asc.Hardware";
namespace AscendC { enum class HardEvent { MTE2_MTE1 = 0, MTE1_MTE2 = 1, MTE1_M = 2, M_MTE1 = 3, MTE2_V = 4, V_MTE2 = 5, MTE3_V = 6, V_MTE3 = 7, M_V = 8, V_M = 9, V_V = 10, MTE3_MTE1 = 11, MTE1_MTE3 = 12, MTE1_V = 13, MTE2_M = 14, M_MTE2 = 15, V_MTE1 = 16, M_FIX = 17, FIX_M = 18, MTE3_MTE2 = 19, MTE2_MTE3 = 20, S_V = 21, V_S = 22, S_MTE2 = 23, MTE2_S = 24, S_MTE3 = 25, MTE3_S = 26, MTE2_FIX = 27, FIX_MTE2 = 28, FIX_S = 29, M_S = 30, FIX_MTE3 = 31, MTE1_FIX = 32, FIX_MTE1 = 33, FIX_FIX = 34 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::HardEvent> = "asc.HardEvent";
namespace AscendC { enum class AippInputFormat { YUV420SP_U8 = 0, XRGB8888_U8 = 1, RGB888_U8 = 4, YUV400_U8 = 9 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::AippInputFormat> = "asc.AippInputFormat";
namespace AscendC { enum class AtomicDtype { ATOMIC_NONE = 0, ATOMIC_F32 = 1, ATOMIC_F16 = 2, ATOMIC_S16 = 3, ATOMIC_S32 = 4, ATOMIC_S8 = 5, ATOMIC_BF16 = 6 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::AtomicDtype> = "asc.AtomicDtype";
namespace AscendC { enum class AtomicOp { ATOMIC_SUM = 0 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::AtomicOp> = "asc.AtomicOp";
namespace AscendC { enum class BatchMode { NONE = 0, BATCH_LESS_THAN_L1 = 1, BATCH_LARGE_THAN_L1 = 2, SINGLE_LARGE_THAN_L1 = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::BatchMode> = "asc.BatchMode";
namespace AscendC { enum class BatchOutMode { SINGLE_BATCH = 0, MULTI_BATCH = 1, DYNAMIC = 2 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::BatchOutMode> = "asc.BatchOutMode";
namespace AscendC { enum class BlockMode { BLOCK_MODE_NORMAL = 0, BLOCK_MODE_MATRIX = 1, BLOCK_MODE_VECTOR = 2, BLOCK_MODE_SMALL_CHANNEL = 3, BLOCK_MODE_DEPTHWISE = 4 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::BlockMode> = "asc.BlockMode";
namespace AscendC { enum class CacheLine { SINGLE_CACHE_LINE = 0, ENTIRE_DATA_CACHE = 1 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CacheLine> = "asc.CacheLine";
namespace AscendC { enum class CacheMode { CACHE_MODE_NORMAL = 0, CACHE_MODE_DISABLE = 1, CACHE_MODE_LAST = 2, CACHE_MODE_PERSISTENT = 4 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CacheMode> = "asc.CacheMode";
namespace AscendC { enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CacheRwMode> = "asc.CacheRwMode";
namespace AscendC { enum class CMPMODE { LT = 0, GT = 1, EQ = 2, LE = 3, GE = 4, NE = 5 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CMPMODE> = "asc.CMPMODE";
namespace AscendC { enum class CO2Layout { NZ = 0, ROW_MAJOR = 1, COLUMN_MAJOR = 2 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CO2Layout> = "asc.CO2Layout";
namespace AscendC { enum class CubeFormat { ND = 0, NZ = 1 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::CubeFormat> = "asc.CubeFormat";
namespace AscendC { enum class DataFormat { ND = 0, NZ = 1, NCHW = 2, NC1HWC0 = 3, NHWC = 4 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::DataFormat> = "asc.DataFormat";
namespace AscendC { enum class DcciDst { CACHELINE_ALL = 0, CACHELINE_UB = 1, CACHELINE_OUT = 2, CACHELINE_ATOMIC = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::DcciDst> = "asc.DcciDst";
namespace AscendC { enum class DeqScale { DEQ_NONE = 0, DEQ = 1, VDEQ = 2, DEQ8 = 3, VDEQ8 = 4, DEQ16 = 5, VDEQ16 = 6 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::DeqScale> = "asc.DeqScale";
namespace AscendC { enum class GatherMaskMode { DEFAULT = 0 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::GatherMaskMode> = "asc.GatherMaskMode";
namespace AscendC { enum class IterateMode { ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_BATCH = 4, ITERATE_MODE_N_BATCH = 8, ITERATE_MODE_DEFAULT = 255 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::IterateMode> = "asc.IterateMode";
namespace AscendC { enum class IterateOrder { ORDER_M = 0, ORDER_N = 1, UNDEF = 2 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::IterateOrder> = "asc.IterateOrder";
namespace AscendC { enum class LayoutMode { NONE = 0, NORMAL = 1, BSNGD = 2, SBNGD = 3, BNGS1S2 = 4 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::LayoutMode> = "asc.LayoutMode";
namespace AscendC { enum class MaskMode { NORMAL = 0, COUNTER = 1 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::MaskMode> = "asc.MaskMode";
namespace AscendC { enum class MatmulConfigMode { CONFIG_NORM = 1, CONFIG_MDL = 2, CONFIG_SPECIALMDL = 3, CONFIG_IBSHARE = 4 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::MatmulConfigMode> = "asc.MatmulConfigMode";
namespace AscendC { enum class MatmulPolicy { MatmulPolicy = 0, TrianUpperMatmulPolicy = 1, TrianLowerMatmulPolicy = 2, NBuffer33MatmulPolicy = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::MatmulPolicy> = "asc.MatmulPolicy";
namespace AscendC { enum class MemDsbT { ALL = 0, DDR = 1, UB = 2, SEQ = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::MemDsbT> = "asc.MemDsbT";
namespace AscendC { enum class PaddingMode { Normal = 0, Compact = 1 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::PaddingMode> = "asc.PaddingMode";
namespace AscendC { enum class ReduceOrder { ORDER_VALUE_INDEX = 0, ORDER_INDEX_VALUE = 1, ORDER_ONLY_VALUE = 2, ORDER_ONLY_INDEX = 3 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::ReduceOrder> = "asc.ReduceOrder";
namespace AscendC { enum class RoundMode { CAST_NONE = 0, CAST_RINT = 1, CAST_FLOOR = 2, CAST_CEIL = 3, CAST_ROUND = 4, CAST_TRUNC = 5, CAST_ODD = 6 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::RoundMode> = "asc.RoundMode";
namespace AscendC { enum class ScheduleType { INNER_PRODUCT = 0, OUTER_PRODUCT = 1 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::ScheduleType> = "asc.ScheduleType";
namespace AscendC { enum class SELMODE { VSEL_CMPMASK_SPR = 0, VSEL_TENSOR_SCALAR_MODE = 1, VSEL_TENSOR_TENSOR_MODE = 2 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::SELMODE> = "asc.SelMode";
namespace AscendC { enum class TransposeType { TRANSPOSE_TYPE_NONE = 0, TRANSPOSE_NZ2ND_0213 = 1, TRANSPOSE_NZ2NZ_0213 = 2, TRANSPOSE_NZ2NZ_012_WITH_N = 3, TRANSPOSE_NZ2ND_012_WITH_N = 4, TRANSPOSE_NZ2ND_012_WITHOUT_N = 5, TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6, TRANSPOSE_ND2ND_ONLY = 7, TRANSPOSE_ND_UB_GM = 8, TRANSPOSE_GRAD_ND_UB_GM = 9, TRANSPOSE_ND2ND_B16 = 10, TRANSPOSE_NCHW2NHWC = 11, TRANSPOSE_NHWC2NCHW = 12 }; }
template <> inline constexpr const char *pyshmem::enum_name<AscendC::TransposeType> = "asc.TransposeType";
