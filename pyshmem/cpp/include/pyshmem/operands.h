// The types of parameters that take more than one kind of argument.
#pragma once
#pragma GCC system_header
#include "pyshmem/values.h"

namespace AscendC {
template <class T> class GlobalTensor;
template <class T> class LocalTensor;
}  // namespace AscendC

namespace pyshmem {

// A vector instruction's mask: a number of lanes, or a bit for each.
struct Mask : Value {
    template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>> PYSHMEM_API Mask(T lanes) : Value(int64_t(lanes)) {}
    template <class T, size_t count> PYSHMEM_API Mask(const T (&words)[count]) : Value(array(words, count < 2 ? count : 2)) {}
    template <class T, class = std::enable_if_t<std::is_pointer_v<T>>, class = void> PYSHMEM_API Mask(const T &words) : Value(array(words, 2)) {}
};

// A tensor in any memory.
template <class T> struct Tensor : Value {
    PYSHMEM_API Tensor(const AscendC::GlobalTensor<T> &tensor) : Value(tensor) {}
    PYSHMEM_API Tensor(const AscendC::LocalTensor<T> &tensor) : Value(tensor) {}
};

// A pointer to T, or a tensor of T. With `void`, any type will do, and it keeps that type.
template <class T> struct Address : Value {
    template <class U> static constexpr bool fits = std::is_void_v<T> || dtype_of<T>() == dtype_of<U>();
    PYSHMEM_API Address(decltype(nullptr)) : Value(nullptr) {}
    template <class U, class = std::enable_if_t<fits<U>>> PYSHMEM_API Address(U *first) : Value(PYSHMEM_POINTER, dtype_of<U>(), int64_t(first)) {}
    template <class U, class = std::enable_if_t<fits<U>>> PYSHMEM_API Address(const AscendC::GlobalTensor<U> &tensor) : Value(tensor) {}
    template <class U, class = std::enable_if_t<fits<U>>> PYSHMEM_API Address(const AscendC::LocalTensor<U> &tensor) : Value(tensor) {}
};

// A comparison or an operation, from either dialect's enum.
struct Choice : Value {
    template <class T, class = std::enable_if_t<is_number<T>>> PYSHMEM_API Choice(T number) : Value(int64_t(number)) {}
};

struct Stream : Value {
    PYSHMEM_API Stream(void *stream) : Value(object(stream)) {}
};

}  // namespace pyshmem

struct non_contiguous_copy_param {
    uint32_t repeat, length, src_ld, dst_ld;
};

namespace pyshmem {
// How much a transfer moves: a count, or rows.
struct Elements : Value {
    template <class T, class = std::enable_if_t<is_number<T>>> PYSHMEM_API Elements(T count) : Value(int64_t(count)) {}
    PYSHMEM_API Elements(const non_contiguous_copy_param &rows) : Elements(rows.repeat, rows.length, rows.src_ld, rows.dst_ld) {}
    PYSHMEM_API Elements(uint32_t rows, uint32_t length, uint32_t srcPitch, uint32_t dstPitch)
        : Value(make("shmem.non_contiguous_copy_param", {rows, length, srcPitch, dstPitch})) {}
};
}  // namespace pyshmem
