// The address that hardware needs for barriers between cores.
#pragma once
#pragma GCC system_header
#include "acl/acl.h"

using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;

inline rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length) {
    *length = 0;
    return pyshmem::attempt_into(address, "host.util_get_ffts_config", {});
}
