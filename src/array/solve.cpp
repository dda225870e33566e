#include <cotan/cotan.h>

#include <algorithm>

#include "array/regions.h"
#include "base/complex.h"
#include "control/fixed_point.h"

namespace cotan {
namespace {

using namespace detail;

ir::Convergence convergence_of(const SolveOptions& options, const Arrays& unknowns) {
  const bool single = std::ranges::any_of(unknowns, [](const Array& x) { return part_type(x.dtype()) == f32; });
  const double tolerance = options.tolerance.value_or(single ? 1e-5 : 1e-12);
  if (!(tolerance >= 0)) refuse("the tolerance is {}, but must be at least 0", tolerance);
  if (options.max_steps < 1) refuse("max_steps is {}, but must be at least 1", options.max_steps);
  return {.tolerance = tolerance, .least_scale = 1, .max_steps = options.max_steps};
}

}  // namespace

Arrays detail::fixed_point(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where) {
  const Call call("fixed_point", where);
  const Regions regions = share_captures({trace_loop_body(f, guess)});
  const ir::OpPtr op =
      std::make_shared<ir::FixedPoint>(regions.graphs[0], regions.capture_count(), convergence_of(options, guess));
  return call_op(op, joined(regions.captures, guess));
}

// A root is a fixed point of x - M f(x) for any invertible M, so M needs no derivative.
Array find_root(const std::function<Array(const Array&)>& f, const Operand& guess, const SolveOptions& options) {
  const Call call("find_root", guess);
  Arrays start{guess};
  const auto checked = [&](const Arrays& x) {
    const Array value = f(x[0]);
    if (value.shape() != x[0].shape()) {
      const Call again("find_root", guess);
      refuse("the function gives {} for the unknown {}", describe(value), describe(x[0]));
    }
    return Arrays{value};
  };
  const Traced residual = trace_loop_body(checked, start);
  if (is_complex(start[0].dtype())) {
    const auto parts = [](const Array& z) { return stack({real(z), imag(z)}); };
    const auto whole = [](const Array& x) { return complex(x[0], x[1]); };
    const auto on_parts = [&](const Array& x) {
      return parts(call_graph(residual.graph, joined(Arrays{whole(x)}, residual.captures))[0]);
    };
    return whole(find_root(on_parts, parts(start[0]), options));
  }
  if (!is_float(start[0].dtype())) refuse("the unknown must be a float, not {}", describe(start[0]));
  if (guess.size() == 0) return start[0];
  const auto flat = [&](const Array& x) {
    return ravel(call_graph(residual.graph, joined(Arrays{reshape(x, guess.shape())}, residual.captures))[0]);
  };
  const auto newton = [&](const Array& x) { return x - solve(stop_gradient(jacfwd(flat)(x)), flat(x)); };
  return reshape(fixed_point(newton, ravel(start[0]), options), guess.shape());
}

}  // namespace cotan
