// Reductions, products, windows and Fourier transforms.
#include "convolution/batch_norm.h"
#include "convolution/convolution.h"
#include "convolution/pooling.h"
#include "fourier/fourier.h"
#include "math/special.h"
#include "ops/complex.h"
#include "ops/contract.h"
#include "ops/half.h"
#include "ops/reduce.h"
#include "ops/support.h"
#include "stablehlo/exporter.h"

namespace cotan::stablehlo {

using namespace ir;

namespace {

std::string array_of(const Window& window, int64_t Slide::* field) {
  return stablehlo::array_of(mapped(window, [&](const Slide& slide) { return slide.*field; }));
}

std::string padding_of(const Window& window) {
  const std::string pairs = listed(window, ", ", [](const Slide& s) { return fmt::format("[{}, {}]", s.low, s.high); });
  return fmt::format("dense<{}> : tensor<{}x2xi64>", window.empty() ? "" : "[" + pairs + "]", window.size());
}

/// Other runtimes may otherwise round f32 factors to fewer bits.
constexpr const char* kFullPrecision =
    "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]";

}  // namespace

Exporter::Written Exporter::write_sum(const Op& op, const Names& x, const Types& results) {
  if (const auto* sum = op.as<Reduce>()) {
    // An empty sum is +0, though the identity is -0.
    const Name initial =
        x[0].type.size() == 0 && sum->kind == Reduction::sum
            ? through({}, [&](Builder& builder,
                              const Values& /*none*/) { return Values{zeros(builder, {results[0].dtype, {}})}; })[0]
            : initial_for(sum->kind, results[0].dtype);
    return Names{out.value("stablehlo.reduce", {x[0], initial}, results[0], "dimensions = " + array_of(sum->axes),
                           {combining(sum->kind, results[0].dtype)})};
  }
  if (const Contract* product = contraction_in(op)) return Names{write_contraction(*product, x, results[0])};
  if (const auto* slide = op.as<Convolution>()) return Names{write_convolution(*slide, x, results[0])};
  if (const auto* slide = op.as<Pool>()) return Names{write_pool(*slide, x[0], results[0])};
  if (const auto* transform = op.as<Fft>()) return Names{write_fft(*transform, x[0])};
  const auto* norm = op.as<BatchNorm>();
  if (norm == nullptr) return std::nullopt;
  const auto epsilon = static_cast<float>(norm->epsilon);
  if (results[0].dtype == f64 && epsilon != norm->epsilon) return std::nullopt;
  return out.operation(fmt::format("stablehlo.{}", op.name()), x, results,
                       fmt::format("epsilon = {:.8e} : f32, feature_index = {} : i64", epsilon, norm->axis));
}

ModuleWriter::Block Exporter::combining(std::optional<Reduction> kind, DType dtype) {
  return {Types(2, {dtype, {}}), [=, this](const Names& pair) {
            return through(pair, [&](Builder& /*builder*/, const Values& x) {
              return Values{kind ? elementwise(opcode_of(*kind), x) : x[1]};
            });
          }};
}

Name Exporter::initial_for(Reduction kind, DType dtype) {
  const Tensor part = Tensor::of(identity(kind, part_type(dtype)));
  return out.constant(is_complex(dtype) ? MakeComplex().evaluate(std::array{part, part})[0] : part);
}

/// The product has the accumulator's type, and is converted after.
Name Exporter::write_contraction(const Contract& op, const Names& x, const Type& result) {
  const Type sums{is_complex(result.dtype) ? complex_type(op.accumulator) : op.accumulator, result.shape};
  const std::string numbers = fmt::format(
      "lhs_batching_dimensions = {}, rhs_batching_dimensions = {}, lhs_contracting_dimensions = {}, "
      "rhs_contracting_dimensions = {}",
      list_of(op.lhs_batch), list_of(op.rhs_batch), list_of(op.lhs_summed), list_of(op.rhs_summed));
  const Names factors = mapped(x, [&](const Name& factor) {
    const bool is_kept = factor.type.dtype == sums.dtype || size_of(factor.type.dtype) < size_of(sums.dtype);
    return is_kept ? factor : out.value("stablehlo.convert", {factor}, {sums.dtype, factor.type.shape});
  });
  const Name product =
      out.value("stablehlo.dot_general", factors, sums,
                fmt::format("dot_dimension_numbers = #stablehlo.dot<{}>, {}", numbers, kFullPrecision));
  return sums == result ? product : out.value("stablehlo.convert", {product}, result);
}

Name Exporter::write_convolution(const Convolution& op, const Names& x, const Type& result) {
  std::string spatial;
  for (std::size_t d = 0; d < op.window.size(); ++d) spatial += fmt::format("{}, ", d);
  const Type sums{computed_type(result.dtype), result.shape};
  const Name product = out.value(
      "stablehlo.convolution", x, sums,
      fmt::format(
          "dimension_numbers = #stablehlo.conv<{7}->[b, {0}f]>, window_strides = {1}, padding = {2}, "
          "lhs_dilation = {3}, rhs_dilation = {4}, feature_group_count = {5} : i64, batch_group_count = 1 : i64, {6}",
          spatial, array_of(op.window, &Slide::stride), padding_of(op.window),
          array_of(op.window, &Slide::input_dilation), array_of(op.window, &Slide::dilation), op.groups, kFullPrecision,
          fmt::format(fmt::runtime(op.features_first ? "[f, {0}b]x[i, {0}o]" : "[b, {0}f]x[{0}i, o]"), spatial)));
  return sums == result ? product : out.value("stablehlo.convert", {product}, result);
}

Name Exporter::write_pool(const Pool& op, const Name& x, const Type& result) {
  Window window = joined(Window(op.first), op.window);
  window.resize(result.rank());
  return out.value(
      "stablehlo.reduce_window", {x, initial_for(op.kind, result.dtype)}, result,
      fmt::format(
          "window_dimensions = {}, window_strides = {}, padding = {}, base_dilations = {}, window_dilations = {}",
          array_of(window, &Slide::size), array_of(window, &Slide::stride), padding_of(window),
          array_of(window, &Slide::input_dilation), array_of(window, &Slide::dilation)),
      {combining(op.kind, result.dtype)});
}

/// StableHLO's inverse divides by the length, so the backward transform leaves as it is defined, by the forward one.
Name Exporter::write_fft(const Fft& op, const Name& z) {
  const int last = z.type.rank() - 1;
  if (op.direction == Direction::forward && op.axis == last) {
    return out.value("stablehlo.fft", {z}, z.type,
                     "fft_type = #stablehlo<fft_type FFT>, fft_length = " + array_of(Shape{z.type.shape[last]}));
  }
  return through({z}, [&](Builder& /*builder*/, const Values& x) {
    const auto turned = [&](Value w) { return op.direction == Direction::forward ? w : exchange_parts(w); };
    return Values{
        move_axis(turned(fft(turned(move_axis(x[0], op.axis, last)), last, Direction::forward)), last, op.axis)};
  })[0];
}

}  // namespace cotan::stablehlo
