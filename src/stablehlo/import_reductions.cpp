// The operations with a region on scalars: reductions, windows and sorts.
#include "convolution/pooling.h"
#include "math/bits.h"
#include "numerics/cumulative.h"
#include "numerics/sorting.h"
#include "numerics/tools.h"
#include "ops/reduce.h"
#include "ops/support.h"
#include "stablehlo/combiner.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

/// The arrays of a reduction, and the scalar that each starts from.
struct Reduced {
  Values arrays;
  Values initial;
  Closure region;
  std::optional<Reduction> kind;

  explicit Reduced(const Site& s) {
    const std::size_t count = std::max<std::size_t>(s.operands.size() / 2, 1);
    s.require_operands(2 * count);
    for (std::size_t i = 0; i < count; ++i) {
      if (s[i].shape() != s[0].shape() || s[count + i].rank() != 0)
        fail("it cannot reduce ({})", to_string(types_of(s.operands)));
      // The region may be wider than the arrays.
      arrays.push_back(convert(s[i], s.type(i).dtype));
      initial.push_back(convert(s[count + i], s.type(i).dtype));
    }
    region = combiner_of(s, 0, arrays);
    kind = reduction_in(region);
  }

  bool starts_from_identity() const { return kind && splat_of(initial[0]) == identity(*kind, initial[0].dtype()); }
  /// Whether starting from it once is the same as starting from it many times.
  bool starts_from_zero() const {
    const std::optional<Scalar> start = splat_of(initial[0]);
    return kind == Reduction::sum && start && start->bits == 0;
  }

  Values repeated(const Shape& shape) const {
    return mapped(initial, [&](Value x) { return broadcast(x, shape, {}); });
  }
  Values started(const Values& results) const {
    return starts_from_identity() ? results : combining_by(region)(repeated(results[0].shape()), results);
  }

  Values over(const Values& terms, Axes axes) const {
    std::ranges::sort(axes);
    const Shape& shape = terms[0].shape();
    if (element_count(picked(shape, axes)) == 0) return repeated(picked(shape, other_axes(terms[0].rank(), axes)));
    return started(kind ? Values{reduce(*kind, terms[0], axes)} : reduce_in_pairs(terms, axes, combining_by(region)));
  }
};

/// A window, without the axes at either end along which it does nothing.
struct Sliding {
  Window window;
  int first = 0;

  Sliding(const Site& s, const Shape& shape) {
    const std::size_t rank = shape.size();
    const Shape sizes = s.integers({"window_dimensions"}, rank);
    const Shape strides = s.integers({"window_strides"}, rank, 1);
    const Shape edges = s.integers({"padding"}, 2 * rank, 0);
    const Shape dilations = s.integers({"window_dilations"}, rank, 1);
    const Shape spreads = s.integers({"base_dilations"}, rank, 1);
    for (std::size_t d = 0; d < rank; ++d)
      window.push_back({sizes[d], strides[d], edges[2 * d], edges[2 * d + 1], dilations[d], spreads[d]});
    slid_shape("window", shape, 0, window);
    if (contains(sizes, 0)) fail("its window is empty");
    while (!window.empty() && window.back() == Slide()) window.pop_back();
    for (; !window.empty() && window[0] == Slide(); ++first) window.erase(window.begin());
  }

  Axes window_axes() const { return range(first + window.size(), first + 2 * window.size()); }
};

/// JAX spells a running total as a window as long as its axis, which would cost the square of that.
std::optional<bool> running_direction(const Sliding& sliding, Value x) {
  if (sliding.window.size() != 1) return std::nullopt;
  const int64_t n = x.shape()[sliding.first];
  if (sliding.window[0] == Slide{.size = n, .low = n - 1}) return false;
  return sliding.window[0] == Slide{.size = n, .high = n - 1} ? std::optional(true) : std::nullopt;
}

Values reduce_window(const Site& s) {
  const Reduced reduced(s);
  const Value x = reduced.arrays[0];
  const Sliding sliding(s, x.shape());
  if (!reduced.starts_from_identity() && !reduced.starts_from_zero()) {
    const Values windows = mapped(range(0, reduced.arrays.size()), [&](int i) {
      return windows_of(sliding.window, reduced.arrays[i], reduced.initial[i], sliding.first);
    });
    return reduced.over(windows, sliding.window_axes());
  }
  // An exported pool starts a sum of floats from -0, and must keep its order.
  const bool keeps_order = reduced.kind == Reduction::sum && is_float(x.dtype()) && !reduced.starts_from_zero();
  const std::optional<bool> reverse =
      keeps_order || x.dtype() == boolean ? std::nullopt : running_direction(sliding, x);
  return reduced.started({reverse ? cumulative(*reduced.kind, x, sliding.first, *reverse)
                                  : pool(*reduced.kind, x, sliding.window, sliding.first)});
}

/// Each window's winner is found along with its position, which is negative in the padding.
Values select_and_scatter(const Site& s) {
  s.require_operands(3);
  const Value x = s[0];
  const Sliding sliding(s, x.shape());
  const Closure keeps_first = s.region(0);
  if (types_of(keeps_first.graph, keeps_first.graph.outputs) != Types{{boolean, {}}})
    fail("its first region must give a bool");
  const Value positions = flat_iota(s.builder, x.shape());
  const Values candidates{
      windows_of(sliding.window, stop_gradient(x), zeros(s.builder, {x.dtype(), {}}), sliding.first),
      windows_of(sliding.window, positions, full(s.builder, {i64, {}}, Scalar::from_int(i64, -1)), sliding.first)};
  const Value winners = reduce_in_pairs(candidates, sliding.window_axes(), [&](const Values& a, const Values& b) {
    const Value prefers_a = apply_elementwise(keeps_first, {a[0], b[0]})[0];
    const Value a_is_real = less_equal(0, a[1]);
    const Value a_wins = less(b[1], 0) | (a_is_real & prefers_a);
    return Values{select(a_wins, a[0], b[0]), select(a_wins, a[1], b[1])};
  })[1];
  if (s[1].shape() != winners.shape())
    fail("it has {} windows, but a source of {}", to_string(winners.shape()), to_string(s[1].type()));
  const Values targets{broadcast(s[2], {x.type().size()}, {})};
  const Scattering what{targets, {s[1]}, {winners}, 0, less_equal(0, winners)};
  return {reshape(scatter_by(combiner_of(s, 1, targets), what)[0], x.shape())};
}

Values sort_by_region(const Site& s) {
  const int axis = s.axis({"dimension"}, s[0], -1);
  Closure precedes = s.region(0);
  if (!precedes.captured.empty()) fail("a comparator that uses values from outside it is not supported");
  return sublist(sort(s.operands, axis, to_region(std::move(precedes.graph))), 0, s.operands.size());
}

/// Floats rank in IEEE's total order here, in which a NaN's sign counts, and a zero's.
Values largest(const Site& s) {
  const int axis = s.axis({"dimension"}, s[0], -1);
  const Value order = top_k(is_float(s[0].dtype()) ? total_order_key(s[0]) : s[0], s.integer({"k"}), axis)[1];
  return {numerics::take_along(s[0], order, axis), convert(order, i32)};
}

}  // namespace

Importers reduction_importers() {
  const auto reduce_axes = [](const Site& s) {
    const Reduced reduced(s);
    return reduced.over(reduced.arrays, s.axes({"dimensions"}, s[0].rank()));
  };
  return {{"stablehlo.reduce", reduce_axes},
          {"stablehlo.reduce_window", reduce_window},
          {"stablehlo.select_and_scatter", select_and_scatter},
          {"stablehlo.sort", sort_by_region},
          {"chlo.top_k", largest}};
}

}  // namespace cotan::stablehlo
