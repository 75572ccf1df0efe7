// Linked into every program and library. It passes calls and raw accesses to the bridge, and starts Python.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "pyshmem/abi.h"

#define FRAME __builtin_frame_address(0)

namespace {
pyshmem_bridge absent;
pyshmem_bridge *bridge = &absent;
}  // namespace

extern "C" {
#pragma GCC visibility push(hidden)

extern char __ehdr_start[], _end[];
extern const char __start_pyshmem_outlines[], __stop_pyshmem_outlines[];
__attribute__((section("pyshmem_outlines"), used)) static const char no_outline[] = "";
extern void *__dso_handle;
pyshmem_kernel *pyshmem_kernels;
thread_local void *pyshmem_launch;

bool pyshmem_in_kernel() { return bridge->kernel_thread == __builtin_thread_pointer(); }

int32_t pyshmem_call(const char *name, const pyshmem_value *arguments, int32_t count, pyshmem_value *result,
                     int32_t has_status) {
    if (bridge != &absent) return bridge->call(name, arguments, count, result, has_status, FRAME);
    fprintf(stderr, "pyshmem: %s is called, but this process was not started by this version of pyshmem\n"
                    "Fix: build the whole program again with `pyshmem c++`\n", name);
    _exit(1);
}

// The compiler puts a call of one of these before each load and store, as it does for ThreadSanitizer.
__attribute__((always_inline)) static inline void notice(const void *address, size_t size, bool is_store) {
    if (bridge->kernel_thread != __builtin_thread_pointer()) return;
    const char *first = static_cast<const char *>(address), *frame = static_cast<char *>(FRAME);
    if (frame <= first && first < bridge->stack_top) return;
    if (__ehdr_start <= first && first < _end) bridge->static_stores += is_store;
    else if (size) bridge->access(address, size, is_store, FRAME);
}

#define ACCESSES(size)                                                            \
    void __tsan_read##size(void *at) { notice(at, size, false); }                 \
    void __tsan_write##size(void *at) { notice(at, size, true); }                 \
    void __tsan_unaligned_read##size(void *at) { notice(at, size, false); }       \
    void __tsan_unaligned_write##size(void *at) { notice(at, size, true); }
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
void __tsan_read_range(void *at, size_t size) { notice(at, size, false); }
void __tsan_write_range(void *at, size_t size) { notice(at, size, true); }
void __tsan_init() {}
void __tsan_vptr_read(void *) {}
void __tsan_vptr_update(void *, void *) {}

// The compiler also turns the atomics of host code, as in std::shared_ptr, into calls.
#define UPDATE(bits, name, builtin)                                                   \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *at, uint##bits##_t value, int) { \
        return builtin(at, value, __ATOMIC_SEQ_CST);                                  \
    }
#define EXCHANGE(bits, name)                                                                                  \
    int __tsan_atomic##bits##_compare_exchange_##name(uint##bits##_t *at, uint##bits##_t *old,                \
                                                      uint##bits##_t value, int, int) {                       \
        return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);        \
    }
#define ATOMICS(bits)                                                                                         \
    uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t *at, int) {                                      \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                                         \
    }                                                                                                         \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(uint##bits##_t *at, uint##bits##_t old,         \
                                                              uint##bits##_t value, int, int) {               \
        return __sync_val_compare_and_swap(at, old, value);                                                   \
    }                                                                                                         \
    UPDATE(bits, store, __atomic_exchange_n) UPDATE(bits, exchange, __atomic_exchange_n)                      \
    UPDATE(bits, fetch_add, __atomic_fetch_add) UPDATE(bits, fetch_sub, __atomic_fetch_sub)                   \
    UPDATE(bits, fetch_and, __atomic_fetch_and) UPDATE(bits, fetch_or, __atomic_fetch_or)                     \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor) UPDATE(bits, fetch_nand, __atomic_fetch_nand)                 \
    EXCHANGE(bits, strong) EXCHANGE(bits, weak)
ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

// And a call of this in each basic block, so that even an empty loop lets the monitor and Ctrl-C in.
void __sanitizer_cov_trace_pc() {
    if (bridge->kernel_thread == __builtin_thread_pointer() && --bridge->countdown < 0) bridge->tick(FRAME);
}

// The linker sends the program's calls of these functions here.
#pragma GCC visibility pop
void *__real_memmove(void *, const void *, size_t);
void *__real_memset(void *, int, size_t);
[[noreturn]] void __real_exit(int);
[[noreturn]] void __real___assert_fail(const char *, const char *, unsigned, const char *);
void __cxa_finalize(void *);
#pragma GCC visibility push(hidden)

void *__wrap_memmove(void *target, const void *source, size_t size) {
    notice(source, size, false);
    notice(target, size, true);
    return __real_memmove(target, source, size);
}
void *__wrap_memcpy(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));

void *__wrap_memset(void *target, int byte, size_t size) {
    notice(target, size, true);
    return __real_memset(target, byte, size);
}

void __wrap_exit(int status) {
    if (bridge != &absent) bridge->leave(status, FRAME);
    __real_exit(status);
}

void __wrap___assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    pyshmem_value text = {PYSHMEM_TEXT, 0, 0, reinterpret_cast<int64_t>(condition), 0, 0, 0}, nothing = {};
    if (pyshmem_in_kernel()) bridge->call("cpp.failed_assert", &text, 1, &nothing, false, FRAME);
    __real___assert_fail(condition, file, line, function);
}

#pragma GCC visibility pop

#ifdef PYSHMEM_PYTHON
// A program is a shared object that can also be executed. It then becomes Python, which loads it again.
int users_main(int, char **, char **) __asm__("main");
__attribute__((section(".interp"), used)) static const char loader[] = PYSHMEM_LOADER;
__attribute__((used)) static const char marker[] = "built by pyshmem c++";

static void become_python(int count, char **arguments) {
    const char **command = static_cast<const char **>(calloc(count + 5, sizeof(char *))), **next = command;
    const char *start[] = {PYSHMEM_PYTHON, "-P", "-m", "pyshmem.cpp", realpath("/proc/self/exe", nullptr)};
    for (const char *word : start) *next++ = word;
    for (int at = 1; at < count; at++) *next++ = arguments[at];
    execv(command[0], const_cast<char **>(command));
    fprintf(stderr, "pyshmem: this program needs the Python that built it, %s: %m\n"
                    "Fix: build it again with `pyshmem c++`\n", command[0]);
    _exit(127);
}
#else
static constexpr int (*users_main)(int, char **, char **) = nullptr;
#endif

const pyshmem_module *pyshmem_this_module() {
    static pyshmem_module module = {PYSHMEM_ABI_VERSION, nullptr, users_main, [] { __cxa_finalize(__dso_handle); },
                                    __start_pyshmem_outlines, __stop_pyshmem_outlines};
    module.kernels = pyshmem_kernels;
    return &module;
}

__attribute__((constructor(101))) static void connect([[maybe_unused]] int count, [[maybe_unused]] char **arguments) {
#ifdef PYSHMEM_PYTHON
    if (getauxval(AT_PHDR) - reinterpret_cast<uintptr_t>(__ehdr_start) < 4096) become_python(count, arguments);
#endif
    auto find = reinterpret_cast<pyshmem_bridge *(*)(int)>(dlsym(RTLD_DEFAULT, "pyshmem_bridge_of_version"));
    if (pyshmem_bridge *found = find ? find(PYSHMEM_ABI_VERSION) : nullptr) bridge = found;
}
}
