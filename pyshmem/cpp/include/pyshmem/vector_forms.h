// The overloads that each family of vector instructions has. generated/vector.h names the members.
#pragma once
#pragma GCC system_header
#include "pyshmem/generated/params.h"

// `Head` declares T, the type of dst, and makes U that of the sources.
#define PYSHMEM_ONE_TYPE class T, bool isSetMask = true, class U = T
#define PYSHMEM_TWO_TYPES class T, class U, bool isSetMask = true
#define PYSHMEM_FORMS(Head, Name, name, Params, parameters, ...) \
    template <Head> PYSHMEM_API void Name(const LocalTensor<T> &dst, PYSHMEM_SPREAD parameters, int64_t count) { \
        if (isSetMask) pyshmem::call("asc." #name, {dst, __VA_ARGS__, count}); \
        else pyshmem::call("asc." #name, {dst, __VA_ARGS__, count, false}); \
    } \
    template <Head> PYSHMEM_API void Name(const LocalTensor<T> &dst, PYSHMEM_SPREAD parameters, pyshmem::Mask mask, int64_t repeats, const Params &params) { \
        pyshmem::call("asc." #name, {dst, __VA_ARGS__, mask, repeats, params, isSetMask}); \
    }
#define PYSHMEM_SPREAD(...) __VA_ARGS__
#define PYSHMEM_UNARY(Types, Name, name) PYSHMEM_FORMS(PYSHMEM_##Types, Name, name, UnaryRepeatParams, (const LocalTensor<U> &src), src)
#define PYSHMEM_BINARY(Types, Name, name) PYSHMEM_FORMS(PYSHMEM_##Types, Name, name, BinaryRepeatParams, (const LocalTensor<U> &src0, const LocalTensor<U> &src1), src0, src1)
#define PYSHMEM_WITH_SCALAR(Types, Name, name) PYSHMEM_FORMS(PYSHMEM_##Types, Name, name, UnaryRepeatParams, (const LocalTensor<U> &src, pyshmem::Same<U> scalar), src, scalar)

// The math library. Its scratch space and its count are both optional.
#define PYSHMEM_MATH(Name, name, parameters, ...) \
    template <class T, bool isReuseSource = false> PYSHMEM_API void Name(const LocalTensor<T> &dst, PYSHMEM_SPREAD parameters, pyshmem::Count count = {}) { \
        pyshmem::call("asc.adv." #name, {dst, __VA_ARGS__, count, nullptr, isReuseSource}); \
    } \
    template <class T, bool isReuseSource = false> PYSHMEM_API void Name(const LocalTensor<T> &dst, PYSHMEM_SPREAD parameters, const LocalTensor<uint8_t> &scratch, pyshmem::Count count = {}) { \
        pyshmem::call("asc.adv." #name, {dst, __VA_ARGS__, count, scratch, isReuseSource}); \
    }
#define PYSHMEM_UNARY_MATH(Name, name) PYSHMEM_MATH(Name, name, (const LocalTensor<T> &src), src)
#define PYSHMEM_BINARY_MATH(Name, name) PYSHMEM_MATH(Name, name, (const LocalTensor<T> &src0, const LocalTensor<T> &src1), src0, src1)

namespace pyshmem {
struct Count : Value {
    PYSHMEM_API Count() : Value(nullptr) {}
    template <class T, class = std::enable_if_t<is_number<T>>> PYSHMEM_API Count(T count) : Value(int64_t(count)) {}
};
}  // namespace pyshmem
