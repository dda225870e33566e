// scan, while_loop and for_loop on flat lists.
#include <cotan/control.h>
#include <cotan/elementwise.h>

#include "array/regions.h"
#include "array/trip_count.h"
#include "control/scan.h"
#include "control/while.h"

namespace cotan::detail {
namespace {

int64_t step_count(const Arrays& xs, std::optional<int64_t> length) {
  for (const Array& x : xs) {
    if (x.ndim() == 0) refuse("{} has no axis to scan along", describe(x));
    if (length && *length != x.shape(0)) refuse("{} does not have {} slices, as the rest do", describe(x), *length);
    length = x.shape(0);
  }
  if (!length || *length < 0) refuse("without arrays to scan along, give a length that is not negative");
  return *length;
}

/// A for_loop's bound as an i64.
Array bound(const Array& x) {
  if (x.ndim() != 0 || !is_integer(x.dtype())) refuse("a bound must be an integer scalar, not {}", describe(x));
  return astype(x, i64);
}

/// The number of steps, if it is known.
std::optional<int64_t> steps_between(const Array& first, const Array& limit) {
  if (first.is_symbolic() || limit.is_symbolic()) {
    std::optional<int64_t> difference;
    build_all(Arrays{first, limit}, [&](ir::Builder& /*builder*/, const ir::Values& bounds) {
      difference = constant_difference(bounds[0], bounds[1]);
      return ir::Values{};
    });
    return difference && *difference < 0 ? 0 : difference;
  }
  const auto from = first.item<int64_t>();
  const auto to = std::max(limit.item<int64_t>(), from);
  int64_t count = 0;
  if (__builtin_sub_overflow(to, from, &count)) refuse("there are too many steps from {} to {}", from, to);
  return count;
}

}  // namespace

Arrays scan(const FlatFunction& body, Arrays carries, const Arrays& xs, const ScanOptions& options, Where where) {
  const Call call("scan", where);
  const int64_t length = step_count(xs, options.length);
  std::vector<Parameter> slices;
  for (const Array& x : xs) slices.push_back({{x.dtype(), Shape(x.shape().begin() + 1, x.shape().end())}});
  const Regions regions = share_captures({trace_loop_body(body, carries, slices)});
  const ir::OpPtr op = ir::make_scan(regions.graphs[0], length, regions.capture_count(),
                                     static_cast<int>(carries.size()), options.reverse);
  return call_op(op, joined(regions.captures, carries, xs));
}

Arrays while_loop(const FlatFunction& condition, const FlatFunction& body, Arrays carries, Where where) {
  const Call call("while_loop", where);
  Traced step = trace_loop_body(body, carries);
  Traced test = trace_function(condition, parameters_like(carries));
  if (const Type type = test.output_types().front(); type != Type{boolean, {}}) {
    refuse("the condition must give a bool scalar, not {}", to_string(type));
  }
  const Regions regions = share_captures({std::move(test), std::move(step)});
  return call_op(ir::make_while(regions.graphs[0], regions.graphs[1], regions.capture_count()),
                 joined(regions.captures, carries));
}

Arrays for_loop(const Operand& begin, const Array& end, const FlatFunction& body, Arrays carries) {
  const Call call("for_loop", begin);
  const Array first = bound(begin);
  const Array limit = bound(end);
  // The counter follows the carries, as a slice does.
  const auto step = [&](const Arrays& inputs) {
    return body(prepended(weakened(inputs.back()), std::span(inputs).first(inputs.size() - 1)));
  };
  const std::optional<int64_t> count = steps_between(first, limit);
  if (!count) {
    carries.push_back(first);
    const auto test = [&](const Arrays& inputs) { return Arrays{inputs.back() < limit}; };
    const auto advance = [&](const Arrays& inputs) { return joined(step(inputs), Arrays{inputs.back() + 1}); };
    Arrays results = detail::while_loop(test, advance, std::move(carries), begin.where());
    results.pop_back();
    return results;
  }
  const Array steps = iota({i64, {*count}}, 0);
  const bool from_zero = !first.is_symbolic() && first.item<int64_t>() == 0;
  return scan(step, std::move(carries), {from_zero ? steps : steps + first}, {}, begin.where());
}

}  // namespace cotan::detail
