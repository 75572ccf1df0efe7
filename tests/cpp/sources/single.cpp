// Kernels for one PE. They share a file, because every file costs a compilation.
#include "kernel_operator.h"

using namespace AscendC;

template <class T> __aicore__ inline GlobalTensor<T> Global(__gm__ T *address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

template <HardEvent event> __aicore__ inline void Sync() {
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

__global__ __vector__ void quantise(__gm__ int32_t *out, __gm__ float *x, int32_t lanes, bool shows) {
    LocalTensor<float> row(TPosition::VECCALC, 0, 64), magnitudes(TPosition::VECCALC, 256, 64);
    DataCopy(row, Global(x), 64);
    Sync<HardEvent::MTE2_V>();
    Abs(magnitudes, row, lanes);
    if (shows) magnitudes.Show(), pyshmem::PrintUbMap();  // @quantise looks
    ReduceMax(magnitudes, magnitudes, magnitudes, 64);  // @quantise reduces
    Muls(row, row, 127.0f / magnitudes(0), 64);  // @quantise scales
    Cast(row.ReinterpretCast<int32_t>(), row, RoundMode::CAST_RINT, 64);  // @quantise casts
    Sync<HardEvent::V_MTE3>();
    DataCopy(Global(out), row.ReinterpretCast<int32_t>(), 64);
}

// Twins of the Python kernels in test_twins.py

template <class T> class QueueAdd {
public:
    __aicore__ inline QueueAdd(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) : tile_(tile) {
        uint32_t first = GetBlockIdx() * tiles * tile;
        x_.SetGlobalBuffer((__gm__ T *)x + first);
        y_.SetGlobalBuffer((__gm__ T *)y + first);
        z_.SetGlobalBuffer((__gm__ T *)z + first);
        pipe_.InitBuffer(xs_, 2, tile * sizeof(T));
        pipe_.InitBuffer(ys_, 2, tile * sizeof(T));
        pipe_.InitBuffer(zs_, 2, tile * sizeof(T));
    }

    __aicore__ inline void Step(uint32_t step) {
        LocalTensor<T> x = xs_.AllocTensor<T>(), y = ys_.AllocTensor<T>();
        DataCopy(x, x_[step * tile_], tile_);  // @copy in
        DataCopy(y, y_[step * tile_], tile_);
        xs_.EnQue(x);
        ys_.EnQue(y);
        x = xs_.DeQue<T>(), y = ys_.DeQue<T>();
        LocalTensor<T> z = zs_.AllocTensor<T>();
        Add(z, x, y, tile_);
        zs_.EnQue(z);
        xs_.FreeTensor(x);
        ys_.FreeTensor(y);
        z = zs_.DeQue<T>();
        DataCopy(z_[step * tile_], z, tile_);
        zs_.FreeTensor(z);
    }

private:
    TPipe pipe_;
    TQue<QuePosition::VECIN, 2> xs_, ys_;
    TQue<QuePosition::VECOUT, 2> zs_;
    GlobalTensor<T> x_, y_, z_;
    uint32_t tile_;
};

template <class T> __global__ __vector__ void queue_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) {
    QueueAdd<T> add(x, y, z, tiles, tile);
    for (uint32_t step = 0; step < tiles; step++) add.Step(step);  // @step
}

extern "C" __global__ __aicore__ void add_floats(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) {
    queue_add<float>(x, y, z, tiles, tile);
}

__global__ __aicore__ void add_halves(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tiles, uint32_t tile) {
    queue_add<half>(x, y, z, tiles, tile);
}

__global__ __vector__ void vector_mix(__gm__ float *x, __gm__ half *y) {
    LocalTensor<float> a(TPosition::VECCALC, 0, 128), b(TPosition::VECCALC, 512, 128), c(TPosition::VECCALC, 1024, 128);
    LocalTensor<uint8_t> bits(TPosition::VECCALC, 1536, 32);
    LocalTensor<half> out(TPosition::VECCALC, 2048, 128);
    Duplicate(a, 0.5f, 128);
    Sync<HardEvent::V_MTE2>();
    DataCopyPad(a, Global(x), {1, 100 * sizeof(float), 0, 0, 0}, {true, 0, 4, 2.0f});
    Sync<HardEvent::MTE2_V>();
    Tanh(b, a, 128);
    uint64_t odd[2] = {0xAAAAAAAAAAAAAAAA, 0};
    Muls(b, b, 3, odd, 2, {1, 1, 8, 8});
    CompareScalar(bits, a, 1.0f, CMPMODE::GT, 128);
    Select(c, bits, b, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    ReduceSum(b, c, a, 128);
    Adds(c, c, b.GetValue(0), 128);
    Cast(out, c, RoundMode::CAST_RINT, 128);
    Sync<HardEvent::V_MTE3>();
    DataCopy(Global(y), out, {1, 8, 0, 0});
}

// It has no kernel type: the cube and vector calls that it reaches make it a mix kernel.
__aicore__ inline void Multiply(__gm__ half *a, __gm__ half *b, __gm__ float *c) {
    LocalTensor<half> a1(TPosition::A1, 0, 256), b1(TPosition::B1, 512, 256), a2(TPosition::A2, 0, 256), b2(TPosition::B2, 0, 256);
    LocalTensor<float> sums(TPosition::CO1, 0, 256);
    DataCopy(a1, Global(a), Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});
    DataCopy(b1, Global(b), Nd2NzParams{1, 16, 16, 0, 16, 16, 1, 0});
    Sync<HardEvent::MTE2_MTE1>();
    LoadData2DParams load;
    load.repeatTimes = 1;
    LoadData(a2, a1, load);
    load.ifTranspose = true;
    LoadData(b2, b1, load);
    Sync<HardEvent::MTE1_M>();
    Mmad(sums, a2, b2, {16, 16, 16, 0, false, true});
    Sync<HardEvent::M_FIX>();
    Fixpipe(Global(c), sums, FixpipeParamsV220(16, 16, 16, 16, false));
}

__global__ __aicore__ void matmul_relu(__gm__ half *a, __gm__ half *b, __gm__ float *c) {
    if ASCEND_IS_AIC {
        Multiply(a, b, c);
        CrossCoreSetFlag<2, PIPE_FIX>(3);
    }
    if constexpr (g_coreType == AIV) {
        LocalTensor<float> rows(TPosition::VECCALC, 0, 128);
        GlobalTensor<float> own = Global(c)[GetSubBlockIdx() * 128];
        CrossCoreWaitFlag(3);
        DataCopy(rows, own, 128);
        Sync<HardEvent::MTE2_V>();
        Relu(rows, rows, 128);
        Sync<HardEvent::V_MTE3>();
        DataCopy(own, rows, 128);
    }
}

__global__ __vector__ void double_it(__gm__ float *x, bool is_ordered) {
    LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    DataCopy(tile, Global(x), 64);  // @unordered copy
    if (is_ordered) Sync<HardEvent::MTE2_V>();
    Adds(tile, tile, 1.0f, 64);  // @unordered add
    Sync<HardEvent::V_MTE3>();
    DataCopy(Global(x), tile, 64);
}

// Arguments

enum class Mode : uint8_t { PLAIN, NEGATED };
struct Tiling {
    int16_t small;
    float scale;
    uint64_t large;
};

__global__ __vector__ void echo(__gm__ double *out, int8_t a, uint64_t b, half c, bfloat16_t d, double e, bool f, Mode g,
                                Tiling by_value, const __gm__ Tiling *in_memory, GM_ADDR /* unused */, __gm__ int *absent = nullptr) {
    by_value.small += 1;  // each core has its own copy
    double values[] = {double(a), double(b), c, d, e, double(f), double(g), double(by_value.small), by_value.scale,
                       double(in_memory->large), double(absent == nullptr)};
    for (int at = 0; at < 11; at++) out[block_idx * 16 + at] = values[at];
}

namespace shapes {
template <class T, int value> __global__ __vector__ void fill(__gm__ T *out) { out[0] = value; }
}  // namespace shapes

__global__ __vector__ void narrow(__gm__ double *wide, __gm__ half *halves, __gm__ bfloat16_t *brains, __gm__ float *back, int count) {
    for (int at = 0; at < count; at++) {
        halves[at] = wide[at];
        brains[at] = float(wide[at]);
        back[at] = halves[at];
    }
}

// Raw pointers

__global__ __vector__ void store_at(__gm__ int32_t *words, int64_t index) {
    words[index] = 7;  // @raw store
}

__global__ __vector__ void all_store(__gm__ int32_t *words, int stride) {
    words[GetBlockIdx() * stride] = 1;  // @racy store
}

__global__ __vector__ void all_store_excused(__gm__ int32_t *words) {
    words[0] = 1;  // pyshmem: ignore[race]
}

__global__ __aicore__ void through_ub(__gm__ int32_t *out, int index) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 32);
    LocalTensor<int32_t> tensor = buffer.Get<int32_t>();
    __ubuf__ int32_t *words = (__ubuf__ int32_t *)tensor.GetPhyAddr();
    for (int at = 0; at < 8; at++) words[at] = GetBlockIdx() * 10 + at;
    SyncAll();
    words[index] = -1;  // @ub store
    Sync<HardEvent::S_MTE3>();
    DataCopy(Global(out)[GetBlockIdx() * 8], tensor, 8);
}

__global__ __vector__ void made_up_address(__gm__ int32_t *out) {
    auto *words = reinterpret_cast<__ubuf__ int32_t *>(uint64_t(64));
    for (int at = 0; at < 8; at++) words[at] = at * at;
    LocalTensor<int32_t> tensor;
    tensor.address_.logicPos = static_cast<uint8_t>(TPosition::VECOUT);
    tensor.address_.bufferAddr = reinterpret_cast<uint64_t>(words);
    Sync<HardEvent::S_MTE3>();
    DataCopy(Global(out), tensor, 8);
}

// Failures

__aicore__ int Descend(volatile int depth) { return depth < 0 ? 0 : Descend(depth + 1) + 1; }

__global__ __vector__ void fail(int how, int zero) {
    if (GetBlockIdx() != 1) return;
    if (how == 0) assert(zero == 1);  // @assert
    if (how == 1) zero = how / zero;  // @divide
    if (how == 2) *(__gm__ int *)(uintptr_t)zero = 1;  // @null
    if (how == 3) ascendc_assert(zero == 1, "zero is %d", zero);  // @ascendc_assert
    if (how == 4) Trap();  // @trap
    if (how == 5) Descend(0);
    if (how == 6) *(__gm__ int *)(uintptr_t(1) << 40) = 1;  // @wild
}

__global__ __aicore__ void some_return_early() {
    if (GetBlockIdx() > 0) SyncAll();  // @barrier
}

__global__ __vector__ void leave_atomics_on() {
    SetAtomicAdd<float>();  // @atomics on
}

__global__ __vector__ void say(__gm__ float *x) {
    printf("core %d has %.1f and %s\n", GetBlockIdx(), half(1.5), "text");
    DumpTensor(Global(x), 5, 2);
}

// SuperKernels

struct ScaleArgs {
    __gm__ float *x;
    alignas(4) int16_t factor;
    alignas(4) int8_t offset;
};
struct PackedArgs {
    __gm__ float *x;
    int16_t factor;
    int8_t offset;
};

__aicore__ inline void Scale(__gm__ float *x, float factor, float offset) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 256);
    LocalTensor<float> tile = buffer.Get<float>();
    DataCopy(tile, Global(x)[GetBlockIdx() * 64], 64);
    Sync<HardEvent::MTE2_V>();
    Muls(tile, tile, factor, 64);
    Adds(tile, tile, offset, 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(Global(x)[GetBlockIdx() * 64], tile, 64);
    pipe.DestroyWithoutPipeAll();
}

__global__ __vector__ void scale(__gm__ float *x, int16_t factor, int8_t offset) { Scale(x, factor, offset); }
__global__ __vector__ void scale_packed(__gm__ float *x, int16_t factor, int8_t offset) { Scale(x, factor, offset); }

// It adds its number of blocks, so that a test can tell that it has run in the kernel's place.
template <uint32_t split> __sk__ __vector__ void scale_sk(const ScaleArgs *args, sk::SkSystemArgs *system) {
    Scale(args->x, args->factor, args->offset + system->skNumBlocks);
}
__sk__ __vector__ void scale_packed_sk(const PackedArgs *args) { Scale(args->x, args->factor, args->offset); }

SK_BIND(scale, 4, scale_sk<0>, scale_sk<1>, scale_sk<2>, scale_sk<3>);
SK_BIND(scale_packed, 4, scale_packed_sk);
