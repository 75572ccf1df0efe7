// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/operands.h"
#include "pyshmem/tensors.h"

namespace AscendC {
struct DataCopyParams {
    int64_t blockCount = int64_t(1);
    int64_t blockLen = int64_t(0);
    union { int64_t srcStride = 0, srcGap; };
    union { int64_t dstStride = 0, dstGap; };
    DataCopyParams() = default;
    PYSHMEM_API constexpr DataCopyParams(int64_t blockCount, int64_t blockLen, int64_t srcStride, int64_t dstStride) : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride), dstStride(dstStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.DataCopyParams", {blockCount, blockLen, srcStride, dstStride}); }
};
struct DataCopyExtParams {
    int64_t blockCount = int64_t(1);
    int64_t blockLen = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstStride = int64_t(0);
    int64_t rsv = int64_t(0);
    DataCopyExtParams() = default;
    PYSHMEM_API constexpr DataCopyExtParams(int64_t blockCount, int64_t blockLen, int64_t srcStride, int64_t dstStride, int64_t rsv) : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride), dstStride(dstStride), rsv(rsv) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.DataCopyExtParams", {blockCount, blockLen, srcStride, dstStride, rsv}); }
};
struct DataCopyPadParams {
    bool isPad = bool(0);
    int64_t leftPadding = int64_t(0);
    int64_t rightPadding = int64_t(0);
    uint64_t paddingValue = uint64_t(0);
    DataCopyPadParams() = default;
    PYSHMEM_API constexpr DataCopyPadParams(bool isPad, int64_t leftPadding, int64_t rightPadding, uint64_t paddingValue) : isPad(isPad), leftPadding(leftPadding), rightPadding(rightPadding), paddingValue(paddingValue) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.DataCopyPadParams", {isPad, leftPadding, rightPadding, paddingValue}); }
};
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode(0);
    DeqScale deqScale = DeqScale(0);
    int64_t deqValue = int64_t(0);
    int64_t sidStoreMode = int64_t(0);
    bool isRelu = bool(0);
    pad_t padMode = pad_t(0);
    int64_t padValue = int64_t(0);
    DataCopyEnhancedParams() = default;
    PYSHMEM_API constexpr DataCopyEnhancedParams(BlockMode blockMode, DeqScale deqScale, int64_t deqValue, int64_t sidStoreMode, bool isRelu, pad_t padMode, int64_t padValue) : blockMode(blockMode), deqScale(deqScale), deqValue(deqValue), sidStoreMode(sidStoreMode), isRelu(isRelu), padMode(padMode), padValue(padValue) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.DataCopyEnhancedParams", {blockMode, deqScale, deqValue, sidStoreMode, isRelu, padMode, padValue}); }
};
struct SliceInfo {
    int64_t startIndex = int64_t(0);
    int64_t endIndex = int64_t(31);
    int64_t stride = int64_t(0);
    int64_t burstLen = int64_t(32);
    int64_t shapeValue = int64_t(0);
    SliceInfo() = default;
    PYSHMEM_API constexpr SliceInfo(int64_t startIndex, int64_t endIndex, int64_t stride, int64_t burstLen, int64_t shapeValue) : startIndex(startIndex), endIndex(endIndex), stride(stride), burstLen(burstLen), shapeValue(shapeValue) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.SliceInfo", {startIndex, endIndex, stride, burstLen, shapeValue}); }
};
struct UnaryRepeatParams {
    int64_t dstBlkStride = int64_t(1);
    int64_t srcBlkStride = int64_t(1);
    int64_t dstRepStride = int64_t(8);
    int64_t srcRepStride = int64_t(8);
    UnaryRepeatParams() = default;
    PYSHMEM_API constexpr UnaryRepeatParams(int64_t dstBlkStride, int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride) : dstBlkStride(dstBlkStride), srcBlkStride(srcBlkStride), dstRepStride(dstRepStride), srcRepStride(srcRepStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.UnaryRepeatParams", {dstBlkStride, srcBlkStride, dstRepStride, srcRepStride}); }
};
struct BinaryRepeatParams {
    int64_t dstBlkStride = int64_t(1);
    int64_t src0BlkStride = int64_t(1);
    int64_t src1BlkStride = int64_t(1);
    int64_t dstRepStride = int64_t(8);
    int64_t src0RepStride = int64_t(8);
    int64_t src1RepStride = int64_t(8);
    BinaryRepeatParams() = default;
    PYSHMEM_API constexpr BinaryRepeatParams(int64_t dstBlkStride, int64_t src0BlkStride, int64_t src1BlkStride, int64_t dstRepStride, int64_t src0RepStride, int64_t src1RepStride) : dstBlkStride(dstBlkStride), src0BlkStride(src0BlkStride), src1BlkStride(src1BlkStride), dstRepStride(dstRepStride), src0RepStride(src0RepStride), src1RepStride(src1RepStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.BinaryRepeatParams", {dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride}); }
};
struct BrcbRepeatParams {
    int64_t dstBlkStride = int64_t(1);
    int64_t dstRepStride = int64_t(8);
    BrcbRepeatParams() = default;
    PYSHMEM_API constexpr BrcbRepeatParams(int64_t dstBlkStride, int64_t dstRepStride) : dstBlkStride(dstBlkStride), dstRepStride(dstRepStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.BrcbRepeatParams", {dstBlkStride, dstRepStride}); }
};
struct GatherRepeatParams {
    int64_t dstBlkStride = int64_t(1);
    int64_t dstRepStride = int64_t(8);
    GatherRepeatParams() = default;
    PYSHMEM_API constexpr GatherRepeatParams(int64_t dstBlkStride, int64_t dstRepStride) : dstBlkStride(dstBlkStride), dstRepStride(dstRepStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.GatherRepeatParams", {dstBlkStride, dstRepStride}); }
};
struct CopyRepeatParams {
    int64_t dstStride = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstRepeatSize = int64_t(8);
    int64_t srcRepeatSize = int64_t(8);
    CopyRepeatParams() = default;
    PYSHMEM_API constexpr CopyRepeatParams(int64_t dstStride, int64_t srcStride, int64_t dstRepeatSize, int64_t srcRepeatSize) : dstStride(dstStride), srcStride(srcStride), dstRepeatSize(dstRepeatSize), srcRepeatSize(srcRepeatSize) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.CopyRepeatParams", {dstStride, srcStride, dstRepeatSize, srcRepeatSize}); }
};
struct GatherMaskParams {
    int64_t src0BlockStride = int64_t(1);
    int64_t repeatTimes = int64_t(0);
    int64_t src0RepeatStride = int64_t(8);
    int64_t src1RepeatStride = int64_t(8);
    GatherMaskParams() = default;
    PYSHMEM_API constexpr GatherMaskParams(int64_t src0BlockStride, int64_t repeatTimes, int64_t src0RepeatStride, int64_t src1RepeatStride) : src0BlockStride(src0BlockStride), repeatTimes(repeatTimes), src0RepeatStride(src0RepeatStride), src1RepeatStride(src1RepeatStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.GatherMaskParams", {src0BlockStride, repeatTimes, src0RepeatStride, src1RepeatStride}); }
};
struct TransposeParamsExt {
    int64_t nSize = int64_t(0);
    int64_t cSize = int64_t(0);
    int64_t hSize = int64_t(0);
    int64_t wSize = int64_t(0);
    TransposeType transposeType = TransposeType(10);
    TransposeParamsExt() = default;
    PYSHMEM_API constexpr TransposeParamsExt(int64_t nSize, int64_t cSize, int64_t hSize, int64_t wSize, TransposeType transposeType) : nSize(nSize), cSize(cSize), hSize(hSize), wSize(wSize), transposeType(transposeType) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.TransposeParamsExt", {nSize, cSize, hSize, wSize, transposeType}); }
};
struct TransDataTo5HDParams {
    bool dstHighHalf = bool(0);
    bool srcHighHalf = bool(0);
    int64_t repeatTimes = int64_t(1);
    int64_t dstRepStride = int64_t(0);
    int64_t srcRepStride = int64_t(0);
    TransDataTo5HDParams() = default;
    PYSHMEM_API constexpr TransDataTo5HDParams(bool dstHighHalf, bool srcHighHalf, int64_t repeatTimes, int64_t dstRepStride, int64_t srcRepStride) : dstHighHalf(dstHighHalf), srcHighHalf(srcHighHalf), repeatTimes(repeatTimes), dstRepStride(dstRepStride), srcRepStride(srcRepStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.TransDataTo5HDParams", {dstHighHalf, srcHighHalf, repeatTimes, dstRepStride, srcRepStride}); }
};
struct CheckLocalMemoryIAParam {
    int64_t enableBit = int64_t(0);
    int64_t startAddr = int64_t(0);
    int64_t endAddr = int64_t(0);
    bool isScalarRead = bool(0);
    bool isScalarWrite = bool(0);
    bool isVectorRead = bool(0);
    bool isVectorWrite = bool(0);
    bool isMteRead = bool(0);
    bool isMteWrite = bool(0);
    bool isEnable = bool(0);
    CheckLocalMemoryIAParam() = default;
    PYSHMEM_API constexpr CheckLocalMemoryIAParam(int64_t enableBit, int64_t startAddr, int64_t endAddr, bool isScalarRead, bool isScalarWrite, bool isVectorRead, bool isVectorWrite, bool isMteRead, bool isMteWrite, bool isEnable) : enableBit(enableBit), startAddr(startAddr), endAddr(endAddr), isScalarRead(isScalarRead), isScalarWrite(isScalarWrite), isVectorRead(isVectorRead), isVectorWrite(isVectorWrite), isMteRead(isMteRead), isMteWrite(isMteWrite), isEnable(isEnable) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.CheckLocalMemoryIAParam", {enableBit, startAddr, endAddr, isScalarRead, isScalarWrite, isVectorRead, isVectorWrite, isMteRead, isMteWrite, isEnable}); }
};
struct Nd2NzParams {
    int64_t ndNum = int64_t(0);
    int64_t nValue = int64_t(0);
    int64_t dValue = int64_t(0);
    int64_t srcNdMatrixStride = int64_t(0);
    int64_t srcDValue = int64_t(0);
    int64_t dstNzC0Stride = int64_t(0);
    int64_t dstNzNStride = int64_t(0);
    int64_t dstNzMatrixStride = int64_t(0);
    Nd2NzParams() = default;
    PYSHMEM_API constexpr Nd2NzParams(int64_t ndNum, int64_t nValue, int64_t dValue, int64_t srcNdMatrixStride, int64_t srcDValue, int64_t dstNzC0Stride, int64_t dstNzNStride, int64_t dstNzMatrixStride) : ndNum(ndNum), nValue(nValue), dValue(dValue), srcNdMatrixStride(srcNdMatrixStride), srcDValue(srcDValue), dstNzC0Stride(dstNzC0Stride), dstNzNStride(dstNzNStride), dstNzMatrixStride(dstNzMatrixStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.Nd2NzParams", {ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride}); }
};
struct Nz2NdParamsFull {
    int64_t ndNum = int64_t(1);
    int64_t nValue = int64_t(0);
    int64_t dValue = int64_t(0);
    int64_t srcNdMatrixStride = int64_t(1);
    int64_t srcNStride = int64_t(0);
    int64_t dstDStride = int64_t(0);
    int64_t dstNdMatrixStride = int64_t(1);
    Nz2NdParamsFull() = default;
    PYSHMEM_API constexpr Nz2NdParamsFull(int64_t ndNum, int64_t nValue, int64_t dValue, int64_t srcNdMatrixStride, int64_t srcNStride, int64_t dstDStride, int64_t dstNdMatrixStride) : ndNum(ndNum), nValue(nValue), dValue(dValue), srcNdMatrixStride(srcNdMatrixStride), srcNStride(srcNStride), dstDStride(dstDStride), dstNdMatrixStride(dstNdMatrixStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.Nz2NdParamsFull", {ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride}); }
};
struct LoadData2DParams {
    int64_t startIndex = int64_t(0);
    int64_t repeatTimes = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t sid = int64_t(0);
    int64_t dstGap = int64_t(0);
    bool ifTranspose = bool(0);
    int64_t addrMode = int64_t(0);
    LoadData2DParams() = default;
    PYSHMEM_API constexpr LoadData2DParams(int64_t startIndex, int64_t repeatTimes, int64_t srcStride, int64_t sid, int64_t dstGap, bool ifTranspose, int64_t addrMode) : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), sid(sid), dstGap(dstGap), ifTranspose(ifTranspose), addrMode(addrMode) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadData2DParams", {startIndex, repeatTimes, srcStride, sid, dstGap, ifTranspose, addrMode}); }
};
struct LoadData2DParamsV2 {
    int64_t mStartPosition = int64_t(0);
    int64_t kStartPosition = int64_t(0);
    int64_t mStep = int64_t(0);
    int64_t kStep = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstStride = int64_t(0);
    bool ifTranspose = bool(0);
    int64_t sid = int64_t(0);
    LoadData2DParamsV2() = default;
    PYSHMEM_API constexpr LoadData2DParamsV2(int64_t mStartPosition, int64_t kStartPosition, int64_t mStep, int64_t kStep, int64_t srcStride, int64_t dstStride, bool ifTranspose, int64_t sid) : mStartPosition(mStartPosition), kStartPosition(kStartPosition), mStep(mStep), kStep(kStep), srcStride(srcStride), dstStride(dstStride), ifTranspose(ifTranspose), sid(sid) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadData2DParamsV2", {mStartPosition, kStartPosition, mStep, kStep, srcStride, dstStride, ifTranspose, sid}); }
};
struct LoadData2dTransposeParams {
    int64_t startIndex = int64_t(0);
    int64_t repeatTimes = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstGap = int64_t(0);
    int64_t dstFracGap = int64_t(0);
    int64_t addrMode = int64_t(0);
    LoadData2dTransposeParams() = default;
    PYSHMEM_API constexpr LoadData2dTransposeParams(int64_t startIndex, int64_t repeatTimes, int64_t srcStride, int64_t dstGap, int64_t dstFracGap) : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), dstGap(dstGap), dstFracGap(dstFracGap) {}
    PYSHMEM_API constexpr LoadData2dTransposeParams(int64_t startIndex, int64_t repeatTimes, int64_t srcStride, int64_t dstGap, int64_t dstFracGap, int64_t addrMode) : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), dstGap(dstGap), dstFracGap(dstFracGap), addrMode(addrMode) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadData2dTransposeParams", {startIndex, repeatTimes, srcStride, dstGap, dstFracGap, addrMode}); }
};
struct LoadData2dTransposeParamsV2 {
    int64_t startIndex = int64_t(0);
    int64_t repeatTimes = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstGap = int64_t(0);
    int64_t dstFracGap = int64_t(0);
    int64_t srcFracGap = int64_t(0);
    int64_t addrMode = int64_t(0);
    LoadData2dTransposeParamsV2() = default;
    PYSHMEM_API constexpr LoadData2dTransposeParamsV2(int64_t startIndex, int64_t repeatTimes, int64_t srcStride, int64_t dstGap, int64_t dstFracGap, int64_t srcFracGap) : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), dstGap(dstGap), dstFracGap(dstFracGap), srcFracGap(srcFracGap) {}
    PYSHMEM_API constexpr LoadData2dTransposeParamsV2(int64_t startIndex, int64_t repeatTimes, int64_t srcStride, int64_t dstGap, int64_t dstFracGap, int64_t srcFracGap, int64_t addrMode) : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), dstGap(dstGap), dstFracGap(dstFracGap), srcFracGap(srcFracGap), addrMode(addrMode) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadData2dTransposeParamsV2", {startIndex, repeatTimes, srcStride, dstGap, dstFracGap, srcFracGap, addrMode}); }
};
struct MmadParams {
    int64_t m = int64_t(0);
    int64_t n = int64_t(0);
    int64_t k = int64_t(0);
    bool isBias = bool(0);
    int64_t fmOffset = int64_t(0);
    bool enSsparse = bool(0);
    bool enWinogradA = bool(0);
    bool enWinogradB = bool(0);
    int64_t unitFlag = int64_t(0);
    bool cmatrixSource = bool(0);
    bool cmatrixInitVal = bool(1);
    bool kDirectionAlign = bool(0);
    bool disableGemv = bool(0);
    MmadParams() = default;
    PYSHMEM_API constexpr MmadParams(int64_t m, int64_t n, int64_t k, bool isBias, int64_t fmOffset, bool enSsparse, bool enWinogradA, bool enWinogradB) : m(m), n(n), k(k), isBias(isBias), fmOffset(fmOffset), enSsparse(enSsparse), enWinogradA(enWinogradA), enWinogradB(enWinogradB) {}
    PYSHMEM_API constexpr MmadParams(int64_t m, int64_t n, int64_t k, int64_t unitFlag, bool cmatrixSource, bool cmatrixInitVal) : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(cmatrixSource), cmatrixInitVal(cmatrixInitVal) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.MmadParams", {m, n, k, isBias, fmOffset, enSsparse, enWinogradA, enWinogradB, unitFlag, cmatrixSource, cmatrixInitVal, kDirectionAlign, disableGemv}); }
};
struct FixpipeParamsV220 {
    int64_t nSize = int64_t(0);
    int64_t mSize = int64_t(0);
    int64_t srcStride = int64_t(0);
    int64_t dstStride = int64_t(0);
    QuantMode_t quantPre = QuantMode_t(0);
    uint64_t deqScalar = uint64_t(0);
    int64_t ndNum = int64_t(1);
    int64_t srcNdStride = int64_t(0);
    int64_t dstNdStride = int64_t(0);
    bool reluEn = bool(0);
    int64_t unitFlag = int64_t(0);
    bool isChannelSplit = bool(0);
    FixpipeParamsV220() = default;
    PYSHMEM_API constexpr FixpipeParamsV220(int64_t nSize, int64_t mSize, int64_t srcStride, int64_t dstStride, bool reluEn) : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride), reluEn(reluEn) {}
    PYSHMEM_API constexpr FixpipeParamsV220(int64_t nSize, int64_t mSize, int64_t srcStride, int64_t dstStride, bool reluEn, QuantMode_t quantPre, uint64_t deqScalar, int64_t ndNum, int64_t srcNdStride, int64_t dstNdStride, int64_t unitFlag) : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride), quantPre(quantPre), deqScalar(deqScalar), ndNum(ndNum), srcNdStride(srcNdStride), dstNdStride(dstNdStride), reluEn(reluEn), unitFlag(unitFlag) {}
    PYSHMEM_API constexpr FixpipeParamsV220(int64_t nSize, int64_t mSize, int64_t srcStride, int64_t dstStride, bool reluEn, QuantMode_t quantPre, uint64_t deqScalar, int64_t ndNum, int64_t srcNdStride, int64_t dstNdStride, int64_t unitFlag, bool isChannelSplit) : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride), quantPre(quantPre), deqScalar(deqScalar), ndNum(ndNum), srcNdStride(srcNdStride), dstNdStride(dstNdStride), reluEn(reluEn), unitFlag(unitFlag), isChannelSplit(isChannelSplit) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.FixpipeParamsV220", {nSize, mSize, srcStride, dstStride, quantPre, deqScalar, ndNum, srcNdStride, dstNdStride, reluEn, unitFlag, isChannelSplit}); }
};
struct DataCopyCO12DstParams {
    int64_t nSize = int64_t(0);
    int64_t mSize = int64_t(0);
    int64_t dstStride = int64_t(0);
    int64_t srcStride = int64_t(0);
    QuantMode_t quantPre = QuantMode_t(0);
    int64_t reluPre = int64_t(0);
    bool channelSplit = bool(0);
    bool nz2ndEn = bool(0);
    int64_t unitFlag = int64_t(0);
    uint8_t sid = 0;  // it has no effect
    DataCopyCO12DstParams() = default;
    PYSHMEM_API constexpr DataCopyCO12DstParams(int64_t nSize, int64_t mSize, int64_t dstStride, int64_t srcStride, QuantMode_t quantPre, int64_t reluPre, bool channelSplit, bool nz2ndEn) : nSize(nSize), mSize(mSize), dstStride(dstStride), srcStride(srcStride), quantPre(quantPre), reluPre(reluPre), channelSplit(channelSplit), nz2ndEn(nz2ndEn) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.DataCopyCO12DstParams", {nSize, mSize, dstStride, srcStride, quantPre, reluPre, channelSplit, nz2ndEn, unitFlag}); }
};
struct LoadDataRepeatParamWithStride {
    int64_t repeatStride = int64_t(0);
    int64_t repeatTime = int64_t(1);
    int64_t repeatMode = int64_t(0);
    int64_t dstStride = int64_t(0);
    LoadDataRepeatParamWithStride() = default;
    PYSHMEM_API constexpr LoadDataRepeatParamWithStride(int64_t repeatStride, int64_t repeatTime, int64_t repeatMode, int64_t dstStride) : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode), dstStride(dstStride) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadDataRepeatParamWithStride", {repeatStride, repeatTime, repeatMode, dstStride}); }
};
struct SoftMaxTiling {
    int32_t srcM = 0;
    int32_t srcK = 0;
    int32_t srcSize = 0;
    int32_t outMaxM = 0;
    int32_t outMaxK = 0;
    int32_t outMaxSize = 0;
    int32_t splitM = 0;
    int32_t splitK = 0;
    int32_t splitSize = 0;
    int32_t reduceM = 0;
    int32_t reduceK = 0;
    int32_t reduceSize = 0;
    int32_t rangeM = 0;
    int32_t tailM = 0;
    int32_t tailSplitSize = 0;
    int32_t tailReduceSize = 0;
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.adv.SoftmaxTiling src_m src_k src_size out_max_m out_max_k out_max_size split_m split_k split_size reduce_m reduce_k reduce_size range_m tail_m tail_split_size tail_reduce_size", {srcM, srcK, srcSize, outMaxM, outMaxK, outMaxSize, splitM, splitK, splitSize, reduceM, reduceK, reduceSize, rangeM, tailM, tailSplitSize, tailReduceSize}); }
};
struct RmsNormTiling {
    int32_t bLength = 0;
    int32_t sLength = 0;
    int32_t hLength = 0;
    int32_t originalHLength = 0;
    float reciprocalOfHLength = 0;
    int32_t mainBshLength = 0;
    int32_t mainBsLength = 0;
    int32_t mainBsLengthAlign = 0;
    int32_t loopRound = 0;
    int32_t inputTailPos = 0;
    int32_t tailBshLength = 0;
    int32_t tailBsLength = 0;
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.adv.RmsNormTiling b_length s_length h_length original_h_length reciprocal_of_h_length main_bsh_length main_bs_length main_bs_length_align loop_round input_tail_pos tail_bsh_length tail_bs_length", {bLength, sLength, hLength, originalHLength, reciprocalOfHLength, mainBshLength, mainBsLength, mainBsLengthAlign, loopRound, inputTailPos, tailBshLength, tailBsLength}); }
};
template <class T> struct LoadData3DParamsV2 {
    uint8_t padList[4] = {};
    int64_t l1H = 0;
    int64_t l1W = 0;
    int64_t channelSize = 0;
    int64_t kExtension = 0;
    int64_t mExtension = 0;
    int64_t kStartPt = 0;
    int64_t mStartPt = 0;
    int64_t strideW = 1;
    int64_t strideH = 1;
    int64_t filterW = 1;
    int64_t filterH = 1;
    int64_t dilationFilterW = 1;
    int64_t dilationFilterH = 1;
    int64_t enTranspose = 0;
    int64_t enSmallK = 0;
    T padValue = 0;
    int64_t filterSizeW = 0;
    int64_t filterSizeH = 0;
    int64_t fMatrixCtrl = 0;
    LoadData3DParamsV2() = default;
    LoadData3DParamsV2(const uint8_t p[], int64_t l1H, int64_t l1W, int64_t channelSize, int64_t kExtension, int64_t mExtension, int64_t kStartPt, int64_t mStartPt, int64_t strideW, int64_t strideH, int64_t filterW, int64_t filterH, int64_t dilationFilterW, int64_t dilationFilterH, int64_t enTranspose, int64_t enSmallK, T padValue, int64_t filterSizeW = 0, int64_t filterSizeH = 0, int64_t fMatrixCtrl = 0) : padList{p[0], p[1], p[2], p[3]}, l1H(l1H), l1W(l1W), channelSize(channelSize), kExtension(kExtension), mExtension(mExtension), kStartPt(kStartPt), mStartPt(mStartPt), strideW(strideW), strideH(strideH), filterW(filterW), filterH(filterH), dilationFilterW(dilationFilterW), dilationFilterH(dilationFilterH), enTranspose(enTranspose), enSmallK(enSmallK), padValue(padValue), filterSizeW(filterSizeW), filterSizeH(filterSizeH), fMatrixCtrl(fMatrixCtrl) {}
    PYSHMEM_API operator pyshmem::Value() const { return pyshmem::make("asc.LoadData3DParamsV2", {pyshmem::array(padList, 4), l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt, strideW, strideH, filterW, filterH, dilationFilterW, dilationFilterH, enTranspose, enSmallK, padValue, filterSizeW, filterSizeH, fMatrixCtrl}); }
};
using LoadData2dParams = LoadData2DParams;
}
