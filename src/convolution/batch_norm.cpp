#include "convolution/batch_norm.h"

#include "ops/half.h"
#include "ops/support.h"
#include "ops/tangent.h"

namespace cotan::ir {
namespace {

/// Moves between an array and its statistics.
struct Features {
  Shape shape;
  int axis;

  Value spread(Value each) const { return broadcast(each, shape, {axis}); }
  Tangent spread(Tangent each) const { return each.is_zero() ? each : Tangent(spread(each.value())); }
  Value mean(Value x) const {
    const Axes others = other_axes(x.rank(), {axis});
    return reduce(Reduction::sum, x, others) / element_count(picked(shape, others));
  }
  Tangent mean(Tangent x) const { return x.is_zero() ? x : Tangent(mean(x.value())); }
};

}  // namespace

std::string BatchNorm::attributes() const {
  return fmt::format("axis={} epsilon={} training={}", axis, epsilon, is_training);
}

Types BatchNorm::infer(std::span<const Type> operands) const {
  require_count(*this, operands, is_training ? 3 : 5);
  const Type& x = operands[0];
  require_axes(*this, {axis}, x);
  if (!is_float(x.dtype)) fail("{}: takes floats, not {}", name(), to_string(x));
  const Type each{x.dtype, {x.shape[axis]}};
  if (!std::ranges::all_of(operands.subspan(1), [&](const Type& type) { return type == each; })) {
    fail("{}: {} needs a {} for each statistic, not {}", name(), to_string(x), to_string(each),
         to_string(operands.subspan(1)));
  }
  return is_training ? Types{x, each, each} : Types{x};
}

Values BatchNorm::expand(std::span<const Value> operands) const {
  const Features features{operands[0].shape(), axis};
  const Value mean = is_training ? features.mean(operands[0]) : operands[3];
  const Value centred = operands[0] - features.spread(mean);
  const Value variance = is_training ? features.mean(centred * centred) : operands[4];
  const Value scaled = centred * features.spread(operands[1] / sqrt(variance + epsilon));
  const Value result = scaled + features.spread(operands[2]);
  return is_training ? Values{result, mean, variance} : Values{result};
}

Tangents BatchNorm::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Features features{p[0].shape(), axis};
  const Value centred = p[0] - features.spread(is_training ? p.results[1] : p[3]);
  const Value softened = (is_training ? p.results[2] : p[4]) + epsilon;
  const Value deviation = sqrt(softened);
  const Value gain = p[1] / deviation;
  // The centred values sum to zero, so the mean's tangent drops out of the variance's.
  const Tangent dmean = is_training ? features.mean(tangents[0]) : tangents[3];
  const Tangent dvariance = is_training ? features.mean(tangents[0] * centred) * 2 : tangents[4];
  const Tangent by_scale = tangents[1] / deviation;
  const Tangent dgain = by_scale - dvariance * (gain / softened * 0.5);
  const Tangent moved = tangents[0] * features.spread(gain);
  const Tangent stretched = features.spread(dgain) * centred;
  const Tangent dresult = moved + stretched + features.spread(tangents[2] - dmean * gain);
  return is_training ? Tangents{dresult, dmean, dvariance} : Tangents{dresult};
}

Values batch_norm(std::span<const Value> operands, int axis, double epsilon) {
  const auto op = std::make_shared<BatchNorm>(axis, epsilon, operands.size() == 3);
  const DType dtype = op->infer(types_of(operands))[0].dtype;
  const Values results = operands[0].builder->add(op, mapped(operands, widened));
  return mapped(results, [&](Value result) { return convert(result, dtype); });
}

}  // namespace cotan::ir
