// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/params.h"

namespace AscendC {
constexpr uint32_t UB_BYTES_OF_2201 = 196608;
constexpr uint32_t UB_BYTES_OF_3510 = 253952;
template <int = 0> PYSHMEM_API int64_t GetBlockIdx() { return pyshmem::ask<int64_t>("asc.get_block_idx", {}); }
template <int = 0> PYSHMEM_API int64_t GetBlockNum() { return pyshmem::ask<int64_t>("asc.get_block_num", {}); }
template <int = 0> PYSHMEM_API int64_t GetSubBlockIdx() { return pyshmem::ask<int64_t>("asc.get_sub_block_idx", {}); }
template <int = 0> PYSHMEM_API int64_t GetSubBlockNum() { return pyshmem::ask<int64_t>("asc.get_sub_block_num", {}); }
template <int = 0> PYSHMEM_API int64_t GetTaskRatio() { return pyshmem::ask<int64_t>("asc.get_task_ratio", {}); }
template <int = 0> PYSHMEM_API int64_t GetRuntimeUBSize() { return pyshmem::ask<int64_t>("asc.get_runtime_ub_size", {}); }
template <int = 0> PYSHMEM_API void SetAtomicNone() { return pyshmem::call("asc.set_atomic_none", {}); }
template <int = 0> PYSHMEM_API int64_t GetGatherMaskRemainCount() { return pyshmem::ask<int64_t>("asc.get_gather_mask_remain_count", {}); }
template <int = 0> PYSHMEM_API void SetMaskCount() { return pyshmem::call("asc.set_mask_count", {}); }
template <int = 0> PYSHMEM_API void SetMaskNorm() { return pyshmem::call("asc.set_mask_norm", {}); }
template <int = 0> PYSHMEM_API void ResetMask() { return pyshmem::call("asc.reset_mask", {}); }
template <int = 0> PYSHMEM_API int64_t GetDataBlockSizeInBytes() { return pyshmem::ask<int64_t>("asc.get_data_block_size_in_bytes", {}); }
template <int = 0> PYSHMEM_API int64_t GetProgramCounter() { return pyshmem::ask<int64_t>("asc.get_program_counter", {}); }
template <int = 0> PYSHMEM_API int64_t GetSystemCycle() { return pyshmem::ask<int64_t>("asc.get_system_cycle", {}); }
template <int = 0> PYSHMEM_API void InitSocState() { return pyshmem::call("asc.init_soc_state", {}); }
template <int = 0> PYSHMEM_API void Trap() { return pyshmem::call("asc.trap", {}); }
template <int = 0> PYSHMEM_API void ICachePreLoad(int64_t pre_fetch_len) { return pyshmem::call("asc.icache_preload", {pre_fetch_len}); }
template <int = 0> PYSHMEM_API int64_t GetICachePreloadStatus() { return pyshmem::ask<int64_t>("asc.get_icache_preload_status", {}); }
template <int = 0> PYSHMEM_API void MetricsProfStart() { return pyshmem::call("asc.metrics_prof_start", {}); }
template <int = 0> PYSHMEM_API void MetricsProfStop() { return pyshmem::call("asc.metrics_prof_stop", {}); }
template <int = 0> PYSHMEM_API int64_t ScalarCountLeadingZero(uint64_t value_in) { return pyshmem::ask<int64_t>("asc.scalar_count_leading_zero", {value_in}); }
template <int = 0> PYSHMEM_API int64_t CountBitsCntSameAsSignBit(uint64_t value_in) { return pyshmem::ask<int64_t>("asc.count_bits_cnt_same_as_sign_bit", {value_in}); }
template <int = 0> PYSHMEM_API void PrintTimeStamp(int64_t desc_id) { return pyshmem::call("asc.print_time_stamp", {desc_id}); }
template <int = 0> PYSHMEM_API void SetHF32Mode(bool hf32_mode) { return pyshmem::call("asc.set_hf32_mode", {hf32_mode}); }
template <int = 0> PYSHMEM_API void SetHF32TransMode(bool trans_mode) { return pyshmem::call("asc.set_hf32_trans_mode", {trans_mode}); }
template <int = 0> PYSHMEM_API void SetMMLayoutTransform(bool mm_layout_mode) { return pyshmem::call("asc.set_mm_layout_transform", {mm_layout_mode}); }
template <int = 0> PYSHMEM_API void SetFixpipeNz2ndFlag(int64_t nd_num, int64_t src_nd_stride, int64_t dst_nd_stride) { return pyshmem::call("asc.set_fixpipe_nz2nd_flag", {nd_num, src_nd_stride, dst_nd_stride}); }
template <int = 0> PYSHMEM_API void SetFixpipePreQuantFlag(uint64_t config) { return pyshmem::call("asc.set_fix_pipe_pre_quant_flag", {config}); }
template <int = 0> PYSHMEM_API void ReleaseMutexID(int64_t mutex_id) { return pyshmem::call("asc.release_mutex_id", {mutex_id}); }
template <int = 0> PYSHMEM_API void NdDmaDci() { return pyshmem::call("asc.nd_dma_dci", {}); }
}
