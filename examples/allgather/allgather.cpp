// Allgather in C++. Run it with `pyshmem run -n 4 --check allgather.cpp {n_pes} {pe}`.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "shmem.h"

constexpr int COUNT = 16;          // elements that each PE contributes
constexpr int SIGNAL_STRIDE = 16;  // int32 words: each sender's signal has a 64-byte line to itself

// Put `mine` in this PE's block on every PE, then wait for every PE's block.
extern "C" __global__ __vector__ void allgather(__gm__ int32_t *blocks, __gm__ int32_t *mine, __gm__ int32_t *signals, int count) {
    int me = aclshmem_my_pe(), n_pes = aclshmem_n_pes();
    for (int pe = 0; pe < n_pes; pe++) {
        aclshmem_int32_put_nbi(blocks + me * count, mine, count, pe);
        aclshmem_quiet();  // the signal must not overtake the block
        aclshmemx_signal_op(signals + me * SIGNAL_STRIDE, 1, ACLSHMEM_SIGNAL_SET, pe);
    }
    for (int pe = 0; pe < n_pes; pe++) aclshmem_signal_wait_until(signals + pe * SIGNAL_STRIDE, ACLSHMEM_CMP_EQ, 1);
}

static void check(int status) {
    if (status != 0) exit(1);  // pyshmem has printed the cause
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: allgather N_PES PE\n"), 2;
    int n_pes = atoi(argv[1]), me = atoi(argv[2]);

    aclrtStream stream;
    check(aclInit(nullptr));
    check(aclrtSetDevice(me));
    check(aclrtCreateStream(&stream));
    aclshmemx_init_attr_t attributes = {me, n_pes, "tcp://127.0.0.1:8765", 16 << 20};
    check(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes));

    // Every PE makes these calls, and gets its own copy. They return when every PE's copy is filled with zeros.
    auto *blocks = (int32_t *)aclshmem_calloc(n_pes * COUNT, sizeof(int32_t));
    auto *signals = (int32_t *)aclshmem_calloc(n_pes * SIGNAL_STRIDE, sizeof(int32_t));

    std::vector<int32_t> input(COUNT, me + 10), output(n_pes * COUNT);
    size_t block_bytes = COUNT * sizeof(int32_t), all_bytes = n_pes * block_bytes;
    int32_t *mine;
    check(aclrtMalloc((void **)&mine, block_bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(mine, block_bytes, input.data(), block_bytes, ACL_MEMCPY_HOST_TO_DEVICE));

    allgather<<<1, nullptr, stream>>>(blocks, mine, signals, COUNT);
    check(aclrtSynchronizeStream(stream));

    check(aclrtMemcpy(output.data(), all_bytes, blocks, all_bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    for (int at = 0; at < n_pes * COUNT; at++) {
        if (output[at] != at / COUNT + 10) return fprintf(stderr, "PE %d: element %d is %d\n", me, at, output[at]), 1;
    }

    check(aclrtFree(mine));
    aclshmem_free(signals);
    aclshmem_free(blocks);
    check(aclshmem_finalize());
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(me));
    check(aclFinalize());
    if (me == 0) printf("[SUCCESS] Result Correct!\n");
    return 0;
}
