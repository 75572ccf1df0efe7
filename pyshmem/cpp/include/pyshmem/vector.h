// The vector instructions that belong to no family.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/vector.h"
#include "pyshmem/moves.h"

#define PYSHMEM_T(name) const LocalTensor<T> &name
#define PYSHMEM_OF(Type, name) const LocalTensor<Type> &name
#define PYSHMEM_FOR_ONE_TYPE template <class T, bool isSetMask = true> PYSHMEM_API
#define PYSHMEM_FOR_TWO_TYPES template <class T, class U, bool isSetMask = true> PYSHMEM_API
#define PYSHMEM_STRIDES int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};

template <class T, MaskMode mode = MaskMode::NORMAL> PYSHMEM_API void SetVectorMask(int64_t length) { pyshmem::call("asc.set_vector_mask dtype mode", {length, pyshmem::dtype<T>(), mode}); }
template <class T, MaskMode mode = MaskMode::NORMAL> PYSHMEM_API void SetVectorMask(uint64_t high, uint64_t low) { pyshmem::call("asc.set_vector_mask dtype mode", {high, low, pyshmem::dtype<T>(), mode}); }

// Conversions

struct VdeqInfo {
    float vdeqScale[16] = {};
    int16_t vdeqOffset[16] = {};
    bool vdeqSignMode[16] = {};

    VdeqInfo() = default;
    VdeqInfo(const float scales[], const int16_t offsets[], const bool signs[]) {
        for (int at = 0; at < 16; at++) vdeqScale[at] = scales[at], vdeqOffset[at] = offsets[at], vdeqSignMode[at] = signs[at];
    }
    operator pyshmem::Value() const { return pyshmem::make("asc.VdeqInfo", {pyshmem::array(vdeqScale, 16), pyshmem::array(vdeqOffset, 16), pyshmem::array(vdeqSignMode, 16)}); }
};

PYSHMEM_FOR_TWO_TYPES void Cast(PYSHMEM_T(dst), PYSHMEM_OF(U, src), RoundMode mode, int64_t count) { pyshmem::call("asc.cast", {dst, src, mode, count}); }
PYSHMEM_FOR_TWO_TYPES void Cast(PYSHMEM_T(dst), PYSHMEM_OF(U, src), RoundMode mode, pyshmem::Mask mask, int64_t repeats, const UnaryRepeatParams &params) { pyshmem::call("asc.cast", {dst, src, mode, mask, repeats, params, isSetMask}); }
template <class T, class U, bool isVecDeq = true, bool halfBlock = true> PYSHMEM_API void CastDeq(PYSHMEM_T(dst), PYSHMEM_OF(U, src), int64_t count) { pyshmem::call("asc.cast_deq is_vec_deq half_block", {dst, src, count, isVecDeq, halfBlock}); }
template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true> PYSHMEM_API void CastDeq(PYSHMEM_T(dst), PYSHMEM_OF(U, src), pyshmem::Mask mask, int64_t repeats, const UnaryRepeatParams &params) { pyshmem::call("asc.cast_deq", {dst, src, mask, repeats, params, isSetMask, isVecDeq, halfBlock}); }
PYSHMEM_API void SetDeqScale(half scale) { pyshmem::call("asc.set_deq_scale", {scale}); }
PYSHMEM_API void SetDeqScale(float scale, int16_t offset, bool isSigned) { pyshmem::call("asc.set_deq_scale", {scale, offset, isSigned}); }
PYSHMEM_FOR_ONE_TYPE void SetDeqScale(PYSHMEM_T(table), const VdeqInfo &info) { pyshmem::call("asc.set_deq_scale", {table, info}); }

// Moves

PYSHMEM_FOR_ONE_TYPE void Duplicate(PYSHMEM_T(dst), pyshmem::Same<T> scalar, int64_t count) { pyshmem::call("asc.duplicate", {dst, scalar, count}); }
PYSHMEM_FOR_ONE_TYPE void Duplicate(PYSHMEM_T(dst), pyshmem::Same<T> scalar, pyshmem::Mask mask, int64_t repeats, int64_t blockStride, int64_t repeatStride) { pyshmem::call("asc.duplicate", {dst, scalar, mask, repeats, blockStride, repeatStride, isSetMask}); }
PYSHMEM_FOR_ONE_TYPE void CreateVecIndex(PYSHMEM_T(dst), pyshmem::Same<T> first, int64_t count) { pyshmem::call("asc.create_vec_index", {dst, first, count}); }
PYSHMEM_FOR_ONE_TYPE void CreateVecIndex(PYSHMEM_T(dst), pyshmem::Same<T> first, pyshmem::Mask mask, int64_t repeats, int64_t blockStride, int64_t repeatStride) { pyshmem::call("asc.create_vec_index", {dst, first, mask, repeats, blockStride, repeatStride}); }
PYSHMEM_FOR_ONE_TYPE void Interleave(PYSHMEM_T(dst0), PYSHMEM_T(dst1), PYSHMEM_T(src0), PYSHMEM_T(src1), int64_t count) { pyshmem::call("asc.interleave", {dst0, dst1, src0, src1, count}); }
PYSHMEM_FOR_ONE_TYPE void DeInterleave(PYSHMEM_T(dst0), PYSHMEM_T(dst1), PYSHMEM_T(src0), PYSHMEM_T(src1), int64_t count) { pyshmem::call("asc.de_interleave", {dst0, dst1, src0, src1, count}); }
PYSHMEM_FOR_ONE_TYPE void DeInterleave(PYSHMEM_T(dst0), PYSHMEM_T(dst1), PYSHMEM_T(src), int64_t count) { pyshmem::call("asc.de_interleave", {dst0, dst1, src, count}); }
PYSHMEM_FOR_ONE_TYPE void Copy(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t count) { pyshmem::call("asc.copy", {dst, src, count}); }
PYSHMEM_FOR_ONE_TYPE void Copy(PYSHMEM_T(dst), PYSHMEM_T(src), pyshmem::Mask mask, int64_t repeats, const CopyRepeatParams &params) { pyshmem::call("asc.copy", {dst, src, mask, repeats, params, isSetMask}); }
PYSHMEM_FOR_ONE_TYPE void Brcb(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats, const BrcbRepeatParams &params) { pyshmem::call("asc.brcb", {dst, src, repeats, params}); }
PYSHMEM_FOR_ONE_TYPE void Gather(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint32_t, offsets), uint32_t base, int64_t count) { pyshmem::call("asc.gather", {dst, src, offsets, base, count}); }
PYSHMEM_FOR_ONE_TYPE void Gather(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint32_t, offsets), uint32_t base, pyshmem::Mask mask, int64_t repeats, int64_t stride) { pyshmem::call("asc.gather", {dst, src, offsets, base, mask, repeats, stride}); }
PYSHMEM_FOR_ONE_TYPE void Gatherb(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint32_t, offsets), int64_t repeats, const GatherRepeatParams &params) { pyshmem::call("asc.gatherb", {dst, src, offsets, repeats, params}); }
PYSHMEM_FOR_ONE_TYPE void Scatter(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint32_t, offsets), uint32_t base, int64_t count) { pyshmem::call("asc.scatter", {dst, src, offsets, base, count}); }
PYSHMEM_FOR_ONE_TYPE void Scatter(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint32_t, offsets), uint32_t base, pyshmem::Mask mask, int64_t repeats, int64_t stride) { pyshmem::call("asc.scatter", {dst, src, offsets, base, mask, repeats, stride}); }
PYSHMEM_FOR_ONE_TYPE void BilinearInterpolation(PYSHMEM_T(dst), PYSHMEM_T(src0), PYSHMEM_OF(uint32_t, offsets), PYSHMEM_T(src1), pyshmem::Mask mask, int64_t across, bool repeatMode, int64_t dstBlkStride, int64_t rowOffset, int64_t down, PYSHMEM_OF(uint8_t, scratch)) {
    pyshmem::call("asc.bilinear_interpolation", {dst, src0, offsets, src1, mask, across, repeatMode, dstBlkStride, rowOffset, down, scratch});
}
PYSHMEM_FOR_ONE_TYPE void Transpose(PYSHMEM_T(dst), PYSHMEM_T(src)) { pyshmem::call("asc.transpose", {dst, src}); }
PYSHMEM_FOR_ONE_TYPE void Transpose(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint8_t, scratch), const TransposeParamsExt &params) { pyshmem::call("asc.transpose", {dst, src, scratch, params}); }
PYSHMEM_FOR_ONE_TYPE void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16], const TransDataTo5HDParams &params) { pyshmem::call("asc.trans_data_to_5hd", {ListOf(dst, 16), ListOf(src, 16), params}); }
PYSHMEM_FOR_ONE_TYPE void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams &params) { pyshmem::call("asc.trans_data_to_5hd", {pyshmem::array(dst, 16), pyshmem::array(src, 16), params}); }
PYSHMEM_FOR_ONE_TYPE void TransDataTo5HD(PYSHMEM_OF(uint64_t, dst), PYSHMEM_OF(uint64_t, src), const TransDataTo5HDParams &params) { pyshmem::call("asc.trans_data_to_5hd", {dst, src, params}); }

// Reductions

enum class ReduceType { SUM, MAX, MIN };

PYSHMEM_FOR_ONE_TYPE void ReduceSum(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(scratch), int64_t count) { pyshmem::call("asc.reduce_sum", {dst, src, scratch, count, isSetMask}); }
PYSHMEM_FOR_ONE_TYPE void ReduceSum(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(scratch), pyshmem::Mask mask, int64_t repeats, int64_t stride) { pyshmem::call("asc.reduce_sum", {dst, src, scratch, mask, repeats, stride}); }
PYSHMEM_FOR_ONE_TYPE T GetReduceRepeatSumSpr() { return pyshmem::ask<T>("asc.get_reduce_repeat_sum_spr", {pyshmem::dtype<T>()}); }
PYSHMEM_FOR_ONE_TYPE T GetAccVal() { return GetReduceRepeatSumSpr<T>(); }
#define PYSHMEM_EXTREME(Name, name) \
    PYSHMEM_FOR_ONE_TYPE void Reduce##Name(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(scratch), int64_t count, bool wantsIndex = false) { pyshmem::call("asc.reduce_" #name, {dst, src, scratch, count, wantsIndex}); } \
    PYSHMEM_FOR_ONE_TYPE void Reduce##Name(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(scratch), pyshmem::Mask mask, int64_t repeats, int64_t stride, bool wantsIndex = false) { pyshmem::call("asc.reduce_" #name, {dst, src, scratch, mask, repeats, stride, wantsIndex}); } \
    PYSHMEM_FOR_ONE_TYPE void WholeReduce##Name(PYSHMEM_T(dst), PYSHMEM_T(src), pyshmem::Mask mask, int64_t repeats, PYSHMEM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) { \
        pyshmem::call("asc.whole_reduce_" #name, {dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order, isSetMask}); \
    }
PYSHMEM_EXTREME(Max, max)
PYSHMEM_EXTREME(Min, min)
#undef PYSHMEM_EXTREME
#define PYSHMEM_BY_GROUPS(Name, name) \
    PYSHMEM_FOR_ONE_TYPE void Name(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats, pyshmem::Mask mask, PYSHMEM_STRIDES) { pyshmem::call("asc." #name, {dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride, isSetMask}); }
PYSHMEM_BY_GROUPS(BlockReduceSum, block_reduce_sum)
PYSHMEM_BY_GROUPS(BlockReduceMax, block_reduce_max)
PYSHMEM_BY_GROUPS(BlockReduceMin, block_reduce_min)
PYSHMEM_BY_GROUPS(PairReduceSum, pair_reduce_sum)
#undef PYSHMEM_BY_GROUPS
PYSHMEM_FOR_ONE_TYPE void WholeReduceSum(PYSHMEM_T(dst), PYSHMEM_T(src), pyshmem::Mask mask, int64_t repeats, PYSHMEM_STRIDES) { pyshmem::call("asc.whole_reduce_sum", {dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, isSetMask}); }
PYSHMEM_FOR_ONE_TYPE void RepeatReduceSum(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats, int64_t mask, int64_t dstBlkStride, int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride) {
    pyshmem::call("asc.repeat_reduce_sum", {dst, src, repeats, mask, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride, isSetMask});
}

// The newer names of the same instructions.
#define PYSHMEM_BY_TYPE template <ReduceType type, class T, class U = T, bool isSetMask = true> PYSHMEM_API
PYSHMEM_BY_TYPE void ReduceDataBlock(PYSHMEM_T(dst), PYSHMEM_OF(U, src), pyshmem::Mask mask, int64_t repeats, PYSHMEM_STRIDES) {
    constexpr auto reduce = type == ReduceType::SUM ? BlockReduceSum<T, isSetMask> : type == ReduceType::MAX ? BlockReduceMax<T, isSetMask> : BlockReduceMin<T, isSetMask>;
    reduce(dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride);
}
PYSHMEM_BY_TYPE void ReducePairElem(PYSHMEM_T(dst), PYSHMEM_OF(U, src), pyshmem::Mask mask, int64_t repeats, PYSHMEM_STRIDES) {
    static_assert(type == ReduceType::SUM, "ReducePairElem only sums");
    PairReduceSum<T, isSetMask>(dst, src, repeats, mask, dstRepStride, srcBlkStride, srcRepStride);
}
PYSHMEM_BY_TYPE void ReduceRepeat(PYSHMEM_T(dst), PYSHMEM_OF(U, src), pyshmem::Mask mask, int64_t repeats, PYSHMEM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    if constexpr (type == ReduceType::SUM) WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride);
    else if constexpr (type == ReduceType::MAX) WholeReduceMax<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order);
    else WholeReduceMin<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order);
}
#undef PYSHMEM_BY_TYPE

// Comparing and selecting

PYSHMEM_FOR_TWO_TYPES void Compare(PYSHMEM_OF(U, dst), PYSHMEM_T(src0), PYSHMEM_T(src1), CMPMODE mode, int64_t count) { pyshmem::call("asc.compare", {dst, src0, src1, mode, count}); }
PYSHMEM_FOR_TWO_TYPES void Compare(PYSHMEM_OF(U, dst), PYSHMEM_T(src0), PYSHMEM_T(src1), CMPMODE mode, pyshmem::Mask mask, int64_t repeats, const BinaryRepeatParams &params) { pyshmem::call("asc.compare", {dst, src0, src1, mode, mask, repeats, params, isSetMask}); }
PYSHMEM_FOR_ONE_TYPE void Compare(PYSHMEM_T(src0), PYSHMEM_T(src1), CMPMODE mode, pyshmem::Mask mask, const BinaryRepeatParams &params) { pyshmem::call("asc.compare", {src0, src1, mode, mask, params, isSetMask}); }
#define PYSHMEM_COMPARES(Name) \
    PYSHMEM_FOR_TWO_TYPES void Name(PYSHMEM_OF(U, dst), PYSHMEM_T(src), pyshmem::Same<T> scalar, CMPMODE mode, int64_t count) { pyshmem::call("asc.compare_scalar", {dst, src, scalar, mode, count}); } \
    PYSHMEM_FOR_TWO_TYPES void Name(PYSHMEM_OF(U, dst), PYSHMEM_T(src), pyshmem::Same<T> scalar, CMPMODE mode, pyshmem::Mask mask, int64_t repeats, const UnaryRepeatParams &params) { pyshmem::call("asc.compare_scalar", {dst, src, scalar, mode, mask, repeats, params, isSetMask}); }
PYSHMEM_COMPARES(CompareScalar)
PYSHMEM_COMPARES(Compares)
#undef PYSHMEM_COMPARES
PYSHMEM_FOR_ONE_TYPE void GetCmpMask(PYSHMEM_T(dst)) { pyshmem::call("asc.get_cmp_mask", {dst}); }
PYSHMEM_FOR_ONE_TYPE void SetCmpMask(PYSHMEM_T(src)) { pyshmem::call("asc.set_cmp_mask", {src}); }
#define PYSHMEM_SELECTS(second) \
    PYSHMEM_FOR_TWO_TYPES void Select(PYSHMEM_T(dst), PYSHMEM_OF(U, bits), PYSHMEM_T(src0), second, SELMODE mode, int64_t count) { pyshmem::call("asc.select", {dst, bits, src0, src1, mode, count}); } \
    PYSHMEM_FOR_TWO_TYPES void Select(PYSHMEM_T(dst), PYSHMEM_OF(U, bits), PYSHMEM_T(src0), second, SELMODE mode, pyshmem::Mask mask, int64_t repeats, const BinaryRepeatParams &params) { pyshmem::call("asc.select", {dst, bits, src0, src1, mode, mask, repeats, params, isSetMask}); }
PYSHMEM_SELECTS(PYSHMEM_T(src1))
PYSHMEM_SELECTS(pyshmem::Same<T> src1)
#undef PYSHMEM_SELECTS
template <class T, SELMODE mode> PYSHMEM_API void Select(PYSHMEM_T(dst), PYSHMEM_T(src0), PYSHMEM_T(src1), int64_t repeats, const BinaryRepeatParams &params) { pyshmem::call("asc.select", {dst, src0, src1, repeats, params, mode}); }
PYSHMEM_FOR_TWO_TYPES void Select(PYSHMEM_T(dst), PYSHMEM_OF(U, bits), PYSHMEM_T(src0), int64_t repeats, const BinaryRepeatParams &params) { pyshmem::call("asc.select", {dst, bits, src0, repeats, params}); }
template <class T, class U> PYSHMEM_API void GatherMask(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(U, pattern), bool reduceMode, uint32_t mask, const GatherMaskParams &params, uint64_t &kept) { kept = pyshmem::ask<uint64_t>("asc.gather_mask", {dst, src, pattern, reduceMode, mask, params}); }
template <class T> PYSHMEM_API void GatherMask(PYSHMEM_T(dst), PYSHMEM_T(src), uint8_t pattern, bool reduceMode, uint32_t mask, const GatherMaskParams &params, uint64_t &kept) { kept = pyshmem::ask<uint64_t>("asc.gather_mask", {dst, src, pattern, reduceMode, mask, params}); }

// Sorting

template <class T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() = default;
    MrgSortSrcList(PYSHMEM_T(src1), PYSHMEM_T(src2), PYSHMEM_T(src3), PYSHMEM_T(src4)) : src1(src1), src2(src2), src3(src3), src4(src4) {}
    operator pyshmem::Value() const { return pyshmem::make("asc.MrgSortSrcList", {pyshmem::dtype<T>(), src1, src2, src3, src4}); }
};

struct MrgSort4Info {
    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    int64_t validBit = 0, repeatTimes = 1;

    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t lengths[], bool suspends, int64_t validBit, int64_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(suspends), validBit(validBit), repeatTimes(repeats) {}
    operator pyshmem::Value() const { return pyshmem::make("asc.MrgSort4Info", {pyshmem::array(elementLengths, 4), ifExhaustedSuspension, validBit, repeatTimes}); }
};

PYSHMEM_FOR_ONE_TYPE void Sort32(PYSHMEM_T(dst), PYSHMEM_T(scores), PYSHMEM_OF(uint32_t, indices), int64_t repeats) { pyshmem::call("asc.sort32", {dst, scores, indices, repeats}); }
template <class T, bool isFullSort> PYSHMEM_API void Sort(PYSHMEM_T(dst), PYSHMEM_T(scores), PYSHMEM_OF(uint32_t, indices), PYSHMEM_T(scratch), int64_t repeats) { pyshmem::call("asc.sort", {dst, scores, indices, scratch, repeats, isFullSort}); }
PYSHMEM_FOR_ONE_TYPE void MrgSort(PYSHMEM_T(dst), const MrgSortSrcList<T> &queues, const MrgSort4Info &params) { pyshmem::call("asc.mrg_sort", {dst, queues, params}); }
PYSHMEM_FOR_ONE_TYPE void MrgSort4(PYSHMEM_T(dst), const MrgSortSrcList<T> &queues, const MrgSort4Info &params) { pyshmem::call("asc.mrg_sort4", {dst, queues, params}); }
PYSHMEM_API void GetMrgSortResult(uint16_t &first, uint16_t &second, uint16_t &third, uint16_t &fourth) {
    int64_t taken[4];
    pyshmem::call("asc.get_mrg_sort_result", {}, pyshmem::array(taken, 4));
    first = taken[0], second = taken[1], third = taken[2], fourth = taken[3];
}
template <class T, bool suspends = false> PYSHMEM_API void MrgSort(PYSHMEM_T(dst), const MrgSortSrcList<T> &queues, const uint16_t lengths[4], uint32_t sorted[4], uint16_t validBit, int64_t repeats) {
    MrgSort(dst, queues, {lengths, suspends, validBit, repeats});
    uint16_t taken[4];
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    for (int at = 0; suspends && at < 4; at++) sorted[at] = taken[at];
}
PYSHMEM_FOR_ONE_TYPE uint32_t GetSortLen(uint32_t count) { return pyshmem::ask<uint32_t>("asc.get_sort_len", {count, pyshmem::dtype<T>()}); }
PYSHMEM_FOR_ONE_TYPE uint32_t GetSortOffset(uint32_t offset) { return pyshmem::ask<uint32_t>("asc.get_sort_offset", {offset, pyshmem::dtype<T>()}); }
PYSHMEM_FOR_ONE_TYPE void ProposalConcat(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats, int64_t field) { pyshmem::call("asc.proposal_concat", {dst, src, repeats, field}); }
PYSHMEM_FOR_ONE_TYPE void ProposalExtract(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats, int64_t field) { pyshmem::call("asc.proposal_extract", {dst, src, repeats, field}); }
PYSHMEM_FOR_ONE_TYPE void RpSort16(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t repeats) { pyshmem::call("asc.rp_sort16", {dst, src, repeats}); }

// The rest of the math library

PYSHMEM_FOR_ONE_TYPE void Concat(LocalTensor<T> &dst, PYSHMEM_T(src), PYSHMEM_T(scratch), int64_t repeats) { dst.TakeResult("cpp.concat", {dst, src, scratch, repeats}); }
PYSHMEM_FOR_ONE_TYPE void Extract(PYSHMEM_T(scores), PYSHMEM_OF(uint32_t, indices), PYSHMEM_T(sorted), int64_t repeats) { pyshmem::call("asc.adv.extract", {scores, indices, sorted, repeats}); }
template <class T, uint8_t terms, bool isReuseSource = false> PYSHMEM_API void Exp(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_OF(uint8_t, scratch), int64_t count) { pyshmem::call("asc.adv.exp", {dst, src, count, terms, scratch, isReuseSource}); }
template <class T, uint8_t terms, bool isReuseSource> PYSHMEM_API void Exp(PYSHMEM_T(dst), PYSHMEM_T(src), int64_t count) { pyshmem::call("asc.adv.exp", {dst, src, count, terms, nullptr, isReuseSource}); }
template <class T, class U, bool isReuseSource = false> PYSHMEM_API void Axpy(PYSHMEM_T(dst), PYSHMEM_OF(U, src), pyshmem::Same<U> scalar, PYSHMEM_OF(uint8_t, scratch), int64_t count) { pyshmem::call("asc.adv.axpy", {dst, src, scalar, count, scratch, isReuseSource}); }
PYSHMEM_FOR_ONE_TYPE void SwiGLU(PYSHMEM_T(dst), PYSHMEM_T(src0), PYSHMEM_T(src1), float beta, pyshmem::Count count = {}) { pyshmem::call("asc.adv.swiglu", {dst, src0, src1, beta, nullptr, count}); }
PYSHMEM_FOR_ONE_TYPE void SwiGLU(PYSHMEM_T(dst), PYSHMEM_T(src0), PYSHMEM_T(src1), float beta, PYSHMEM_OF(uint8_t, scratch), pyshmem::Count count = {}) { pyshmem::call("asc.adv.swiglu", {dst, src0, src1, beta, scratch, count}); }
PYSHMEM_FOR_ONE_TYPE void AscendQuant(PYSHMEM_OF(int8_t, dst), PYSHMEM_T(src), float scale, float offset, pyshmem::Count count = {}) { pyshmem::call("asc.adv.quant", {dst, src, scale, offset, count}); }
PYSHMEM_FOR_ONE_TYPE void AscendQuant(PYSHMEM_OF(int8_t, dst), PYSHMEM_T(src), PYSHMEM_OF(uint8_t, scratch), float scale, float offset, pyshmem::Count count = {}) { pyshmem::call("asc.adv.quant", {dst, src, scale, offset, count, scratch}); }
template <class T, bool isBasicBlock = false> PYSHMEM_API void RmsNorm(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(gamma), pyshmem::Same<T> epsilon, const RmsNormTiling &tiling) { pyshmem::call("asc.adv.rmsnorm", {dst, src, gamma, epsilon, tiling, nullptr, isBasicBlock}); }
template <class T, bool isBasicBlock = false> PYSHMEM_API void RmsNorm(PYSHMEM_T(dst), PYSHMEM_T(src), PYSHMEM_T(gamma), PYSHMEM_OF(uint8_t, scratch), pyshmem::Same<T> epsilon, const RmsNormTiling &tiling) { pyshmem::call("asc.adv.rmsnorm", {dst, src, gamma, epsilon, tiling, scratch, isBasicBlock}); }
#define PYSHMEM_SOFTMAX template <class T, bool isReuseSource = false, bool isBasicBlock = false, bool isNz = false, class U = T> PYSHMEM_API void SoftMax
PYSHMEM_SOFTMAX(PYSHMEM_T(dst), PYSHMEM_OF(U, sums), PYSHMEM_OF(U, maxima), PYSHMEM_T(src), const SoftMaxTiling &tiling) { pyshmem::call("asc.adv.softmax", {dst, sums, maxima, src, tiling, nullptr, isReuseSource, isBasicBlock, isNz}); }
PYSHMEM_SOFTMAX(PYSHMEM_T(dst), PYSHMEM_OF(U, sums), PYSHMEM_OF(U, maxima), PYSHMEM_T(src), PYSHMEM_OF(uint8_t, scratch), const SoftMaxTiling &tiling) { pyshmem::call("asc.adv.softmax", {dst, sums, maxima, src, tiling, scratch, isReuseSource, isBasicBlock, isNz}); }
PYSHMEM_SOFTMAX(PYSHMEM_T(dst), PYSHMEM_T(src), const SoftMaxTiling &tiling) { pyshmem::call("asc.adv.softmax", {dst, nullptr, nullptr, src, tiling, nullptr, isReuseSource, isBasicBlock, isNz}); }
#undef PYSHMEM_SOFTMAX

}  // namespace AscendC

#undef PYSHMEM_T
#undef PYSHMEM_OF
#undef PYSHMEM_FOR_ONE_TYPE
#undef PYSHMEM_FOR_TWO_TYPES
#undef PYSHMEM_STRIDES
