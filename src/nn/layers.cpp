#include <cotan/creation.h>
#include <cotan/indexing.h>
#include <cotan/manipulation.h>
#include <cotan/nn/layers.h>
#include <cotan/products.h>
#include <cotan/random.h>

#include <numeric>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

Array table_of(const Embedding& layer, const Scope& scope) {
  require_positive("vocabulary", layer.vocabulary);
  require_positive("features", layer.features);
  return scope.parameter("weight", {layer.vocabulary, layer.features},
                         layer.weight_init ? layer.weight_init : initializers::normal());
}

}  // namespace

Array Linear::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::Linear", scope), x, [&](const Array& input) {
    require_floats(input, 1, "[..., features]");
    require_positive("features", features);
    const std::int64_t fan = input.shape(-1);
    const Array product = matmul(input, scope.parameter("weight", {fan, features}, or_uniform(weight_init, fan)));
    return bias ? product + scope.parameter("bias", {features}, or_uniform(bias_init, fan)) : product;
  });
}

Array Embedding::operator()(const Scope& scope, const Operand& ids) const {
  return as_call(label("nn::Embedding", scope), ids,
                 [&](const Array& rows) { return take(table_of(*this, scope), rows, 0); });
}

Array Embedding::attend(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::Embedding", scope), x,
                 [&](const Array& input) { return dot_general(input, table_of(*this, scope), {{-1}, {1}}); });
}

Array dropout(const Operand& key, const Array& x, double rate) {
  return as_call("nn::dropout", key, [&](const Array& own_key) {
    require_fraction("the rate", rate);
    const Array wide = widened(x);
    if (rate == 0) return x;
    if (rate == 1) return zeros_like(x);
    const Array kept = random::bits(own_key, x.shape()) >= static_cast<std::uint32_t>(rate * 0x1p32);
    return astype(where(kept, wide * (1 / (1 - rate)), 0), x.dtype());
  });
}

Array Dropout::operator()(const Scope& scope, const Operand& x) const {
  return as_call(label("nn::Dropout", scope), x, [&](const Array& input) {
    require_fraction("the rate", rate);
    return scope.is_training() && rate > 0 ? dropout(scope.next_key(), input, rate) : input;
  });
}

Array flatten(const Operand& x) {
  return as_call("nn::flatten", x, [](const Array& input) {
    const std::int64_t batch = input.shape(0);
    const Shape& shape = input.shape();
    return reshape(input, {batch, std::accumulate(shape.begin() + 1, shape.end(), std::int64_t{1}, std::multiplies())});
  });
}

Array Sequential::operator()(const Scope& scope, const Operand& x) const {
  Array result = x;
  for (std::size_t i = 0; i < layers.size(); ++i) result = layers[i](scope / i, Operand(result, x.where()));
  return result;
}

}  // namespace cotan::nn
