// The C++ type behind each element type, and conversion between them.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>

#include "base/check.h"
#include "base/half.h"
#include "base/scalar.h"

namespace cotan {

template <class T>
concept Float = std::floating_point<T>;
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <class T>
concept Number = Float<T> || Integer<T>;
/// All but the half types.
template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// Calls `function(T{})`, where T holds one element of `dtype`.
template <class Function>
decltype(auto) dispatch(DType dtype, Function&& function) {
  switch (dtype) {
    case boolean: return function(bool{});
    case i8: return function(std::int8_t{});
    case i16: return function(std::int16_t{});
    case i32: return function(std::int32_t{});
    case i64: return function(std::int64_t{});
    case u8: return function(std::uint8_t{});
    case u16: return function(std::uint16_t{});
    case u32: return function(std::uint32_t{});
    case u64: return function(std::uint64_t{});
    case f32: return function(float{});
    case f64: return function(double{});
    case f16: return function(Half<f16>{});
    case bf16: return function(Half<bf16>{});
    case c64:
    case c128: break;
  }
  bug("an element type has no C++ type");
}

template <class T>
T load(const void* address) {
  T element;
  std::memcpy(&element, address, sizeof(T));
  return element;
}

template <class T>
void store(void* address, T element) {
  std::memcpy(address, &element, sizeof(T));
}

static_assert(std::endian::native == std::endian::little, "an element is read from the first bytes of Scalar::bits");

template <class T>
T element_of(Scalar scalar) {
  return load<T>(&scalar.bits);
}

template <class T>
Scalar scalar_of(DType dtype, T element) {
  Scalar scalar{dtype};
  store(&scalar.bits, element);
  return scalar;
}

/// The convert op on one element. C++ defines every case but a float that no integer of type `To` is near.
template <class To, class From>
To convert_element(From x) {
  if constexpr (!Arithmetic<From>) {
    return convert_element<To>(value_of_half(From::dtype, x.bits));
  } else if constexpr (!Arithmetic<To>) {
    return {round_to_half(To::dtype, static_cast<double>(x))};
  } else {
    if constexpr (Float<From> && Integer<To>) {
      using Limits = std::numeric_limits<To>;
      if (std::isnan(x)) return 0;
      if (x <= static_cast<From>(Limits::min())) return Limits::min();
      if (x >= static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(x);
  }
}

}  // namespace cotan
