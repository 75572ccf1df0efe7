// The element types that C++ lacks. Arithmetic on a 16-bit float is done in float, and rounded when it is stored.
#pragma once
#pragma GCC system_header
#include <stdint.h>

#include <type_traits>

namespace pyshmem {

// `Owner` only makes types distinct.
template <int fraction_bits, class Owner = void> struct Real16 {
    uint16_t bits;

    Real16() = default;
    template <class T, class = decltype(static_cast<double>(std::declval<T>())), class = std::enable_if_t<std::is_convertible_v<T, double>>>
    constexpr Real16(T number) : bits(nearest(static_cast<double>(number))) {}

    constexpr operator float() const {
        uint32_t own = bits, sign = own >> 15 << 31, exponent = own >> fraction_bits & most, rest = own & fraction;
        if (fraction_bits == 7) return __builtin_bit_cast(float, own << 16);
        if (exponent == 0) return (sign ? -0x1p-24f : 0x1p-24f) * rest;
        return __builtin_bit_cast(float, sign | (exponent == most ? 255 : exponent + 127 - bias) << 23 | rest << 13);
    }

    template <class T> constexpr Real16 &operator+=(T other) { return *this = *this + other; }
    template <class T> constexpr Real16 &operator-=(T other) { return *this = *this - other; }
    template <class T> constexpr Real16 &operator*=(T other) { return *this = *this * other; }
    template <class T> constexpr Real16 &operator/=(T other) { return *this = *this / other; }

private:
    static constexpr int most = (1 << (15 - fraction_bits)) - 1, bias = most / 2, fraction = (1 << fraction_bits) - 1;

    // Ties go to even.
    static constexpr uint16_t nearest(double number) {
        uint64_t wide = __builtin_bit_cast(uint64_t, number), digits = (wide & ((1ULL << 52) - 1)) | 1ULL << 52;
        uint16_t sign = wide >> 63 << 15, infinity = most << fraction_bits;
        int exponent = int(wide >> 52 & 2047) - 1023 + bias, dropped = 52 - fraction_bits;
        if (number != number) return sign | infinity | 1 << (fraction_bits - 1) | (digits >> dropped & fraction);
        if (exponent >= most) return sign | infinity;
        if (exponent < 1) dropped += 1 - exponent, exponent = 1;
        if (dropped > 53) return sign;
        uint64_t kept = (digits + (1ULL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
        return sign | (((exponent - 1) << fraction_bits) + kept);
    }
};

// A type that kernels only move and multiply, and never hold in a variable.
template <int number> struct Packed {
    uint8_t bits;
};

}  // namespace pyshmem

using half = pyshmem::Real16<10>;
using bfloat16_t = pyshmem::Real16<7>;
