/* Atomic updates and comparisons of one word of 1, 2, 4 or 8 bytes. Values travel as raw bits. */
#pragma once
#include "half.h"
#include "kinds.h"

typedef enum { CMP_EQ, CMP_NE, CMP_GT, CMP_GE, CMP_LT, CMP_LE } cmp_t;

#define BY_WIDTH(size, DO) \
    switch (size) { case 1: DO(uint8_t); case 2: DO(uint16_t); case 4: DO(uint32_t); default: DO(uint64_t); }

static inline uint64_t word_load(const void *word, int size) {
#define LOAD(T) return __atomic_load_n((const T *)word, __ATOMIC_SEQ_CST)
    BY_WIDTH(size, LOAD)
}

/* Returns what the word held. */
static inline uint64_t word_compare_swap(void *word, int size, uint64_t expected, uint64_t wanted) {
#define SWAP_IF(T) return __sync_val_compare_and_swap((T *)word, (T)expected, (T)wanted)
    BY_WIDTH(size, SWAP_IF)
}

static inline int is_real(int kind) { return kind >= K_FLOAT16 && kind <= K_FLOAT64; }
static inline int64_t sign_extend(uint64_t bits, int size) { return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size); }

static inline double real_from_bits(uint64_t bits, int kind) {
    double value;
    if (kind == K_FLOAT16) return half_to_float(bits);
    if (kind == K_BFLOAT16) return bfloat_to_float(bits);
    if (kind == K_FLOAT32) return bits_to_float(bits);
    memcpy(&value, &bits, 8);
    return value;
}

static inline uint64_t real_to_bits(double value, int kind) {
    uint64_t bits;
    if (kind == K_FLOAT16) return float_to_half(value);
    if (kind == K_BFLOAT16) return float_to_bfloat(value);
    if (kind == K_FLOAT32) return float_to_bits(value);
    memcpy(&bits, &value, 8);
    return bits;
}

#define COMPARE(a, cmp, b) \
    (cmp == CMP_EQ ? a == b : cmp == CMP_NE ? a != b : cmp == CMP_GT ? a > b : cmp == CMP_GE ? a >= b : cmp == CMP_LT ? a < b : a <= b)

static inline int word_compares(uint64_t a, int cmp, uint64_t b, int kind, int size) {
    if (is_real(kind)) return COMPARE(real_from_bits(a, kind), cmp, real_from_bits(b, kind));
    if (kind <= K_INT64) return COMPARE(sign_extend(a, size), cmp, sign_extend(b, size));
    return COMPARE(a, cmp, b);
}

static inline uint64_t word_combine(uint64_t old, int op, uint64_t operand, int kind, int size) {
    switch (op) {
    case OP_SUM: return is_real(kind) ? real_to_bits(real_from_bits(old, kind) + real_from_bits(operand, kind), kind) : old + operand;
    case OP_MIN: return word_compares(operand, CMP_LT, old, kind, size) ? operand : old;
    case OP_MAX: return word_compares(operand, CMP_GT, old, kind, size) ? operand : old;
    case OP_AND: return old & operand;
    case OP_OR: return old | operand;
    case OP_XOR: return old ^ operand;
    default: return operand;
    }
}

/* Returns what the word held. */
static inline uint64_t word_update(void *word, int op, uint64_t operand, uint64_t expected, int kind, int size) {
    if (op == OP_COMPARE_SWAP) return word_compare_swap(word, size, expected, operand);
    uint64_t old = word_load(word, size);
    while (op != OP_FETCH) {
        uint64_t seen = word_compare_swap(word, size, old, word_combine(old, op, operand, kind, size));
        if (seen == old) break;
        old = seen;
    }
    return old;
}
