// What is known of a value before its program runs, and arithmetic on tensors of supports.
#pragma once

#include "graph/op.h"
#include "sparse/supports.h"

namespace cotan::sparse {

/// What a fact rests on: a bit for each integer argument that must keep its value for the fact to hold, and `kSeeded`.
using Premises = std::uint64_t;
/// The value is computed from the tangents, or would be for other integer arguments.
constexpr Premises kSeeded = 1;

struct Fact {
  enum class Kind : std::uint8_t {
    opaque,     ///< Every element is kData. The tensor has only a type.
    known,      ///< The tensor is the value.
    supported,  ///< The tensor has the Support of each element. Never so for bools and integers.
  };

  Kind kind = Kind::opaque;
  Tensor tensor;
  Premises premises = 0;

  bool is_opaque() const { return kind == Kind::opaque; }
  bool is_known() const { return kind == Kind::known; }
  /// Whether it is a bool or an integer.
  bool is_discrete() const;
  const Shape& shape() const { return tensor.type.shape; }
};
using Facts = std::vector<Fact>;

bool is_discrete(DType dtype);
Premises premises_of(std::span<const Fact> facts);

/// Data is data whatever the integer arguments are, so this drops premises unless they are `kSeeded`.
Fact opaque(Type type, Premises premises = 0);
/// Opaque if every element is kData.
Fact supported(Tensor supports, Premises premises);
/// The fact without its value, but for where its zeros are.
Fact blurred(Fact fact);
Tensor supports_of(const Fact& fact);
/// What holds of a value that is one or the other.
Fact join(Supports& sets, const Fact& a, const Fact& b);
bool same(const Fact& a, const Fact& b);

// Tensors of supports are i32. Nothing writes to one that shares its memory.

Tensor uniform(const Shape& shape, Support support);
/// `x` with each axis of extent 1 repeated to reach `shape`.
Tensor stretched(const Tensor& x, const Shape& shape);
bool same_elements(const Tensor& a, const Tensor& b);
Tensor either(Supports& sets, const Tensor& a, const Tensor& b);
Tensor product(Supports& sets, const Tensor& a, const Tensor& b);
/// The increasing `axes` stay, with extent 1.
Tensor total(Supports& sets, const Tensor& x, const Axes& axes);
/// Row-major, and shared with nothing.
Tensor owned(Tensor x);
std::span<Support> elements_of(const Tensor& row_major);

}  // namespace cotan::sparse
