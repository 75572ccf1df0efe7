/* Arithmetic in one pass. A float16 lane is widened, computed in float32 and rounded once. */
#pragma once
#include "half.h"

typedef enum { LANE_ADD, LANE_SUBTRACT, LANE_MULTIPLY, LANE_DIVIDE, LANE_MAXIMUM, LANE_MINIMUM } lane_op_t;

static inline float lane(int op, float a, float b) {
    switch (op) {
    case LANE_ADD: return a + b;
    case LANE_SUBTRACT: return a - b;
    case LANE_MULTIPLY: return a * b;
    case LANE_DIVIDE: return a / b;
    case LANE_MAXIMUM: return a > b || a != a ? a : b; /* a NaN wins */
    default: return a < b || a != a ? a : b;
    }
}

#if defined(__x86_64__)
#define EIGHT_AT(halves) _mm256_cvtph_ps(_mm_loadu_si128((const void *)((halves) + i)))
#define KEEPING_NAN(result) _mm256_blendv_ps(result, a, _mm256_cmp_ps(a, a, _CMP_UNORD_Q))
#define LOOP(second, formula)                                              \
    _Pragma("GCC unroll 4") for (; i < count / 8 * 8; i += 8) {            \
        __m256 a = EIGHT_AT(left), b = second;                             \
        _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(formula, 0));  \
    }
#define EIGHTS(op, formula)                             \
    case op:                                            \
        if (right) { LOOP(EIGHT_AT(right), formula) }   \
        else { LOOP(_mm256_set1_ps(scalar), formula) }  \
        break;

__attribute__((target("avx2,f16c"))) static size_t
lanes_f16c(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count) {
    size_t i = 0;
    switch (op) {
        EIGHTS(LANE_ADD, a + b) EIGHTS(LANE_SUBTRACT, a - b) EIGHTS(LANE_MULTIPLY, a * b) EIGHTS(LANE_DIVIDE, a / b)
        EIGHTS(LANE_MAXIMUM, KEEPING_NAN(_mm256_max_ps(a, b))) EIGHTS(LANE_MINIMUM, KEEPING_NAN(_mm256_min_ps(a, b)))
    }
    return i;
}
#else
#define lanes_f16c(op, out, left, right, scalar, count) 0
#endif

/* With no `right`, every lane takes `scalar`. `out` may be `left` or `right` itself. */
static void half_lanes(int op, uint16_t *out, const uint16_t *left, const uint16_t *right, float scalar, size_t count) {
    for (size_t i = HAS_F16C ? lanes_f16c(op, out, left, right, scalar, count) : 0; i < count; i++)
        out[i] = float_to_half(lane(op, half_to_float(left[i]), right ? half_to_float(right[i]) : scalar));
}

/* out = source * scalar + sums, with each step rounded. `out` may be `source` or `sums` itself. */
#if defined(__x86_64__)
__attribute__((target("avx2"))) static size_t
axpy_avx2(float *out, const float *source, float scalar, const float *sums, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(out + i, _mm256_loadu_ps(source + i) * scalar + _mm256_loadu_ps(sums + i));
    return i;
}
#else
#define axpy_avx2(out, source, scalar, sums, count) 0
#endif

static void axpy_floats(float *out, const float *source, float scalar, const float *sums, size_t count) {
    for (size_t i = HAS_F16C ? axpy_avx2(out, source, scalar, sums, count) : 0; i < count; i++)
        out[i] = source[i] * scalar + sums[i];
}

/* A cast saturates: what has rounded to `infinity` from a finite float becomes the largest value, one below it. */
static void saturate_narrowed(uint16_t *out, const float *in, uint16_t infinity, size_t count) {
    uint16_t any = 0;
    for (size_t i = 0; i < count; i++) any |= (out[i] & 0x7fff) == infinity;
    for (size_t i = 0; any && i < count; i++) out[i] -= (out[i] & 0x7fff) == infinity && !__builtin_isinf(in[i]);
}
