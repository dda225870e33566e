// What the layers share: errors that name the user's line, and the type in which they compute.
#pragma once

#include <cotan/elementwise.h>
#include <cotan/error.h>
#include <cotan/nn/scope.h>
#include <fmt/format.h>

namespace cotan::nn::detail {

/// An Error that does not yet say where it arose.
class Refusal : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws again the Error being handled. If it names no line, or a line of this library, it now names `where` and `op`.
[[noreturn]] void rethrow_at(std::string_view op, Where where);

/// Runs `body` as the public function `op`, called at `where`.
template <class Body>
auto as_call(std::string_view op, Where where, const Body& body) {
  try {
    return body();
  } catch (const Error&) {
    rethrow_at(op, where);
  }
}
/// The same, giving `body` the operand without its line, which the functions that it calls would otherwise report.
template <class Body>
auto as_call(std::string_view op, const Operand& x, const Body& body) {
  return as_call(op, x.where(), [&] { return body(static_cast<const Array&>(x)); });
}

/// "nn::Linear 'blocks.0'"
std::string label(std::string_view layer, const Scope& scope);
/// "f32[2,3]"
std::string describe(const Array& x);
/// "[2,3]"
std::string describe(const Shape& shape);

inline bool is_half(DType dtype) { return dtype == f16 || dtype == bf16; }
inline bool is_float(DType dtype) { return is_half(dtype) || dtype == f32 || dtype == f64; }
inline bool is_integer(DType dtype) { return dtype >= i8 && dtype <= u64; }
/// f32 for the half types, and otherwise the type itself.
inline DType widened(DType dtype) { return is_half(dtype) ? f32 : dtype; }
/// `x`, which must hold floats, in that type.
Array widened(const Array& x);

/// Refuses all but floats with at least, or exactly, `rank` axes. `layout` says what they are.
void require_floats(const Array& x, int rank, std::string_view layout);
void require_rank(const Array& x, int rank, std::string_view layout);
void require_positive(std::string_view name, std::int64_t value);
void require_not_negative(std::string_view name, double value);
void require_fraction(std::string_view name, double value);

/// `chosen`, or if that is empty PyTorch's default: uniform within 1 / sqrt(fan).
Initializer or_uniform(const Initializer& chosen, std::int64_t fan);

}  // namespace cotan::nn::detail
