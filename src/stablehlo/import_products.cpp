// Contractions, convolutions, batch normalisation and Fourier transforms.
#include "convolution/batch_norm.h"
#include "convolution/convolution.h"
#include "fourier/fourier.h"
#include "ops/complex.h"
#include "ops/contract.h"
#include "ops/half.h"
#include "ops/support.h"
#include "stablehlo/site.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

/// The axes of the two operands: from the pretty form's pair, or from two attributes.
std::array<Axes, 2> paired_axes(const Site& s, std::string_view pair, std::string_view lhs, std::string_view rhs) {
  const Attribute* both = s.find({pair});
  if (both == nullptr) return {s.axes({lhs}, s[0].rank()), s.axes({rhs}, s[1].rank())};
  if (both->items.size() != 2) fail("{} must be two lists of axes", pair);
  return {axes_in(both->items[0], s[0].rank()), axes_in(both->items[1], s[1].rank())};
}

/// The type in which products are summed: the result's, unless the operands' is a wider one of the same kind.
DType accumulator_for(const Site& s) {
  const DType result = s.type().dtype;
  if (result == boolean) return i32;
  return is_float(result) && (s[0].dtype() == f64 || s[1].dtype() == f64) ? f64 : computed_type(result);
}

Values dot_general(const Site& s) {
  s.require_operands(2);
  const auto [lhs_batch, rhs_batch] =
      paired_axes(s, "batching_dims", "lhs_batching_dimensions", "rhs_batching_dimensions");
  const auto [lhs_summed, rhs_summed] =
      paired_axes(s, "contracting_dims", "lhs_contracting_dimensions", "rhs_contracting_dimensions");
  const DType result = s.type().dtype;
  const DType accumulator = accumulator_for(s);
  const DType given = s[0].dtype();
  if (given == s[1].dtype() && ((is_float(given) && is_float(result)) || (is_integer(given) && is_integer(result)))) {
    return {emit<Contract>(s.operands, lhs_batch, rhs_batch, lhs_summed, rhs_summed, accumulator, result)};
  }
  const Value a = convert(s[0], accumulator);
  return {convert(contract(a, convert(s[1], accumulator), lhs_batch, rhs_batch, lhs_summed, rhs_summed), result)};
}

/// The axes that a layout such as [b, 0, 1, f] gives to `roles`, in which the spatial axes are numbers.
Axes layout_of(const Attribute& layout, const std::vector<std::string>& roles) {
  if (layout.items.size() != roles.size()) fail("a layout must have {} axes", roles.size());
  return mapped(roles, [&](const std::string& role) {
    const auto found = std::ranges::find(layout.items, std::string_view(role), &Attribute::text);
    if (found == layout.items.end()) fail("a layout lacks the axis {}", role);
    return static_cast<int>(found - layout.items.begin());
  });
}

Values convolve(const Site& s) {
  s.require_operands(2);
  const Attribute& layouts = s.get({"dim_numbers", "dimension_numbers"});
  if (layouts.items.size() != 3 || s[0].rank() < 2) fail("it needs the layouts of its input, kernel and output");
  const auto count = static_cast<std::size_t>(s[0].rank() - 2);
  const std::vector<std::string> spatial = mapped(range(0, count), [](int i) { return std::to_string(i); });
  const std::vector<std::string> data = joined(prepended("b", spatial), std::array{"f"});
  const DType dtype = s[0].dtype() == s[1].dtype() && s[0].dtype() == s.type().dtype && s[0].dtype() != boolean
                          ? s[0].dtype()
                          : accumulator_for(s);
  const int64_t batch_groups = s.integer({"batch_group_count"}, 1);
  const int64_t feature_groups = s.integer({"feature_group_count"}, 1);
  Axes input = layout_of(layouts.items[0], data);
  Axes weights = layout_of(layouts.items[1], joined(spatial, std::array{"i", "o"}));
  const bool features_first = input.back() == 0 && weights[count] == 0 && batch_groups == 1 && feature_groups == 1;
  if (features_first) {
    std::swap(input.front(), input.back());
    weights = joined(Axes{0}, sublist(weights, 0, count), Axes{weights.back()});
  }
  Value x = transpose(convert(s[0], dtype), input);
  Value kernel = transpose(convert(s[1], dtype), weights);

  const Shape strides = s.integers({"stride", "window_strides"}, count, 1);
  const Shape edges = s.integers({"pad", "padding"}, 2 * count, 0);
  const Shape spreads = s.integers({"lhs_dilate", "lhs_dilation"}, count, 1);
  const Shape dilations = s.integers({"rhs_dilate", "rhs_dilation"}, count, 1);
  const Shape reversed = s.integers({"reverse", "window_reversal"}, count, 0);
  Window window;
  for (int d = 0; d < std::ssize(strides); ++d) {
    const int axis = features_first ? d + 1 : d;
    const int64_t size = kernel.shape()[axis];
    window.push_back({size, strides[d], edges[2 * d], edges[2 * d + 1], dilations[d], spreads[d]});
    if (reversed[d] != 0 && size > 1) kernel = slice_axis(kernel, axis, size - 1, size, -1);
  }
  if (batch_groups < 1 || x.shape()[0] % batch_groups != 0 || std::min(batch_groups, feature_groups) != 1) {
    fail("{} cannot have {} groups of batches and {} of features", to_string(s[0].type()), batch_groups,
         feature_groups);
  }
  x = features_first ? convolution_of_features_first(x, kernel, window)
                     : convolution(groups_to_features(x, batch_groups), kernel, window, batch_groups * feature_groups);
  return {convert(transpose(x, inverse_permutation(layout_of(layouts.items[2], data))), s.type().dtype)};
}

Importer normalising(std::size_t operands) {
  return [=](const Site& s) {
    s.require_operands(operands);
    return batch_norm(s.operands, s.axis({"feature_index"}, s[0]), static_cast<float>(real_in(s.get({"epsilon"}))));
  };
}

/// Of (x, scale, mean, variance, cotangent): the cotangents of x, the scale and the offset.
Values batch_norm_gradient(const Site& s) {
  s.require_operands(5);
  const int axis = s.axis({"feature_index"}, s[0]);
  const Values x = mapped(s.operands, widened);
  const Axes others = other_axes(s[0].rank(), {axis});
  const auto spread = [&](Value each) { return broadcast(each, s[0].shape(), {axis}); };
  const Value reciprocal = 1 / sqrt(x[3] + static_cast<float>(real_in(s.get({"epsilon"}))));
  const Value centred = x[0] - spread(x[2]);
  const Value normalised = centred * spread(reciprocal);
  const Value by_offset = reduce(Reduction::sum, x[4], others);
  const Value by_scale = reduce(Reduction::sum, x[4] * normalised, others);
  const Value stretch = normalised * spread(by_scale);
  const Value rest = x[4] - (stretch + spread(by_offset)) / element_count(picked(s[0].shape(), others));
  return mapped(Values{rest * spread(x[1] * reciprocal), by_scale, by_offset},
                [&](Value y) { return convert(y, s[0].dtype()); });
}

Values fourier_transform(const Site& s) {
  const std::string_view kind = s.get({"type", "fft_type"}).text;
  const Shape lengths = integers_in(s.get({"length", "fft_length"}));
  Value x = s[0];
  const bool is_inverse = kind == "IFFT" || kind == "IRFFT";
  const bool is_real = kind == "RFFT" || kind == "IRFFT";
  if ((!is_inverse && !is_real && kind != "FFT") || lengths.empty() || std::ssize(lengths) > x.rank() ||
      (kind == "RFFT" ? x.dtype() != f32 && x.dtype() != f64 : !is_complex(x.dtype()))) {
    fail("there is no {:.40} of lengths {} on {}", kind, to_string(lengths), to_string(x.type()));
  }
  if (x.type().size() == 0) return {zeros(s.builder, s.type())};
  if (kind == "IRFFT" && (lengths.back() < 1 || x.shape().back() != lengths.back() / 2 + 1)) {
    fail("{} are not the terms of {} real numbers", to_string(x.type()), lengths.back());
  }
  const int first = x.rank() - static_cast<int>(lengths.size());
  if (kind == "RFFT") x = real_fft(x);
  for (const int axis : range(first, x.rank() - (is_real ? 1 : 0)))
    x = fft(x, axis, is_inverse ? Direction::backward : Direction::forward);
  if (kind == "IRFFT") x = hermitian_fft(x, lengths.back());
  if (!is_inverse) return {x};
  const int64_t count = element_count(sublist(x.shape(), first));
  return {is_real ? x / count : make_complex({real_part(x) / count, imag_part(x) / count})};
}

}  // namespace

Importers product_importers() {
  return {{"stablehlo.dot_general", dot_general},
          {"stablehlo.convolution", convolve},
          {"stablehlo.batch_norm_training", normalising(3)},
          {"stablehlo.batch_norm_inference", normalising(5)},
          {"stablehlo.batch_norm_grad", batch_norm_gradient},
          {"stablehlo.fft", fourier_transform}};
}

}  // namespace cotan::stablehlo
