// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/values.h"

enum pipe_t { PIPE_S = 0, PIPE_V = 1, PIPE_M = 2, PIPE_MTE1 = 3, PIPE_MTE2 = 4, PIPE_MTE3 = 5, PIPE_ALL = 6, PIPE_MTE4 = 7, PIPE_MTE5 = 8, PIPE_V2 = 9, PIPE_FIX = 10 };
template <> inline constexpr const char *pyshmem::enum_name<pipe_t> = "asc.PipeID";
enum QuantMode_t { NoQuant = 0, F322F16 = 1, F322BF16 = 2, DEQF16 = 3, VDEQF16 = 4, QF322B8_PRE = 5, VQF322B8_PRE = 6, REQ8 = 7, VREQ8 = 8 };
template <> inline constexpr const char *pyshmem::enum_name<QuantMode_t> = "asc.QuantModes";
enum pad_t { PAD_NONE = 0, PAD_MODE1 = 1, PAD_MODE2 = 2, PAD_MODE3 = 3, PAD_MODE4 = 4, PAD_MODE5 = 5, PAD_MODE6 = 6, PAD_MODE7 = 7, PAD_MODE8 = 8 };
template <> inline constexpr const char *pyshmem::enum_name<pad_t> = "asc.pad_t";
