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
template <class T, class U = T> PYSHMEM_API void InitConstValue(const LocalTensor<T> &dst, const InitConstValueParams<U> &params) { pyshmem::call("asc.init_const_value", {dst.template ReinterpretCast<U>(), params}); }
template <class T, class U = T> PYSHMEM_API void Fill(const LocalTensor<T> &dst, const InitConstValueParams<U> &params) { InitConstValue(dst, params); }

template <class T, class U, class V> PYSHMEM_API void Mmad(const LocalTensor<T> &dst, const LocalTensor<U> &a, const LocalTensor<V> &b, const MmadParams &params) { pyshmem::call("asc.mmad", {dst, a, b, params}); }
template <class T, class U, class V, class W> PYSHMEM_API void Mmad(const LocalTensor<T> &dst, const LocalTensor<U> &a, const LocalTensor<V> &b, const LocalTensor<W> &bias, const MmadParams &params) { pyshmem::call("asc.mmad", {dst, a, b, bias, params}); }

#define PYSHMEM_FIXPIPES(Target, Params) \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR> PYSHMEM_API void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const Params &params) { pyshmem::call("asc.fixpipe", {dst, src, params, config}); } \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR> PYSHMEM_API void Fixpipe(const Target<T> &dst, const LocalTensor<U> &src, const LocalTensor<uint64_t> &factors, const Params &params) { pyshmem::call("asc.fixpipe", {dst, src, factors, params, config}); }
PYSHMEM_FIXPIPES(GlobalTensor, FixpipeParamsV220)
PYSHMEM_FIXPIPES(LocalTensor, FixpipeParamsV220)
#undef PYSHMEM_FIXPIPES

}  // namespace AscendC
