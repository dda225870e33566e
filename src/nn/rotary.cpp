#include <cotan/creation.h>
#include <cotan/manipulation.h>
#include <cotan/nn/attention.h>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

/// In f64, and by Cotan's own pow, since the C library's differs between machines.
Array frequencies_of(const RotaryOptions& options, std::int64_t pairs) {
  if (options.frequencies.empty()) {
    if (!(options.base > 0)) refuse("the base must be positive, not {}", options.base);
    return pow(options.base, arange(pairs, f64) / -pairs);
  }
  if (std::ssize(options.frequencies) != pairs) {
    refuse("{} pairs turn, but there are {} frequencies", pairs, options.frequencies.size());
  }
  return array(options.frequencies);
}

/// `angles` broadcasts to one half of `x`.
Array turned(const Array& x, const Array& angles, bool interleaved) {
  const std::int64_t pairs = x.shape(3) / 2;
  const int axis = interleaved ? 4 : 3;
  const Arrays parts =
      unstack(reshape(x, {x.shape(0), x.shape(1), x.shape(2), interleaved ? pairs : 2, interleaved ? 2 : pairs}), axis);
  const Array cosine = cos(angles);
  const Array sine = sin(angles);
  const Arrays terms{parts[0] * cosine, parts[1] * sine, parts[0] * sine, parts[1] * cosine};
  return reshape(stack({terms[0] - terms[1], terms[2] + terms[3]}, axis), x.shape());
}

}  // namespace

Array rotary(const Operand& x, const Array& positions, const RotaryOptions& options) {
  return as_call("nn::rotary", x, [&](const Array& input) {
    require_rank(input, 4, "[batch, time, heads, head size]");
    const std::int64_t features = options.features.value_or(input.shape(3));
    if (features < 0 || features > input.shape(3) || features % 2 != 0) {
      refuse("cannot turn {} features of the heads of {} in pairs", features, describe(input));
    }
    if (positions.shape() != Shape{input.shape(1)} && positions.shape() != Shape{input.shape(0), input.shape(1)}) {
      refuse("the positions of {} must be [time] or [batch, time], not {}", describe(input), describe(positions));
    }
    const DType computed = widened(input.dtype());
    const Array frequencies = astype(frequencies_of(options, features / 2), computed);
    const Array angles = expand_dims(astype(positions, computed), {-2, -1}) * frequencies;
    const Arrays parts = split(input, {features}, 3);
    const Array result = astype(turned(widened(parts[0]), angles, options.interleaved), input.dtype());
    return features == input.shape(3) ? result : concatenate({result, parts[1]}, 3);
  });
}

}  // namespace cotan::nn
