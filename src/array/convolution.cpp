#include "convolution/convolution.h"

#include <cotan/convolution.h>

#include <algorithm>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "convolution/batch_norm.h"
#include "convolution/pooling.h"
#include "ops/half.h"

namespace cotan {

using namespace detail;
using ir::Value;

namespace {

/// `sizes` has one for each spatial axis of `x`, or one for all.
ir::Window window_for(const Array& x, const Shape& sizes, const WindowOptions& options, bool strides_by_size) {
  if (x.ndim() < 2) refuse("{} is not [batch, spatial..., features]", describe(x));
  const auto count = static_cast<std::size_t>(x.ndim() - 2);
  ir::Window window(count);
  const auto entry = [&]<class T>(const char* name, const std::vector<T>& list, std::size_t axis, T otherwise) {
    if (list.size() > 1 && list.size() != count)
      refuse("{} has {} spatial axes, but {} has {} entries", describe(x), count, name, list.size());
    return list.empty() ? otherwise : list[list.size() == 1 ? 0 : axis];
  };
  constexpr int64_t kOne = 1;
  for (std::size_t d = 0; d < count; ++d) {
    const int64_t size = entry("the window", sizes, d, kOne);
    const Padding edges = entry("padding", options.padding, d, Padding{0, 0});
    window[d] = {.size = size,
                 .stride = entry("strides", options.strides, d, strides_by_size ? size : kOne),
                 .low = edges.before,
                 .high = edges.after,
                 .dilation = entry("dilation", options.dilation, d, kOne),
                 .input_dilation = entry("input_dilation", options.input_dilation, d, kOne)};
  }
  return window;
}

ir::Window pooling_window(const Array& x, const Shape& sizes, const WindowOptions& options) {
  if (sizes.empty() || std::ranges::min(sizes) < 1) refuse("the window {} is empty", to_string(sizes));
  return window_for(x, sizes, options, true);
}

Arrays normalized(const Arrays& operands, const BatchNormOptions& options) {
  require_real(operands);
  if (!(options.epsilon >= 0)) refuse("epsilon must be at least 0, not {}", options.epsilon);
  const int axis = axis_of(operands[0], options.axis);
  for (const Array& each : std::span(operands).subspan(1)) {
    if (each.shape() == Shape{operands[0].shape(axis)}) continue;
    refuse("{} has {} features along axis {}, so each other argument must be a vector of as many, not {}",
           describe(operands[0]), operands[0].shape(axis), axis, describe(each));
  }
  return build_all(
      coerce_all(operands, float_dtype(common_dtype(operands))),
      [&](ir::Builder& /*builder*/, const ir::Values& x) { return ir::batch_norm(x, axis, options.epsilon); });
}

}  // namespace

Array conv(const Operand& x, const Array& kernel, const WindowOptions& options, int64_t groups) {
  const Call call("conv", x);
  const ir::Window window = window_for(x, {}, options, false);
  const Arrays operands = promote({x, kernel});
  return build([&](Value a, Value b) { return ir::convolution(a, b, window, groups); }, operands[0], operands[1]);
}

Array max_pool(const Operand& x, const Shape& window, const WindowOptions& options) {
  const Call call("max_pool", x);
  require_real({x});
  const ir::Reduction kind = x.dtype() == boolean ? ir::Reduction::any : ir::Reduction::maximum;
  return build([&](Value a) { return ir::pool(kind, a, pooling_window(x, window, options), 1); }, x);
}

Array avg_pool(const Operand& x, const Shape& window, const WindowOptions& options) {
  const Call call("avg_pool", x);
  const ir::Window slides = pooling_window(x, window, options);
  const auto average = [&](std::span<const Value> given) {
    const Value sums = ir::pool(ir::Reduction::sum, given[0], slides, 1);
    const Shape spatial(x.shape().begin() + 1, x.shape().end() - 1);
    const Value ones = full(*sums.builder, {sums.dtype(), spatial}, Scalar::from_int(sums.dtype(), 1));
    return sums / broadcast(ir::pool(ir::Reduction::sum, ones, slides, 0), sums.shape(), range(1, x.ndim() - 1));
  };
  return build([&](Value a) { return ir::in_single_precision(std::array{a}, average); }, to_float(x));
}

Array batch_norm(const Operand& x, const Array& scale, const Array& offset, const Array& mean, const Array& variance,
                 const BatchNormOptions& options) {
  const Call call("batch_norm", x);
  return normalized({x, scale, offset, mean, variance}, options)[0];
}

BatchNormResult batch_norm_training(const Operand& x, const Array& scale, const Array& offset,
                                    const BatchNormOptions& options) {
  const Call call("batch_norm_training", x);
  const Arrays results = normalized({x, scale, offset}, options);
  return {results[0], results[1], results[2]};
}

}  // namespace cotan
