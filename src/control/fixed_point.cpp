#include "control/fixed_point.h"

#include <limits>

#include "base/complex.h"
#include "control/regions.h"
#include "control/while.h"
#include "math/complex.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/jvp.h"
#include "transform/split.h"
#include "transform/transpose.h"

namespace cotan::ir {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// A few units in the last place.
constexpr double kSingleRounding = 0x1p-19;
constexpr double kDoubleRounding = 0x1p-48;

Value magnitude(Value x) { return is_complex(x.dtype()) ? complex_abs(x) : abs(x); }

/// By lane, the largest of `so_far` and the elements of `x`.
Value largest(Value so_far, Value x) {
  if (x.type().size() == 0) return so_far;
  return maximum(so_far, convert(reduce(Reduction::maximum, x, range(so_far.rank(), x.rank())), f64));
}

/// By lane.
struct Progress {
  Value excess;  ///< At most 0 once it has converged. A NaN ends the iteration without converging.
  Value change;  ///< The largest.
};

Progress judge(const Convergence& convergence, const Values& x, const Values& next, Value last_change) {
  if (convergence.criterion == Criterion::verdict) return {convert(next.back(), f64), last_change};
  const Value zero = full_like(last_change, 0);
  Value change = zero;
  Value scale = zero;
  Value rounding = zero;
  Value excess = zero;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Value step = magnitude(next[i] - x[i]);
    const Value size = magnitude(next[i]);
    const Value own_scale = largest(zero, size);
    change = largest(change, step);
    scale = maximum(scale, own_scale);
    rounding = maximum(rounding, own_scale * (size.dtype() == f64 ? kDoubleRounding : kSingleRounding));
    excess = largest(excess, step - (convergence.atol + convergence.rtol * size));
  }
  if (convergence.criterion == Criterion::largest_element) return {change - convergence.rtol * scale, last_change};
  // A small element that is computed from large ones never settles beyond their rounding.
  return {select(less_equal(last_change, change), minimum(excess, change - rounding), excess), change};
}

/// `sum` without its NaNs, unless a seed is not zero.
Value zero_if_unseeded(Value sum, const Values& seeds) {
  Value lost = not_equal(sum, sum);
  for (const Value seed : seeds) {
    lost = lost & broadcast(reduce(Reduction::all, equal(seed, 0), range(0, seed.rank())), sum.shape(), {});
  }
  return select(lost, 0, sum);
}

/// Solves u = step(given, u), which is affine in u, from zeros like `unknowns`. A tangent has no natural scale, so
/// only its relative change counts.
Values solve_affine(const Values& given, const Types& unknowns, Convergence convergence,
                    const std::function<Values(Builder&, const Values& given, const Values& u)>& step) {
  Builder& outer = *given[0].builder;
  convergence.criterion = Criterion::largest_element;
  const GraphPtr body = make_region(joined(types_of(given), unknowns), [&](Builder& builder, const Values& inputs) {
    return step(builder, sublist(inputs, 0, given.size()), sublist(inputs, given.size()));
  });
  return outer.add(std::make_shared<FixedPoint>(body, static_cast<int>(given.size()), convergence),
                   joined(given, mapped(unknowns, [&](const Type& type) { return zeros(outer, type); })));
}

}  // namespace

std::string FixedPoint::attributes() const {
  constexpr std::array kNames{"each_element", "largest_element", "verdict"};
  return fmt::format("constants={} {} rtol={} atol={} max_steps={} lane_axes={}", constants,
                     kNames[static_cast<int>(convergence.criterion)], convergence.rtol, convergence.atol,
                     convergence.max_steps, convergence.lane_axes);
}

OpPtr FixedPoint::with_regions(std::span<const GraphPtr> regions) const {
  return std::make_shared<FixedPoint>(regions[0], constants, convergence);
}

Types FixedPoint::infer(std::span<const Type> operands) const {
  Types unknowns = require_loop_body(*this, *body, constants, operands);
  if (unknowns.empty() || !std::ranges::all_of(unknowns, is_inexact, &Type::dtype)) {
    fail("fixed_point: the unknowns must be one or more floats, not ({})", to_string(unknowns));
  }
  return unknowns;
}

Values FixedPoint::expand(std::span<const Value> operands) const {
  Builder& outer = *operands[0].builder;
  const Type lanes{f64, sublist(operands[constants].shape(), 0, convergence.lane_axes)};
  WhileLoop loop(outer);
  const Values x = loop.carries(operands.subspan(constants));
  const Value steps = loop.carry(zeros(outer, {i64, {}}));
  const Value change =
      loop.carry(full(outer, lanes, Scalar::from_double(f64, std::numeric_limits<double>::infinity())));
  const Value excess = loop.carry(full(outer, lanes, Scalar::from_double(f64, 1)));
  const Value active = less(0, excess);

  Values next = loop.body().inline_graph(*body, joined(loop.constants(operands.first(constants)), x));
  const Progress progress = judge(convergence, x, next, change);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (convergence.criterion == Criterion::verdict) {
      // One more step polishes what has passed, where it can be taken.
      const Value polished = select(equal(next[i] - next[i], 0), next[i], x[i]);
      next[i] = select_lanes(less_equal(progress.excess, 0), polished, next[i]);
    }
    next[i] = select_lanes(active, next[i], x[i]);
  }
  const Values results =
      loop.finish(reduce(Reduction::any, active, range(0, lanes.rank())) & less(steps, convergence.max_steps),
                  joined(next, Values{steps + 1, progress.change, select(active, progress.excess, excess)}));
  const Value converged = less_equal(results.back(), 0);
  return mapped(sublist(results, 0, x.size()), [&](Value last) { return select_lanes(converged, last, kNan); });
}

Tangents FixedPoint::jvp(Primals& p, std::span<const Tangent> tangents) const {
  if (has_effects()) p.results = p[0].builder->add(shared_from_this(), p.operands);
  const std::vector<int> moving = filtered(range(0, constants), moving_mask(tangents.first(constants)));
  if (moving.empty()) return Tangents(p.results.size());

  // A failure is differentiated at its guess and then multiplied by NaN, so that a cotangent of zero can still win.
  const std::vector<int> all = range(0, p.results.size());
  const Values solved = mapped(p.results, [](Value x) { return equal(x, x); });
  const Values point =
      joined(sublist(p.operands, 0, constants),
             mapped(all, [&](int k) { return select(solved[k], p.results[k], stop_gradient(p[constants + k])); }));
  const Values directions = mapped(moving, [&](int i) { return tangents[i].value(); });
  const auto step = [&](Builder& builder, const Values& given, const Values& dx) {
    Duals inputs = mapped(sublist(given, 0, point.size()), [](Value primal) { return Dual{primal}; });
    for (std::size_t k = 0; k < moving.size(); ++k) inputs[moving[k]].tangent = Tangent(given[point.size() + k]);
    for (std::size_t k = 0; k < dx.size(); ++k) inputs[constants + k].tangent = Tangent(dx[k]);
    return mapped(inline_jvp(builder, without_effects(*body), inputs),
                  [](const Dual& next) { return instantiate(next.tangent, next.primal); });
  };
  const Values dx = solve_affine(joined(point, directions), types_of(p.results), convergence, step);
  return mapped(all, [&](int k) { return Tangent(dx[k]) * select(solved[k], full_like(dx[k], 1), kNan); });
}

// For x = A x + B c, the cotangent of c is B'w, where w = A'w + the cotangent of x.
void FixedPoint::transpose(Transposition& t) const {
  Builder& outer = builder_of(t);
  const Types unknowns = types_of(*body, body->outputs);
  const Mask linear = joined(sublist(linear_mask(t), 0, constants), Mask(unknowns.size(), true));
  const Graph separated = separate_loops(*body, linear);
  const auto pull_back = [&](Builder& builder, const Values& known, const Values& w) {
    auto next = known.begin();
    return inline_transpose(
        builder, separated,
        mapped(linear, [&](bool is_linear) { return is_linear ? LinearInput{} : LinearInput{*next++}; }),
        mapped(w, [&](Value part) { return Cotangent{Tangent(part), t.masked}; }));
  };

  const Values known = mapped(filtered(range(0, linear.size()), linear, false), [&](int i) { return t.known(i); });
  const std::vector<int> all = range(0, unknowns.size());
  const Values seeds = mapped(all, [&](int k) { return instantiate(t.cotangents()[k].tangent, outer, unknowns[k]); });
  const auto step = [&](Builder& builder, const Values& given, const Values& w) {
    const std::vector<Cotangent> sums = pull_back(builder, given, w);
    return mapped(all, [&](int k) { return (sums[constants + k].tangent + Tangent(given[known.size() + k])).value(); });
  };
  const std::vector<Cotangent> sums =
      pull_back(outer, known, solve_affine(joined(known, seeds), unknowns, convergence, step));
  const bool guarded = t.masked;
  for (int i = 0; i < constants; ++i) {
    if (sums[i].tangent.is_zero()) continue;
    t.masked = sums[i].masked;
    t.add(i, guarded ? zero_if_unseeded(sums[i].tangent.value(), seeds) : sums[i].tangent.value());
  }
}

Batches FixedPoint::batch(std::span<const Batch> operands, int64_t size) const {
  if (has_effects()) return lane_by_lane(*this, operands, size);
  const Mask unknowns(body->outputs.size(), true);
  const Mask batched = joined(batched_mask(operands.first(constants)), unknowns);
  Convergence by_lane = convergence;
  ++by_lane.lane_axes;
  const OpPtr lanes = std::make_shared<FixedPoint>(vmap_region(*body, batched, unknowns, size), constants, by_lane);
  return as_batches(operands[0].value.builder->add(lanes, with_batch_axes(operands, batched, size)), unknowns);
}

}  // namespace cotan::ir
