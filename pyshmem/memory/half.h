/* float16 and bfloat16 to and from float32, rounding to nearest even. Uses F16C where the CPU has it. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline float bits_to_float(uint32_t bits) { float value; memcpy(&value, &bits, 4); return value; }
static inline uint32_t float_to_bits(float value) { uint32_t bits; memcpy(&bits, &value, 4); return bits; }

static inline float half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = (uint32_t)(half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00) return bits_to_float(sign | 0x7f800000 | rest);
    /* Scaling moves the exponent, and normalises a subnormal on the way. */
    return bits_to_float(sign | float_to_bits(bits_to_float(rest) * 0x1p112f));
}

static inline uint16_t float_to_half(float value) {
    uint32_t sign = float_to_bits(value) >> 16 & 0x8000, bits = float_to_bits(value) & 0x7fffffff;
    if (bits > 0x7f800000) return sign | 0x7e00 | (bits >> 13 & 0x3ff);
    if (bits >= 0x47800000) return sign | 0x7c00;
    /* Adding 0.5 leaves the rounded subnormal in the low bits. */
    if (bits < 0x38800000) return sign | (float_to_bits(bits_to_float(bits) + 0.5f) - 0x3f000000);
    return sign | (bits - 0x38000000 + 0xfff + (bits >> 13 & 1)) >> 13;
}

static inline float bfloat_to_float(uint16_t bfloat) { return bits_to_float((uint32_t)bfloat << 16); }

static inline uint16_t float_to_bfloat(float value) {
    uint32_t bits = float_to_bits(value);
    return (bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#if defined(__x86_64__)
#include <immintrin.h>
#define HAS_F16C (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"))

__attribute__((target("avx2,f16c"))) static size_t widen_f16c(float *out, const uint16_t *in, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
    return i;
}

__attribute__((target("avx2,f16c"))) static size_t narrow_f16c(uint16_t *out, const float *in, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(_mm256_loadu_ps(in + i), 0));
    return i;
}
#else
#define HAS_F16C 0
#define widen_f16c(out, in, count) 0
#define narrow_f16c(out, in, count) 0
#endif

static inline void widen_halves(float *out, const uint16_t *in, size_t count) {
    for (size_t i = HAS_F16C ? widen_f16c(out, in, count) : 0; i < count; i++) out[i] = half_to_float(in[i]);
}

static inline void narrow_halves(uint16_t *out, const float *in, size_t count) {
    for (size_t i = HAS_F16C ? narrow_f16c(out, in, count) : 0; i < count; i++) out[i] = float_to_half(in[i]);
}

static inline void widen_bfloats(float *out, const uint16_t *in, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = bfloat_to_float(in[i]);
}

static inline void narrow_bfloats(uint16_t *out, const float *in, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = float_to_bfloat(in[i]);
}
