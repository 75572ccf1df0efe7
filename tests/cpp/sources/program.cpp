// A host program that fails as it is told to. Its kernel is in another file.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "shmem.h"

__global__ __vector__ void store_next(__gm__ int32_t *words, int32_t index, int32_t value);

int main(int, char **argv) {
    int n_pes = atoi(argv[1]), me = atoi(argv[2]);
    auto is = [&](const char *mode) { return me == n_pes - 1 && !strcmp(argv[3], mode); };
    aclInit(nullptr);
    aclrtSetDevice(me);
    aclshmemx_init_attr_t attributes = {me, n_pes, "", 16 << 20};
    snprintf(attributes.ip_port, sizeof attributes.ip_port, "tcp://127.0.0.1:%s", getenv("PORT") ?: "8766");
    aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes);
    auto *words = (int32_t *)aclshmem_calloc(16, sizeof(int32_t));

    void *unused;
    if (is("refused")) printf("status %d\n", aclrtMalloc(&unused, 0, ACL_MEM_MALLOC_HUGE_FIRST));
    if (is("crash")) *(volatile int *)8 = 1;  // @host crash
    store_next<<<1, nullptr, nullptr>>>(words, is("overrun") ? 16 : 0, me);
    aclrtSynchronizeDevice();
    if (!is("hang")) aclshmem_barrier_all();  // @host barrier
    else aclshmem_int32_wait_until(words + 8, ACLSHMEM_CMP_EQ, 1);

    int32_t word;
    aclrtMemcpy(&word, sizeof word, words, sizeof word, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("PE %d of %d has %d\n", me, n_pes, word);
    aclshmem_finalize();
    return is("status") ? 3 : 0;
}
