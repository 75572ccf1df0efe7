/* Copying one source to several targets, past the cache when the data would not fit in it. */
#pragma once
#include <stdint.h>
#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define CACHED_BYTES ((size_t)16 << 20) /* written by one collective, on all PEs together */
#define CACHED_MOVE_BYTES ((size_t)12 << 20) /* by one copy, which has only its own CPU's share of the cache */
#define SPREAD_BLOCK 16384 /* read once, then written to every target from the cache */

static inline int outgrows_cache(size_t nbytes) { return nbytes >= CACHED_BYTES; }

#if defined(__x86_64__)
/* Whole lines, to an aligned target. The CPU's own prefetching stops at the end of each page. */
__attribute__((target("avx"))) static inline void stream_lines(char *target, const char *source, size_t nbytes) {
    for (size_t at = 0; at < nbytes; at += 64) {
        __builtin_prefetch((const void *)((uintptr_t)source + at + 4096));
        __m256i low = _mm256_loadu_si256((const void *)(source + at));
        __m256i high = _mm256_loadu_si256((const void *)(source + at + 32));
        _mm256_stream_si256((void *)(target + at), low);
        _mm256_stream_si256((void *)(target + at + 32), high);
    }
}
#endif

/* An ordinary store first reads its cache line from memory; a streaming store does not. */
static inline void stream_copy(char *target, const char *source, size_t nbytes) {
    size_t at = 0;
#if defined(__x86_64__)
    if (nbytes >= 128 && __builtin_cpu_supports("avx")) {
        size_t head = -(uintptr_t)target % 64, lines = (nbytes - head) / 64 * 64;
        memcpy(target, source, head);
        stream_lines(target + head, source + head, lines);
        at = head + lines;
    }
#endif
    memcpy(target + at, source + at, nbytes - at);
}

/* Streaming stores are not ordered with the flag that follows them. */
static inline void end_streaming(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

static inline void spread(char **targets, int m, const char *source, size_t nbytes, int streaming) {
    size_t block = m > 1 ? SPREAD_BLOCK : nbytes;
    for (size_t at = 0; at < nbytes; at += block)
        for (int target = 0; target < m; target++) {
            size_t bytes = nbytes - at < block ? nbytes - at : block;
            if (targets[target] == source) continue;
            if (streaming) stream_copy(targets[target] + at, source + at, bytes);
            else memcpy(targets[target] + at, source + at, bytes);
        }
    if (streaming) end_streaming();
}

/* As memmove. */
static inline void move_long(char *target, const char *source, size_t nbytes) {
    int apart = target + nbytes <= source || source + nbytes <= target;
    if (apart && nbytes >= CACHED_MOVE_BYTES) spread(&target, 1, source, nbytes, 1);
    else memmove(target, source, nbytes);
}
