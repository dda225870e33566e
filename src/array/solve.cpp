#include <cotan/control.h>
#include <cotan/creation.h>
#include <cotan/custom.h>
#include <cotan/elementwise.h>
#include <cotan/linalg.h>
#include <cotan/manipulation.h>
#include <cotan/reduction.h>
#include <cotan/solve.h>
#include <cotan/transforms.h>

#include <algorithm>
#include <limits>

#include "array/regions.h"
#include "base/complex.h"
#include "base/half.h"
#include "control/fixed_point.h"

namespace cotan {
namespace {

using namespace detail;

constexpr int64_t kContractionSteps = 10'000;
constexpr int64_t kNewtonSteps = 500;

ir::Convergence convergence_of(const SolveOptions& options, const Arrays& unknowns, ir::Criterion criterion) {
  const bool single = std::ranges::any_of(unknowns, [](const Array& x) { return part_type(x.dtype()) == f32; });
  const bool half = std::ranges::any_of(types_of(unknowns), is_half, &Type::dtype);
  const double usual = single ? 1e-5 : 1e-12;
  const auto tolerance = [&](std::string_view name, std::optional<double> given) {
    if (given && !(*given >= 0)) refuse("{} is {}, but must be at least 0", name, *given);
    return given.value_or(half ? 1e-2 : usual);
  };
  const int64_t steps =
      options.max_steps.value_or(criterion == ir::Criterion::verdict ? kNewtonSteps : kContractionSteps);
  if (steps < 1) refuse("max_steps is {}, but must be at least 1", steps);
  return {criterion, tolerance("rtol", options.rtol), tolerance("atol", options.atol), steps};
}

Arrays iterate(const Traced& step, const Arrays& guess, const ir::Convergence& convergence) {
  const Regions regions = share_captures({step});
  return call_op(std::make_shared<ir::FixedPoint>(regions.graphs[0], regions.capture_count(), convergence),
                 joined(regions.captures, guess));
}

/// All the elements as one real vector.
Array pack(const Arrays& leaves) {
  Arrays parts;
  for (const Array& x : leaves) parts.push_back(ravel(is_complex(x.dtype()) ? stack({real(x), imag(x)}) : x));
  return parts.size() == 1 ? parts[0] : concatenate(parts);
}

Arrays unpack(const Array& packed, const Arrays& like) {
  int64_t used = 0;
  const auto next_part = [&](const Array& x) {
    const int64_t start = std::exchange(used, used + x.size());
    return astype(reshape(packed[slice(start, used)], x.shape()), part_type(x.dtype()));
  };
  Arrays leaves;
  for (const Array& x : like) {
    const Array first = next_part(x);
    leaves.push_back(is_complex(x.dtype()) ? complex(first, next_part(x)) : first);
  }
  return leaves;
}

/// At most 0 if `x` passes for a root, and NaN if Newton's method cannot go on. A short step would prove nothing: the
/// function may only be steep.
Array verdict_on(const Array& x, const Array& residual, const Array& jacobian, const ir::Convergence& convergence) {
  const Array slopes = abs(jacobian);
  const Array allowed = convergence.rtol * sum(slopes * abs(x), 1) + convergence.atol * minimum(sum(slopes, 1), 1);
  const Array excess = where(isfinite(allowed), abs(residual) - allowed, std::numeric_limits<double>::quiet_NaN());
  return max(where(residual == 0, 0, excess));
}

}  // namespace

Arrays detail::fixed_point(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where) {
  const Call call("fixed_point", where);
  const Traced step = trace_loop_body(f, guess);
  return iterate(step, guess, convergence_of(options, guess, ir::Criterion::each_element));
}

// A root is a fixed point of x - M f(x) for any invertible M, so M needs no derivative.
Arrays detail::find_root(const FlatFunction& f, Arrays guess, const SolveOptions& options, Where where) {
  const Call call("find_root", where);
  const auto checked = [&](const Arrays& x) {
    Arrays values = f(x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (values[i].shape() == x[i].shape()) continue;
      const Call again("find_root", where);
      refuse("the function gives {} for the unknown {}", describe(values[i]), describe(x[i]));
    }
    return values;
  };
  const Traced traced = trace_loop_body(checked, guess);
  if (guess.empty() || !std::ranges::all_of(types_of(guess), is_inexact, &Type::dtype)) {
    refuse("the unknowns must be one or more floats, not ({})", describe(guess));
  }
  const ir::Convergence convergence = convergence_of(options, guess, ir::Criterion::verdict);
  const Array start = pack(guess);
  if (start.size() == 0) return guess;

  const auto flat = [&](const Array& x) {
    return pack(call_graph(traced.graph, joined(unpack(x, guess), traced.captures)));
  };
  const auto newton = [&](const Arrays& state) {
    const Array& x = state[0];
    const Array residual = flat(x);
    const Array jacobian = stop_gradient(jacfwd(flat)(x));
    return Arrays{x - solve(jacobian, residual), stop_gradient(verdict_on(x, residual, jacobian, convergence))};
  };
  Arrays state{start, zeros({}, start.dtype())};
  const Traced step = trace_loop_body(newton, state);
  return unpack(iterate(step, state, convergence)[0], guess);
}

}  // namespace cotan
