#include <cotan/convolution.h>
#include <cotan/nn/convolution.h>
#include <cotan/reduction.h>

#include <algorithm>
#include <numeric>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

constexpr std::string_view kLayout = "[batch, spatial..., features]";

/// One entry for each spatial axis of `x`, none of them below `least`.
Shape for_each_axis(std::string_view name, const Extents& given, const Array& x, std::int64_t least = 1) {
  const std::size_t count = x.ndim() - 2;
  const Shape& values = given.values;
  if (values.size() != 1 && values.size() != count) {
    refuse("{} has {} spatial axes, but the {} has {} entries", describe(x), count, name, values.size());
  }
  if (std::ranges::min(values) < least) refuse("the {} {} must be at least {}", name, describe(values), least);
  return values.size() == 1 ? Shape(count, values[0]) : values;
}

/// A window's course along the spatial axes of one input.
struct Window {
  Shape sizes;
  WindowOptions options;

  Window(const Array& x, std::string_view name, const Extents& size, const Extents& stride, const Extents& dilation) {
    require_floats(x, 3, kLayout);
    sizes = for_each_axis(name, size, x);
    options.strides = for_each_axis("stride", stride, x);
    options.dilation = for_each_axis("dilation", dilation, x);
  }

  std::int64_t span(int axis) const { return (sizes[axis] - 1) * options.dilation[axis] + 1; }

  /// Pads the end of `axis`, which has `before` in front of it, so that the window takes `positions` places.
  std::int64_t after(const Array& x, int axis, std::int64_t before, std::int64_t positions) const {
    return (positions - 1) * options.strides[axis] + span(axis) - x.shape(axis + 1) - before;
  }
};

std::vector<Padding> same_padding(const Array& x, const Window& window) {
  std::vector<Padding> widths;
  for (int axis = 0; axis < x.ndim() - 2; ++axis) {
    const std::int64_t stride = window.options.strides[axis];
    const std::int64_t positions = (x.shape(axis + 1) + stride - 1) / stride;
    const std::int64_t total = std::max<std::int64_t>(window.after(x, axis, 0, positions), 0);
    widths.push_back({total / 2, total - total / 2});
  }
  return widths;
}

Window pool_window(const Array& x, const Extents& size, const Extents& stride, const Extents& padding,
                   const Extents& dilation, bool ceil_mode) {
  Window window(x, "window", size, stride.values.empty() ? size : stride, dilation);
  const Shape widths = for_each_axis("padding", padding, x, 0);
  for (int axis = 0; axis < x.ndim() - 2; ++axis) {
    const std::int64_t width = widths[axis];
    const std::int64_t step = window.options.strides[axis];
    if (width > window.sizes[axis] / 2) {
      refuse("the padding {} is more than half the window {}", describe(widths), describe(window.sizes));
    }
    const std::int64_t room = x.shape(axis + 1) + 2 * width - window.span(axis) + (ceil_mode ? step - 1 : 0);
    if (room < 0) refuse("the window {} does not fit {}", describe(window.sizes), describe(x));
    std::int64_t positions = room / step + 1;
    if (ceil_mode && (positions - 1) * step >= x.shape(axis + 1) + width) --positions;
    window.options.padding.push_back({width, std::max(width, window.after(x, axis, width, positions))});
  }
  return window;
}

}  // namespace

ConvPadding::ConvPadding(std::initializer_list<std::int64_t> each) {
  for (const std::int64_t width : each) widths.push_back({width, width});
}

Array Conv::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::Conv", scope), x, [&](const Array& input) {
    Window window(input, "kernel", kernel, stride, dilation);
    require_positive("features", features);
    require_positive("groups", groups);
    if (input.shape(-1) % groups != 0 || features % groups != 0) {
      refuse("{} groups must divide both the features of {} and the {} outputs", groups, describe(input), features);
    }
    window.options.padding = padding.is_same ? same_padding(input, window) : padding.widths;
    Shape shape = window.sizes;
    shape.push_back(input.shape(-1) / groups);
    const std::int64_t fan = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
    shape.push_back(features);
    const Array sums =
        conv(input, scope.parameter("weight", shape, or_uniform(weight_init, fan)), window.options, groups);
    if (sums.size() == 0 && input.size() > 0) {
      refuse("the kernel {} does not fit {}", describe(window.sizes), describe(input));
    }
    return bias ? sums + scope.parameter("bias", {features}, or_uniform(bias_init, fan)) : sums;
  });
}

Array MaxPool::operator()(const Operand& x) const {
  return as_call("nn::MaxPool", x, [&](const Array& input) {
    const Window course = pool_window(input, window, stride, padding, dilation, ceil_mode);
    return max_pool(input, course.sizes, course.options);
  });
}

Array AvgPool::operator()(const Operand& x) const {
  return as_call("nn::AvgPool", x, [&](const Array& input) {
    Window course = pool_window(input, window, stride, padding, 1, ceil_mode);
    if (!count_include_pad) return avg_pool(input, course.sizes, course.options);
    // The padding that counts becomes part of the input, and only the overhang is left to the pool.
    std::vector<Padding> counted{{0, 0}};
    for (Padding& edges : course.options.padding) {
      counted.push_back({edges.before, edges.before});
      edges = {0, edges.after - edges.before};
    }
    counted.push_back({0, 0});
    return avg_pool(pad(input, counted), course.sizes, course.options);
  });
}

Array global_avg_pool(const Operand& x) {
  return as_call("nn::global_avg_pool", x, [](const Array& input) {
    require_floats(input, 3, kLayout);
    std::vector<int> spatial(input.ndim() - 2);
    std::iota(spatial.begin(), spatial.end(), 1);
    return mean(input, spatial);
  });
}

}  // namespace cotan::nn
