// The host's 16-bit floats.
#pragma once
#pragma GCC system_header
#include "pyshmem/halves.h"

namespace op {
using fp16_t = pyshmem::Real16<10, struct OnHost>;
using bfloat16 = pyshmem::Real16<7, struct OnHost>;
}  // namespace op
