// Copies, and the instructions of the cube core.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/params.h"

namespace AscendC {

template <class T> struct DataCopyPadExtParams {
    bool isPad = false;
    int64_t leftPadding = 0, rightPadding = 0;
    T paddingValue = 0;

    DataCopyPadExtParams() = default;
    PYSHMEM_API constexpr DataCopyPadExtParams(bool isPad, int64_t left, int64_t right, T value)
        : isPad(isPad), leftPadding(left), rightPadding(right), paddingValue(value) {}
    PYSHMEM_API operator pyshmem::Value() const {
        return pyshmem::make("asc.DataCopyPadExtParams", {pyshmem::dtype<T>(), isPad, leftPadding, rightPadding, paddingValue});
    }
};

template <class T> struct InitConstValueParams {
    int64_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue = 0;

    InitConstValueParams() = default;
    InitConstValueParams(int64_t repeats, int64_t blocks, int64_t gap, T value) : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    InitConstValueParams(int64_t repeats, T value) : InitConstValueParams(repeats, 1, 0, value) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.InitConstValueParams", {repeatTimes, blockNum, dstGap, initValue}); }
};

struct FixpipeConfig {
    CO2Layout format = CO2Layout::ROW_MAJOR;
    bool isToUB = false;
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.FixpipeConfig", {format}); }
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR}, CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct Nz2NdParams {
    int64_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
};
struct Nz2DnParams {
    int64_t dnNum = 1, srcNzMatrixStride = 0, dstDnMatrixStride = 0, srcNzC0Stride = 1;
};

template <CO2Layout layout = CO2Layout::ROW_MAJOR> struct FixpipeParamsArch3510 {
    int64_t nSize = 0, mSize = 0, srcStride = 0, dstStride = 0, unitFlag = 0, dualDstCtl = 0, subBlockId = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false, isChannelSplit = false;
    std::conditional_t<layout == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;

    FixpipeParamsArch3510() = default;
    FixpipeParamsArch3510(int64_t n, int64_t m, int64_t srcStride, int64_t dstStride) : nSize(n), mSize(m), srcStride(srcStride), dstStride(dstStride) {}
    operator pyshmem::Value() const {
        int64_t count, from, to;
        if constexpr (layout == CO2Layout::COLUMN_MAJOR) {
            if (params.srcNzC0Stride != 1) pyshmem::call("cpp.not_modelled", {"a srcNzC0Stride other than 1"});
            count = params.dnNum, from = params.srcNzMatrixStride, to = params.dstDnMatrixStride;
        } else {
            count = params.ndNum, from = params.srcNdStride, to = params.dstNdStride;
        }
        return pyshmem::make("asc.FixpipeParamsArch3510", {nSize, mSize, srcStride, dstStride, quantPre, deqScalar, count, from, to, reluEn, unitFlag, isChannelSplit, dualDstCtl, subBlockId});
    }
};
template <CO2Layout layout = CO2Layout::ROW_MAJOR> using FixpipeParamsC310 = FixpipeParamsArch3510<layout>;

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;
template <uint8_t dims> struct NdDmaLoopInfo {
    int64_t loopSrcStride[dims] = {}, loopDstStride[dims] = {}, loopSize[dims] = {}, loopLpSize[dims] = {}, loopRpSize[dims] = {};
};
template <class T, uint8_t dims> struct NdDmaParams {
    NdDmaLoopInfo<dims> loopInfo;
    T constantValue;
};
template <class T, uint8_t dims, const NdDmaConfig &config = kDefaultNdDmaConfig> void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const NdDmaParams<T, dims> &params) {
    NdDmaLoopInfo<dims> loops = params.loopInfo;
    for (int at = 0; at < dims; at++) {
        if (config.loopLpSize != config.unsetPad) loops.loopLpSize[at] = config.loopLpSize;
        if (config.loopRpSize != config.unsetPad) loops.loopRpSize[at] = config.loopRpSize;
    }
    auto list = [](const int64_t *first) { return pyshmem::array(first, dims); };
    pyshmem::call("asc.data_copy", {dst, src, pyshmem::make("asc.NdDmaParams", {list(loops.loopSrcStride), list(loops.loopDstStride), list(loops.loopSize), list(loops.loopLpSize),
                                                                                list(loops.loopRpSize), params.constantValue, config.isNearestValueMode})});
}

template <class T> pyshmem::Value ListOf(const T *items, int64_t count) {
    pyshmem::Value list = pyshmem::make("cpp.listed", {});
    for (int64_t at = 0; at < count; at++) list = pyshmem::make("cpp.appended", {list, items[at]});
    return list;
}

// Python's data_copy says which memories a form can join, so here every form takes every pair.
#define PYSHMEM_COPIES(Target, Source) \
    template <class T, class U = T> PYSHMEM_API void DataCopy(const Target<T> &dst, const Source<U> &src, int64_t count) { pyshmem::call("asc.data_copy", {dst, src, count}); } \
    template <class T, class U = T> PYSHMEM_API void DataCopy(const Target<T> &dst, const Source<U> &src, const DataCopyParams &params) { pyshmem::call("asc.data_copy", {dst, src, params}); } \
    template <class T, class U = T> PYSHMEM_API void DataCopy(const Target<T> &dst, const Source<U> &src, const DataCopyParams &params, const DataCopyEnhancedParams &more) { pyshmem::call("asc.data_copy", {dst, src, params, more}); } \
    template <class T, class U = T> PYSHMEM_API void DataCopy(const Target<T> &dst, const Source<U> &src, const Nd2NzParams &params) { pyshmem::call("asc.data_copy", {dst, src, params}); } \
    template <class T, class U = T> PYSHMEM_API void DataCopy(const Target<T> &dst, const Source<U> &src, const SliceInfo to[], const SliceInfo from[], uint32_t axes = 1) { pyshmem::call("asc.data_copy", {dst, src, ListOf(to, axes), ListOf(from, axes), axes}); }
PYSHMEM_COPIES(LocalTensor, GlobalTensor)
PYSHMEM_COPIES(GlobalTensor, LocalTensor)
PYSHMEM_COPIES(LocalTensor, LocalTensor)
#undef PYSHMEM_COPIES
template <class T> PYSHMEM_API void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const Nz2NdParamsFull &params) { pyshmem::call("asc.data_copy", {dst, src, params}); }
template <class T, class U> PYSHMEM_API void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<U> &src, const DataCopyCO12DstParams &params) { pyshmem::call("asc.data_copy", {dst, src, params}); }
template <class T, class U> PYSHMEM_API void DataCopy(const LocalTensor<T> &dst, const LocalTensor<U> &src, const DataCopyCO12DstParams &params) { pyshmem::call("asc.data_copy", {dst, src, params}); }

template <class T> PYSHMEM_API void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyExtParams &params, const DataCopyPadExtParams<pyshmem::Same<T>> &padding) { pyshmem::call("asc.data_copy_pad", {dst, src, params, padding}); }
template <class T> PYSHMEM_API void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &params, const DataCopyPadParams &padding) { pyshmem::call("asc.data_copy_pad", {dst, src, params, padding}); }
template <class T> PYSHMEM_API void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyExtParams &params) { pyshmem::call("asc.data_copy_pad", {dst, src, params}); }
template <class T> PYSHMEM_API void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &params) { pyshmem::call("asc.data_copy_pad", {dst, src, params}); }
template <class T, PaddingMode mode> PYSHMEM_API void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyExtParams &params, const DataCopyPadExtParams<pyshmem::Same<T>> &padding) { pyshmem::call("asc.data_copy_pad mode", {dst, src, params, padding, mode}); }
template <class T, PaddingMode mode> PYSHMEM_API void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &params, const DataCopyPadParams &padding) { pyshmem::call("asc.data_copy_pad mode", {dst, src, params, padding, mode}); }
template <class T, PaddingMode mode> PYSHMEM_API void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyExtParams &params) { pyshmem::call("asc.data_copy_pad mode", {dst, src, params, mode}); }
template <class T, PaddingMode mode> PYSHMEM_API void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &params) { pyshmem::call("asc.data_copy_pad mode", {dst, src, params, mode}); }
template <class T> PYSHMEM_API void DataCopyPad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyExtParams &params, const Nd2NzParams &layout) { pyshmem::call("asc.data_copy_pad nd2nz_params", {dst, src, params, layout}); }
template <class T, TPosition position = TPosition::MAX> PYSHMEM_API void SetPadValue(T value) { pyshmem::call("asc.set_pad_value", {value, position}); }

template <class T> PYSHMEM_API void SetAtomicAdd() { pyshmem::call("asc.set_atomic_add", {pyshmem::dtype<T>()}); }
template <class T> PYSHMEM_API void SetAtomicMax() { pyshmem::call("asc.set_atomic_max", {pyshmem::dtype<T>()}); }
template <class T> PYSHMEM_API void SetAtomicMin() { pyshmem::call("asc.set_atomic_min", {pyshmem::dtype<T>()}); }
template <class T> PYSHMEM_API void SetAtomicType() { pyshmem::call("asc.set_atomic_type", {pyshmem::dtype<T>()}); }
PYSHMEM_API void DisableDmaAtomic() { pyshmem::call("asc.set_atomic_none"); }

template <class T> PYSHMEM_API void LoadData(const LocalTensor<T> &dst, pyshmem::Same<pyshmem::Tensor<T>> src, const LoadData2DParams &params) { pyshmem::call("asc.load_data", {dst, src, params}); }
template <class T> PYSHMEM_API void LoadData(const LocalTensor<T> &dst, pyshmem::Same<pyshmem::Tensor<T>> src, const LoadData2DParamsV2 &params) { pyshmem::call("asc.load_data", {dst, src, params}); }
template <class T> PYSHMEM_API void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LoadData2dTransposeParams &params) { pyshmem::call("asc.load_data_with_transpose", {dst, src, params}); }
template <class T> PYSHMEM_API void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LoadData2dTransposeParamsV2 &params) { pyshmem::call("asc.load_data_with_transpose", {dst, src, params}); }
template <class T> PYSHMEM_API void LoadData(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LoadData3DParamsV2<T> &params) { pyshmem::call("asc.load_data", {dst, src, params}); }
template <class T> PYSHMEM_API void LoadDataWithStride(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LoadData3DParamsV2<T> &params) { pyshmem::call("asc.load_data_with_stride", {dst, src, params}); }
PYSHMEM_API void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride &params) { pyshmem::call("asc.set_load_data_repeat_with_stride", {params}); }
template <class T, class U> PYSHMEM_API void LoadDataWithSparse(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<U> &indices, const LoadData2DParams &params) { pyshmem::call("asc.load_data_with_sparse", {dst, src, indices, params}); }
template <class T, class U> PYSHMEM_API void MmadWithSparse(const LocalTensor<T> &dst, const LocalTensor<U> &a, const LocalTensor<U> &b, const MmadParams &params) { pyshmem::call("asc.mmad_with_sparse", {dst, a, b, params}); }
template <class T, class U = T> PYSHMEM_API void InitConstValue(const LocalTensor<T> &dst, const InitConstValueParams<U> &params) { pyshmem::call("asc.init_const_value", {dst.template ReinterpretCast<U>(), params}); }
template <class T, class U = T> PYSHMEM_API void Fill(const LocalTensor<T> &dst, const InitConstValueParams<U> &params) { InitConstValue(dst, params); }

template <class T, class U, class V> PYSHMEM_API void Mmad(const LocalTensor<T> &dst, const LocalTensor<U> &a, const LocalTensor<V> &b, const MmadParams &params) { pyshmem::call("asc.mmad", {dst, a, b, params}); }
template <class T, class U, class V, class W> PYSHMEM_API void Mmad(const LocalTensor<T> &dst, const LocalTensor<U> &a, const LocalTensor<V> &b, const LocalTensor<W> &bias, const MmadParams &params) { pyshmem::call("asc.mmad", {dst, a, b, bias, params}); }

#define PYSHMEM_FIXPIPES(Target, Params) \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR> PYSHMEM_API void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const Params &params) { pyshmem::call("asc.fixpipe", {dst, src, params, config}); } \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR> PYSHMEM_API void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const LocalTensor<uint64_t> &factors, const Params &params) { pyshmem::call("asc.fixpipe", {dst, src, factors, params, config}); }
PYSHMEM_FIXPIPES(GlobalTensor, FixpipeParamsV220)
PYSHMEM_FIXPIPES(LocalTensor, FixpipeParamsV220)
PYSHMEM_FIXPIPES(GlobalTensor, FixpipeParamsArch3510<config.format>)
PYSHMEM_FIXPIPES(LocalTensor, FixpipeParamsArch3510<config.format>)
#undef PYSHMEM_FIXPIPES
template <class T> PYSHMEM_API void SetFixPipeConfig(const LocalTensor<T> &factors, bool isUnitFlag = false) { pyshmem::call("asc.set_fix_pipe_config", {factors, isUnitFlag}); }
template <class T> PYSHMEM_API void SetFixPipeConfig(const LocalTensor<T> &, const LocalTensor<T> &factors, bool isUnitFlag = false) { SetFixPipeConfig(factors, isUnitFlag); }
template <class T> PYSHMEM_API void InitOutput(const GlobalTensor<T> &dst, int64_t count, pyshmem::Same<T> value = 0) { pyshmem::call("asc.init_output", {dst, count, value}); }

}  // namespace AscendC
