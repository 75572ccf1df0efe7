/* The element types and operations that native code can compute with. */
#pragma once

typedef enum {
    K_INT8, K_INT16, K_INT32, K_INT64, K_UINT8, K_UINT16, K_UINT32, K_UINT64,
    K_FLOAT16, K_BFLOAT16, K_FLOAT32, K_FLOAT64,
    K_LONGDOUBLE, K_COMPLEX64, K_COMPLEX128, K_CLONGDOUBLE, K_BOOL,
    K_OPAQUE /* can be moved, not computed with */
} kind_t;

typedef enum { OP_SUM, OP_PROD, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR, OP_FETCH, OP_SWAP, OP_COMPARE_SWAP } op_t;
