/* Moves between two 4-D strided arrays whose rows are short, as those of fractals are. */
#pragma once
#include "half.h"

enum move { MOVE_1, MOVE_2, MOVE_4, MOVE_8, MOVE_HALF, MOVE_BFLOAT, ADD_FLOAT, ADD_INT };

#define EACH_ROW(statement)                                                           \
    for (ptrdiff_t i = 0; i < shape[0]; i++)                                          \
        for (ptrdiff_t j = 0; j < shape[1]; j++)                                      \
            for (ptrdiff_t k = 0; k < shape[2]; k++) {                                \
                char *out = target + i * to[0] + j * to[1] + k * to[2];               \
                const char *in = source + i * from[0] + j * from[1] + k * from[2];    \
                statement;                                                            \
            }

#define COPY_ROWS(size)                                                               \
    if (out_step == size && in_step == size && count * size == 32) {                  \
        EACH_ROW(memcpy(out, in, 32))                                                 \
    } else if (out_step == size && in_step == size) {                                 \
        EACH_ROW(memcpy(out, in, count * size))                                       \
    } else {                                                                          \
        EACH_ROW(_Pragma("GCC unroll 8") for (ptrdiff_t at = 0; at < count; at++)     \
                     memcpy(out + at * out_step, in + at * in_step, size))            \
    }

#define ADDER(name, type)                                                                        \
    static inline void name(type *restrict out, const type *restrict in, ptrdiff_t count) {      \
        if (count == 16) /* a line of L0C: a known length vectorises with no prologue */         \
            for (int at = 0; at < 16; at++) out[at] += in[at];                                   \
        else                                                                                     \
            for (ptrdiff_t at = 0; at < count; at++) out[at] += in[at];                          \
    }
ADDER(add_floats, float)
ADDER(add_ints, uint32_t)

/* Only the plain copies may have gaps along the last axis. */
static void move_rows(enum move move, char *target, const char *source, const ptrdiff_t *shape, const ptrdiff_t *to,
                      const ptrdiff_t *from) {
    const ptrdiff_t count = shape[3], out_step = to[3], in_step = from[3];
    switch (move) {
    case MOVE_1: COPY_ROWS(1) break;
    case MOVE_2: COPY_ROWS(2) break;
    case MOVE_4: COPY_ROWS(4) break;
    case MOVE_8: COPY_ROWS(8) break;
    case MOVE_HALF: EACH_ROW(widen_halves((float *)out, (const uint16_t *)in, count)) break;
    case MOVE_BFLOAT: EACH_ROW(widen_bfloats((float *)out, (const uint16_t *)in, count)) break;
    case ADD_FLOAT: EACH_ROW(add_floats((float *)out, (const float *)in, count)) break;
    case ADD_INT: EACH_ROW(add_ints((uint32_t *)out, (const uint32_t *)in, count)) break;
    }
}
