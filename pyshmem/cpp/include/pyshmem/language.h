// What the vendor's compiler knows without any header. Every source file starts with this one.
// `__global__`, `__aicore__`, `__ubuf__`, `__sk__` and the kernel types are left for the rewriter.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/builtins.h"
#include "pyshmem/launch.h"

#define __PYSHMEM__ 1
#define __CCE__ 1
#define __gm__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __host__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __forceinline__ __inline__
#define GM_ADDR uint8_t *
#define KERNEL_TASK_TYPE_DEFAULT(type) pyshmem_task_type(type)
#define ASCEND_IS_AIC (pyshmem_is_aic())
#define ASCEND_IS_AIV (pyshmem_is_aiv())
#define ASCEND_IS_NOT_AIC (!pyshmem_is_aic())
#define ASCEND_IS_NOT_AIV (!pyshmem_is_aiv())

// One compilation serves both kinds of core. If a file asks for the kind, this tells the driver, which tries each.
#ifndef PYSHMEM_ONE_KIND
#pragma GCC poison __DAV_C220_VEC__ __DAV_C220_CUBE__ __DAV_C310_VEC__ __DAV_C310_CUBE__ __DAV_VEC__ __DAV_CUBE__
#endif

enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
using float32_t = float;
using float16_t = half;

PYSHMEM_API bool pyshmem_is_aic() { return pyshmem::ask<bool>("asc.ascend_is_aic"); }
PYSHMEM_API bool pyshmem_is_aiv() { return pyshmem::ask<bool>("asc.ascend_is_aiv"); }
PYSHMEM_API int64_t get_block_idx() { return pyshmem::ask<int64_t>("cpp.block"); }
PYSHMEM_API int64_t get_block_num() { return pyshmem::ask<int64_t>("asc.get_block_num"); }
PYSHMEM_API int64_t get_subblockid() { return pyshmem::ask<int64_t>("asc.get_sub_block_idx"); }
PYSHMEM_API int64_t get_subblockdim() { return pyshmem::ask<int64_t>("asc.get_sub_block_num"); }
PYSHMEM_API void pipe_barrier(pipe_t pipe) { pyshmem::call("asc.pipe_barrier", {pipe}); }
PYSHMEM_API void set_flag(pipe_t from, pipe_t to, int id) { pyshmem::call("cpp.set_flag", {from, to, id}); }
PYSHMEM_API void wait_flag(pipe_t from, pipe_t to, int id) { pyshmem::call("cpp.wait_flag", {from, to, id}); }

namespace pyshmem {
// A built-in variable, which is read anew at each use.
template <int64_t (*read)()> struct Register {
    operator int64_t() const { return read(); }
    operator Value() const { return read(); }
};
PYSHMEM_API int64_t core_type() { return pyshmem_is_aic() ? 1 : 2; }

// What the rewriter makes of a cast to a `__ubuf__` pointer.
class InUb {
    uintptr_t address;

public:
    template <class From> PYSHMEM_API explicit InUb(From from) : address((uintptr_t)from) {
        if (address < PYSHMEM_LOWEST_ADDRESS) address = ask<uintptr_t>("cpp.ub_address", {address});
    }
    template <class T> PYSHMEM_API operator T *() const { return reinterpret_cast<T *>(address); }
};
template <class Pointer, class From> PYSHMEM_API Pointer in_ub(From from) { return InUb(from); }
}  // namespace pyshmem

inline constexpr pyshmem::Register<get_block_idx> block_idx;
inline constexpr pyshmem::Register<get_block_num> block_num;
inline constexpr pyshmem::Register<pyshmem::core_type> g_coreType;
