// What compiled C++ and pyshmem's bridge agree on. Raise the version with any change to a layout here.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define PYSHMEM_ABI_VERSION 2
#define PYSHMEM_LOWEST_ADDRESS (1 << 24)  // a smaller address is an offset in a core's own memory

// The comments say what a value's fields `a`, `b` and `c` hold.
enum pyshmem_kind {
    PYSHMEM_NONE,
    PYSHMEM_SIGNED,    // the number
    PYSHMEM_UNSIGNED,  // the number
    PYSHMEM_BOOL,      // 0 or 1
    PYSHMEM_REAL,      // the bits of a double
    PYSHMEM_TEXT,      // a C string
    PYSHMEM_BYTES,     // their address, their number
    PYSHMEM_ARRAY,     // its address, the number of elements; as a result, of 64-bit integers
    PYSHMEM_POINTER,   // the address
    PYSHMEM_GLOBAL,    // the address, the address that SetGlobalBuffer was given, the number of elements
    PYSHMEM_LOCAL,     // the buffer's handle or 0, the offset in its memory, the number of bytes
    PYSHMEM_MEMBER,    // the name of an enum, the member's number
    PYSHMEM_DTYPE,
    PYSHMEM_OBJECT,    // the handle of a Python object that lives as long as the kernel, or the program
    PYSHMEM_OPERAND,   // the handle of a Python object that lives until the next call that makes none
};

typedef struct {
    int16_t kind, dtype;
    int32_t position;
    int64_t a, b, c;
    int64_t shape;  // the handle of a tensor's ShapeInfo, or 0
} pyshmem_value;

// There is one in the process. `frame` is the caller's frame pointer, from which the user's lines are found.
typedef struct {
    void *kernel_thread;  // the thread pointer, while a kernel's own code runs
    char *stack_top;      // of that kernel
    int32_t countdown;    // of basic blocks, until the next `tick`
    int32_t static_stores;  // by kernels, to the program's own static variables
    int32_t (*call)(const char *name, const pyshmem_value *arguments, int32_t count, pyshmem_value *result,
                    int32_t has_status, void *frame);
    void (*access)(const void *address, size_t size, int32_t is_store, void *frame);
    void (*tick)(void *frame);
    void (*leave)(int32_t status, void *frame);
} pyshmem_bridge;

typedef struct {
    int32_t kind, dtype, offset, size;  // a struct has the kind PYSHMEM_BYTES
} pyshmem_parameter;

typedef struct pyshmem_kernel {
    const char *name;
    const char *parameter_names;  // with a space after each
    int32_t type, schedmode, arch, auto_sync;
    void (*run)(const void *arguments);
    int32_t size, count;  // of the packed arguments
    const pyshmem_parameter *parameters;
    struct pyshmem_kernel *next;
    // What SK_BIND has said. `misfit` is 1 + the first parameter that the struct does not hold in its place.
    int32_t mask, split_count, misfit;
    void (*splits[4])(const void *arguments);
} pyshmem_kernel;

// There is one in each program or library.
typedef struct {
    int32_t version;
    pyshmem_kernel *kernels;
    int (*main)(int, char **, char **);
    void (*finish)(void);  // runs the destructors of static objects
    const char *outlines, *outlines_end;  // a C string for each unit, with its code
} pyshmem_module;
