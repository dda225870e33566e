#include "array/promotion.h"

#include <cotan/elementwise.h>

#include <algorithm>
#include <array>

#include "array/tracing.h"
#include "interpret/interpret.h"
#include "ops/elementwise.h"

namespace cotan {
namespace {

using namespace detail;

enum class Kind : std::uint8_t { truth, integer, real, complex };

Kind kind_of(DType dtype) {
  if (dtype == boolean) return Kind::truth;
  if (is_complex(dtype)) return Kind::complex;
  return is_integer(dtype) ? Kind::integer : Kind::real;
}

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

/// The narrowest signed type that holds every value of an unsigned one, or f64 if there is none.
DType signed_cover(DType dtype) {
  switch (dtype) {
    case u8: return i16;
    case u16: return i32;
    case u32: return i64;
    default: return f64;
  }
}

}  // namespace

DType promote_types(DType a, DType b) {
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == boolean) return b;
  if (is_complex(b)) return complex_type(promote_types(part_type(a), part_type(b)));
  if (kind_of(a) != kind_of(b)) return size_of(a) == 1 ? b : wider(b, size_of(a) == 2 ? f32 : f64);
  if (a != b && is_half(a) && is_half(b)) return f32;
  if (is_unsigned(a) == is_unsigned(b)) return wider(a, b);
  return is_unsigned(a) ? wider(signed_cover(a), b) : wider(signed_cover(b), a);
}

Array astype(const Operand& x, DType dtype) {
  const Call call("astype", x);
  // Converted here, a C++ scalar enters a graph as one constant of the right type.
  if (!x.is_symbolic() && x.ndim() == 0) return concrete(converted(tensor_of(x), dtype));
  return build([&](ir::Value value) { return ir::convert(value, dtype); }, x);
}

namespace detail {

DType common_dtype(std::span<const Array> operands) {
  DType strong = boolean;
  DType weak = boolean;
  for (const Array& x : operands) {
    DType& so_far = is_weak(x) ? weak : strong;
    so_far = promote_types(so_far, type_of(x).dtype);
  }
  if (is_complex(weak) && is_float(strong)) return complex_type(strong);
  return kind_of(weak) > kind_of(strong) ? weak : strong;
}

DType float_dtype(DType dtype) { return is_inexact(dtype) ? dtype : f64; }

void require_real(const Arrays& operands) {
  if (std::ranges::none_of(operands, [](const Array& x) { return is_complex(type_of(x).dtype); })) return;
  refuse("not defined on complex numbers, but given {}; take real, imag or abs first", describe(operands));
}

void require_kept_whole(const Array& x, DType dtype) {
  if (!is_complex(type_of(x).dtype) || is_complex(dtype) || dtype == boolean) return;
  refuse("{} would lose its imaginary part as {}; take real, imag or abs first", describe(x), name_of(dtype));
}

Tensor converted(const Tensor& x, DType dtype) {
  if (!is_complex(x.type.dtype) && !is_complex(dtype)) {
    return ir::evaluate(ir::Elementwise(ir::Opcode::convert, dtype), std::array{x}).front();
  }
  ir::Builder builder;
  const ir::Graph graph = builder.finish(std::array{ir::convert(builder.input(x.type), dtype)});
  return ir::interpret(graph, std::array{x}).front().copy();
}

Array coerce(const Array& x, DType dtype) {
  if (type_of(x).dtype == dtype) return x;
  require_kept_whole(x, dtype);
  const auto value = scalar_of(x);
  if (value && is_weak(x) && is_integer(value->dtype) && is_integer(dtype)) {
    const Scalar held = converted(tensor_of(x), dtype).at(0);
    if (held.to_int() != value->to_int() || held.to_double() != value->to_double()) {
      refuse("{} does not fit in {}", to_string(*value), name_of(dtype));
    }
  }
  return astype(x, dtype);
}

Arrays coerce_all(Arrays operands, DType dtype) {
  for (Array& x : operands) x = coerce(x, dtype);
  return operands;
}

}  // namespace detail
}  // namespace cotan
