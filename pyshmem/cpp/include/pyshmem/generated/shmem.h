// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/operands.h"

enum aclshmemx_bootstrap_t : int { ACLSHMEMX_INIT_WITH_DEFAULT = 1, ACLSHMEMX_INIT_WITH_MPI = 2, ACLSHMEMX_INIT_WITH_UNIQUEID = 8 };
enum data_op_engine_type_t : int { ACLSHMEM_DATA_OP_MTE = 1, ACLSHMEM_DATA_OP_ROCE = 4, ACLSHMEM_DATA_OP_SDMA = 2, ACLSHMEM_DATA_OP_UDMA = 8 };
enum aclshmemx_init_status_t : int { ACLSHMEM_STATUS_INVALID = 2147483647, ACLSHMEM_STATUS_IS_INITIALIZED = 2, ACLSHMEM_STATUS_NOT_INITIALIZED = 0, ACLSHMEM_STATUS_SHM_CREATED = 1 };
enum aclshmem_transport_t : int { ACLSHMEM_TRANSPORT_MTE = 1, ACLSHMEM_TRANSPORT_ROCE = 2, ACLSHMEM_TRANSPORT_SDMA = 4, ACLSHMEM_TRANSPORT_UDMA = 8 };
enum aclshmem_signal_op_type_t : int { ACLSHMEM_SIGNAL_ADD = 1, ACLSHMEM_SIGNAL_SET = 0 };
enum aclshmem_cmp_op_type_t : int { ACLSHMEM_CMP_EQ = 0, ACLSHMEM_CMP_GE = 3, ACLSHMEM_CMP_GT = 2, ACLSHMEM_CMP_LE = 5, ACLSHMEM_CMP_LT = 4, ACLSHMEM_CMP_NE = 1 };
enum aclshmem_mem_type_t : int { DEVICE_SIDE = 1, HOST_SIDE = 0 };
constexpr int ACLSHMEM_BOOTSTRAP_ERROR = -6;
constexpr int ACLSHMEM_DL_FUNC_FAILED = -9;
constexpr int ACLSHMEM_INNER_ERROR = -4;
constexpr int ACLSHMEM_INNER_TIMEOUT = -10;
constexpr int ACLSHMEM_INVALID_PARAM = -1;
constexpr int ACLSHMEM_INVALID_VALUE = -2;
constexpr int ACLSHMEM_MAJOR_VERSION = 1;
constexpr int ACLSHMEM_MALLOC_FAILED = -8;
constexpr int ACLSHMEM_MAX_AIV_PER_NPU = 48;
constexpr int ACLSHMEM_MAX_IP_PORT_LEN = 64;
constexpr uint64_t ACLSHMEM_MAX_LOCAL_SIZE = 42949672960;
constexpr int ACLSHMEM_MAX_NAME_LEN = 256;
constexpr int ACLSHMEM_MAX_PES = 16384;
constexpr int ACLSHMEM_MAX_TEAMS = 2048;
constexpr int ACLSHMEM_MINOR_VERSION = 1;
constexpr int ACLSHMEM_NOT_INITED = -5;
constexpr int ACLSHMEM_NOT_SUPPORTED = -100;
constexpr int ACLSHMEM_PAGE_SIZE = 2097152;
constexpr int ACLSHMEM_SMEM_ERROR = -3;
constexpr int ACLSHMEM_SUCCESS = 0;
constexpr int ACLSHMEM_TEAM_INVALID = -1;
constexpr int ACLSHMEM_TEAM_WORLD = 0;
constexpr int ACLSHMEM_TIMEOUT_ERROR = -7;
constexpr int ACLSHMEM_UNDER_API_UNLOAD = -11;
constexpr int L2_CACHELINE_SIZE = 512;
constexpr int SCALAR_DATA_CACHELINE_SIZE = 64;
constexpr int UB_ALIGN_SIZE = 32;
enum class AIC_SIGNAL_OP { SIGNAL_SET = 0, SIGNAL_ADD = 1 };
enum class AIC_CMP_TYPE { EQ = 0, NE = 1, GT = 2, GE = 3, LT = 4, LE = 5 };
enum class ACLSHMEMCMOTYPE { CMO_TYPE_PREFETCH = 6, CMO_TYPE_WRITEBACK = 7, CMO_TYPE_INVALID = 8, CMO_TYPE_FLUSH = 9 };
using aclshmem_team_t = int;
template <int = 0> PYSHMEM_API int aclshmem_my_pe() { return pyshmem::ask<int>("shmem.aclshmem_my_pe", {}); }
template <int = 0> PYSHMEM_API int aclshmem_n_pes() { return pyshmem::ask<int>("shmem.aclshmem_n_pes", {}); }
template <int = 0> PYSHMEM_API void aclshmem_barrier_all() { return pyshmem::call("shmem.aclshmem_barrier_all", {}); }
template <int = 0> PYSHMEM_API void * aclshmem_malloc(uint64_t size) { return pyshmem::ask<void *>("shmem.aclshmem_malloc", {size}); }
template <int = 0> PYSHMEM_API void * aclshmem_calloc(uint64_t nmemb, uint64_t size) { return pyshmem::ask<void *>("shmem.aclshmem_calloc", {nmemb, size}); }
template <int = 0> PYSHMEM_API void * aclshmem_align(uint64_t alignment, uint64_t size) { return pyshmem::ask<void *>("shmem.aclshmem_align", {alignment, size}); }
template <int = 0> PYSHMEM_API void * aclshmemx_malloc(uint64_t size, aclshmem_mem_type_t mem_type = aclshmem_mem_type_t(1)) { return pyshmem::ask<void *>("shmem.aclshmemx_malloc", {size, mem_type}); }
template <int = 0> PYSHMEM_API void * aclshmemx_calloc(uint64_t nmemb, uint64_t size, aclshmem_mem_type_t mem_type = aclshmem_mem_type_t(1)) { return pyshmem::ask<void *>("shmem.aclshmemx_calloc", {nmemb, size, mem_type}); }
template <int = 0> PYSHMEM_API void * aclshmemx_align(uint64_t alignment, uint64_t size, aclshmem_mem_type_t mem_type = aclshmem_mem_type_t(1)) { return pyshmem::ask<void *>("shmem.aclshmemx_align", {alignment, size, mem_type}); }
template <int = 0> PYSHMEM_API void * aclshmemx_get_heap_base(aclshmem_mem_type_t mem_type = aclshmem_mem_type_t(1)) { return pyshmem::ask<void *>("shmem.aclshmemx_get_heap_base", {mem_type}); }
template <int = 0> PYSHMEM_API void aclshmem_float_put(pyshmem::Address<float> dest, pyshmem::Address<float> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_put(pyshmem::Address<double> dest, pyshmem::Address<double> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_put(pyshmem::Address<char> dest, pyshmem::Address<char> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_put(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_put(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_put(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_put(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_put(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_put(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_put(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_put(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put8(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put8", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put16(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put16", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put32(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put32", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put64(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put64", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put128(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put128", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_putmem(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe) { return pyshmem::call("shmem.aclshmem_putmem", {dst, src, elem_size, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_put_nbi(pyshmem::Address<float> dest, pyshmem::Address<float> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_put_nbi(pyshmem::Address<double> dest, pyshmem::Address<double> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_put_nbi(pyshmem::Address<char> dest, pyshmem::Address<char> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_put_nbi(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_put_nbi(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_put_nbi(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_put_nbi(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_put_nbi(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_put_nbi(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_put_nbi(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_put_nbi(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put8_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put8_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put16_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put16_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put32_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put32_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put64_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put64_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put128_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_put128_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_putmem_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe) { return pyshmem::call("shmem.aclshmem_putmem_nbi", {dst, src, elem_size, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_iput(pyshmem::Address<float> dest, pyshmem::Address<float> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_iput(pyshmem::Address<double> dest, pyshmem::Address<double> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_iput(pyshmem::Address<char> dest, pyshmem::Address<char> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_iput(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_iput(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_iput(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_iput(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_iput(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_iput(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_iput(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_iput(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iput8(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iput8", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iput16(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iput16", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iput32(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iput32", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iput64(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iput64", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iput128(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iput128", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_get(pyshmem::Address<float> dest, pyshmem::Address<float> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_get(pyshmem::Address<double> dest, pyshmem::Address<double> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_get(pyshmem::Address<char> dest, pyshmem::Address<char> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_get(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_get(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_get(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_get(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_get(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_get(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_get(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_get(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get8(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get8", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get16(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get16", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get32(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get32", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get64(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get64", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get128(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get128", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_getmem(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe) { return pyshmem::call("shmem.aclshmem_getmem", {dst, src, elem_size, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_get_nbi(pyshmem::Address<float> dest, pyshmem::Address<float> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_get_nbi(pyshmem::Address<double> dest, pyshmem::Address<double> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_get_nbi(pyshmem::Address<char> dest, pyshmem::Address<char> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_get_nbi(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_get_nbi(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_get_nbi(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_get_nbi(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_get_nbi(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_get_nbi(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_get_nbi(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_get_nbi(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get8_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get8_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get16_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get16_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get32_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get32_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get64_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get64_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_get128_nbi(pyshmem::Address<void> dest, pyshmem::Address<void> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_get128_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_getmem_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe) { return pyshmem::call("shmem.aclshmem_getmem_nbi", {dst, src, elem_size, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_iget(pyshmem::Address<float> dest, pyshmem::Address<float> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_iget(pyshmem::Address<double> dest, pyshmem::Address<double> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_iget(pyshmem::Address<char> dest, pyshmem::Address<char> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_iget(pyshmem::Address<int8_t> dest, pyshmem::Address<int8_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_iget(pyshmem::Address<int16_t> dest, pyshmem::Address<int16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_iget(pyshmem::Address<int32_t> dest, pyshmem::Address<int32_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_iget(pyshmem::Address<int64_t> dest, pyshmem::Address<int64_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_iget(pyshmem::Address<uint8_t> dest, pyshmem::Address<uint8_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_iget(pyshmem::Address<uint16_t> dest, pyshmem::Address<uint16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_iget(pyshmem::Address<uint32_t> dest, pyshmem::Address<uint32_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_iget(pyshmem::Address<uint64_t> dest, pyshmem::Address<uint64_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iget8(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iget8", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iget16(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iget16", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iget32(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iget32", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iget64(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iget64", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_iget128(pyshmem::Address<void> dest, pyshmem::Address<void> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_iget128", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_put_signal(pyshmem::Address<float> dst, pyshmem::Address<float> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_put_signal(pyshmem::Address<double> dst, pyshmem::Address<double> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_put_signal(pyshmem::Address<char> dst, pyshmem::Address<char> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_put_signal(pyshmem::Address<int8_t> dst, pyshmem::Address<int8_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_put_signal(pyshmem::Address<int16_t> dst, pyshmem::Address<int16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_put_signal(pyshmem::Address<int32_t> dst, pyshmem::Address<int32_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_put_signal(pyshmem::Address<int64_t> dst, pyshmem::Address<int64_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_put_signal(pyshmem::Address<uint8_t> dst, pyshmem::Address<uint8_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_put_signal(pyshmem::Address<uint16_t> dst, pyshmem::Address<uint16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_put_signal(pyshmem::Address<uint32_t> dst, pyshmem::Address<uint32_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_put_signal(pyshmem::Address<uint64_t> dst, pyshmem::Address<uint64_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put8_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put8_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put16_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put16_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put32_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put32_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put64_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put64_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put128_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put128_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmemx_putmem_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmemx_putmem_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_put_signal_nbi(pyshmem::Address<float> dst, pyshmem::Address<float> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_put_signal_nbi(pyshmem::Address<double> dst, pyshmem::Address<double> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_put_signal_nbi(pyshmem::Address<char> dst, pyshmem::Address<char> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_put_signal_nbi(pyshmem::Address<int8_t> dst, pyshmem::Address<int8_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_put_signal_nbi(pyshmem::Address<int16_t> dst, pyshmem::Address<int16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_put_signal_nbi(pyshmem::Address<int32_t> dst, pyshmem::Address<int32_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_put_signal_nbi(pyshmem::Address<int64_t> dst, pyshmem::Address<int64_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_put_signal_nbi(pyshmem::Address<uint8_t> dst, pyshmem::Address<uint8_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_put_signal_nbi(pyshmem::Address<uint16_t> dst, pyshmem::Address<uint16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_put_signal_nbi(pyshmem::Address<uint32_t> dst, pyshmem::Address<uint32_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_put_signal_nbi(pyshmem::Address<uint64_t> dst, pyshmem::Address<uint64_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put8_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put8_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put16_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put16_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put32_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put32_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put64_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put64_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put128_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put128_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmemx_putmem_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmemx_putmem_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_put_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_p(pyshmem::Address<float> dst, pyshmem::Same<float> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_double_p(pyshmem::Address<double> dst, pyshmem::Same<double> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_double_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_char_p(pyshmem::Address<char> dst, pyshmem::Same<char> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_char_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_p(pyshmem::Address<int8_t> dst, pyshmem::Same<int8_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_p(pyshmem::Address<int16_t> dst, pyshmem::Same<int16_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_p(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_p(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_p(pyshmem::Address<uint8_t> dst, pyshmem::Same<uint8_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint8_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_p(pyshmem::Address<uint16_t> dst, pyshmem::Same<uint16_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint16_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_p(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_p(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API float aclshmem_float_g(pyshmem::Address<float> src, int64_t pe) { return pyshmem::ask<float>("shmem.aclshmem_float_g", {src, pe}); }
template <int = 0> PYSHMEM_API double aclshmem_double_g(pyshmem::Address<double> src, int64_t pe) { return pyshmem::ask<double>("shmem.aclshmem_double_g", {src, pe}); }
template <int = 0> PYSHMEM_API char aclshmem_char_g(pyshmem::Address<char> src, int64_t pe) { return pyshmem::ask<char>("shmem.aclshmem_char_g", {src, pe}); }
template <int = 0> PYSHMEM_API int8_t aclshmem_int8_g(pyshmem::Address<int8_t> src, int64_t pe) { return pyshmem::ask<int8_t>("shmem.aclshmem_int8_g", {src, pe}); }
template <int = 0> PYSHMEM_API int16_t aclshmem_int16_g(pyshmem::Address<int16_t> src, int64_t pe) { return pyshmem::ask<int16_t>("shmem.aclshmem_int16_g", {src, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_g(pyshmem::Address<int32_t> src, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_g", {src, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_g(pyshmem::Address<int64_t> src, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_g", {src, pe}); }
template <int = 0> PYSHMEM_API uint8_t aclshmem_uint8_g(pyshmem::Address<uint8_t> src, int64_t pe) { return pyshmem::ask<uint8_t>("shmem.aclshmem_uint8_g", {src, pe}); }
template <int = 0> PYSHMEM_API uint16_t aclshmem_uint16_g(pyshmem::Address<uint16_t> src, int64_t pe) { return pyshmem::ask<uint16_t>("shmem.aclshmem_uint16_g", {src, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_g(pyshmem::Address<uint32_t> src, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_g", {src, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_g(pyshmem::Address<uint64_t> src, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_g", {src, pe}); }
template <int = 0> PYSHMEM_API int aclshmem_signal_wait_until(pyshmem::Address<void> sig_addr, pyshmem::Choice cmp, int64_t value) { return pyshmem::ask<int>("shmem.aclshmem_signal_wait_until", {sig_addr, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_float_wait(pyshmem::Address<float> ivar, pyshmem::Same<float> value) { return pyshmem::call("shmem.aclshmem_float_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_char_wait(pyshmem::Address<char> ivar, pyshmem::Same<char> value) { return pyshmem::call("shmem.aclshmem_char_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_wait(pyshmem::Address<int8_t> ivar, pyshmem::Same<int8_t> value) { return pyshmem::call("shmem.aclshmem_int8_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_wait(pyshmem::Address<int16_t> ivar, pyshmem::Same<int16_t> value) { return pyshmem::call("shmem.aclshmem_int16_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_wait(pyshmem::Address<int32_t> ivar, pyshmem::Same<int32_t> value) { return pyshmem::call("shmem.aclshmem_int32_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_wait(pyshmem::Address<int64_t> ivar, pyshmem::Same<int64_t> value) { return pyshmem::call("shmem.aclshmem_int64_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_wait(pyshmem::Address<uint8_t> ivar, pyshmem::Same<uint8_t> value) { return pyshmem::call("shmem.aclshmem_uint8_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_wait(pyshmem::Address<uint16_t> ivar, pyshmem::Same<uint16_t> value) { return pyshmem::call("shmem.aclshmem_uint16_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_wait(pyshmem::Address<uint32_t> ivar, pyshmem::Same<uint32_t> value) { return pyshmem::call("shmem.aclshmem_uint32_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_wait(pyshmem::Address<uint64_t> ivar, pyshmem::Same<uint64_t> value) { return pyshmem::call("shmem.aclshmem_uint64_wait", {ivar, value}); }
template <int = 0> PYSHMEM_API void aclshmem_float_wait_until(pyshmem::Address<float> ivar, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::call("shmem.aclshmem_float_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_char_wait_until(pyshmem::Address<char> ivar, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::call("shmem.aclshmem_char_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_wait_until(pyshmem::Address<int8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::call("shmem.aclshmem_int8_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_wait_until(pyshmem::Address<int16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::call("shmem.aclshmem_int16_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_wait_until(pyshmem::Address<int32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::call("shmem.aclshmem_int32_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_wait_until(pyshmem::Address<int64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::call("shmem.aclshmem_int64_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_wait_until(pyshmem::Address<uint8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::call("shmem.aclshmem_uint8_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_wait_until(pyshmem::Address<uint16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::call("shmem.aclshmem_uint16_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_wait_until(pyshmem::Address<uint32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::call("shmem.aclshmem_uint32_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_wait_until(pyshmem::Address<uint64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::call("shmem.aclshmem_uint64_wait_until", {ivar, cmp, value}); }
template <int = 0> PYSHMEM_API int aclshmem_float_test(pyshmem::Address<float> ivar, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::ask<int>("shmem.aclshmem_float_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_float_test(pyshmem::Address<float> ivar, pyshmem::Choice cmp, pyshmem::Same<float> value, int *result) { *result = aclshmem_float_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_char_test(pyshmem::Address<char> ivar, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::ask<int>("shmem.aclshmem_char_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_char_test(pyshmem::Address<char> ivar, pyshmem::Choice cmp, pyshmem::Same<char> value, int *result) { *result = aclshmem_char_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int8_test(pyshmem::Address<int8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int8_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_int8_test(pyshmem::Address<int8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int8_t> value, int *result) { *result = aclshmem_int8_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int16_test(pyshmem::Address<int16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int16_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_int16_test(pyshmem::Address<int16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int16_t> value, int *result) { *result = aclshmem_int16_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int32_test(pyshmem::Address<int32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int32_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_int32_test(pyshmem::Address<int32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int32_t> value, int *result) { *result = aclshmem_int32_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int64_test(pyshmem::Address<int64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int64_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_int64_test(pyshmem::Address<int64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<int64_t> value, int *result) { *result = aclshmem_int64_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint8_test(pyshmem::Address<uint8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint8_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_uint8_test(pyshmem::Address<uint8_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value, int *result) { *result = aclshmem_uint8_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint16_test(pyshmem::Address<uint16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint16_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_uint16_test(pyshmem::Address<uint16_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value, int *result) { *result = aclshmem_uint16_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint32_test(pyshmem::Address<uint32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint32_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_uint32_test(pyshmem::Address<uint32_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value, int *result) { *result = aclshmem_uint32_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint64_test(pyshmem::Address<uint64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint64_test", {ivar, cmp, value}); }
template <int = 0> void aclshmem_uint64_test(pyshmem::Address<uint64_t> ivar, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value, int *result) { *result = aclshmem_uint64_test(ivar, cmp, value); }
template <int = 0> PYSHMEM_API void aclshmem_wait_until_all(pyshmem::Address<void> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, int64_t value) { return pyshmem::call("shmem.aclshmem_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_half_wait_until_all(pyshmem::Address<half> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<half> value) { return pyshmem::call("shmem.aclshmem_half_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_wait_until_all(pyshmem::Address<bfloat16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<bfloat16_t> value) { return pyshmem::call("shmem.aclshmem_bfloat16_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_float_wait_until_all(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::call("shmem.aclshmem_float_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_double_wait_until_all(pyshmem::Address<double> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<double> value) { return pyshmem::call("shmem.aclshmem_double_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_char_wait_until_all(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::call("shmem.aclshmem_char_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_wait_until_all(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::call("shmem.aclshmem_int8_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_wait_until_all(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::call("shmem.aclshmem_int16_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_wait_until_all(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::call("shmem.aclshmem_int32_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_wait_until_all(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::call("shmem.aclshmem_int64_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_wait_until_all(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::call("shmem.aclshmem_uint8_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_wait_until_all(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::call("shmem.aclshmem_uint16_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_wait_until_all(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::call("shmem.aclshmem_uint32_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_wait_until_all(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::call("shmem.aclshmem_uint64_wait_until_all", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_float_wait_until_all_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::call("shmem.aclshmem_float_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_char_wait_until_all_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::call("shmem.aclshmem_char_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_wait_until_all_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::call("shmem.aclshmem_int8_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_wait_until_all_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::call("shmem.aclshmem_int16_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_wait_until_all_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::call("shmem.aclshmem_int32_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_wait_until_all_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::call("shmem.aclshmem_int64_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint8_wait_until_all_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::call("shmem.aclshmem_uint8_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint16_wait_until_all_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::call("shmem.aclshmem_uint16_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_wait_until_all_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::call("shmem.aclshmem_uint32_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_wait_until_all_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::call("shmem.aclshmem_uint64_wait_until_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_wait_until_any(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_float_wait_until_any(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value, size_t *result) { *result = aclshmem_float_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_wait_until_any(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_char_wait_until_any(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value, size_t *result) { *result = aclshmem_char_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_wait_until_any(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int8_wait_until_any(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value, size_t *result) { *result = aclshmem_int8_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_wait_until_any(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int16_wait_until_any(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value, size_t *result) { *result = aclshmem_int16_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_wait_until_any(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int32_wait_until_any(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value, size_t *result) { *result = aclshmem_int32_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_wait_until_any(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int64_wait_until_any(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value, size_t *result) { *result = aclshmem_int64_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_wait_until_any(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_wait_until_any(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value, size_t *result) { *result = aclshmem_uint8_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_wait_until_any(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_wait_until_any(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value, size_t *result) { *result = aclshmem_uint16_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_wait_until_any(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_wait_until_any(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value, size_t *result) { *result = aclshmem_uint32_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_wait_until_any(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_wait_until_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_wait_until_any(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value, size_t *result) { *result = aclshmem_uint64_wait_until_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_wait_until_some(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_float_wait_until_some(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value, size_t *result) { *result = aclshmem_float_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_wait_until_some(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_char_wait_until_some(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value, size_t *result) { *result = aclshmem_char_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_wait_until_some(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int8_wait_until_some(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value, size_t *result) { *result = aclshmem_int8_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_wait_until_some(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int16_wait_until_some(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value, size_t *result) { *result = aclshmem_int16_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_wait_until_some(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int32_wait_until_some(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value, size_t *result) { *result = aclshmem_int32_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_wait_until_some(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int64_wait_until_some(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value, size_t *result) { *result = aclshmem_int64_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_wait_until_some(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_wait_until_some(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value, size_t *result) { *result = aclshmem_uint8_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_wait_until_some(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_wait_until_some(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value, size_t *result) { *result = aclshmem_uint16_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_wait_until_some(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_wait_until_some(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value, size_t *result) { *result = aclshmem_uint32_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_wait_until_some(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_wait_until_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_wait_until_some(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value, size_t *result) { *result = aclshmem_uint64_wait_until_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_wait_until_any_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_float_wait_until_any_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value, size_t *result) { *result = aclshmem_float_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_wait_until_any_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_char_wait_until_any_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value, size_t *result) { *result = aclshmem_char_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_wait_until_any_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int8_wait_until_any_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value, size_t *result) { *result = aclshmem_int8_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_wait_until_any_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int16_wait_until_any_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value, size_t *result) { *result = aclshmem_int16_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_wait_until_any_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int32_wait_until_any_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value, size_t *result) { *result = aclshmem_int32_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_wait_until_any_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int64_wait_until_any_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value, size_t *result) { *result = aclshmem_int64_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_wait_until_any_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_wait_until_any_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value, size_t *result) { *result = aclshmem_uint8_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_wait_until_any_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_wait_until_any_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value, size_t *result) { *result = aclshmem_uint16_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_wait_until_any_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_wait_until_any_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value, size_t *result) { *result = aclshmem_uint32_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_wait_until_any_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_wait_until_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_wait_until_any_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value, size_t *result) { *result = aclshmem_uint64_wait_until_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_wait_until_some_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_float_wait_until_some_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value, size_t *result) { *result = aclshmem_float_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_wait_until_some_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_char_wait_until_some_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value, size_t *result) { *result = aclshmem_char_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_wait_until_some_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int8_wait_until_some_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value, size_t *result) { *result = aclshmem_int8_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_wait_until_some_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int16_wait_until_some_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value, size_t *result) { *result = aclshmem_int16_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_wait_until_some_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int32_wait_until_some_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value, size_t *result) { *result = aclshmem_int32_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_wait_until_some_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int64_wait_until_some_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value, size_t *result) { *result = aclshmem_int64_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_wait_until_some_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_wait_until_some_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value, size_t *result) { *result = aclshmem_uint8_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_wait_until_some_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_wait_until_some_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value, size_t *result) { *result = aclshmem_uint16_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_wait_until_some_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_wait_until_some_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value, size_t *result) { *result = aclshmem_uint32_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_wait_until_some_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_wait_until_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_wait_until_some_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value, size_t *result) { *result = aclshmem_uint64_wait_until_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_float_test_all_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::ask<int>("shmem.aclshmem_float_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_float_test_all_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value, int *result) { *result = aclshmem_float_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_char_test_all_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::ask<int>("shmem.aclshmem_char_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_char_test_all_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value, int *result) { *result = aclshmem_char_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int8_test_all_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int8_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int8_test_all_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value, int *result) { *result = aclshmem_int8_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int16_test_all_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int16_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int16_test_all_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value, int *result) { *result = aclshmem_int16_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int32_test_all_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int32_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int32_test_all_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value, int *result) { *result = aclshmem_int32_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_int64_test_all_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::ask<int>("shmem.aclshmem_int64_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int64_test_all_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value, int *result) { *result = aclshmem_int64_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint8_test_all_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint8_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_test_all_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value, int *result) { *result = aclshmem_uint8_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint16_test_all_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint16_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_test_all_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value, int *result) { *result = aclshmem_uint16_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint32_test_all_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint32_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_test_all_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value, int *result) { *result = aclshmem_uint32_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmem_uint64_test_all_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::ask<int>("shmem.aclshmem_uint64_test_all_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_test_all_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value, int *result) { *result = aclshmem_uint64_test_all_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_test_any(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_float_test_any(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value, size_t *result) { *result = aclshmem_float_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_test_any(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_char_test_any(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value, size_t *result) { *result = aclshmem_char_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_test_any(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int8_test_any(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value, size_t *result) { *result = aclshmem_int8_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_test_any(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int16_test_any(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value, size_t *result) { *result = aclshmem_int16_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_test_any(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int32_test_any(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value, size_t *result) { *result = aclshmem_int32_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_test_any(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int64_test_any(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value, size_t *result) { *result = aclshmem_int64_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_test_any(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_test_any(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value, size_t *result) { *result = aclshmem_uint8_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_test_any(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_test_any(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value, size_t *result) { *result = aclshmem_uint16_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_test_any(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_test_any(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value, size_t *result) { *result = aclshmem_uint32_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_test_any(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_test_any", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_test_any(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value, size_t *result) { *result = aclshmem_uint64_test_any(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_test_some(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_float_test_some(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<float> value, size_t *result) { *result = aclshmem_float_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_test_some(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_char_test_some(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<char> value, size_t *result) { *result = aclshmem_char_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_test_some(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int8_test_some(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int8_t> value, size_t *result) { *result = aclshmem_int8_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_test_some(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int16_test_some(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int16_t> value, size_t *result) { *result = aclshmem_int16_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_test_some(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int32_test_some(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int32_t> value, size_t *result) { *result = aclshmem_int32_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_test_some(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int64_test_some(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<int64_t> value, size_t *result) { *result = aclshmem_int64_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_test_some(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_test_some(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint8_t> value, size_t *result) { *result = aclshmem_uint8_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_test_some(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_test_some(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint16_t> value, size_t *result) { *result = aclshmem_uint16_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_test_some(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_test_some(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint32_t> value, size_t *result) { *result = aclshmem_uint32_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_test_some(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_test_some", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_test_some(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Same<uint64_t> value, size_t *result) { *result = aclshmem_uint64_test_some(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_test_any_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_float_test_any_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value, size_t *result) { *result = aclshmem_float_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_test_any_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_char_test_any_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value, size_t *result) { *result = aclshmem_char_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_test_any_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int8_test_any_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value, size_t *result) { *result = aclshmem_int8_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_test_any_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int16_test_any_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value, size_t *result) { *result = aclshmem_int16_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_test_any_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int32_test_any_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value, size_t *result) { *result = aclshmem_int32_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_test_any_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_int64_test_any_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value, size_t *result) { *result = aclshmem_int64_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_test_any_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_test_any_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value, size_t *result) { *result = aclshmem_uint8_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_test_any_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_test_any_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value, size_t *result) { *result = aclshmem_uint16_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_test_any_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_test_any_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value, size_t *result) { *result = aclshmem_uint32_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_test_any_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_test_any_vector", {ivars, nelems, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_test_any_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value, size_t *result) { *result = aclshmem_uint64_test_any_vector(ivars, nelems, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_float_test_some_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value) { return pyshmem::ask<size_t>("shmem.aclshmem_float_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_float_test_some_vector(pyshmem::Address<float> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<float> value, size_t *result) { *result = aclshmem_float_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_char_test_some_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value) { return pyshmem::ask<size_t>("shmem.aclshmem_char_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_char_test_some_vector(pyshmem::Address<char> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<char> value, size_t *result) { *result = aclshmem_char_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int8_test_some_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int8_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int8_test_some_vector(pyshmem::Address<int8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int8_t> value, size_t *result) { *result = aclshmem_int8_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int16_test_some_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int16_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int16_test_some_vector(pyshmem::Address<int16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int16_t> value, size_t *result) { *result = aclshmem_int16_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int32_test_some_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int32_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int32_test_some_vector(pyshmem::Address<int32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int32_t> value, size_t *result) { *result = aclshmem_int32_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_int64_test_some_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_int64_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_int64_test_some_vector(pyshmem::Address<int64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<int64_t> value, size_t *result) { *result = aclshmem_int64_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint8_test_some_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint8_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint8_test_some_vector(pyshmem::Address<uint8_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint8_t> value, size_t *result) { *result = aclshmem_uint8_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint16_test_some_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint16_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint16_test_some_vector(pyshmem::Address<uint16_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint16_t> value, size_t *result) { *result = aclshmem_uint16_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint32_test_some_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint32_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint32_test_some_vector(pyshmem::Address<uint32_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint32_t> value, size_t *result) { *result = aclshmem_uint32_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API size_t aclshmem_uint64_test_some_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value) { return pyshmem::ask<size_t>("shmem.aclshmem_uint64_test_some_vector", {ivars, nelems, indices, status, cmp, value}); }
template <int = 0> void aclshmem_uint64_test_some_vector(pyshmem::Address<uint64_t> ivars, pyshmem::Elements nelems, pyshmem::Address<void> indices, pyshmem::Address<void> status, pyshmem::Choice cmp, pyshmem::Address<uint64_t> value, size_t *result) { *result = aclshmem_uint64_test_some_vector(ivars, nelems, indices, status, cmp, value); }
template <int = 0> PYSHMEM_API int aclshmemx_set_log_level(int64_t level) { return pyshmem::attempt("shmem.aclshmemx_set_log_level", {level}); }
template <int = 0> PYSHMEM_API void aclshmem_team_destroy(int64_t team) { return pyshmem::call("shmem.aclshmem_team_destroy", {team}); }
template <int = 0> PYSHMEM_API void aclshmem_barrier(int64_t team) { return pyshmem::call("shmem.aclshmem_barrier", {team}); }
template <int = 0> PYSHMEM_API void aclshmem_sync(int64_t team) { return pyshmem::call("shmem.aclshmem_sync", {team}); }
template <int = 0> PYSHMEM_API void aclshmem_sync_all() { return pyshmem::call("shmem.aclshmem_sync_all", {}); }
template <int = 0> PYSHMEM_API int aclshmem_team_my_pe(int64_t team) { return pyshmem::ask<int>("shmem.aclshmem_team_my_pe", {team}); }
template <int = 0> PYSHMEM_API int aclshmem_team_n_pes(int64_t team) { return pyshmem::ask<int>("shmem.aclshmem_team_n_pes", {team}); }
template <int = 0> PYSHMEM_API int aclshmem_team_translate_pe(int64_t src_team, int64_t src_pe, int64_t dest_team) { return pyshmem::ask<int>("shmem.aclshmem_team_translate_pe", {src_team, src_pe, dest_team}); }
template <int = 0> PYSHMEM_API void aclshmemx_putmem_on_stream(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe, pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_putmem_on_stream", {dst, src, elem_size, pe, stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_getmem_on_stream(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe, pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_getmem_on_stream", {dst, src, elem_size, pe, stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_quiet_on_stream(pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_quiet_on_stream", {stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_signal_op_on_stream(pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe, pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_signal_op_on_stream", {sig_addr, signal, sig_op, pe, stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_signal_wait_until_on_stream(pyshmem::Address<void> sig_addr, pyshmem::Choice cmp, int64_t value, pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_signal_wait_until_on_stream", {sig_addr, cmp, value, stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_barrier_on_stream(int64_t team, pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_barrier_on_stream", {team, stream}); }
template <int = 0> PYSHMEM_API void aclshmemx_barrier_all_on_stream(pyshmem::Stream stream = nullptr) { return pyshmem::call("shmem.aclshmemx_barrier_all_on_stream", {stream}); }
template <int = 0> PYSHMEM_API int aclshmemx_set_mte_config(int64_t offset, int64_t ub_size, int64_t sync_id) { return pyshmem::attempt("shmem.aclshmemx_set_mte_config", {offset, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_set_sdma_config(int64_t offset, int64_t ub_size, int64_t sync_id) { return pyshmem::attempt("shmem.aclshmemx_set_sdma_config", {offset, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_set_rdma_config(int64_t offset, int64_t ub_size, int64_t sync_id) { return pyshmem::attempt("shmem.aclshmemx_set_rdma_config", {offset, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_set_udma_config(int64_t offset, int64_t ub_size, int64_t sync_id) { return pyshmem::attempt("shmem.aclshmemx_set_udma_config", {offset, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API uint64_t util_get_ffts_config() { return pyshmem::ask<uint64_t>("shmem.util_get_ffts_config", {}); }
template <int = 0> PYSHMEM_API void aclshmemx_show_prof() { return pyshmem::call("shmem.aclshmemx_show_prof", {}); }
template <int = 0> PYSHMEM_API int aclshmemx_instance_ctx_set(uint64_t instance_id) { return pyshmem::attempt("shmem.aclshmemx_instance_ctx_set", {instance_id}); }
template <int = 0> PYSHMEM_API void aclshmem_context_init(pyshmem::Address<void> context) { return pyshmem::call("shmem.aclshmem_context_init", {context}); }
template <int = 0> PYSHMEM_API void aclshmem_aicore_init(pyshmem::Address<void> ub, int64_t length, int64_t event_id) { return pyshmem::call("shmem.aclshmem_aicore_init", {ub, length, event_id}); }
template <int = 0> PYSHMEM_API void aclshmem_half_put(pyshmem::Address<half> dest, pyshmem::Address<half> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_put(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_put", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_put_nbi(pyshmem::Address<half> dest, pyshmem::Address<half> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_put_nbi(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_put_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_iput(pyshmem::Address<half> dest, pyshmem::Address<half> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_iput(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_iput", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_get(pyshmem::Address<half> dest, pyshmem::Address<half> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_get(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_get", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_get_nbi(pyshmem::Address<half> dest, pyshmem::Address<half> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_get_nbi(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_get_nbi", {dest, source, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_iget(pyshmem::Address<half> dest, pyshmem::Address<half> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_iget(pyshmem::Address<bfloat16_t> dest, pyshmem::Address<bfloat16_t> source, int64_t dst_stride, int64_t src_stride, pyshmem::Elements nelems, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_iget", {dest, source, dst_stride, src_stride, nelems, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_put_signal(pyshmem::Address<half> dst, pyshmem::Address<half> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_put_signal(pyshmem::Address<bfloat16_t> dst, pyshmem::Address<bfloat16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_put_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_putmem_signal(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_putmem_signal", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_put_signal_nbi(pyshmem::Address<half> dst, pyshmem::Address<half> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_put_signal_nbi(pyshmem::Address<bfloat16_t> dst, pyshmem::Address<bfloat16_t> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_put_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_putmem_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements nelems, pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmem_putmem_signal_nbi", {dst, src, nelems, sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_p(pyshmem::Address<half> dst, pyshmem::Same<half> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_p(pyshmem::Address<bfloat16_t> dst, pyshmem::Same<bfloat16_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_p", {dst, value, pe}); }
template <int = 0> PYSHMEM_API half aclshmem_half_g(pyshmem::Address<half> src, int64_t pe) { return pyshmem::ask<half>("shmem.aclshmem_half_g", {src, pe}); }
template <int = 0> PYSHMEM_API bfloat16_t aclshmem_bfloat16_g(pyshmem::Address<bfloat16_t> src, int64_t pe) { return pyshmem::ask<bfloat16_t>("shmem.aclshmem_bfloat16_g", {src, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int8_atomic_add(pyshmem::Address<int8_t> dst, pyshmem::Same<int8_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int8_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int16_atomic_add(pyshmem::Address<int16_t> dst, pyshmem::Same<int16_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int16_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_add(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_half_atomic_add(pyshmem::Address<half> dst, pyshmem::Same<half> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_half_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_bfloat16_atomic_add(pyshmem::Address<bfloat16_t> dst, pyshmem::Same<bfloat16_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_bfloat16_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_atomic_add(pyshmem::Address<float> dst, pyshmem::Same<float> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_add(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_add(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_add(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_add", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_mte_atomic_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_mte_atomic_add", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_add", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch_add(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch_add(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch_add(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch_add(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch_add", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_mte_atomic_fetch_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_mte_atomic_fetch_add", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch_add", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch_add(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch_add", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_inc(pyshmem::Address<int32_t> dst, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_inc(pyshmem::Address<uint32_t> dst, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_inc(pyshmem::Address<int64_t> dst, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_inc(pyshmem::Address<uint64_t> dst, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_inc", {dst, pe}); }
template <class T> PYSHMEM_API void aclshmemx_mte_atomic_inc(T * dst, int64_t pe) { return pyshmem::call("shmem.aclshmemx_mte_atomic_inc", {dst, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_inc(T * dst, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_inc", {dst, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_inc(T * dst, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch_inc(pyshmem::Address<int32_t> dst, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch_inc(pyshmem::Address<uint32_t> dst, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch_inc(pyshmem::Address<int64_t> dst, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch_inc(pyshmem::Address<uint64_t> dst, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch_inc", {dst, pe}); }
template <class T> PYSHMEM_API T aclshmemx_mte_atomic_fetch_inc(T * dst, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_mte_atomic_fetch_inc", {dst, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch_inc(T * dst, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch_inc", {dst, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch_inc(T * dst, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch_inc", {dst, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_set(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_set", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_set(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_set", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_set(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_set", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_set(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_set", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_float_atomic_set(pyshmem::Address<float> dst, pyshmem::Same<float> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_float_atomic_set", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_mte_atomic_set(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_mte_atomic_set", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_set(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_set", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_set(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_set", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_swap(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_swap", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_swap(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_swap", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_swap(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_swap", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_swap(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_swap", {dst, value, pe}); }
template <int = 0> PYSHMEM_API float aclshmem_float_atomic_swap(pyshmem::Address<float> dst, pyshmem::Same<float> value, int64_t pe) { return pyshmem::ask<float>("shmem.aclshmem_float_atomic_swap", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_mte_atomic_swap(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_mte_atomic_swap", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_swap(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_swap", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_swap(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_swap", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_compare_swap(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> cond, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_compare_swap", {dst, cond, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_compare_swap(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> cond, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_compare_swap", {dst, cond, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_compare_swap(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> cond, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_compare_swap", {dst, cond, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_compare_swap(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> cond, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_compare_swap", {dst, cond, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_mte_atomic_compare_swap(T * dst, pyshmem::Same<T> cond, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_mte_atomic_compare_swap", {dst, cond, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_compare_swap(T * dst, pyshmem::Same<T> cond, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_compare_swap", {dst, cond, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_compare_swap(T * dst, pyshmem::Same<T> cond, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_compare_swap", {dst, cond, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch(pyshmem::Address<int32_t> src, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch", {src, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch(pyshmem::Address<uint32_t> src, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch", {src, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch(pyshmem::Address<int64_t> src, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch", {src, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch(pyshmem::Address<uint64_t> src, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch", {src, pe}); }
template <class T> PYSHMEM_API T aclshmemx_mte_atomic_fetch(T * src, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_mte_atomic_fetch", {src, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch(T * src, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch", {src, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch(T * src, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch", {src, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_and(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_and(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_and(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_and(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_and", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_and(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_and", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_and(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_or(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_or(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_or(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_or(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_or", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_or(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_or", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_or(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int32_atomic_xor(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int32_atomic_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint32_atomic_xor(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint32_atomic_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_int64_atomic_xor(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_int64_atomic_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_uint64_atomic_xor(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::call("shmem.aclshmem_uint64_atomic_xor", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_roce_atomic_xor(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_roce_atomic_xor", {dst, value, pe}); }
template <class T> PYSHMEM_API void aclshmemx_udma_atomic_xor(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_atomic_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch_and(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch_and(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch_and(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch_and(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch_and", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch_and(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch_and", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch_and(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch_and", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch_or(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch_or(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch_or(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch_or(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch_or", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch_or(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch_or", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch_or(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch_or", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int32_t aclshmem_int32_atomic_fetch_xor(pyshmem::Address<int32_t> dst, pyshmem::Same<int32_t> value, int64_t pe) { return pyshmem::ask<int32_t>("shmem.aclshmem_int32_atomic_fetch_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint32_t aclshmem_uint32_atomic_fetch_xor(pyshmem::Address<uint32_t> dst, pyshmem::Same<uint32_t> value, int64_t pe) { return pyshmem::ask<uint32_t>("shmem.aclshmem_uint32_atomic_fetch_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API int64_t aclshmem_int64_atomic_fetch_xor(pyshmem::Address<int64_t> dst, pyshmem::Same<int64_t> value, int64_t pe) { return pyshmem::ask<int64_t>("shmem.aclshmem_int64_atomic_fetch_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API uint64_t aclshmem_uint64_atomic_fetch_xor(pyshmem::Address<uint64_t> dst, pyshmem::Same<uint64_t> value, int64_t pe) { return pyshmem::ask<uint64_t>("shmem.aclshmem_uint64_atomic_fetch_xor", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_roce_atomic_fetch_xor(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_roce_atomic_fetch_xor", {dst, value, pe}); }
template <class T> PYSHMEM_API T aclshmemx_udma_atomic_fetch_xor(T * dst, pyshmem::Same<T> value, int64_t pe) { return pyshmem::ask<T>("shmem.aclshmemx_udma_atomic_fetch_xor", {dst, value, pe}); }
template <int = 0> PYSHMEM_API void aclshmemx_signal_op(pyshmem::Address<void> sig_addr, int32_t signal, pyshmem::Choice sig_op, int64_t pe) { return pyshmem::call("shmem.aclshmemx_signal_op", {sig_addr, signal, sig_op, pe}); }
template <int = 0> PYSHMEM_API void aclshmem_quiet() { return pyshmem::call("shmem.aclshmem_quiet", {}); }
template <int = 0> PYSHMEM_API void aclshmem_fence() { return pyshmem::call("shmem.aclshmem_fence", {}); }
template <int = 0> PYSHMEM_API void aclshmemx_barrier_vec(int64_t team) { return pyshmem::call("shmem.aclshmemx_barrier_vec", {team}); }
template <int = 0> PYSHMEM_API void aclshmemx_barrier_all_vec() { return pyshmem::call("shmem.aclshmemx_barrier_all_vec", {}); }
template <int = 0> PYSHMEM_API int util_set_ffts_config(uint64_t config) { return pyshmem::attempt("shmem.util_set_ffts_config", {config}); }
template <int = 0> PYSHMEM_API void * aclshmem_roce_ptr(pyshmem::Address<void> ptr, int64_t pe) { return pyshmem::ask<void *>("shmem.aclshmem_roce_ptr", {ptr, pe}); }
template <int = 0> PYSHMEM_API int aclshmem_team_pe_mapping(int64_t team, int64_t pe) { return pyshmem::ask<int>("shmem.aclshmem_team_pe_mapping", {team, pe}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, int64_t ub_size, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_put_nbi", {dst, src, buf, ub_size, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_put_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_put_nbi", {dst, src, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, int64_t ub_size, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_get_nbi", {dst, src, buf, ub_size, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_get_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_mte_get_nbi", {dst, src, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_mte_quiet() { return pyshmem::call("shmem.aclshmemx_mte_quiet", {}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, int64_t ub_size, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_put_nbi", {dst, src, buf, ub_size, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_put_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, int64_t ub_size, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_get_nbi", {dst, src, buf, ub_size, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_get_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_quiet(pyshmem::Address<void> buf, int64_t ub_size, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_quiet", {buf, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_quiet(pyshmem::Address<void> buf, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_quiet", {buf, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_notify_record(pyshmem::Address<void> buf, int64_t ub_size, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_notify_record", {buf, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_sdma_notify_record(pyshmem::Address<void> buf, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_sdma_notify_record", {buf, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_cmo_nbi(pyshmem::Address<void> src, pyshmem::Elements elem_size, pyshmem::Choice cmo_type, pyshmem::Address<void> buf, int64_t ub_size, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_cmo_nbi", {src, elem_size, cmo_type, buf, ub_size, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_cmo_nbi(pyshmem::Address<void> src, pyshmem::Elements elem_size, pyshmem::Choice cmo_type, pyshmem::Address<void> buf, int64_t sync_id) { return pyshmem::call("shmem.aclshmemx_cmo_nbi", {src, elem_size, cmo_type, buf, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_roce_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_roce_put_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_roce_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_roce_get_nbi", {dst, src, buf, elem_size, pe, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_roce_quiet(int64_t pe, pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_roce_quiet", {pe, buf, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_roce_barrier(int64_t team, pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::ask<int>("shmem.aclshmemx_roce_barrier", {team, buf, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_roce_barrier_all(pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::ask<int>("shmem.aclshmemx_roce_barrier_all", {buf, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_roce_team_sync(int64_t team, pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::ask<int>("shmem.aclshmemx_roce_team_sync", {team, buf, sync_id}); }
template <int = 0> PYSHMEM_API int aclshmemx_roce_sync_all(pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::ask<int>("shmem.aclshmemx_roce_sync_all", {buf, sync_id}); }
template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3> PYSHMEM_API void aclshmemx_udma_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_udma_put_nbi", {dst, src, WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf, elem_size, pe, sync_id}); }
template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3> PYSHMEM_API void aclshmemx_udma_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_udma_get_nbi", {dst, src, WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf, elem_size, pe, sync_id}); }
template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3> PYSHMEM_API void aclshmemx_udma_relay_put_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t relay_pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_udma_relay_put_nbi", {dst, src, WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf, elem_size, pe, relay_pe, sync_id}); }
template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3> PYSHMEM_API void aclshmemx_udma_relay_get_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Address<void> buf, pyshmem::Elements elem_size, int64_t pe, int64_t relay_pe, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_udma_relay_get_nbi", {dst, src, WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf, elem_size, pe, relay_pe, sync_id}); }
template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3> PYSHMEM_API void aclshmemx_udma_put_signal_nbi(pyshmem::Address<void> dst, pyshmem::Address<void> src, pyshmem::Elements elem_size, pyshmem::Address<void> sig_addr, uint64_t signal, int64_t pe, pyshmem::Address<void> buf = nullptr, int64_t sync_id = int64_t(0)) { return pyshmem::call("shmem.aclshmemx_udma_put_signal_nbi", {dst, src, elem_size, sig_addr, signal, pe, WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf, sync_id}); }
template <int = 0> PYSHMEM_API void aclshmemx_udma_quiet(int64_t pe) { return pyshmem::call("shmem.aclshmemx_udma_quiet", {pe}); }
template <int = 0> PYSHMEM_API void SHMEMI_PROF_START(int64_t frame) { return pyshmem::call("shmem.SHMEMI_PROF_START", {frame}); }
template <int = 0> PYSHMEM_API void SHMEMI_PROF_END(int64_t frame) { return pyshmem::call("shmem.SHMEMI_PROF_END", {frame}); }
#define shmem_cmp_op_type_t aclshmem_cmp_op_type_t
#define shmem_signal_op_type_t aclshmem_signal_op_type_t
#define shmem_finalize aclshmem_finalize
#define shmem_my_pe aclshmem_my_pe
#define shmem_n_pes aclshmem_n_pes
#define shmem_barrier_all aclshmem_barrier_all
#define shmem_init_attr_t aclshmem_init_attr_t
#define shmem_host_aicore_context_t aclshmem_host_aicore_context_t
#define shmem_init_attr aclshmemx_init_attr
#define shmem_get_context aclshmem_get_context
#define shmem_malloc aclshmem_malloc
#define shmem_calloc aclshmem_calloc
#define shmem_align aclshmem_align
#define shmem_free aclshmem_free
#define shmemx_malloc aclshmemx_malloc
#define shmemx_calloc aclshmemx_calloc
#define shmemx_align aclshmemx_align
#define shmemx_free aclshmemx_free
#define shmemx_get_heap_base aclshmemx_get_heap_base
#define shmem_ptr aclshmem_ptr
#define shmem_float_put aclshmem_float_put
#define shmem_double_put aclshmem_double_put
#define shmem_char_put aclshmem_char_put
#define shmem_int8_put aclshmem_int8_put
#define shmem_int16_put aclshmem_int16_put
#define shmem_int32_put aclshmem_int32_put
#define shmem_int64_put aclshmem_int64_put
#define shmem_uint8_put aclshmem_uint8_put
#define shmem_uint16_put aclshmem_uint16_put
#define shmem_uint32_put aclshmem_uint32_put
#define shmem_uint64_put aclshmem_uint64_put
#define shmem_put8 aclshmem_put8
#define shmem_put16 aclshmem_put16
#define shmem_put32 aclshmem_put32
#define shmem_put64 aclshmem_put64
#define shmem_put128 aclshmem_put128
#define shmem_putmem aclshmem_putmem
#define shmem_float_put_nbi aclshmem_float_put_nbi
#define shmem_double_put_nbi aclshmem_double_put_nbi
#define shmem_char_put_nbi aclshmem_char_put_nbi
#define shmem_int8_put_nbi aclshmem_int8_put_nbi
#define shmem_int16_put_nbi aclshmem_int16_put_nbi
#define shmem_int32_put_nbi aclshmem_int32_put_nbi
#define shmem_int64_put_nbi aclshmem_int64_put_nbi
#define shmem_uint8_put_nbi aclshmem_uint8_put_nbi
#define shmem_uint16_put_nbi aclshmem_uint16_put_nbi
#define shmem_uint32_put_nbi aclshmem_uint32_put_nbi
#define shmem_uint64_put_nbi aclshmem_uint64_put_nbi
#define shmem_put8_nbi aclshmem_put8_nbi
#define shmem_put16_nbi aclshmem_put16_nbi
#define shmem_put32_nbi aclshmem_put32_nbi
#define shmem_put64_nbi aclshmem_put64_nbi
#define shmem_put128_nbi aclshmem_put128_nbi
#define shmem_putmem_nbi aclshmem_putmem_nbi
#define shmem_float_iput aclshmem_float_iput
#define shmem_double_iput aclshmem_double_iput
#define shmem_char_iput aclshmem_char_iput
#define shmem_int8_iput aclshmem_int8_iput
#define shmem_int16_iput aclshmem_int16_iput
#define shmem_int32_iput aclshmem_int32_iput
#define shmem_int64_iput aclshmem_int64_iput
#define shmem_uint8_iput aclshmem_uint8_iput
#define shmem_uint16_iput aclshmem_uint16_iput
#define shmem_uint32_iput aclshmem_uint32_iput
#define shmem_uint64_iput aclshmem_uint64_iput
#define shmem_iput8 aclshmem_iput8
#define shmem_iput16 aclshmem_iput16
#define shmem_iput32 aclshmem_iput32
#define shmem_iput64 aclshmem_iput64
#define shmem_iput128 aclshmem_iput128
#define shmem_float_get aclshmem_float_get
#define shmem_double_get aclshmem_double_get
#define shmem_char_get aclshmem_char_get
#define shmem_int8_get aclshmem_int8_get
#define shmem_int16_get aclshmem_int16_get
#define shmem_int32_get aclshmem_int32_get
#define shmem_int64_get aclshmem_int64_get
#define shmem_uint8_get aclshmem_uint8_get
#define shmem_uint16_get aclshmem_uint16_get
#define shmem_uint32_get aclshmem_uint32_get
#define shmem_uint64_get aclshmem_uint64_get
#define shmem_get8 aclshmem_get8
#define shmem_get16 aclshmem_get16
#define shmem_get32 aclshmem_get32
#define shmem_get64 aclshmem_get64
#define shmem_get128 aclshmem_get128
#define shmem_getmem aclshmem_getmem
#define shmem_float_get_nbi aclshmem_float_get_nbi
#define shmem_double_get_nbi aclshmem_double_get_nbi
#define shmem_char_get_nbi aclshmem_char_get_nbi
#define shmem_int8_get_nbi aclshmem_int8_get_nbi
#define shmem_int16_get_nbi aclshmem_int16_get_nbi
#define shmem_int32_get_nbi aclshmem_int32_get_nbi
#define shmem_int64_get_nbi aclshmem_int64_get_nbi
#define shmem_uint8_get_nbi aclshmem_uint8_get_nbi
#define shmem_uint16_get_nbi aclshmem_uint16_get_nbi
#define shmem_uint32_get_nbi aclshmem_uint32_get_nbi
#define shmem_uint64_get_nbi aclshmem_uint64_get_nbi
#define shmem_get8_nbi aclshmem_get8_nbi
#define shmem_get16_nbi aclshmem_get16_nbi
#define shmem_get32_nbi aclshmem_get32_nbi
#define shmem_get64_nbi aclshmem_get64_nbi
#define shmem_get128_nbi aclshmem_get128_nbi
#define shmem_getmem_nbi aclshmem_getmem_nbi
#define shmem_float_iget aclshmem_float_iget
#define shmem_double_iget aclshmem_double_iget
#define shmem_char_iget aclshmem_char_iget
#define shmem_int8_iget aclshmem_int8_iget
#define shmem_int16_iget aclshmem_int16_iget
#define shmem_int32_iget aclshmem_int32_iget
#define shmem_int64_iget aclshmem_int64_iget
#define shmem_uint8_iget aclshmem_uint8_iget
#define shmem_uint16_iget aclshmem_uint16_iget
#define shmem_uint32_iget aclshmem_uint32_iget
#define shmem_uint64_iget aclshmem_uint64_iget
#define shmem_iget8 aclshmem_iget8
#define shmem_iget16 aclshmem_iget16
#define shmem_iget32 aclshmem_iget32
#define shmem_iget64 aclshmem_iget64
#define shmem_iget128 aclshmem_iget128
#define shmem_float_put_signal aclshmem_float_put_signal
#define shmem_double_put_signal aclshmem_double_put_signal
#define shmem_char_put_signal aclshmem_char_put_signal
#define shmem_int8_put_signal aclshmem_int8_put_signal
#define shmem_int16_put_signal aclshmem_int16_put_signal
#define shmem_int32_put_signal aclshmem_int32_put_signal
#define shmem_int64_put_signal aclshmem_int64_put_signal
#define shmem_uint8_put_signal aclshmem_uint8_put_signal
#define shmem_uint16_put_signal aclshmem_uint16_put_signal
#define shmem_uint32_put_signal aclshmem_uint32_put_signal
#define shmem_uint64_put_signal aclshmem_uint64_put_signal
#define shmem_put8_signal aclshmem_put8_signal
#define shmem_put16_signal aclshmem_put16_signal
#define shmem_put32_signal aclshmem_put32_signal
#define shmem_put64_signal aclshmem_put64_signal
#define shmem_put128_signal aclshmem_put128_signal
#define shmemx_putmem_signal aclshmemx_putmem_signal
#define shmem_float_put_signal_nbi aclshmem_float_put_signal_nbi
#define shmem_double_put_signal_nbi aclshmem_double_put_signal_nbi
#define shmem_char_put_signal_nbi aclshmem_char_put_signal_nbi
#define shmem_int8_put_signal_nbi aclshmem_int8_put_signal_nbi
#define shmem_int16_put_signal_nbi aclshmem_int16_put_signal_nbi
#define shmem_int32_put_signal_nbi aclshmem_int32_put_signal_nbi
#define shmem_int64_put_signal_nbi aclshmem_int64_put_signal_nbi
#define shmem_uint8_put_signal_nbi aclshmem_uint8_put_signal_nbi
#define shmem_uint16_put_signal_nbi aclshmem_uint16_put_signal_nbi
#define shmem_uint32_put_signal_nbi aclshmem_uint32_put_signal_nbi
#define shmem_uint64_put_signal_nbi aclshmem_uint64_put_signal_nbi
#define shmem_put8_signal_nbi aclshmem_put8_signal_nbi
#define shmem_put16_signal_nbi aclshmem_put16_signal_nbi
#define shmem_put32_signal_nbi aclshmem_put32_signal_nbi
#define shmem_put64_signal_nbi aclshmem_put64_signal_nbi
#define shmem_put128_signal_nbi aclshmem_put128_signal_nbi
#define shmemx_putmem_signal_nbi aclshmemx_putmem_signal_nbi
#define shmem_put_signal aclshmem_put_signal
#define shmem_float_p aclshmem_float_p
#define shmem_double_p aclshmem_double_p
#define shmem_char_p aclshmem_char_p
#define shmem_int8_p aclshmem_int8_p
#define shmem_int16_p aclshmem_int16_p
#define shmem_int32_p aclshmem_int32_p
#define shmem_int64_p aclshmem_int64_p
#define shmem_uint8_p aclshmem_uint8_p
#define shmem_uint16_p aclshmem_uint16_p
#define shmem_uint32_p aclshmem_uint32_p
#define shmem_uint64_p aclshmem_uint64_p
#define shmem_float_g aclshmem_float_g
#define shmem_double_g aclshmem_double_g
#define shmem_char_g aclshmem_char_g
#define shmem_int8_g aclshmem_int8_g
#define shmem_int16_g aclshmem_int16_g
#define shmem_int32_g aclshmem_int32_g
#define shmem_int64_g aclshmem_int64_g
#define shmem_uint8_g aclshmem_uint8_g
#define shmem_uint16_g aclshmem_uint16_g
#define shmem_uint32_g aclshmem_uint32_g
#define shmem_uint64_g aclshmem_uint64_g
#define shmem_signal_wait_until aclshmem_signal_wait_until
#define shmem_float_wait aclshmem_float_wait
#define shmem_char_wait aclshmem_char_wait
#define shmem_int8_wait aclshmem_int8_wait
#define shmem_int16_wait aclshmem_int16_wait
#define shmem_int32_wait aclshmem_int32_wait
#define shmem_int64_wait aclshmem_int64_wait
#define shmem_uint8_wait aclshmem_uint8_wait
#define shmem_uint16_wait aclshmem_uint16_wait
#define shmem_uint32_wait aclshmem_uint32_wait
#define shmem_uint64_wait aclshmem_uint64_wait
#define shmem_float_wait_until aclshmem_float_wait_until
#define shmem_char_wait_until aclshmem_char_wait_until
#define shmem_int8_wait_until aclshmem_int8_wait_until
#define shmem_int16_wait_until aclshmem_int16_wait_until
#define shmem_int32_wait_until aclshmem_int32_wait_until
#define shmem_int64_wait_until aclshmem_int64_wait_until
#define shmem_uint8_wait_until aclshmem_uint8_wait_until
#define shmem_uint16_wait_until aclshmem_uint16_wait_until
#define shmem_uint32_wait_until aclshmem_uint32_wait_until
#define shmem_uint64_wait_until aclshmem_uint64_wait_until
#define shmem_float_test aclshmem_float_test
#define shmem_char_test aclshmem_char_test
#define shmem_int8_test aclshmem_int8_test
#define shmem_int16_test aclshmem_int16_test
#define shmem_int32_test aclshmem_int32_test
#define shmem_int64_test aclshmem_int64_test
#define shmem_uint8_test aclshmem_uint8_test
#define shmem_uint16_test aclshmem_uint16_test
#define shmem_uint32_test aclshmem_uint32_test
#define shmem_uint64_test aclshmem_uint64_test
#define shmem_wait_until_all aclshmem_wait_until_all
#define shmem_half_wait_until_all aclshmem_half_wait_until_all
#define shmem_bfloat16_wait_until_all aclshmem_bfloat16_wait_until_all
#define shmem_float_wait_until_all aclshmem_float_wait_until_all
#define shmem_double_wait_until_all aclshmem_double_wait_until_all
#define shmem_char_wait_until_all aclshmem_char_wait_until_all
#define shmem_int8_wait_until_all aclshmem_int8_wait_until_all
#define shmem_int16_wait_until_all aclshmem_int16_wait_until_all
#define shmem_int32_wait_until_all aclshmem_int32_wait_until_all
#define shmem_int64_wait_until_all aclshmem_int64_wait_until_all
#define shmem_uint8_wait_until_all aclshmem_uint8_wait_until_all
#define shmem_uint16_wait_until_all aclshmem_uint16_wait_until_all
#define shmem_uint32_wait_until_all aclshmem_uint32_wait_until_all
#define shmem_uint64_wait_until_all aclshmem_uint64_wait_until_all
#define shmem_float_wait_until_all_vector aclshmem_float_wait_until_all_vector
#define shmem_char_wait_until_all_vector aclshmem_char_wait_until_all_vector
#define shmem_int8_wait_until_all_vector aclshmem_int8_wait_until_all_vector
#define shmem_int16_wait_until_all_vector aclshmem_int16_wait_until_all_vector
#define shmem_int32_wait_until_all_vector aclshmem_int32_wait_until_all_vector
#define shmem_int64_wait_until_all_vector aclshmem_int64_wait_until_all_vector
#define shmem_uint8_wait_until_all_vector aclshmem_uint8_wait_until_all_vector
#define shmem_uint16_wait_until_all_vector aclshmem_uint16_wait_until_all_vector
#define shmem_uint32_wait_until_all_vector aclshmem_uint32_wait_until_all_vector
#define shmem_uint64_wait_until_all_vector aclshmem_uint64_wait_until_all_vector
#define shmem_float_wait_until_any aclshmem_float_wait_until_any
#define shmem_char_wait_until_any aclshmem_char_wait_until_any
#define shmem_int8_wait_until_any aclshmem_int8_wait_until_any
#define shmem_int16_wait_until_any aclshmem_int16_wait_until_any
#define shmem_int32_wait_until_any aclshmem_int32_wait_until_any
#define shmem_int64_wait_until_any aclshmem_int64_wait_until_any
#define shmem_uint8_wait_until_any aclshmem_uint8_wait_until_any
#define shmem_uint16_wait_until_any aclshmem_uint16_wait_until_any
#define shmem_uint32_wait_until_any aclshmem_uint32_wait_until_any
#define shmem_uint64_wait_until_any aclshmem_uint64_wait_until_any
#define shmem_float_wait_until_some aclshmem_float_wait_until_some
#define shmem_char_wait_until_some aclshmem_char_wait_until_some
#define shmem_int8_wait_until_some aclshmem_int8_wait_until_some
#define shmem_int16_wait_until_some aclshmem_int16_wait_until_some
#define shmem_int32_wait_until_some aclshmem_int32_wait_until_some
#define shmem_int64_wait_until_some aclshmem_int64_wait_until_some
#define shmem_uint8_wait_until_some aclshmem_uint8_wait_until_some
#define shmem_uint16_wait_until_some aclshmem_uint16_wait_until_some
#define shmem_uint32_wait_until_some aclshmem_uint32_wait_until_some
#define shmem_uint64_wait_until_some aclshmem_uint64_wait_until_some
#define shmem_float_wait_until_any_vector aclshmem_float_wait_until_any_vector
#define shmem_char_wait_until_any_vector aclshmem_char_wait_until_any_vector
#define shmem_int8_wait_until_any_vector aclshmem_int8_wait_until_any_vector
#define shmem_int16_wait_until_any_vector aclshmem_int16_wait_until_any_vector
#define shmem_int32_wait_until_any_vector aclshmem_int32_wait_until_any_vector
#define shmem_int64_wait_until_any_vector aclshmem_int64_wait_until_any_vector
#define shmem_uint8_wait_until_any_vector aclshmem_uint8_wait_until_any_vector
#define shmem_uint16_wait_until_any_vector aclshmem_uint16_wait_until_any_vector
#define shmem_uint32_wait_until_any_vector aclshmem_uint32_wait_until_any_vector
#define shmem_uint64_wait_until_any_vector aclshmem_uint64_wait_until_any_vector
#define shmem_float_wait_until_some_vector aclshmem_float_wait_until_some_vector
#define shmem_char_wait_until_some_vector aclshmem_char_wait_until_some_vector
#define shmem_int8_wait_until_some_vector aclshmem_int8_wait_until_some_vector
#define shmem_int16_wait_until_some_vector aclshmem_int16_wait_until_some_vector
#define shmem_int32_wait_until_some_vector aclshmem_int32_wait_until_some_vector
#define shmem_int64_wait_until_some_vector aclshmem_int64_wait_until_some_vector
#define shmem_uint8_wait_until_some_vector aclshmem_uint8_wait_until_some_vector
#define shmem_uint16_wait_until_some_vector aclshmem_uint16_wait_until_some_vector
#define shmem_uint32_wait_until_some_vector aclshmem_uint32_wait_until_some_vector
#define shmem_uint64_wait_until_some_vector aclshmem_uint64_wait_until_some_vector
#define shmem_float_test_all_vector aclshmem_float_test_all_vector
#define shmem_char_test_all_vector aclshmem_char_test_all_vector
#define shmem_int8_test_all_vector aclshmem_int8_test_all_vector
#define shmem_int16_test_all_vector aclshmem_int16_test_all_vector
#define shmem_int32_test_all_vector aclshmem_int32_test_all_vector
#define shmem_int64_test_all_vector aclshmem_int64_test_all_vector
#define shmem_uint8_test_all_vector aclshmem_uint8_test_all_vector
#define shmem_uint16_test_all_vector aclshmem_uint16_test_all_vector
#define shmem_uint32_test_all_vector aclshmem_uint32_test_all_vector
#define shmem_uint64_test_all_vector aclshmem_uint64_test_all_vector
#define shmem_float_test_any aclshmem_float_test_any
#define shmem_char_test_any aclshmem_char_test_any
#define shmem_int8_test_any aclshmem_int8_test_any
#define shmem_int16_test_any aclshmem_int16_test_any
#define shmem_int32_test_any aclshmem_int32_test_any
#define shmem_int64_test_any aclshmem_int64_test_any
#define shmem_uint8_test_any aclshmem_uint8_test_any
#define shmem_uint16_test_any aclshmem_uint16_test_any
#define shmem_uint32_test_any aclshmem_uint32_test_any
#define shmem_uint64_test_any aclshmem_uint64_test_any
#define shmem_float_test_some aclshmem_float_test_some
#define shmem_char_test_some aclshmem_char_test_some
#define shmem_int8_test_some aclshmem_int8_test_some
#define shmem_int16_test_some aclshmem_int16_test_some
#define shmem_int32_test_some aclshmem_int32_test_some
#define shmem_int64_test_some aclshmem_int64_test_some
#define shmem_uint8_test_some aclshmem_uint8_test_some
#define shmem_uint16_test_some aclshmem_uint16_test_some
#define shmem_uint32_test_some aclshmem_uint32_test_some
#define shmem_uint64_test_some aclshmem_uint64_test_some
#define shmem_float_test_any_vector aclshmem_float_test_any_vector
#define shmem_char_test_any_vector aclshmem_char_test_any_vector
#define shmem_int8_test_any_vector aclshmem_int8_test_any_vector
#define shmem_int16_test_any_vector aclshmem_int16_test_any_vector
#define shmem_int32_test_any_vector aclshmem_int32_test_any_vector
#define shmem_int64_test_any_vector aclshmem_int64_test_any_vector
#define shmem_uint8_test_any_vector aclshmem_uint8_test_any_vector
#define shmem_uint16_test_any_vector aclshmem_uint16_test_any_vector
#define shmem_uint32_test_any_vector aclshmem_uint32_test_any_vector
#define shmem_uint64_test_any_vector aclshmem_uint64_test_any_vector
#define shmem_float_test_some_vector aclshmem_float_test_some_vector
#define shmem_char_test_some_vector aclshmem_char_test_some_vector
#define shmem_int8_test_some_vector aclshmem_int8_test_some_vector
#define shmem_int16_test_some_vector aclshmem_int16_test_some_vector
#define shmem_int32_test_some_vector aclshmem_int32_test_some_vector
#define shmem_int64_test_some_vector aclshmem_int64_test_some_vector
#define shmem_uint8_test_some_vector aclshmem_uint8_test_some_vector
#define shmem_uint16_test_some_vector aclshmem_uint16_test_some_vector
#define shmem_uint32_test_some_vector aclshmem_uint32_test_some_vector
#define shmem_uint64_test_some_vector aclshmem_uint64_test_some_vector
#define shmemx_set_log_level aclshmemx_set_log_level
#define shmemx_set_extern_logger aclshmemx_set_extern_logger
#define shmem_init_optional_attr_t aclshmem_init_optional_attr_t
#define shmemx_init_attr_t aclshmemx_init_attr_t
#define shmemx_uniqueid_t aclshmemx_uniqueid_t
#define shmemx_get_uniqueid aclshmemx_get_uniqueid
#define shmemx_set_attr_uniqueid_args aclshmemx_set_attr_uniqueid_args
#define shmemx_init_attr aclshmemx_init_attr
#define shmemx_init_status aclshmemx_init_status
#define shmemx_finalize aclshmemx_finalize
#define shmem_team_config_t aclshmem_team_config_t
#define shmem_team_split_strided aclshmem_team_split_strided
#define shmem_team_split_2d aclshmem_team_split_2d
#define shmem_team_destroy aclshmem_team_destroy
#define shmem_team_get_config aclshmem_team_get_config
#define shmem_barrier aclshmem_barrier
#define shmem_sync aclshmem_sync
#define shmem_sync_all aclshmem_sync_all
#define shmem_team_my_pe aclshmem_team_my_pe
#define shmem_team_n_pes aclshmem_team_n_pes
#define shmem_team_translate_pe aclshmem_team_translate_pe
#define shmem_handle_t aclshmem_handle_t
#define shmemx_putmem_on_stream aclshmemx_putmem_on_stream
#define shmemx_getmem_on_stream aclshmemx_getmem_on_stream
#define shmemx_quiet_on_stream aclshmemx_quiet_on_stream
#define shmemx_signal_op_on_stream aclshmemx_signal_op_on_stream
#define shmemx_signal_wait_until_on_stream aclshmemx_signal_wait_until_on_stream
#define shmemx_barrier_on_stream aclshmemx_barrier_on_stream
#define shmemx_barrier_all_on_stream aclshmemx_barrier_all_on_stream
#define shmemx_handle_wait aclshmemx_handle_wait
#define shmemx_set_mte_config aclshmemx_set_mte_config
#define shmemx_set_sdma_config aclshmemx_set_sdma_config
#define shmemx_set_rdma_config aclshmemx_set_rdma_config
#define shmemx_set_udma_config aclshmemx_set_udma_config
#define shmemx_get_prof aclshmemx_get_prof
#define shmemx_show_prof aclshmemx_show_prof
#define shmem_global_exit aclshmem_global_exit
#define shmem_info_get_version aclshmem_info_get_version
#define shmem_info_get_name aclshmem_info_get_name
#define shmemx_set_conf_store_tls aclshmemx_set_conf_store_tls
#define shmemx_set_config_store_tls_key aclshmemx_set_config_store_tls_key
#define shmem_instance_ctx aclshmem_instance_ctx
#define shmemx_instance_ctx_get aclshmemx_instance_ctx_get
#define shmemx_instance_ctx_set aclshmemx_instance_ctx_set
#define shmem_context_init aclshmem_context_init
#define shmem_aicore_init aclshmem_aicore_init
#define shmem_half_put aclshmem_half_put
#define shmem_bfloat16_put aclshmem_bfloat16_put
#define shmem_half_put_nbi aclshmem_half_put_nbi
#define shmem_bfloat16_put_nbi aclshmem_bfloat16_put_nbi
#define shmem_half_iput aclshmem_half_iput
#define shmem_bfloat16_iput aclshmem_bfloat16_iput
#define shmem_half_get aclshmem_half_get
#define shmem_bfloat16_get aclshmem_bfloat16_get
#define shmem_half_get_nbi aclshmem_half_get_nbi
#define shmem_bfloat16_get_nbi aclshmem_bfloat16_get_nbi
#define shmem_half_iget aclshmem_half_iget
#define shmem_bfloat16_iget aclshmem_bfloat16_iget
#define shmem_half_put_signal aclshmem_half_put_signal
#define shmem_bfloat16_put_signal aclshmem_bfloat16_put_signal
#define shmem_putmem_signal aclshmem_putmem_signal
#define shmem_half_put_signal_nbi aclshmem_half_put_signal_nbi
#define shmem_bfloat16_put_signal_nbi aclshmem_bfloat16_put_signal_nbi
#define shmem_putmem_signal_nbi aclshmem_putmem_signal_nbi
#define shmem_half_p aclshmem_half_p
#define shmem_bfloat16_p aclshmem_bfloat16_p
#define shmem_half_g aclshmem_half_g
#define shmem_bfloat16_g aclshmem_bfloat16_g
#define shmem_int8_atomic_add aclshmem_int8_atomic_add
#define shmem_int16_atomic_add aclshmem_int16_atomic_add
#define shmem_int32_atomic_add aclshmem_int32_atomic_add
#define shmem_half_atomic_add aclshmem_half_atomic_add
#define shmem_bfloat16_atomic_add aclshmem_bfloat16_atomic_add
#define shmem_float_atomic_add aclshmem_float_atomic_add
#define shmem_uint32_atomic_add aclshmem_uint32_atomic_add
#define shmem_int64_atomic_add aclshmem_int64_atomic_add
#define shmem_uint64_atomic_add aclshmem_uint64_atomic_add
#define shmemx_mte_atomic_add aclshmemx_mte_atomic_add
#define shmemx_roce_atomic_add aclshmemx_roce_atomic_add
#define shmemx_udma_atomic_add aclshmemx_udma_atomic_add
#define shmem_int32_atomic_fetch_add aclshmem_int32_atomic_fetch_add
#define shmem_uint32_atomic_fetch_add aclshmem_uint32_atomic_fetch_add
#define shmem_int64_atomic_fetch_add aclshmem_int64_atomic_fetch_add
#define shmem_uint64_atomic_fetch_add aclshmem_uint64_atomic_fetch_add
#define shmemx_mte_atomic_fetch_add aclshmemx_mte_atomic_fetch_add
#define shmemx_roce_atomic_fetch_add aclshmemx_roce_atomic_fetch_add
#define shmemx_udma_atomic_fetch_add aclshmemx_udma_atomic_fetch_add
#define shmem_int32_atomic_inc aclshmem_int32_atomic_inc
#define shmem_uint32_atomic_inc aclshmem_uint32_atomic_inc
#define shmem_int64_atomic_inc aclshmem_int64_atomic_inc
#define shmem_uint64_atomic_inc aclshmem_uint64_atomic_inc
#define shmemx_mte_atomic_inc aclshmemx_mte_atomic_inc
#define shmemx_roce_atomic_inc aclshmemx_roce_atomic_inc
#define shmemx_udma_atomic_inc aclshmemx_udma_atomic_inc
#define shmem_int32_atomic_fetch_inc aclshmem_int32_atomic_fetch_inc
#define shmem_uint32_atomic_fetch_inc aclshmem_uint32_atomic_fetch_inc
#define shmem_int64_atomic_fetch_inc aclshmem_int64_atomic_fetch_inc
#define shmem_uint64_atomic_fetch_inc aclshmem_uint64_atomic_fetch_inc
#define shmemx_mte_atomic_fetch_inc aclshmemx_mte_atomic_fetch_inc
#define shmemx_roce_atomic_fetch_inc aclshmemx_roce_atomic_fetch_inc
#define shmemx_udma_atomic_fetch_inc aclshmemx_udma_atomic_fetch_inc
#define shmem_int32_atomic_set aclshmem_int32_atomic_set
#define shmem_uint32_atomic_set aclshmem_uint32_atomic_set
#define shmem_int64_atomic_set aclshmem_int64_atomic_set
#define shmem_uint64_atomic_set aclshmem_uint64_atomic_set
#define shmem_float_atomic_set aclshmem_float_atomic_set
#define shmemx_mte_atomic_set aclshmemx_mte_atomic_set
#define shmemx_roce_atomic_set aclshmemx_roce_atomic_set
#define shmemx_udma_atomic_set aclshmemx_udma_atomic_set
#define shmem_int32_atomic_swap aclshmem_int32_atomic_swap
#define shmem_uint32_atomic_swap aclshmem_uint32_atomic_swap
#define shmem_int64_atomic_swap aclshmem_int64_atomic_swap
#define shmem_uint64_atomic_swap aclshmem_uint64_atomic_swap
#define shmem_float_atomic_swap aclshmem_float_atomic_swap
#define shmemx_mte_atomic_swap aclshmemx_mte_atomic_swap
#define shmemx_roce_atomic_swap aclshmemx_roce_atomic_swap
#define shmemx_udma_atomic_swap aclshmemx_udma_atomic_swap
#define shmem_int32_atomic_compare_swap aclshmem_int32_atomic_compare_swap
#define shmem_uint32_atomic_compare_swap aclshmem_uint32_atomic_compare_swap
#define shmem_int64_atomic_compare_swap aclshmem_int64_atomic_compare_swap
#define shmem_uint64_atomic_compare_swap aclshmem_uint64_atomic_compare_swap
#define shmemx_mte_atomic_compare_swap aclshmemx_mte_atomic_compare_swap
#define shmemx_roce_atomic_compare_swap aclshmemx_roce_atomic_compare_swap
#define shmemx_udma_atomic_compare_swap aclshmemx_udma_atomic_compare_swap
#define shmem_int32_atomic_fetch aclshmem_int32_atomic_fetch
#define shmem_uint32_atomic_fetch aclshmem_uint32_atomic_fetch
#define shmem_int64_atomic_fetch aclshmem_int64_atomic_fetch
#define shmem_uint64_atomic_fetch aclshmem_uint64_atomic_fetch
#define shmemx_mte_atomic_fetch aclshmemx_mte_atomic_fetch
#define shmemx_roce_atomic_fetch aclshmemx_roce_atomic_fetch
#define shmemx_udma_atomic_fetch aclshmemx_udma_atomic_fetch
#define shmem_int32_atomic_and aclshmem_int32_atomic_and
#define shmem_uint32_atomic_and aclshmem_uint32_atomic_and
#define shmem_int64_atomic_and aclshmem_int64_atomic_and
#define shmem_uint64_atomic_and aclshmem_uint64_atomic_and
#define shmemx_roce_atomic_and aclshmemx_roce_atomic_and
#define shmemx_udma_atomic_and aclshmemx_udma_atomic_and
#define shmem_int32_atomic_or aclshmem_int32_atomic_or
#define shmem_uint32_atomic_or aclshmem_uint32_atomic_or
#define shmem_int64_atomic_or aclshmem_int64_atomic_or
#define shmem_uint64_atomic_or aclshmem_uint64_atomic_or
#define shmemx_roce_atomic_or aclshmemx_roce_atomic_or
#define shmemx_udma_atomic_or aclshmemx_udma_atomic_or
#define shmem_int32_atomic_xor aclshmem_int32_atomic_xor
#define shmem_uint32_atomic_xor aclshmem_uint32_atomic_xor
#define shmem_int64_atomic_xor aclshmem_int64_atomic_xor
#define shmem_uint64_atomic_xor aclshmem_uint64_atomic_xor
#define shmemx_roce_atomic_xor aclshmemx_roce_atomic_xor
#define shmemx_udma_atomic_xor aclshmemx_udma_atomic_xor
#define shmem_int32_atomic_fetch_and aclshmem_int32_atomic_fetch_and
#define shmem_uint32_atomic_fetch_and aclshmem_uint32_atomic_fetch_and
#define shmem_int64_atomic_fetch_and aclshmem_int64_atomic_fetch_and
#define shmem_uint64_atomic_fetch_and aclshmem_uint64_atomic_fetch_and
#define shmemx_roce_atomic_fetch_and aclshmemx_roce_atomic_fetch_and
#define shmemx_udma_atomic_fetch_and aclshmemx_udma_atomic_fetch_and
#define shmem_int32_atomic_fetch_or aclshmem_int32_atomic_fetch_or
#define shmem_uint32_atomic_fetch_or aclshmem_uint32_atomic_fetch_or
#define shmem_int64_atomic_fetch_or aclshmem_int64_atomic_fetch_or
#define shmem_uint64_atomic_fetch_or aclshmem_uint64_atomic_fetch_or
#define shmemx_roce_atomic_fetch_or aclshmemx_roce_atomic_fetch_or
#define shmemx_udma_atomic_fetch_or aclshmemx_udma_atomic_fetch_or
#define shmem_int32_atomic_fetch_xor aclshmem_int32_atomic_fetch_xor
#define shmem_uint32_atomic_fetch_xor aclshmem_uint32_atomic_fetch_xor
#define shmem_int64_atomic_fetch_xor aclshmem_int64_atomic_fetch_xor
#define shmem_uint64_atomic_fetch_xor aclshmem_uint64_atomic_fetch_xor
#define shmemx_roce_atomic_fetch_xor aclshmemx_roce_atomic_fetch_xor
#define shmemx_udma_atomic_fetch_xor aclshmemx_udma_atomic_fetch_xor
#define shmemx_signal_op aclshmemx_signal_op
#define shmem_quiet aclshmem_quiet
#define shmem_fence aclshmem_fence
#define shmemx_barrier_vec aclshmemx_barrier_vec
#define shmemx_barrier_all_vec aclshmemx_barrier_all_vec
#define shmem_roce_ptr aclshmem_roce_ptr
#define shmem_team_pe_mapping aclshmem_team_pe_mapping
#define shmemx_mte_put_nbi aclshmemx_mte_put_nbi
#define shmemx_mte_get_nbi aclshmemx_mte_get_nbi
#define shmemx_mte_quiet aclshmemx_mte_quiet
#define shmemx_sdma_put_nbi aclshmemx_sdma_put_nbi
#define shmemx_sdma_get_nbi aclshmemx_sdma_get_nbi
#define shmemx_sdma_quiet aclshmemx_sdma_quiet
#define shmemx_sdma_notify_record aclshmemx_sdma_notify_record
#define shmemx_cmo_nbi aclshmemx_cmo_nbi
#define shmemx_roce_put_nbi aclshmemx_roce_put_nbi
#define shmemx_roce_get_nbi aclshmemx_roce_get_nbi
#define shmemx_roce_quiet aclshmemx_roce_quiet
#define shmemx_roce_barrier aclshmemx_roce_barrier
#define shmemx_roce_barrier_all aclshmemx_roce_barrier_all
#define shmemx_roce_team_sync aclshmemx_roce_team_sync
#define shmemx_roce_sync_all aclshmemx_roce_sync_all
#define shmemx_udma_put_nbi aclshmemx_udma_put_nbi
#define shmemx_udma_get_nbi aclshmemx_udma_get_nbi
#define shmemx_udma_relay_put_nbi aclshmemx_udma_relay_put_nbi
#define shmemx_udma_relay_get_nbi aclshmemx_udma_relay_get_nbi
#define shmemx_udma_put_signal_nbi aclshmemx_udma_put_signal_nbi
#define shmemx_udma_quiet aclshmemx_udma_quiet
#define shmem_team_t aclshmem_team_t
#define SHMEMX_INIT_WITH_DEFAULT ACLSHMEMX_INIT_WITH_DEFAULT
#define SHMEMX_INIT_WITH_MPI ACLSHMEMX_INIT_WITH_MPI
#define SHMEMX_INIT_WITH_UNIQUEID ACLSHMEMX_INIT_WITH_UNIQUEID
#define SHMEM_BOOTSTRAP_ERROR ACLSHMEM_BOOTSTRAP_ERROR
#define SHMEM_CMP_EQ ACLSHMEM_CMP_EQ
#define SHMEM_CMP_GE ACLSHMEM_CMP_GE
#define SHMEM_CMP_GT ACLSHMEM_CMP_GT
#define SHMEM_CMP_LE ACLSHMEM_CMP_LE
#define SHMEM_CMP_LT ACLSHMEM_CMP_LT
#define SHMEM_CMP_NE ACLSHMEM_CMP_NE
#define SHMEM_DATA_OP_MTE ACLSHMEM_DATA_OP_MTE
#define SHMEM_DATA_OP_ROCE ACLSHMEM_DATA_OP_ROCE
#define SHMEM_DATA_OP_SDMA ACLSHMEM_DATA_OP_SDMA
#define SHMEM_DATA_OP_UDMA ACLSHMEM_DATA_OP_UDMA
#define SHMEM_DL_FUNC_FAILED ACLSHMEM_DL_FUNC_FAILED
#define SHMEM_INNER_ERROR ACLSHMEM_INNER_ERROR
#define SHMEM_INNER_TIMEOUT ACLSHMEM_INNER_TIMEOUT
#define SHMEM_INVALID_PARAM ACLSHMEM_INVALID_PARAM
#define SHMEM_INVALID_VALUE ACLSHMEM_INVALID_VALUE
#define SHMEM_MAJOR_VERSION ACLSHMEM_MAJOR_VERSION
#define SHMEM_MALLOC_FAILED ACLSHMEM_MALLOC_FAILED
#define SHMEM_MAX_AIV_PER_NPU ACLSHMEM_MAX_AIV_PER_NPU
#define SHMEM_MAX_IP_PORT_LEN ACLSHMEM_MAX_IP_PORT_LEN
#define SHMEM_MAX_LOCAL_SIZE ACLSHMEM_MAX_LOCAL_SIZE
#define SHMEM_MAX_NAME_LEN ACLSHMEM_MAX_NAME_LEN
#define SHMEM_MAX_PES ACLSHMEM_MAX_PES
#define SHMEM_MAX_TEAMS ACLSHMEM_MAX_TEAMS
#define SHMEM_MINOR_VERSION ACLSHMEM_MINOR_VERSION
#define SHMEM_NOT_INITED ACLSHMEM_NOT_INITED
#define SHMEM_NOT_SUPPORTED ACLSHMEM_NOT_SUPPORTED
#define SHMEM_PAGE_SIZE ACLSHMEM_PAGE_SIZE
#define SHMEM_SIGNAL_ADD ACLSHMEM_SIGNAL_ADD
#define SHMEM_SIGNAL_SET ACLSHMEM_SIGNAL_SET
#define SHMEM_SMEM_ERROR ACLSHMEM_SMEM_ERROR
#define SHMEM_STATUS_INVALID ACLSHMEM_STATUS_INVALID
#define SHMEM_STATUS_IS_INITIALIZED ACLSHMEM_STATUS_IS_INITIALIZED
#define SHMEM_STATUS_NOT_INITIALIZED ACLSHMEM_STATUS_NOT_INITIALIZED
#define SHMEM_STATUS_SHM_CREATED ACLSHMEM_STATUS_SHM_CREATED
#define SHMEM_SUCCESS ACLSHMEM_SUCCESS
#define SHMEM_TEAM_INVALID ACLSHMEM_TEAM_INVALID
#define SHMEM_TEAM_WORLD ACLSHMEM_TEAM_WORLD
#define SHMEM_TIMEOUT_ERROR ACLSHMEM_TIMEOUT_ERROR
#define SHMEM_TRANSPORT_MTE ACLSHMEM_TRANSPORT_MTE
#define SHMEM_TRANSPORT_ROCE ACLSHMEM_TRANSPORT_ROCE
#define SHMEM_TRANSPORT_SDMA ACLSHMEM_TRANSPORT_SDMA
#define SHMEM_TRANSPORT_UDMA ACLSHMEM_TRANSPORT_UDMA
#define SHMEM_UNDER_API_UNLOAD ACLSHMEM_UNDER_API_UNLOAD
#define shmem_put_float_mem aclshmem_float_put
#define shmem_put_double_mem aclshmem_double_put
#define shmem_put_char_mem aclshmem_char_put
#define shmem_put_int8_mem aclshmem_int8_put
#define shmem_put_int16_mem aclshmem_int16_put
#define shmem_put_int32_mem aclshmem_int32_put
#define shmem_put_int64_mem aclshmem_int64_put
#define shmem_put_uint8_mem aclshmem_uint8_put
#define shmem_put_uint16_mem aclshmem_uint16_put
#define shmem_put_uint32_mem aclshmem_uint32_put
#define shmem_put_uint64_mem aclshmem_uint64_put
#define shmem_put_float_mem_nbi aclshmem_float_put_nbi
#define shmem_put_double_mem_nbi aclshmem_double_put_nbi
#define shmem_put_char_mem_nbi aclshmem_char_put_nbi
#define shmem_put_int8_mem_nbi aclshmem_int8_put_nbi
#define shmem_put_int16_mem_nbi aclshmem_int16_put_nbi
#define shmem_put_int32_mem_nbi aclshmem_int32_put_nbi
#define shmem_put_int64_mem_nbi aclshmem_int64_put_nbi
#define shmem_put_uint8_mem_nbi aclshmem_uint8_put_nbi
#define shmem_put_uint16_mem_nbi aclshmem_uint16_put_nbi
#define shmem_put_uint32_mem_nbi aclshmem_uint32_put_nbi
#define shmem_put_uint64_mem_nbi aclshmem_uint64_put_nbi
#define shmem_get_float_mem aclshmem_float_get
#define shmem_get_double_mem aclshmem_double_get
#define shmem_get_char_mem aclshmem_char_get
#define shmem_get_int8_mem aclshmem_int8_get
#define shmem_get_int16_mem aclshmem_int16_get
#define shmem_get_int32_mem aclshmem_int32_get
#define shmem_get_int64_mem aclshmem_int64_get
#define shmem_get_uint8_mem aclshmem_uint8_get
#define shmem_get_uint16_mem aclshmem_uint16_get
#define shmem_get_uint32_mem aclshmem_uint32_get
#define shmem_get_uint64_mem aclshmem_uint64_get
#define shmem_get_float_mem_nbi aclshmem_float_get_nbi
#define shmem_get_double_mem_nbi aclshmem_double_get_nbi
#define shmem_get_char_mem_nbi aclshmem_char_get_nbi
#define shmem_get_int8_mem_nbi aclshmem_int8_get_nbi
#define shmem_get_int16_mem_nbi aclshmem_int16_get_nbi
#define shmem_get_int32_mem_nbi aclshmem_int32_get_nbi
#define shmem_get_int64_mem_nbi aclshmem_int64_get_nbi
#define shmem_get_uint8_mem_nbi aclshmem_uint8_get_nbi
#define shmem_get_uint16_mem_nbi aclshmem_uint16_get_nbi
#define shmem_get_uint32_mem_nbi aclshmem_uint32_get_nbi
#define shmem_get_uint64_mem_nbi aclshmem_uint64_get_nbi
#define shmem_put_float_mem_signal aclshmem_float_put_signal
#define shmem_put_double_mem_signal aclshmem_double_put_signal
#define shmem_put_char_mem_signal aclshmem_char_put_signal
#define shmem_put_int8_mem_signal aclshmem_int8_put_signal
#define shmem_put_int16_mem_signal aclshmem_int16_put_signal
#define shmem_put_int32_mem_signal aclshmem_int32_put_signal
#define shmem_put_int64_mem_signal aclshmem_int64_put_signal
#define shmem_put_uint8_mem_signal aclshmem_uint8_put_signal
#define shmem_put_uint16_mem_signal aclshmem_uint16_put_signal
#define shmem_put_uint32_mem_signal aclshmem_uint32_put_signal
#define shmem_put_uint64_mem_signal aclshmem_uint64_put_signal
#define shmem_put_float_mem_signal_nbi aclshmem_float_put_signal_nbi
#define shmem_put_double_mem_signal_nbi aclshmem_double_put_signal_nbi
#define shmem_put_char_mem_signal_nbi aclshmem_char_put_signal_nbi
#define shmem_put_int8_mem_signal_nbi aclshmem_int8_put_signal_nbi
#define shmem_put_int16_mem_signal_nbi aclshmem_int16_put_signal_nbi
#define shmem_put_int32_mem_signal_nbi aclshmem_int32_put_signal_nbi
#define shmem_put_int64_mem_signal_nbi aclshmem_int64_put_signal_nbi
#define shmem_put_uint8_mem_signal_nbi aclshmem_uint8_put_signal_nbi
#define shmem_put_uint16_mem_signal_nbi aclshmem_uint16_put_signal_nbi
#define shmem_put_uint32_mem_signal_nbi aclshmem_uint32_put_signal_nbi
#define shmem_put_uint64_mem_signal_nbi aclshmem_uint64_put_signal_nbi
#define shmem_instance_ctx_get_mem aclshmemx_instance_ctx_get
#define shmem_put_half_mem aclshmem_half_put
#define shmem_put_bfloat16_mem aclshmem_bfloat16_put
#define shmem_put_half_mem_nbi aclshmem_half_put_nbi
#define shmem_put_bfloat16_mem_nbi aclshmem_bfloat16_put_nbi
#define shmem_get_half_mem aclshmem_half_get
#define shmem_get_bfloat16_mem aclshmem_bfloat16_get
#define shmem_get_half_mem_nbi aclshmem_half_get_nbi
#define shmem_get_bfloat16_mem_nbi aclshmem_bfloat16_get_nbi
#define shmem_put_half_mem_signal aclshmem_half_put_signal
#define shmem_put_bfloat16_mem_signal aclshmem_bfloat16_put_signal
#define shmem_put_half_mem_signal_nbi aclshmem_half_put_signal_nbi
#define shmem_put_bfloat16_mem_signal_nbi aclshmem_bfloat16_put_signal_nbi
#define shmem_mte_put_mem_nbi aclshmemx_mte_put_nbi
#define shmem_mte_get_mem_nbi aclshmemx_mte_get_nbi
#define shmem_sdma_put_mem_nbi aclshmemx_sdma_put_nbi
#define shmem_sdma_get_mem_nbi aclshmemx_sdma_get_nbi
#define shmem_roce_put_mem_nbi aclshmemx_roce_put_nbi
#define shmem_roce_get_mem_nbi aclshmemx_roce_get_nbi
#define shmem_udma_put_mem_nbi aclshmemx_udma_put_nbi
#define shmem_udma_get_mem_nbi aclshmemx_udma_get_nbi
#define shmem_udma_relay_put_mem_nbi aclshmemx_udma_relay_put_nbi
#define shmem_udma_relay_get_mem_nbi aclshmemx_udma_relay_get_nbi
#define shmem_udma_put_mem_signal_nbi aclshmemx_udma_put_signal_nbi
#define shmem_mte_set_ub_params aclshmemx_set_mte_config
#define shmemx_get_ffts_config util_get_ffts_config
#define shmemx_set_ffts_config util_set_ffts_config
