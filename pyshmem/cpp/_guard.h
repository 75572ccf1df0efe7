// Running the user's C++ so that an error, a crash or exit() comes back to Python.
//
// While that code runs, its thread's `guarded` is set. A kernel holds the GIL, and the host does not. Cores are
// greenlets on one C stack, so a guard lives on the heap, and keeps a copy of the return addresses.
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "include/pyshmem/abi.h"

enum { RETURNED, FAILED, CRASHED, EXITED };
enum { DEEPEST = 32, BLOCKS_PER_TICK = 1 << 16, SIGNAL_STACK_BYTES = 1 << 16, CLEARED_BYTES = 1 << 14 };

typedef void (*work_t)(const void *);

typedef struct {
    jmp_buf back;
    void *owner;  // a NativeStack
    char *stack_top;
    int is_kernel, is_unsettled, status, signal, depth;
    int calls_to_follow;  // after each of which `state` is a digest of all that the core holds
    uint64_t state;
    pid_t process;
    void *fault;
    void *returns[DEEPEST];
} guard_t;

// _bridge.pyx has these. Those of a kernel return whether they have failed. Their frames stay out of `digest_state`.
static __attribute__((noinline)) int kernel_call(void *owner, const char *, const pyshmem_value *, int, pyshmem_value *);
static __attribute__((noinline)) int kernel_access(void *owner, size_t address, size_t size, int is_store);
static __attribute__((noinline)) int kernel_settle(void *owner);
static __attribute__((noinline)) int kernel_tick(void *owner);
static int host_call(const char *, const pyshmem_value *, int, pyshmem_value *, int has_status, void **, int);

static pyshmem_bridge bridge;
static __thread guard_t *guarded;

static inline void resume(guard_t *guard) {
    guarded = guard;
    if (guard->is_kernel) {
        bridge.stack_top = guard->stack_top;
        bridge.kernel_thread = __builtin_thread_pointer();
        if (guard->is_unsettled) bridge.countdown = 0;
    }
}

// A raw access happens after its hook has returned, so the bridge looks at its outcome on the next occasion.
static inline guard_t *suspend_kernel(void *frame) {
    guard_t *guard = guarded;
    guarded = NULL, bridge.kernel_thread = NULL;
    if (guard->is_unsettled && kernel_settle(guard->owner)) _longjmp(guard->back, FAILED);
    if (frame) {
        int depth = 0;
        for (void **link = frame; depth < DEEPEST; link = link[0]) {
            guard->returns[depth++] = link[1];
            if ((void **)link[0] <= link || (char *)link[0] >= guard->stack_top) break;
        }
        guard->depth = depth;
    }
    return guard;
}

// A core's state is its stack and its registers, which this function puts on the stack.
static __attribute__((noinline)) void digest_state(guard_t *guard) {
    __builtin_unwind_init();
    uint64_t digest = bridge.static_stores, *word = __builtin_alloca(sizeof digest);
    for (*word = 0; (char *)word < guard->stack_top; word++) digest = (digest ^ *word ^ digest >> 29) * 0x9E3779B97F4A7C15;
    guard->state = digest;
}

// What Python leaves below the stack would become the unset bytes of the kernel's next frames.
static __attribute__((noinline)) void clear_below(void) {
    char unused[CLEARED_BYTES];
    explicit_bzero(unused, sizeof unused);
}

static inline void resume_unless(int has_failed, guard_t *guard) {
    if (has_failed) _longjmp(guard->back, FAILED);
    if (guard->calls_to_follow) guard->calls_to_follow--, clear_below(), digest_state(guard), clear_below();
    resume(guard);
}

static int32_t on_call(const char *name, const pyshmem_value *arguments, int32_t count, pyshmem_value *result,
                       int32_t has_status, void *frame) {
    guard_t *guard = guarded;
    if (guard && guard->is_kernel) {
        suspend_kernel(frame);
        resume_unless(kernel_call(guard->owner, name, arguments, count, result), guard);
        return 0;
    }
    if (!Py_IsInitialized()) return 0;  // in a library's destructors
    void *returns[DEEPEST];
    int depth = backtrace(returns, DEEPEST);
    guarded = NULL;
    int status = host_call(name, arguments, count, result, has_status, returns, depth);
    guarded = guard;
    return status;
}

static void on_access(const void *address, size_t size, int32_t is_store, void *frame) {
    guard_t *guard = suspend_kernel(frame);
    resume_unless(kernel_access(guard->owner, (size_t)address, size, is_store), guard);
}

static void on_tick(void *frame) {
    guard_t *guard = suspend_kernel(frame);
    bridge.countdown = BLOCKS_PER_TICK;
    if (kernel_tick(guard->owner)) _longjmp(guard->back, FAILED);
    if (guard->calls_to_follow) clear_below();
    resume(guard);
}

static void on_leave(int32_t status, void *frame) {
    guard_t *guard = guarded;
    if (guard && guard->is_kernel) suspend_kernel(frame);
    if (guard && (guard->is_kernel || guard->process == getpid())) {
        guard->status = status;
        _longjmp(guard->back, EXITED);
    }
    pyshmem_value given = {.kind = PYSHMEM_SIGNED, .a = status}, nothing = {0};
    if (!guard) on_call("cpp.exit_from_thread", &given, 1, &nothing, 0, frame);
}

static pyshmem_bridge bridge = {.call = on_call, .access = on_access, .tick = on_tick, .leave = on_leave};

__attribute__((visibility("default"))) pyshmem_bridge *pyshmem_bridge_of_version(int version) {
    return version == PYSHMEM_ABI_VERSION ? &bridge : NULL;
}

// Crashes

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
static struct sigaction earlier[NSIG];

static void on_crash(int number, siginfo_t *about, void *context) {
    guard_t *guard = guarded;
    if (!guard || (!guard->is_kernel && guard->process != getpid())) {  // it is not ours to report
        sigaction(number, &earlier[number], NULL);
        if (about->si_code <= 0 || number == SIGTRAP) raise(number);  // a fault comes again by itself
        return;
    }
    guard->signal = number, guard->fault = about->si_addr;
    guard->depth = backtrace(guard->returns, DEEPEST);
#if defined(__x86_64__)
    char *place = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    char *place = (char *)((ucontext_t *)context)->uc_mcontext.pc;
#else
    char *place = NULL;
#endif
    for (int at = 0; at < guard->depth; at++)
        if (guard->returns[at] == place) guard->returns[at] = place + 1;  // as if it were a return address
    _longjmp(guard->back, CRASHED);
}

// MPI and pytest install handlers of their own, at times that we do not choose.
static void catch_crashes(void) {
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    if (action.sa_sigaction == on_crash) return;
    void *unused;
    backtrace(&unused, 1);  // it loads a library the first time, which a handler must not
    action = (struct sigaction){.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t at = 0; at < sizeof CRASHES / sizeof *CRASHES; at++) {
        struct sigaction before;
        sigaction(CRASHES[at], &action, &before);
        if (before.sa_sigaction != on_crash) earlier[CRASHES[at]] = before;
    }
}

// A handler needs it after an overflow of the stack.
static void make_signal_stack(void) {
    static __thread int has_one;
    stack_t stack;
    if (!has_one && sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
        sigaltstack(&stack, NULL);
    }
    has_one = 1;
}

static __attribute__((noinline)) int run_guarded(guard_t *guard, work_t work, const void *argument) {
    make_signal_stack();
    guard->stack_top = __builtin_frame_address(0);
    if (!guard->is_kernel) guard->process = getpid();
    int outcome = _setjmp(guard->back);
    if (outcome == RETURNED) {
        resume(guard);
        work(argument);
        if (guard->is_kernel) suspend_kernel(NULL);
    }
    guarded = NULL;
    if (guard->is_kernel) bridge.kernel_thread = NULL;
    return outcome;
}
