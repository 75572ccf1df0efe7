/* Waiting and waking between processes: spin, then yield, then sleep on a futex. */
#pragma once
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pyshmem needs a little-endian CPU, as the NPU is"
#endif

#define SPIN_NS 2000     /* how long to spin, when every PE has a CPU; short, as two may still share one */
#define YIELD_NS 1000000 /* how long to yield before sleeping */

static inline int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline void full_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

/* One step of a busy wait that began at `since`. Returns 0 when it is time to sleep instead. */
static inline int linger(int64_t since, int crowded) {
    int64_t waited = now_ns() - since;
    if (waited > YIELD_NS) return 0;
    if (crowded || waited > SPIN_NS) sched_yield();
    else cpu_relax();
    return 1;
}

/* A sleeper arms the bell, checks its condition, then sleeps. A writer stores, then rings.
   Ringing disarms the bell, so a burst of writes costs one system call. */
typedef struct { uint32_t rings, armed; } bell_t;

static inline uint32_t bell_arm(bell_t *bell) {
    uint32_t seen = __atomic_load_n(&bell->rings, __ATOMIC_SEQ_CST);
    __atomic_store_n(&bell->armed, 1, __ATOMIC_SEQ_CST);
    full_fence();
    return seen;
}

static inline void bell_sleep(bell_t *bell, uint32_t seen, double seconds) {
    struct timespec limit = {(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)};
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT, seen, &limit, NULL, 0);
}

static inline void bell_ring(bell_t *bell) {
    full_fence();
    if (__atomic_load_n(&bell->armed, __ATOMIC_RELAXED) && __atomic_exchange_n(&bell->armed, 0, __ATOMIC_SEQ_CST)) {
        __atomic_fetch_add(&bell->rings, 1, __ATOMIC_SEQ_CST);
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    }
}

static inline uint64_t load_acquire(const uint64_t *word) { return __atomic_load_n(word, __ATOMIC_ACQUIRE); }
static inline void store_release(uint64_t *word, uint64_t value) { __atomic_store_n(word, value, __ATOMIC_RELEASE); }
