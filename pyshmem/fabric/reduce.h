/* Elementwise reduction of several sources, always in their given order, so the bits never vary. */
#pragma once
#include "half.h"
#include "kinds.h"
#include "spread.h"

#define BLOCK_BYTES 4096 /* the running result stays in the first-level cache */

#if defined(__x86_64__) && defined(__GLIBC__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* `out` may be `left` or `right` itself, but never overlaps one otherwise. */
typedef void (*combine_t)(void *out, const void *left, const void *right, size_t count);

#define COMBINER(name, T, formula)                                                                  \
    VECTORISED static void name(void *out, const void *left, const void *right, size_t count) {     \
        typedef T item __attribute__((aligned(1)));                                                 \
        _Pragma("GCC ivdep") for (size_t i = 0; i < count; i++) {                                   \
            T a = ((const item *)left)[i], b = ((const item *)right)[i];                            \
            ((item *)out)[i] = formula;                                                             \
        }                                                                                           \
    }
#define ARITHMETIC(name, T) COMBINER(sum_##name, T, a + b) COMBINER(prod_##name, T, a * b)
#define ORDERED(name, T) /* a NaN wins, as in NumPy */ \
    COMBINER(min_##name, T, (a < b) | (a != a) ? a : b) COMBINER(max_##name, T, (a > b) | (a != a) ? a : b)
#define INTEGERS(bits)                                                                              \
    ARITHMETIC(u##bits, uint##bits##_t) ORDERED(u##bits, uint##bits##_t) ORDERED(i##bits, int##bits##_t) \
    COMBINER(and_##bits, uint##bits##_t, a & b) COMBINER(or_##bits, uint##bits##_t, a | b)          \
    COMBINER(xor_##bits, uint##bits##_t, a ^ b)

INTEGERS(8) INTEGERS(16) INTEGERS(32) INTEGERS(64)
ARITHMETIC(f32, float) ORDERED(f32, float)
ARITHMETIC(f64, double) ORDERED(f64, double)
ARITHMETIC(long, long double) ORDERED(long, long double)
ARITHMETIC(c64, float _Complex) ARITHMETIC(c128, double _Complex) ARITHMETIC(clong, long double _Complex)

#define INTEGER_ROW(sign, bits) {sum_u##bits, prod_u##bits, min_##sign##bits, max_##sign##bits, and_##bits, or_##bits, xor_##bits}
#define REAL_ROW(name) {sum_##name, prod_##name, min_##name, max_##name}

static const combine_t COMBINERS[K_OPAQUE + 1][OP_XOR + 1] = {
    [K_INT8] = INTEGER_ROW(i, 8), [K_INT16] = INTEGER_ROW(i, 16), [K_INT32] = INTEGER_ROW(i, 32), [K_INT64] = INTEGER_ROW(i, 64),
    [K_UINT8] = INTEGER_ROW(u, 8), [K_UINT16] = INTEGER_ROW(u, 16), [K_UINT32] = INTEGER_ROW(u, 32), [K_UINT64] = INTEGER_ROW(u, 64),
    [K_FLOAT16] = REAL_ROW(f32), [K_BFLOAT16] = REAL_ROW(f32), [K_FLOAT32] = REAL_ROW(f32), [K_FLOAT64] = REAL_ROW(f64),
    [K_LONGDOUBLE] = REAL_ROW(long),
    [K_COMPLEX64] = {sum_c64, prod_c64}, [K_COMPLEX128] = {sum_c128, prod_c128}, [K_CLONGDOUBLE] = {sum_clong, prod_clong},
    [K_BOOL] = {[OP_MIN] = and_8, [OP_MAX] = or_8, [OP_AND] = and_8, [OP_OR] = or_8, [OP_XOR] = xor_8},
};

static inline int can_reduce(int kind, int op) { return op >= 0 && op <= OP_XOR && COMBINERS[kind][op] != NULL; }

/* Half-precision sources are summed in float32 and rounded once. */
VECTORISED static void reduce_narrow(void *out, char **sources, int n, size_t at, size_t count, int kind, combine_t combine) {
    float total[BLOCK_BYTES / 2], next[BLOCK_BYTES / 2];
    for (int source = 0; source < n; source++) {
        const uint16_t *in = (const uint16_t *)(sources[source] + at);
        if (kind == K_FLOAT16) widen_halves(source ? next : total, in, count);
        else widen_bfloats(source ? next : total, in, count);
        if (source) combine(total, total, next, count);
    }
    if (kind == K_FLOAT16) narrow_halves(out, total, count);
    else narrow_bfloats(out, total, count);
}

/* Reduces `nbytes` of each of `n` >= 2 sources into each of `m` targets. A target may be one of the sources. */
static void reduce_into(char **targets, int m, char **sources, int n, size_t nbytes, int kind, size_t itemsize, int op) {
    _Alignas(64) char total[BLOCK_BYTES];
    combine_t combine = COMBINERS[kind][op];
    int streaming = m > 1 && outgrows_cache(nbytes * m * m);
    for (size_t at = 0; at < nbytes; at += BLOCK_BYTES) {
        size_t bytes = nbytes - at < BLOCK_BYTES ? nbytes - at : BLOCK_BYTES, count = bytes / itemsize;
        char *first = targets[0] + at;
        if (kind == K_FLOAT16 || kind == K_BFLOAT16) reduce_narrow(first, sources, n, at, count, kind, combine);
        else
            for (int source = 1; source < n; source++)
                combine(source == n - 1 ? first : total, source == 1 ? sources[0] + at : total, sources[source] + at, count);
        for (int target = 1; target < m; target++)
            if (streaming) stream_copy(targets[target] + at, first, bytes);
            else memcpy(targets[target] + at, first, bytes);
    }
    if (streaming) end_streaming();
}
