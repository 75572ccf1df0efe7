// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "pyshmem/halves.h"

using int4b_t = pyshmem::Packed<12>;
using fp8_e4m3fn_t = pyshmem::Packed<13>;
using fp8_e5m2_t = pyshmem::Packed<14>;
using fp8_e8m0_t = pyshmem::Packed<15>;
namespace pyshmem {
template <class T> inline constexpr int16_t other_dtype = 0;
template <class Owner> inline constexpr int16_t other_dtype<Real16<10, Owner>> = 8;
template <class Owner> inline constexpr int16_t other_dtype<Real16<7, Owner>> = 9;
template <> inline constexpr int16_t other_dtype<float> = 10;
template <> inline constexpr int16_t other_dtype<double> = 11;
template <> inline constexpr int16_t other_dtype<int4b_t> = 12;
template <> inline constexpr int16_t other_dtype<fp8_e4m3fn_t> = 13;
template <> inline constexpr int16_t other_dtype<fp8_e5m2_t> = 14;
template <> inline constexpr int16_t other_dtype<fp8_e8m0_t> = 15;
}
