// The plain layers, and their composition.
//
// A layer is a small value that holds its settings and no arrays: `Linear{256}(scope / "hidden", x)`. Features lie
// along the last axis, and the input tells how many there are. An empty initialiser means PyTorch's default.
#pragma once

#include <cotan/nn/scope.h>

namespace cotan::nn {

/// matmul(x, weight) + bias, with "weight" [inputs, features] and "bias" [features].
struct Linear {
  std::int64_t features = 0;
  bool bias = true;
  Initializer weight_init = {}, bias_init = {};

  Array operator()(const Scope& scope, const Operand& x) const;
};

/// The rows of "weight" [vocabulary, features] at integer `ids`, which wrap and clamp as in `take`.
struct Embedding {
  std::int64_t vocabulary = 0;
  std::int64_t features = 0;
  Initializer weight_init = {};

  Array operator()(const Scope& scope, const Operand& ids) const;
  /// The product of [..., features] with every row, for a model whose output shares this weight: [..., vocabulary].
  Array attend(const Scope& scope, const Operand& x) const;
};

/// Zeroes each element with probability `rate`, and divides the rest by 1 - rate.
Array dropout(const Operand& key, const Array& x, double rate);

/// `dropout` in training, and nothing in inference.
struct Dropout {
  double rate = 0.5;

  Array operator()(const Scope& scope, const Operand& x) const;
};

/// [batch, ...] as [batch, the rest].
Array flatten(const Operand& x);

/// Any function of a scope and an array, or of an array alone.
class Layer {
 public:
  Layer(Array (*f)(const Operand&)) : Layer([f](const Scope& /*scope*/, const Operand& x) { return f(x); }) {}
  template <class F>
    requires(!std::same_as<F, Layer> && std::is_invocable_r_v<Array, const F&, const Scope&, const Operand&>)
  Layer(F f) : apply_(std::move(f)) {}
  template <class F>
    requires std::is_invocable_r_v<Array, const F&, const Operand&>
  Layer(F f) : apply_([f = std::move(f)](const Scope& /*scope*/, const Operand& x) -> Array { return f(x); }) {}

  Array operator()(const Scope& scope, const Operand& x) const { return apply_(scope, x); }

 private:
  std::function<Array(const Scope&, const Operand&)> apply_;
};

/// Each layer in turn, in the scopes "0", "1" and so on.
struct Sequential {
  Sequential() = default;
  Sequential(std::initializer_list<Layer> list) : layers(list) {}

  Array operator()(const Scope& scope, const Operand& x) const;

  std::vector<Layer> layers;
};

}  // namespace cotan::nn
