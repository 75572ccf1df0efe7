// TPipe, and what holds local memory. Each object here is a handle of Python's.
#pragma once
#pragma GCC system_header
#include "pyshmem/tensors.h"

namespace pyshmem {
class Handle {
protected:
    int64_t handle_;

public:
    PYSHMEM_API explicit Handle(int64_t handle) : handle_(handle) {}
    PYSHMEM_HOT operator Value() const { return {PYSHMEM_OBJECT, 0, handle_}; }
};
}  // namespace pyshmem

namespace AscendC {

using TEventID = int8_t;

// A queue or a TBuf. A pool of the user's own hands it memory through these two calls.
class Holder : public pyshmem::Handle {
    int64_t count_ = 0;

public:
    using Handle::Handle;
    void InitStartBufHandle(const void *, uint8_t count, uint32_t) { count_ = count; }
    template <class Pool> void InitBufHandle(Pool *pool, uint32_t index, const void *, uint32_t address, uint32_t bytes) {
        if (address != pool->pyshmem_given) pyshmem::call("cpp.not_modelled", {"a pool that does not hand out its bytes in order"});
        if (index == 0) pyshmem::call("cpp.init_in_pool", {pool->pyshmem_pool, *this, count_, bytes});
        pool->pyshmem_given += bytes;
    }
};

class Queue : public Holder {
public:
    using Holder::Holder;
    template <class T> PYSHMEM_API LocalTensor<T> AllocTensor() { return LocalTensor<T>::From("asc.TQueBind.alloc_tensor", {*this, pyshmem::dtype<T>()}); }
    template <class T> PYSHMEM_API void AllocTensor(LocalTensor<T> &tensor) { tensor = AllocTensor<T>(); }
    template <class T> PYSHMEM_API bool EnQue(const LocalTensor<T> &tensor) {
        return pyshmem::call("asc.TQueBind.enque", {*this, tensor}), true;
    }
    template <TPosition from, TPosition to, class T> PYSHMEM_API bool EnQue(const LocalTensor<T> &tensor) {
        return pyshmem::call("asc.TQueBind.enque", {*this, tensor, from, to}), true;
    }
    template <class T> PYSHMEM_API LocalTensor<T> DeQue() { return LocalTensor<T>::From("asc.TQueBind.deque", {*this, pyshmem::dtype<T>()}); }
    template <TPosition from, TPosition to, class T> PYSHMEM_API LocalTensor<T> DeQue() { return DeQue<T>(); }
    template <class T> PYSHMEM_API void DeQue(LocalTensor<T> &tensor) { tensor.TakeResult("cpp.deque_in_place", {*this, tensor}); }
    template <class T> PYSHMEM_API void FreeTensor(const LocalTensor<T> &tensor) { pyshmem::call("asc.TQueBind.free_tensor", {*this, tensor}); }
    PYSHMEM_API void FreeAllEvent() { pyshmem::call("asc.TQueBind.free_all_event", {*this}); }
    PYSHMEM_API bool HasIdleBuffer() { return pyshmem::ask<bool>("asc.TQueBind.has_idle_buffer", {*this}); }
    PYSHMEM_API bool HasTensorInQue() { return pyshmem::ask<bool>("asc.TQueBind.has_tensor_in_que", {*this}); }
    PYSHMEM_API bool VacantInQue() { return pyshmem::ask<bool>("asc.TQueBind.vacant_in_que", {*this}); }
    PYSHMEM_API int32_t GetTensorCountInQue() { return pyshmem::ask<int32_t>("asc.TQueBind.get_tensor_count_in_que", {*this}); }
};

template <TPosition from, TPosition to, int32_t depth, auto mask = 0> struct TQueBind : Queue {
    PYSHMEM_API TQueBind() : Queue(pyshmem::create("asc.TQueBind", {from, to, depth})) {}
};

template <TPosition position, int32_t depth, auto mask = 0> struct TQue : Queue {
    PYSHMEM_API TQue() : Queue(pyshmem::create("asc.TQue", {position, depth})) {}
};

class Buffer : public Holder {
public:
    using Holder::Holder;
    template <class T> PYSHMEM_API LocalTensor<T> Get(uint32_t count = 0) { return LocalTensor<T>::From("asc.TBuf.get", {*this, pyshmem::dtype<T>(), count}); }
    template <class T> PYSHMEM_API LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) {
        return LocalTensor<T>::From("asc.TBuf.get_with_offset", {*this, count, offset, pyshmem::dtype<T>()});
    }
    template <class T> PYSHMEM_API LocalTensor<T> AllocTensor() { return LocalTensor<T>::From("asc.TBuf.alloc_tensor", {*this, pyshmem::dtype<T>()}); }
    template <class T> PYSHMEM_API void FreeTensor(const LocalTensor<T> &tensor) { pyshmem::call("asc.TBuf.free_tensor", {*this, tensor}); }
};

template <TPosition position = TPosition::VECCALC> struct TBuf : Buffer {
    PYSHMEM_API TBuf() : Buffer(pyshmem::create("asc.TBuf", {position})) {}
};

// What TPipe and TBufPool have in common.
class Provider : public pyshmem::Handle {
public:
    using Handle::Handle;
    PYSHMEM_API bool InitBuffer(Queue &queue, int64_t count, int64_t bytes) { return pyshmem::call("asc.TPipe.init_buffer", {*this, queue, count, bytes}), true; }
    PYSHMEM_API bool InitBuffer(Buffer &buffer, int64_t bytes) { return pyshmem::call("asc.TPipe.init_buffer", {*this, buffer, bytes}), true; }
    PYSHMEM_API bool InitBufPool(Provider &pool, int64_t bytes) { return pyshmem::call("asc.TPipe.init_buf_pool", {*this, pool, bytes}), true; }
    PYSHMEM_API bool InitBufPool(Provider &pool, int64_t bytes, Provider &shared) {
        return pyshmem::call("asc.TPipe.init_buf_pool", {*this, pool, bytes, shared}), true;
    }
};

template <TPosition position, uint32_t mostBuffers = 4> struct TBufPool : Provider {
    PYSHMEM_API TBufPool() : Provider(pyshmem::create("asc.TBufPool", {position, mostBuffers})) {}
    PYSHMEM_API void Reset() { pyshmem::call("asc.TBufPool.reset", {*this}); }
};

struct TPipe : Provider {
    PYSHMEM_API TPipe() : Provider(pyshmem::create("cpp.new_pipe", {uintptr_t(this)})) {}
    TPipe(const TPipe &) = delete;
    PYSHMEM_API ~TPipe() { pyshmem::call("cpp.end_pipe", {*this}); }
    PYSHMEM_API void Init() { pyshmem::call("asc.TPipe.init", {*this}); }
    PYSHMEM_API void Reset() { pyshmem::call("asc.TPipe.reset", {*this}); }
    PYSHMEM_API void Destroy() { pyshmem::call("asc.TPipe.destroy", {*this}); }
    PYSHMEM_API void DestroyWithoutPipeAll() { pyshmem::call("asc.TPipe.destroy_without_pipe_all", {*this}); }
    PYSHMEM_API TEventID FetchEventID(HardEvent event) { return pyshmem::ask<TEventID>("asc.TPipe.fetch_event_id", {*this, event}); }
    template <HardEvent event> PYSHMEM_API TEventID FetchEventID() { return FetchEventID(event); }
    template <HardEvent event> PYSHMEM_API TEventID AllocEventID() { return pyshmem::ask<TEventID>("asc.TPipe.alloc_event_id", {*this, event}); }
    template <HardEvent event> PYSHMEM_API void ReleaseEventID(TEventID id) { pyshmem::call("asc.TPipe.release_event_id", {*this, id, event}); }
    PYSHMEM_API uint64_t GetBaseAddr(int8_t position) { return pyshmem::ask<uint64_t>("asc.TPipe.get_base_addr", {*this, position}); }
};

template <Hardware memory = Hardware::UB> class LocalMemAllocator : public pyshmem::Handle {
    static constexpr TPosition usual = memory == Hardware::L1     ? TPosition::A1
                                       : memory == Hardware::L0A  ? TPosition::A2
                                       : memory == Hardware::L0B  ? TPosition::B2
                                       : memory == Hardware::L0C  ? TPosition::CO1
                                       : memory == Hardware::BIAS ? TPosition::C2
                                                                  : TPosition::VECCALC;

public:
    PYSHMEM_API LocalMemAllocator() : Handle(pyshmem::create("asc.LocalMemAllocator", {memory})) {}
    PYSHMEM_API uint32_t GetCurAddr() const { return pyshmem::ask<uint32_t>("asc.LocalMemAllocator.get_cur_addr", {*this}); }
    template <TPosition position, class T> PYSHMEM_API LocalTensor<T> Alloc(uint32_t size) {
        return LocalTensor<T>::From("asc.LocalMemAllocator.alloc", {*this, position, pyshmem::dtype<T>(), pyshmem::bits_of<T> < 8 ? (size + 1) / 2 : size});
    }
    template <TPosition position, class T, uint32_t size> PYSHMEM_API LocalTensor<T> Alloc() { return Alloc<position, T>(size); }
    template <class T> PYSHMEM_API LocalTensor<T> Alloc(uint32_t size) { return Alloc<usual, T>(size); }
    template <class T, uint32_t size> PYSHMEM_API LocalTensor<T> Alloc() { return Alloc<usual, T>(size); }
};

template <class T, TPosition position> PYSHMEM_API bool PopStackBuffer(LocalTensor<T> &tensor) {
    return tensor.TakeResult("asc.pop_stack_buffer", {pyshmem::dtype<T>(), position}), true;
}

}  // namespace AscendC

// The members of a pool of the user's own. Its addresses count from its own start.
#define EXTERN_IMPL_BUFPOOL(Name, position, mostBuffers) \
public: \
    AscendC::TBufPool<position, mostBuffers> pyshmem_pool; \
    uint32_t pyshmem_given = 0, pyshmem_address = 0, pyshmem_buffers = 0; \
    static constexpr AscendC::TPosition poolPos = position; \
    operator AscendC::Provider &() { return pyshmem_pool; } \
    void Init() { pyshmem_given = pyshmem_address = pyshmem_buffers = 0; } \
    void Reset() { pyshmem_pool.Reset(), Init(); } \
    const void *GetBufHandle(uint8_t) { return this; } \
    uint32_t GetCurAddr() { return pyshmem_address; } \
    void SetCurAddr(uint32_t address) { pyshmem_address = address; } \
    uint8_t GetCurBufSize() { return pyshmem_buffers; } \
    void SetCurBufSize(uint8_t count) { pyshmem_buffers = count; }

PYSHMEM_API AscendC::TPipe *GetTPipePtr() { return (AscendC::TPipe *)pyshmem::ask<uintptr_t>("cpp.pipe_address"); }
namespace AscendC {
using ::GetTPipePtr;
}
