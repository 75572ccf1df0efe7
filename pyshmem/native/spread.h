/* Copying one source to several targets, past the cache when the data would not fit in it. */
#pragma once
#include <stdint.h>
#include <string.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#define CACHED_BYTES ((size_t)8 << 20) /* written by one call, on all PEs together */
#define SPREAD_BLOCK 16384 /* read once, then written to every target from the cache */

static inline int outgrows_cache(size_t nbytes) { return nbytes >= CACHED_BYTES; }

/* An ordinary store first reads its cache line from memory; a streaming store does not. */
static inline void stream_copy(char *target, const char *source, size_t nbytes) {
#if defined(__x86_64__)
    size_t at = -(uintptr_t)target % 64 < nbytes ? -(uintptr_t)target % 64 : nbytes;
    memcpy(target, source, at);
    for (; at + 64 <= nbytes; at += 64)
        for (int part = 0; part < 64; part += 16)
            _mm_stream_si128((void *)(target + at + part), _mm_loadu_si128((const void *)(source + at + part)));
    memcpy(target + at, source + at, nbytes - at);
#else
    memcpy(target, source, nbytes);
#endif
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
    if (apart && outgrows_cache(nbytes)) spread(&target, 1, source, nbytes, 1);
    else memmove(target, source, nbytes);
}
