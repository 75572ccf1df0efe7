// Synchronisation, the scalar unit, printing, and small helpers.
#pragma once
#pragma GCC system_header
#include <assert.h>
#include <stdio.h>

#include "pyshmem/generated/system.h"
#include "pyshmem/queues.h"

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr int32_t ONE_BLK_SIZE = 32, DEFAULT_C0_SIZE = 32, BLOCK_CUBE = 16, ONE_REPEAT_BYTE_SIZE = 256, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64, ONE_REPEAT_HALF_SIZE = 128, NCHW_CONV_ADDR_LIST_SIZE = 16;

template <HardEvent event> PYSHMEM_API void SetFlag(int32_t id) { pyshmem::call("asc.set_flag", {event, id}); }
template <HardEvent event> PYSHMEM_API void WaitFlag(int32_t id) { pyshmem::call("asc.wait_flag", {event, id}); }
template <pipe_t pipe> PYSHMEM_API void PipeBarrier() { pyshmem::call("asc.pipe_barrier", {pipe}); }
template <MemDsbT memory> PYSHMEM_API void DataSyncBarrier() { pyshmem::call("asc.data_sync_barrier", {memory}); }
template <pipe_t from, pipe_t to> struct TQueSync {
    PYSHMEM_API void SetFlag(int32_t id) { set_flag(from, to, id); }
    PYSHMEM_API void WaitFlag(int32_t id) { wait_flag(from, to, id); }
};
template <class T, CacheLine lines, DcciDst scope = DcciDst::CACHELINE_ALL> PYSHMEM_API void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor) { pyshmem::call("asc.data_cache_clean_and_invalid", {lines, tensor, scope}); }
template <class T, CacheLine lines, DcciDst scope = DcciDst::CACHELINE_ALL> PYSHMEM_API void DataCacheCleanAndInvalid(const LocalTensor<T> &tensor) { pyshmem::call("asc.data_cache_clean_and_invalid", {lines, tensor, scope}); }
template <class T> PYSHMEM_API void DataCachePreload(const GlobalTensor<uint64_t> &tensor, T offset) { pyshmem::call("asc.data_cache_preload", {tensor, offset}); }

template <bool isAIVOnly = true> PYSHMEM_API void SyncAll() { pyshmem::call("asc.sync_all is_aiv_only", {isAIVOnly}); }
template <bool isAIVOnly = true> PYSHMEM_API void SyncAll(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own, int32_t cores = 0) { pyshmem::call("asc.sync_all", {shared, own, cores, isAIVOnly}); }
template <uint8_t mode, pipe_t pipe> PYSHMEM_API void CrossCoreSetFlag(int64_t id) { pyshmem::call("asc.cross_core_set_flag", {id, mode, pipe}); }
template <uint8_t mode = 0, pipe_t pipe = PIPE_S> PYSHMEM_API void CrossCoreWaitFlag(int64_t id) { pyshmem::call("asc.cross_core_wait_flag", {id, mode, pipe}); }
template <bool isAIVOnly = true> PYSHMEM_API void IBSet(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own, int32_t block, int32_t id) { pyshmem::call("asc.ib_set", {shared, own, block, id, isAIVOnly}); }
template <bool isAIVOnly = true> PYSHMEM_API void IBWait(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own, int32_t block, int32_t id) { pyshmem::call("asc.ib_wait", {shared, own, block, id, isAIVOnly}); }
PYSHMEM_API void NotifyNextBlock(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own) { pyshmem::call("asc.notify_next_block", {shared, own}); }
PYSHMEM_API void WaitPreBlock(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own) { pyshmem::call("asc.wait_pre_block", {shared, own}); }
template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX, bool force = false> PYSHMEM_API void SetNextTaskStart() { pyshmem::call("asc.set_next_task_start", {vectorPipe, cubePipe, force}); }
template <bool force = false> PYSHMEM_API void WaitPreTaskEnd() { pyshmem::call("asc.wait_pre_task_end", {force}); }

PYSHMEM_API void InitDetermineComputeWorkspace(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own) { pyshmem::call("asc.init_determine_compute_workspace", {shared, own}); }

using MutexID = uint8_t;
PYSHMEM_API MutexID AllocMutexID() { return pyshmem::ask<MutexID>("asc.alloc_mutex_id"); }
struct Mutex {
    template <pipe_t pipe> PYSHMEM_API static void Lock(MutexID id) { pyshmem::call("asc.mutex_lock", {pipe, id}); }
    template <pipe_t pipe> PYSHMEM_API static void Unlock(MutexID id) { pyshmem::call("asc.mutex_unlock", {pipe, id}); }
};

enum class PipeMode { MTE3_MODE = 1 };
template <PipeMode> struct GroupBarrier : pyshmem::Handle {
    GroupBarrier(uint8_t *workspace, uint32_t arrivers, uint32_t waiters) : Handle(pyshmem::create("asc.GroupBarrier", {workspace, arrivers, waiters})) {}
    PYSHMEM_API void Arrive(uint32_t index) { pyshmem::call("asc.GroupBarrier.arrive", {*this, index}); }
    PYSHMEM_API void Wait(uint32_t index) { pyshmem::call("asc.GroupBarrier.wait", {*this, index}); }
};

template <class T> PYSHMEM_API std::remove_cv_t<T> ReadGmByPassDCache(T *word) { return pyshmem::ask<std::remove_cv_t<T>>("asc.read_gm_by_pass_dcache", {word}); }
template <class T> PYSHMEM_API void WriteGmByPassDCache(T *word, pyshmem::Same<T> value) { pyshmem::call("asc.write_gm_by_pass_dcache", {word, value}); }
template <class T> PYSHMEM_API T AtomicAdd(T *word, pyshmem::Same<T> value) { return pyshmem::ask<T>("asc.atomic_add", {word, value}); }
template <class T> PYSHMEM_API T AtomicMin(T *word, pyshmem::Same<T> value) { return pyshmem::ask<T>("asc.atomic_min", {word, value}); }
template <class T> PYSHMEM_API T AtomicMax(T *word, pyshmem::Same<T> value) { return pyshmem::ask<T>("asc.atomic_max", {word, value}); }
template <class T> PYSHMEM_API T AtomicExch(T *word, pyshmem::Same<T> value) { return pyshmem::ask<T>("asc.atomic_exch", {word, value}); }
template <class T> PYSHMEM_API T AtomicCas(T *word, pyshmem::Same<T> expected, pyshmem::Same<T> value) { return pyshmem::ask<T>("asc.atomic_cas", {word, expected, value}); }

constexpr uint32_t GetUBSizeInBytes() { return __NPU_ARCH__ == 2201 ? UB_BYTES_OF_2201 : UB_BYTES_OF_3510; }
PYSHMEM_API int64_t GetTaskRation() { return GetTaskRatio(); }
PYSHMEM_API void GetArchVersion(uint32_t &version) { version = pyshmem::ask<uint32_t>("asc.get_arch_version"); }
PYSHMEM_API uint8_t *GetSysWorkSpacePtr() { return pyshmem::ask<uint8_t *>("asc.get_sys_workspace"); }
PYSHMEM_API void SetSysWorkspace(uint8_t *workspace) { pyshmem::call("asc.set_sys_workspace", {workspace}); }
template <uint32_t index> PYSHMEM_API uint8_t *GetHcclContext() { return pyshmem::ask<uint8_t *>("asc.get_hccl_context", {index}); }
template <uint32_t index> PYSHMEM_API void SetHcclContext(uint8_t *context) { pyshmem::call("asc.set_hccl_context", {index, context}); }
template <AtomicDtype type, AtomicOp operation> PYSHMEM_API void SetStoreAtomicConfig() { pyshmem::call("asc.set_store_atomic_config", {type, operation}); }
PYSHMEM_API void GetStoreAtomicConfig(uint16_t &type, uint16_t &operation) {
    int64_t both[2];
    pyshmem::call("asc.get_store_atomic_config", {}, pyshmem::array(both, 2));
    type = both[0], operation = both[1];
}
PYSHMEM_API void CheckLocalMemoryIA(const CheckLocalMemoryIAParam &params) { pyshmem::call("asc.check_local_memory_ia", {params}); }
PYSHMEM_API void SetSyncBaseAddr(uint64_t config) { pyshmem::call("shmem.util_set_ffts_config", {config}); }

template <class From, class To, RoundMode mode> PYSHMEM_API To ScalarCast(From value) { return pyshmem::ask<To>("asc.scalar_cast", {value, pyshmem::dtype<To>(), mode}); }
template <int bit> PYSHMEM_API int64_t ScalarGetCountOfValue(uint64_t word) { return pyshmem::ask<int64_t>("asc.scalar_get_count_of_value", {word, bit}); }
template <int bit> PYSHMEM_API int64_t ScalarGetSFFValue(uint64_t word) { return pyshmem::ask<int64_t>("asc.scalar_get_sff_value", {word, bit}); }
PYSHMEM_API int64_t GetShapeSize(const ShapeInfo &shape) { return pyshmem::ask<int64_t>("asc.get_shape_size", {shape}); }
constexpr float ToFloat(bfloat16_t value) { return value; }
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <class T, class U> constexpr auto CeilDivision(T number, U divisor) { return divisor ? (number + divisor - 1) / divisor : 0; }
template <class T, class U> constexpr auto DivCeil(T number, U divisor) { return CeilDivision(number, divisor); }
template <class T, class U, class = std::enable_if_t<std::is_integral_v<T>>> constexpr auto Ceil(T number, U divisor) { return CeilDivision(number, divisor); }
template <class T, class U> constexpr auto AlignUp(T number, U multiple) { return CeilDivision(number, multiple) * multiple; }
template <class T, class U> using IsSameType = std::is_same<T, U>;
template <bool condition, class T, class U> using Conditional = std::conditional<condition, T, U>;
template <class T, class... Those> constexpr bool SupportType() { return (std::is_same_v<T, Those> || ...); }

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::integral_constant, std::true_type, std::false_type;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same, std::is_same_v;
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v, std::remove_cv_t, std::remove_reference_t;
template <class T, class U> constexpr auto min(T left, U right) { return right < left ? right : left; }
template <class T, class U> constexpr auto max(T left, U right) { return left < right ? right : left; }
}  // namespace Std

// Printing

// For printf, a pointer is only a number.
template <class T> PYSHMEM_API pyshmem::Value Printable(const T &value) {
    if constexpr (std::is_convertible_v<T, const char *>) return static_cast<const char *>(value);
    else if constexpr (std::is_pointer_v<std::decay_t<T>>) return uintptr_t(value);
    else return value;
}
template <class T> constexpr auto Promoted(T value) {
    if constexpr (pyshmem::is_real<T> && std::is_class_v<T>) return double(value);
    else return value;
}
template <class... A> PYSHMEM_API int printf(const char *format, A... values) {
    if (!pyshmem_in_kernel()) return fprintf(stdout, format, Promoted(values)...);
    return pyshmem::call("cpp.printf", {format, Printable(values)...}), 0;
}
template <class... A> PYSHMEM_API void PRINTF(const char *format, A... values) { AscendC::printf(format, values...); }
template <class T> PYSHMEM_API void DumpTensor(const T &tensor, uint32_t label, uint32_t count) { pyshmem::call("asc.dump_tensor", {tensor, label, count}); }
template <class T> PYSHMEM_API void DumpTensor(const T &tensor, uint32_t label, uint32_t count, const ShapeInfo &shape) { pyshmem::call("asc.dump_tensor", {tensor, label, count, shape}); }
template <class T> PYSHMEM_API void DumpAccChkPoint(const T &tensor, uint32_t label, uint32_t first, uint32_t count) { pyshmem::call("asc.dump_acc_chk_point", {tensor, label, first, count}); }

template <class... A> PYSHMEM_API void FailAssertion(const char *condition, const char *format = "", A... values) {
    char message[512];
    snprintf(message, sizeof message, format, Promoted(values)...);
    pyshmem::call("cpp.failed_assert", {condition, static_cast<const char *>(message)});
}

}  // namespace AscendC

// A kernel may say plain printf, min and max. C's printf cannot take a 16-bit float, so then ours is the better match.
using AscendC::printf, AscendC::GetSysWorkSpacePtr, AscendC::Std::min, AscendC::Std::max;

#define ascendc_assert(condition, ...) ((condition) ? void() : AscendC::FailAssertion(#condition, ##__VA_ARGS__))
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#define ASSERT(condition) ascendc_assert(condition)
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <class T> PYSHMEM_API void dcci(T *address, int lines, int scope = CACHELINE_ALL) {
    AscendC::GlobalTensor<uint8_t> tensor;
    tensor.SetGlobalBuffer((uint8_t *)address);
    pyshmem::call("asc.data_cache_clean_and_invalid", {lines, tensor, scope});
}
