// The twin of the kernel in vector_add.py.
#include "kernel_operator.h"

using namespace AscendC;

class QueueAdd {
public:
    __aicore__ inline QueueAdd(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) : tile_(tile) {
        uint32_t first = GetBlockIdx() * tiles * tile;
        x_.SetGlobalBuffer((__gm__ float *)x + first);
        y_.SetGlobalBuffer((__gm__ float *)y + first);
        z_.SetGlobalBuffer((__gm__ float *)z + first);
        pipe_.InitBuffer(xs_, 2, tile * sizeof(float));
        pipe_.InitBuffer(ys_, 2, tile * sizeof(float));
        pipe_.InitBuffer(zs_, 2, tile * sizeof(float));
    }

    __aicore__ inline void CopyIn(uint32_t step) {
        LocalTensor<float> x = xs_.AllocTensor<float>(), y = ys_.AllocTensor<float>();
        DataCopy(x, x_[step * tile_], tile_);
        DataCopy(y, y_[step * tile_], tile_);
        xs_.EnQue(x);
        ys_.EnQue(y);
    }

    __aicore__ inline void Compute() {
        LocalTensor<float> x = xs_.DeQue<float>(), y = ys_.DeQue<float>(), z = zs_.AllocTensor<float>();
        Add(z, x, y, tile_);
        zs_.EnQue(z);
        xs_.FreeTensor(x);
        ys_.FreeTensor(y);
    }

    __aicore__ inline void CopyOut(uint32_t step) {
        LocalTensor<float> z = zs_.DeQue<float>();
        DataCopy(z_[step * tile_], z, tile_);
        zs_.FreeTensor(z);
    }

private:
    TPipe pipe_;
    TQue<QuePosition::VECIN, 2> xs_, ys_;
    TQue<QuePosition::VECOUT, 2> zs_;
    GlobalTensor<float> x_, y_, z_;
    uint32_t tile_;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) {
    QueueAdd add(x, y, z, tiles, tile);
    for (uint32_t step = 0; step < tiles; step++) {
        add.CopyIn(step);
        add.Compute();
        add.CopyOut(step);
    }
}
