// Each kernel breaks a rule on the line whose comment names it, unless it is `fixed`.
#include "kernel_operator.h"
#include "shmem.h"

using namespace AscendC;

__aicore__ inline LocalTensor<float> Tile(uint32_t address) { return LocalTensor<float>(TPosition::VECCALC, address, 256); }

extern "C" __global__ __vector__ void one_core(__gm__ float *x, bool fixed) {
    GlobalTensor<float> sized, unsized;
    sized.SetGlobalBuffer(x, 16);
    unsized.SetGlobalBuffer(x);
    uint64_t size = (fixed ? sized : unsized)[4].GetSize();  // size-not-given
    DataCopy(Tile(0), sized, fixed ? size : 12);  // partial-block
    SetFlag<HardEvent::MTE2_V>(fixed ? 5 : 7);  // reserved-event-id
    WaitFlag<HardEvent::MTE2_V>(fixed ? 5 : 7);
    ReduceMax(Tile(1024), Tile(0), Tile(fixed ? 3072 : 2048), 256);
    Abs(Tile(1024), Tile(2048), 8);  // scratch-holds-data
    LocalTensor<float> top;
    top.SetAddr({32, 184 * 1024 + 128u * fixed, uint8_t(TPosition::VECCALC)});
    Select(Tile(1024), Tile(0).ReinterpretCast<uint8_t>(), Tile(0), 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    Abs(Tile(1024), top, 8);  // select-scratch
    if (!fixed) CrossCoreSetFlag<0, PIPE_MTE3>(1), CrossCoreWaitFlag(1);  // sync-needs-mix
    SetMaskCount();  // mask-left-on
    if (fixed) SetMaskNorm();
}

struct Args {
    __gm__ float *x;
};

__global__ __vector__ void early(__gm__ float *x) {}

__sk__ __vector__ void early_sk(const Args *args, sk::SkSystemArgs *system) {
    if (*args->x) system->SkInit();
    SetNextTaskStart<PIPE_MTE3, PIPE_FIX, true>();  // early-start-off
}

SK_BIND(early, 2, early_sk);

extern "C" __global__ __vector__ void by_udma(__gm__ float *x, int peer, bool fixed) {
    auto buffer = (__ubuf__ float *)Tile(0).GetPhyAddr();
    if (fixed) aclshmemx_udma_put_nbi<float, PIPE_S>(x + 8, x, buffer, 8, peer);
    else aclshmemx_udma_put_nbi<float, PIPE_MTE3>(x + 8, x, buffer, 8, peer);
    Abs(Tile(1024), Tile(0), 8);  // staging-holds-data
}
