#include <cotan/convolution.h>
#include <cotan/creation.h>
#include <cotan/nn/normalization.h>
#include <cotan/reduction.h>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

Array weight_for(const Scope& scope, const Array& x) {
  return scope.parameter("weight", {x.shape(-1)}, initializers::ones());
}

Array bias_for(const Scope& scope, const Array& x) {
  return scope.parameter("bias", {x.shape(-1)}, initializers::zeros());
}

/// One division for each row, rather than for each element.
Array over_root_mean_square(const Array& x, double epsilon) {
  require_not_negative("epsilon", epsilon);
  return x * (1 / sqrt(mean(square(x), -1, keepdims) + epsilon));
}

}  // namespace

Array LayerNorm::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::LayerNorm", scope), x, [&](const Array& input) {
    require_floats(input, 1, "[..., features]");
    const Array wide = widened(input);
    Array result = over_root_mean_square(wide - mean(wide, -1, keepdims), epsilon);
    if (affine) result *= weight_for(scope, input);
    if (affine && bias) result += bias_for(scope, input);
    return astype(result, input.dtype());
  });
}

Array RmsNorm::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::RmsNorm", scope), x, [&](const Array& input) {
    require_floats(input, 1, "[..., features]");
    const Array result = over_root_mean_square(widened(input), epsilon);
    return astype(affine ? result * weight_for(scope, input) : result, input.dtype());
  });
}

Array BatchNorm::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::BatchNorm", scope), x, [&](const Array& input) {
    require_floats(input, 2, "[batch, ..., features]");
    require_fraction("momentum", momentum);
    require_not_negative("epsilon", epsilon);
    const Array wide = widened(input);
    const Shape each{input.shape(-1)};
    const Array scale = affine ? weight_for(scope, input) : ones(each, wide.dtype());
    const Array offset = affine ? bias_for(scope, input) : zeros(each, wide.dtype());
    const Array running_mean = scope.buffer("running_mean", each, initializers::zeros());
    const Array running_var = scope.buffer("running_var", each, initializers::ones());
    const BatchNormOptions options{.epsilon = epsilon};
    if (!scope.is_training() || input.size() == 0) {
      return astype(batch_norm(wide, scale, offset, running_mean, running_var, options), input.dtype());
    }
    const std::int64_t count = input.size() / each[0];
    if (count == 1) refuse("training needs more than one value of each feature, but the input is {}", describe(input));
    const BatchNormResult batch = batch_norm_training(wide, scale, offset, options);
    const auto track = [&](std::string_view name, const Array& last, const Array& seen) {
      const Array kept = last * (1 - momentum);
      scope.set_buffer(name, kept + seen * momentum);
    };
    track("running_mean", running_mean, batch.mean);
    track("running_var", running_var, batch.variance * (static_cast<double>(count) / (count - 1)));
    return astype(batch.result, input.dtype());
  });
}

}  // namespace cotan::nn
