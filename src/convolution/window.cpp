#include "convolution/window.h"

#include "ops/support.h"

namespace cotan::ir {
namespace {

/// Windows that neither overlap nor leave gaps are a reshape, whose transpose needs no sums.
Value side_by_side(const Window& window, Value x, const Shape& positions, int first) {
  const auto count = static_cast<int>(window.size());
  Shape split = sublist(x.shape(), 0, first);
  Axes starts;
  Axes within;
  for (int i = 0; i < count; ++i) {
    x = slice_axis(x, first + i, 0, positions[i] * window[i].size);
    split.insert(split.end(), {positions[i], window[i].size});
    starts.push_back(first + 2 * i);
    within.push_back(first + 2 * i + 1);
  }
  x = reshape(x, joined(split, sublist(x.shape(), first + count)));
  return transpose(x, joined(range(0, first), starts, within, range(first + 2 * count, x.rank())));
}

}  // namespace

int64_t Slide::positions(int64_t extent) const {
  const int64_t padded = padded_extent(extent);
  return padded <= 0 || padded < span() ? 0 : (padded - span()) / stride + 1;
}

std::string to_string(const Window& window) {
  const auto list = [&](int64_t Slide::* field) {
    return to_string(mapped(window, [&](const Slide& slide) { return slide.*field; }));
  };
  return fmt::format("size={} stride={} low={} high={} dilation={} input_dilation={}", list(&Slide::size),
                     list(&Slide::stride), list(&Slide::low), list(&Slide::high), list(&Slide::dilation),
                     list(&Slide::input_dilation));
}

Shape slid_shape(std::string_view op, const Shape& shape, int first, const Window& window) {
  // So that no product or sum of these overflows.
  constexpr double kLargest = 0x1p60;
  if (first < 0 || first + window.size() > shape.size()) {
    fail("{}: a window along {} axes does not fit shape {}", op, window.size(), to_string(shape));
  }
  Shape result = shape;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const Slide& s = window[i];
    if (s.size < 0 || s.stride < 1 || s.dilation < 1 || s.input_dilation < 1) {
      fail("{}: strides and dilations must be positive, but the window has {}", op, to_string(window));
    }
    const auto size_of = [](int64_t a, int64_t b) { return std::abs(static_cast<double>(a) * static_cast<double>(b)); };
    if (size_of(s.size, s.dilation) + size_of(shape[first + i], s.input_dilation) + size_of(s.low, 1) +
            size_of(s.high, 1) >
        kLargest) {
      fail("{}: the window is too large: {}", op, to_string(window));
    }
    result[first + i] = s.positions(shape[first + i]);
  }
  return result;
}

Value pad_for(const Window& window, Value x, Value fill, int first) {
  Shape start(x.rank(), 0);
  Shape step(x.rank(), 1);
  Shape shape = x.shape();
  for (int axis = first; const Slide& s : window) {
    // Of the elements, those that negative padding leaves.
    const auto cut_by = [&](int64_t edge) { return edge >= 0 ? 0 : (-edge + s.input_dilation - 1) / s.input_dilation; };
    const int64_t kept = std::max<int64_t>(shape[axis] - cut_by(s.low) - cut_by(s.high), 0);
    x = slice_axis(x, axis, kept > 0 ? cut_by(s.low) : 0, kept);
    start[axis] = kept > 0 ? s.low + cut_by(s.low) * s.input_dilation : 0;
    step[axis] = s.input_dilation;
    shape[axis] = std::max<int64_t>(s.padded_extent(shape[axis]), 0);
    ++axis;
  }
  return pad(x, fill, start, step, shape);
}

Value windows_of(const Window& window, Value x, Value fill, int first) {
  if (window.empty()) return x;
  const auto count = static_cast<int>(window.size());
  const Shape positions = sublist(slid_shape("windows", x.shape(), first, window), first, first + count);
  const Value padded = pad_for(window, x, fill, first);
  if (std::ranges::all_of(window, [](const Slide& s) { return s.stride == s.size && s.dilation == 1; }))
    return side_by_side(window, padded, positions, first);
  const Type grid{i64, joined(positions, mapped(window, [](const Slide& s) { return s.size; }))};
  // The planner finds these indices to be affine, so this gather is a view.
  const Values indices = mapped(range(0, count), [&](int i) {
    const Value start = iota(*x.builder, grid, i) * window[i].stride;
    return start + iota(*x.builder, grid, count + i) * window[i].dilation;
  });
  return gather(padded, indices, first);
}

}  // namespace cotan::ir
