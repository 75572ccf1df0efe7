// Calling Python. A call is a name and a list of values. Words after the name make the last values keywords.
#pragma once
#pragma GCC system_header
#include <initializer_list>

#include "pyshmem/abi.h"
#include "pyshmem/generated/dtypes.h"

// Our own functions touch no memory that needs checking, and have no loops that need watching.
#ifdef __clang__
#define PYSHMEM_API __attribute__((no_sanitize("thread", "coverage"))) inline
#else
#define PYSHMEM_API __attribute__((no_sanitize_thread, no_sanitize_coverage)) inline
#endif
// For what every call uses, as kernels are often compiled without optimisation.
#define PYSHMEM_HOT __attribute__((always_inline)) PYSHMEM_API

#pragma GCC visibility push(hidden)
extern "C" int32_t pyshmem_call(const char *, const pyshmem_value *, int32_t, pyshmem_value *, int32_t has_status);
extern "C" bool pyshmem_in_kernel();
#pragma GCC visibility pop

namespace pyshmem {

template <class T> struct Identity {
    using type = T;
};
// A parameter of this type takes no part in deduction, so its argument is converted.
template <class T> using Same = typename Identity<T>::type;

template <class T> inline constexpr const char *enum_name = nullptr;
template <class T> inline constexpr bool is_real = std::is_floating_point_v<T>;
template <int bits, class Owner> inline constexpr bool is_real<Real16<bits, Owner>> = true;
template <class T> inline constexpr bool is_number = is_real<T> || std::is_integral_v<T> || std::is_enum_v<T>;

// The number of an element type. Any other type counts as bytes.
template <class T> constexpr int16_t dtype_of() {
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_enum_v<Plain>) return dtype_of<std::underlying_type_t<Plain>>();
    else if constexpr (std::is_same_v<Plain, char>) return 4;
    else if constexpr (std::is_integral_v<Plain>) return 4 * std::is_signed_v<Plain> + __builtin_ctz(sizeof(Plain));
    else return other_dtype<Plain>;
}

struct Value : pyshmem_value {
    PYSHMEM_HOT Value(pyshmem_kind kind, int16_t dtype = 0, int64_t a = 0, int64_t b = 0)
        : pyshmem_value{int16_t(kind), dtype, 0, a, b, 0, 0} {}
    PYSHMEM_HOT Value(decltype(nullptr)) : pyshmem_value{} {}
    PYSHMEM_HOT Value(const char *text) : pyshmem_value{PYSHMEM_TEXT, 0, 0, int64_t(text)} {}
    template <class T> PYSHMEM_HOT Value(T *address) : pyshmem_value{PYSHMEM_POINTER, 0, 0, int64_t(address)} {
        constexpr int16_t number = dtype_of<T>();
        dtype = number;
    }
    template <class T, class = std::enable_if_t<is_number<T>>> PYSHMEM_HOT Value(T number) : pyshmem_value{} {
        if constexpr (is_real<T>) kind = PYSHMEM_REAL, a = __builtin_bit_cast(int64_t, double(number));
        else if constexpr (enum_name<T> != nullptr) kind = PYSHMEM_MEMBER, a = int64_t(enum_name<T>), b = int64_t(number);
        else if constexpr (std::is_same_v<T, bool>) kind = PYSHMEM_BOOL, a = number;
        else kind = std::is_unsigned_v<T> ? PYSHMEM_UNSIGNED : PYSHMEM_SIGNED, a = int64_t(number);
    }
};
using Values = std::initializer_list<Value>;

PYSHMEM_API Value object(int64_t handle) { return {PYSHMEM_OBJECT, 0, handle}; }
PYSHMEM_API Value object(const void *handle) { return {PYSHMEM_OBJECT, 0, int64_t(handle)}; }
PYSHMEM_API Value bytes(const void *first, size_t size) { return {PYSHMEM_BYTES, 0, int64_t(first), int64_t(size)}; }
template <class T> PYSHMEM_HOT Value dtype() {
    constexpr int16_t number = dtype_of<T>();
    return {PYSHMEM_DTYPE, number};
}
template <class T> PYSHMEM_API Value array(const T *first, size_t count) {
    return {PYSHMEM_ARRAY, dtype_of<T>(), int64_t(first), int64_t(count)};
}

// The list's own methods would be calls, with the hooks that the user's code gets.
PYSHMEM_HOT int32_t send(const char *name, Values values, pyshmem_value *result, bool has_status) {
    struct List { const Value *first; size_t count; } list = __builtin_bit_cast(List, values);
    return pyshmem_call(name, list.first, list.count, result, has_status);
}

// `result` says what kind is wanted.
PYSHMEM_HOT Value call(const char *name, Values values, Value result) {
    send(name, values, &result, false);
    return result;
}

PYSHMEM_HOT void call(const char *name, Values values = {}) {
    pyshmem_value nothing = {};
    send(name, values, &nothing, false);
}

template <class T> constexpr pyshmem_kind kind_of() {
    if constexpr (std::is_same_v<T, const char *>) return PYSHMEM_TEXT;
    else return std::is_pointer_v<T> ? PYSHMEM_POINTER : is_real<T> ? PYSHMEM_REAL : PYSHMEM_SIGNED;
}

template <class T> PYSHMEM_API T held_in(const Value &value) {
    if constexpr (is_real<T>) return T(__builtin_bit_cast(double, value.a));
    else return T(value.a);
}

// A call that gives a number or a pointer.
template <class T> PYSHMEM_API T ask(const char *name, Values values = {}) {
    constexpr pyshmem_kind kind = kind_of<T>();
    return held_in<T>(call(name, values, {kind}));
}

// A call that makes an argument for the next call, such as a struct of parameters.
PYSHMEM_API Value make(const char *name, Values values) { return call(name, values, {PYSHMEM_OPERAND}); }

// A call that makes an object with a life of its own, such as a queue.
PYSHMEM_API int64_t create(const char *name, Values values = {}) { return call(name, values, {PYSHMEM_OBJECT}).a; }

// A host call that returns a status.
PYSHMEM_API int attempt(const char *name, Values values = {}, Value result = nullptr) {
    return send(name, values, &result, true);
}

// The same, with a result that it stores if all went well.
template <class T> PYSHMEM_API int attempt_into(T *place, const char *name, Values values, pyshmem_kind kind = kind_of<T>()) {
    if (!place) return attempt("cpp.null_result", {name});
    Value result = {kind};
    int status = send(name, values, &result, true);
    if (!status) *place = held_in<T>(result);
    return status;
}

}  // namespace pyshmem
