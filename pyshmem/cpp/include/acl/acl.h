// The ACL runtime, on pyshmem. A call that is refused says why on standard error, and returns its status.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/acl.h"
#include "pyshmem/values.h"

using aclError = int;
using aclrtStream = void *;
using aclrtEvent = void *;
using aclrtContext = void *;
using aclFloat16 = uint16_t;
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtMemAttr { ACL_DDR_MEM, ACL_HBM_MEM };

inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(half, bits); }
inline aclFloat16 aclFloatToFloat16(float number) { return half(number).bits; }

inline aclError aclInit(const char *config) { return pyshmem::attempt("host.aclInit", {config}); }
inline aclError aclFinalize() { return pyshmem::attempt("host.aclFinalize"); }
inline aclError aclrtSetDevice(int32_t device) { return pyshmem::attempt("host.aclrtSetDevice", {device}); }
inline aclError aclrtResetDevice(int32_t device) { return pyshmem::attempt("host.aclrtResetDevice", {device}); }
inline aclError aclrtGetDevice(int32_t *device) { return pyshmem::attempt_into(device, "host.aclrtGetDevice", {}); }
inline const char *aclrtGetSocName() { return pyshmem::ask<const char *>("host.aclrtGetSocName"); }
inline aclError aclrtSynchronizeDevice() { return pyshmem::attempt("host.aclrtSynchronizeDevice"); }
inline aclError aclrtGetRunMode(aclrtRunMode *mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
inline aclError aclrtCreateContext(aclrtContext *context, int32_t device) { return pyshmem::attempt_into(context, "cpp.create_context", {device}, PYSHMEM_OBJECT); }
inline aclError aclrtSetCurrentContext(aclrtContext context) { return pyshmem::attempt("cpp.use_context", {pyshmem::object(context)}); }
inline aclError aclrtDestroyContext(aclrtContext context) { return pyshmem::attempt("cpp.destroy_context", {pyshmem::object(context)}); }

inline aclError aclrtMalloc(void **start, size_t size, aclrtMemMallocPolicy policy) { return pyshmem::attempt_into(start, "host.aclrtMalloc", {size, policy}); }
inline aclError aclrtMallocHost(void **start, size_t size) { return pyshmem::attempt_into(start, "host.aclrtMallocHost", {size}); }
inline aclError aclrtFree(void *start) { return pyshmem::attempt("cpp.free", {"aclrtFree", start}); }
inline aclError aclrtFreeHost(void *start) { return pyshmem::attempt("cpp.free", {"aclrtFreeHost", start}); }
inline aclError aclrtGetMemInfo(aclrtMemAttr, size_t *free, size_t *total) {
    int64_t sizes[2] = {};
    aclError status = pyshmem::attempt("cpp.memory_sizes", {}, pyshmem::array(sizes, 2));
    return *free = sizes[0], *total = sizes[1], status;
}
inline aclError aclrtMemcpy(void *dst, size_t room, const void *src, size_t count, aclrtMemcpyKind kind) {
    return pyshmem::attempt("cpp.copy", {"aclrtMemcpy", uintptr_t(dst), room, uintptr_t(src), count, kind});
}
inline aclError aclrtMemcpyAsync(void *dst, size_t room, const void *src, size_t count, aclrtMemcpyKind kind, aclrtStream stream) {
    return pyshmem::attempt("cpp.copy", {"aclrtMemcpyAsync", uintptr_t(dst), room, uintptr_t(src), count, kind, pyshmem::object(stream)});
}
inline aclError aclrtMemset(void *dst, size_t room, int32_t byte, size_t count) { return pyshmem::attempt("cpp.fill", {"aclrtMemset", uintptr_t(dst), room, byte, count}); }
inline aclError aclrtMemsetAsync(void *dst, size_t room, int32_t byte, size_t count, aclrtStream stream) {
    return pyshmem::attempt("cpp.fill", {"aclrtMemsetAsync", uintptr_t(dst), room, byte, count, pyshmem::object(stream)});
}

inline aclError aclrtCreateStream(aclrtStream *stream) { return pyshmem::attempt_into(stream, "host.aclrtCreateStream", {}, PYSHMEM_OBJECT); }
inline aclError aclrtDestroyStream(aclrtStream stream) { return pyshmem::attempt("host.aclrtDestroyStream", {pyshmem::object(stream)}); }
inline aclError aclrtSynchronizeStream(aclrtStream stream) { return pyshmem::attempt("host.aclrtSynchronizeStream", {pyshmem::object(stream)}); }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }
inline aclError aclrtCreateEvent(aclrtEvent *event) { return pyshmem::attempt_into(event, "host.aclrtCreateEvent", {}, PYSHMEM_OBJECT); }
inline aclError aclrtDestroyEvent(aclrtEvent event) { return pyshmem::attempt("host.aclrtDestroyEvent", {pyshmem::object(event)}); }
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) { return pyshmem::attempt("host.aclrtRecordEvent", {pyshmem::object(event), pyshmem::object(stream)}); }
inline aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) { return pyshmem::attempt("host.aclrtResetEvent", {pyshmem::object(event), pyshmem::object(stream)}); }
inline aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) { return pyshmem::attempt_into(status, "host.aclrtQueryEventStatus", {pyshmem::object(event)}); }
inline aclError aclrtSynchronizeEvent(aclrtEvent event) { return pyshmem::attempt("host.aclrtSynchronizeEvent", {pyshmem::object(event)}); }
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) { return pyshmem::attempt("host.aclrtStreamWaitEvent", {pyshmem::object(stream), pyshmem::object(event)}); }
inline aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start, aclrtEvent end) {
    return pyshmem::attempt_into(milliseconds, "host.aclrtEventElapsedTime", {pyshmem::object(start), pyshmem::object(end)});
}

inline aclError aclskScopeBegin(const char *name, aclrtStream stream) { return pyshmem::attempt("host.aclskScopeBegin", {name, pyshmem::object(stream)}); }
inline aclError aclskScopeEnd(const char *name, aclrtStream stream) { return pyshmem::attempt("host.aclskScopeEnd", {name, pyshmem::object(stream)}); }
inline aclError aclskOptimize(void *, void *) { return pyshmem::attempt("host.aclskOptimize"); }
