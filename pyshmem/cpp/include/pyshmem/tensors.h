// GlobalTensor and LocalTensor. Each is a few numbers here, and becomes a Python tensor when a call takes it.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/enums.h"

namespace pyshmem {
template <class T> inline constexpr int64_t bits_of = 8 * sizeof(T);
template <> inline constexpr int64_t bits_of<int4b_t> = 4;
[[gnu::used]] PYSHMEM_API void PrintUbMap() { call("cpp.print_ub_map"); }  // for gdb
}  // namespace pyshmem

namespace AscendC {

using ::int4b_t;
constexpr int32_t K_MAX_DIM = 8, K_MAX_SHAPE_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(uint8_t count, const uint32_t dims[], DataFormat format = DataFormat::ND) : ShapeInfo(count, dims, count, dims, format) {}
    ShapeInfo(uint8_t count, const uint32_t dims[], uint8_t originalCount, const uint32_t originalDims[], DataFormat format)
        : shapeDim(count), originalShapeDim(originalCount), dataFormat(format) {
        for (int at = 0; at < count && at < K_MAX_DIM; at++) shape[at] = dims[at];
        for (int at = 0; at < originalCount && at < K_MAX_DIM; at++) originalShape[at] = originalDims[at];
    }
    int64_t Create() const {
        using pyshmem::array;
        return pyshmem::create("asc.ShapeInfo", {array(shape, shapeDim), array(originalShape, originalShapeDim), dataFormat});
    }
    operator pyshmem::Value() const { return pyshmem::object(Create()); }
};

class ShapedTensor {
protected:
    int64_t shape_ = 0;

public:
    void SetShapeInfo(const ShapeInfo &shape) { shape_ = shape.Create(); }
    ShapeInfo GetShapeInfo() const {
        int64_t numbers[3 + 2 * K_MAX_DIM], *next = numbers;
        pyshmem::call("cpp.shape_of", {pyshmem::object(shape_)}, pyshmem::array(numbers, 3 + 2 * K_MAX_DIM));
        ShapeInfo found;
        found.dataFormat = DataFormat(*next++), found.shapeDim = *next++;
        for (uint32_t &extent : found.shape) extent = *next++;
        found.originalShapeDim = *next++;
        for (uint32_t &extent : found.originalShape) extent = *next++;
        return found;
    }
};

template <class T> class GlobalTensor : public ShapedTensor {
    template <class> friend class GlobalTensor;
    const volatile void *origin_ = nullptr;  // it names the allocation, however far an index leads
    int64_t size_ = 0;
    bool lacks_size_ = false;

public:
    using PrimType = T;
    T *address_ = nullptr;

    PYSHMEM_API GlobalTensor() {}
    PYSHMEM_API void SetGlobalBuffer(T *buffer, uint64_t size) { origin_ = address_ = buffer, size_ = size, lacks_size_ = false; }
    PYSHMEM_API void SetGlobalBuffer(T *buffer) { SetGlobalBuffer(buffer, 0), lacks_size_ = true; }
    PYSHMEM_API GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor view = *this;
        view.address_ = (T *)(uintptr_t(address_) + int64_t(offset) * pyshmem::bits_of<T> / 8);
        return view;
    }
    PYSHMEM_API T &operator()(uint64_t offset) const { return address_[offset]; }
    PYSHMEM_API T *GetPhyAddr(uint64_t offset = 0) const { return (*this)[offset].address_; }
    PYSHMEM_API uint64_t GetSize() const {
        if (lacks_size_) return pyshmem::ask<uint64_t>("asc.GlobalTensor.get_size", {*this});  // it warns
        return size_;
    }
    PYSHMEM_API T GetValue(int64_t offset) const { return pyshmem::ask<std::remove_cv_t<T>>("asc.GlobalTensor.get_value", {*this, offset}); }
    PYSHMEM_API void SetValue(int64_t offset, T value) const { pyshmem::call("asc.GlobalTensor.set_value", {*this, offset, value}); }
    [[gnu::used]] PYSHMEM_API void Show() const { pyshmem::call("cpp.show", {*this}); }  // for gdb
    template <CacheRwMode access = CacheRwMode::RW> PYSHMEM_API void SetL2CacheHint(CacheMode mode) {
        pyshmem::call("asc.GlobalTensor.set_l2_cache_hint", {*this, mode, access});
    }
    template <class U> PYSHMEM_API GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> view;
        view.origin_ = origin_, view.address_ = (U *)address_, view.size_ = size_ * pyshmem::bits_of<T> / pyshmem::bits_of<U>;
        view.lacks_size_ = lacks_size_;
        return view;
    }
    PYSHMEM_API operator pyshmem::Value() const {
        constexpr int16_t dtype = pyshmem::dtype_of<T>();
        pyshmem::Value value(PYSHMEM_GLOBAL, dtype, int64_t(address_), origin_ ? int64_t(origin_) : int64_t(address_));
        value.c = size_, value.shape = shape_;
        return value;
    }
};

// Some kernels fill this in by themselves, to lay a tensor over memory that no TPipe has given out.
struct TBuffAddr {
    int64_t dataLen = 0;
    uint64_t bufferAddr = 0;
    uint8_t logicPos = 0;
};

// What tensors of all element types share.
class LocalBytes : public ShapedTensor {
protected:
    int64_t buffer_ = 0;
    uint64_t known_ = 0;  // `buffer_` counts only while the kernel leaves this address in `address_`

    PYSHMEM_HOT pyshmem::Value As(int16_t dtype) const {
        pyshmem::Value value(PYSHMEM_LOCAL, dtype, address_.bufferAddr == known_ ? buffer_ : 0, address_.bufferAddr);
        value.c = address_.dataLen, value.position = address_.logicPos, value.shape = shape_;
        return value;
    }
    PYSHMEM_API void Advance(int64_t bytes) { address_.bufferAddr += bytes, known_ += bytes, address_.dataLen -= bytes; }

public:
    TBuffAddr address_;

    PYSHMEM_HOT void TakeResult(const char *name, pyshmem::Values values) {
        pyshmem::Value found = pyshmem::call(name, values, {PYSHMEM_LOCAL});
        buffer_ = found.a, address_.bufferAddr = known_ = found.b, address_.dataLen = found.c, address_.logicPos = found.position;
    }
    PYSHMEM_API int32_t GetPosition() const { return address_.logicPos; }
    PYSHMEM_API uint32_t GetLength() const { return address_.dataLen < 0 ? 0 : address_.dataLen; }
    PYSHMEM_API void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
    PYSHMEM_API void SetAddr(const TBuffAddr &address) { address_ = address, buffer_ = 0; }
    PYSHMEM_API int32_t GetUserTag() const { return pyshmem::ask<int32_t>("asc.LocalTensor.get_user_tag", {As(0)}); }
    PYSHMEM_API void SetUserTag(int32_t tag) { pyshmem::call("asc.LocalTensor.set_user_tag", {As(0), tag}); }
};

template <class T> class LocalTensor : public LocalBytes {
public:
    using PrimType = T;

    PYSHMEM_API LocalTensor() {}
    PYSHMEM_API LocalTensor(TPosition position, uint32_t address, uint32_t size) {
        TakeResult("asc.LocalTensor", {pyshmem::dtype<T>(), position, address, pyshmem::bits_of<T> < 8 ? (size + 1) / 2 : size});
    }
    PYSHMEM_API static LocalTensor From(const char *name, pyshmem::Values values) {
        LocalTensor tensor;
        tensor.TakeResult(name, values);
        return tensor;
    }
    PYSHMEM_API LocalTensor operator[](int64_t offset) const {
        LocalTensor view = *this;
        view.Advance(offset * pyshmem::bits_of<T> / 8);
        return view;
    }
    PYSHMEM_API T &operator()(int64_t offset) const { return pyshmem::in_ub<T *>(GetPhyAddr())[offset]; }
    PYSHMEM_API uint64_t GetPhyAddr(int64_t offset = 0) const { return pyshmem::ask<uint64_t>("asc.LocalTensor.get_phy_addr", {(*this)[offset]}); }
    PYSHMEM_API uint32_t GetSize() const { return GetLength() * 8 / pyshmem::bits_of<T>; }
    PYSHMEM_API void SetSize(uint32_t size) { address_.dataLen = size * pyshmem::bits_of<T> / 8; }
    PYSHMEM_API T GetValue(int64_t index) const { return pyshmem::ask<T>("asc.LocalTensor.get_value", {*this, index}); }
    template <class U> PYSHMEM_API void SetValue(int64_t index, U value) const { pyshmem::call("asc.LocalTensor.set_value", {*this, index, T(value)}); }
    template <class U> PYSHMEM_API LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> view;
        static_cast<LocalBytes &>(view) = *this;
        return view;
    }
    template <class U> PYSHMEM_API void SetAddrWithOffset(const LocalTensor<U> &source, uint32_t offset) { static_cast<LocalBytes &>(*this) = source[offset]; }
    PYSHMEM_API void InitBuffer(uint32_t address, uint32_t size) { *this = LocalTensor(TPosition(address_.logicPos), address, size); }
    PYSHMEM_API void Print(uint32_t count) const { pyshmem::call("asc.LocalTensor.print", {*this, count}); }
    PYSHMEM_API void Print() const { Print(GetSize()); }
    [[gnu::used]] PYSHMEM_API void Show() const { pyshmem::call("cpp.show", {*this}); }  // for gdb
    PYSHMEM_HOT operator pyshmem::Value() const {
        constexpr int16_t dtype = pyshmem::dtype_of<T>();
        return As(dtype);
    }
};

template <class T> class TensorDesc {
    friend class ListTensorDesc;
    int64_t handle_ = pyshmem::create("asc.TensorDesc", {pyshmem::dtype<T>()});

public:
    void SetShapeAddr(uint64_t *) {}
    uint64_t GetDim() const { return pyshmem::ask<uint64_t>("asc.TensorDesc.get_dim", {pyshmem::object(handle_)}); }
    uint64_t GetIndex() const { return pyshmem::ask<uint64_t>("asc.TensorDesc.get_index", {pyshmem::object(handle_)}); }
    uint64_t GetShape(uint32_t axis) const { return pyshmem::ask<uint64_t>("asc.TensorDesc.get_shape", {pyshmem::object(handle_), axis}); }
    T *GetDataPtr() const { return pyshmem::ask<T *>("asc.TensorDesc.get_data_ptr", {pyshmem::object(handle_)}); }
    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint64_t axis = GetDim(); axis--;) size *= GetShape(axis);
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(GetDataPtr(), size);
        return tensor;
    }
};

class ListTensorDesc {
    int64_t handle_ = pyshmem::create("asc.ListTensorDesc");

public:
    ListTensorDesc() = default;
    ListTensorDesc(void *data, uint32_t length = UINT32_MAX, uint32_t count = UINT32_MAX) { Init(data, length, count); }
    void Init(void *data, uint32_t length = UINT32_MAX, uint32_t count = UINT32_MAX) {
        pyshmem::call("asc.ListTensorDesc.init", {pyshmem::object(handle_), data, length, count});
    }
    uint32_t GetSize() const { return pyshmem::ask<uint32_t>("asc.ListTensorDesc.get_size", {pyshmem::object(handle_)}); }
    template <class T> T *GetDataPtr(uint32_t index) const {
        return pyshmem::ask<T *>("asc.ListTensorDesc.get_data_ptr", {pyshmem::object(handle_), index, pyshmem::dtype<T>()});
    }
    template <class T> void GetDesc(TensorDesc<T> &desc, uint32_t index) const {
        pyshmem::call("asc.ListTensorDesc.get_desc", {pyshmem::object(handle_), pyshmem::object(desc.handle_), index});
    }
};

}  // namespace AscendC
