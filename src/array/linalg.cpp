#include "numerics/linalg.h"

#include <cotan/elementwise.h>
#include <cotan/linalg.h>
#include <cotan/manipulation.h>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "base/lists.h"
#include "ops/support.h"

namespace cotan {

using namespace detail;
using ir::Value;
using ir::Values;

namespace {

void require_square(const Array& a) {
  if (a.ndim() < 2 || a.shape(-1) != a.shape(-2)) refuse("takes square matrices, not {}", describe(a));
}

Array matrices(const Array& a) {
  require_square(a);
  return coerce(a, computed_type(float_dtype(a.dtype())));
}

Shape batch_of(const Array& x) { return sublist(x.shape(), 0, std::max(x.ndim() - 2, 0)); }

std::pair<Array, Array> build_pair(const Array& a, Values (*f)(Value)) {
  const Arrays results = build_all(Arrays{a}, [&](ir::Builder& /*builder*/, const Values& x) { return f(x[0]); });
  return {results[0], results[1]};
}

/// `solver` of (a, b, `extra`...), where each of those has the batch of `a`.
///
/// The batch axes along which only `b` varies become further columns, so that no matrix is factorised twice.
Array solve_with(const Array& a, const Array& b, const Arrays& extra,
                 const std::function<Value(std::span<const Value>)>& solver) {
  require_square(a);
  if (b.ndim() == 0 || b.shape(b.ndim() == 1 ? 0 : -2) != a.shape(-1)) {
    refuse("{} is no right-hand side for {}: it must be a vector of {}, or have that many rows", describe(b),
           describe(a), a.shape(-1));
  }
  const std::optional<Shape> batch = common_shape(batch_of(a), batch_of(b));
  if (!batch) refuse("cannot broadcast the leading axes of {} and {}", describe(a), describe(b));
  const int rank = static_cast<int>(batch->size());
  const Shape own = joined(Shape(rank + 2 - a.ndim(), 1), batch_of(a));
  Axes shared = range(0, rank);
  std::erase_if(shared, [&](int axis) { return own[axis] != 1; });
  const Axes varying = ir::other_axes(rank, shared);
  const auto without_shared = [&](const Array& x) {
    return reshape(x, joined(picked(own, varying), sublist(x.shape(), a.ndim() - 2)));
  };

  const DType dtype = computed_type(float_dtype(common_dtype(Arrays{a, b})));
  const Array sides = broadcast_to(coerce(b, dtype), joined(*batch, sublist(b.shape(), batch_of(b).size())));
  const Axes order = joined(varying, range(rank, sides.ndim()), shared);
  const Arrays system{without_shared(coerce(a, dtype)), transpose(sides, order)};
  return transpose(build_from_list(joined(system, mapped(extra, without_shared)), solver),
                   ir::inverse_permutation(order));
}

}  // namespace

Array solve(const Operand& a, const Array& b) {
  const Call call("solve", a);
  return solve_with(a, b, {}, [](std::span<const Value> x) { return ir::solve(x[0], x[1]); });
}

Array inv(const Operand& a) {
  const Call call("inv", a);
  return build(ir::inverse, matrices(a));
}

Array det(const Operand& a) {
  const Call call("det", a);
  return build(ir::determinant, matrices(a));
}

std::pair<Array, Array> slogdet(const Operand& a) {
  const Call call("slogdet", a);
  return build_pair(matrices(a), ir::sign_and_log_determinant);
}

Array cholesky(const Operand& a) {
  const Call call("cholesky", a);
  const Array half = matrices(a) * 0.5;
  return build(ir::cholesky, half + build(ir::adjoint, half));
}

Array cho_solve(const Operand& factor, const Array& b) {
  const Call call("cho_solve", factor);
  return solve_with(factor, b, {}, [](std::span<const Value> x) {
    const Value y = ir::solve_triangular(x[0], x[1], {.lower = true});
    return ir::solve_triangular(ir::adjoint(x[0]), y, {.lower = false});
  });
}

std::pair<Array, Array> lu_factor(const Operand& a) {
  const Call call("lu_factor", a);
  return build_pair(matrices(a), [](Value x) {
    const ir::LuFactors factors = ir::lu(x);
    return Values{factors.packed, factors.permutation};
  });
}

Array lu_solve(const std::pair<Array, Array>& factors, const Operand& b) {
  const Call call("lu_solve", b);
  const auto& [packed, permutation] = factors;
  require_square(packed);
  if (!is_integer(permutation.dtype()) || permutation.shape() != sublist(packed.shape(), 0, packed.ndim() - 1)) {
    refuse("{} is no permutation of the rows of {}", describe(permutation), describe(packed));
  }
  return solve_with(packed, b, {permutation}, [](std::span<const Value> x) { return ir::lu_solve(x[0], x[2], x[1]); });
}

Array solve_triangular(const Operand& a, const Array& b, const TriangularOptions& options) {
  const Call call("solve_triangular", a);
  return solve_with(a, b, {}, [&](std::span<const Value> x) {
    if (options.transposed == Transposed::no) {
      return ir::solve_triangular(x[0], x[1], {options.lower, options.unit_diagonal});
    }
    const Value turned = options.transposed == Transposed::yes ? ir::matrix_transpose(x[0]) : ir::adjoint(x[0]);
    return ir::solve_triangular(turned, x[1], {!options.lower, options.unit_diagonal});
  });
}

}  // namespace cotan
