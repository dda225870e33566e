// How a layer finds its arrays. A model is any function of a Scope and its inputs; the arrays belong to the caller.
#pragma once

#include <cotan/io.h>
#include <cotan/nn/initializers.h>

namespace cotan::nn {

/// A model's arrays, by dotted names such as "blocks.0.attention.q_proj.weight".
struct Variables {
  NamedArrays parameters;  ///< What an optimiser changes.
  NamedArrays buffers;     ///< What the model changes itself as it trains, such as running statistics.
};
COTAN_TREE(Variables, parameters, buffers)

class Scope;

namespace detail {
struct Pass;
/// `model` is traced on arrays like `inputs`.
Variables init(const Operand& key, DType dtype, const std::function<void(const Scope&, const Arrays&)>& model,
               const Arrays& inputs);
}  // namespace detail

/// A place in the tree of names, during one pass through a model. Copies and children belong to the same pass.
class Scope {
 public:
  /// The root of a pass for inference.
  Scope(NamedArrays parameters, NamedArrays buffers = {});
  Scope(const Variables& variables) : Scope(variables.parameters, variables.buffers) {}
  /// The root of a pass for training, in which dropout draws from `key` and batch norm updates its buffers.
  static Scope training(NamedArrays parameters, NamedArrays buffers, const Array& key);

  /// A child: `scope / "blocks" / 0` is "blocks.0".
  Scope operator/(std::string_view name) const;
  Scope operator/(std::integral auto position) const { return *this / std::to_string(position); }
  const std::string& path() const { return path_; }
  bool is_training() const;

  /// The parameter `name` here, which must have this shape. Only `init` uses the initialiser.
  Array parameter(std::string_view name, const Shape& shape, const Initializer& initializer,
                  Where where = Where::current()) const;
  /// The same for a buffer, whose type is never narrower than f32.
  Array buffer(std::string_view name, const Shape& shape, const Initializer& initializer,
               Where where = Where::current()) const;
  /// Replaces a buffer for the rest of the pass. The value is converted to the buffer's type.
  void set_buffer(std::string_view name, const Operand& value) const;
  /// All the buffers of the pass, as they now are.
  NamedArrays buffers() const;

  /// A new random key, from that of the pass, the path, and how many this path has had. Inference has none.
  Array next_key(Where where = Where::current()) const;

 private:
  friend struct detail::Pass;
  Scope(std::shared_ptr<detail::Pass> pass, std::string path) : pass_(std::move(pass)), path_(std::move(path)) {}

  std::shared_ptr<detail::Pass> pass_;
  std::string path_;
};

/// The variables that `model(scope, inputs...)` asks for, with parameters of type `dtype`. The model is traced and not
/// run, so only the inputs' types matter. Each array's values depend on `key` and its own name, not on other layers.
template <class Model, class... Inputs>
Variables init(const Operand& key, DType dtype, const Model& model, const Inputs&... inputs) {
  const auto arguments = cotan::detail::lift(inputs...);
  const auto flat = [&](const Scope& scope, const Arrays& arrays) {
    std::apply([&](const auto&... each) { model(scope, each...); }, with_leaves(arguments, arrays));
  };
  return detail::init(key, dtype, flat, leaves(arguments));
}
/// The same in f32.
template <class Model, class... Inputs>
  requires(!std::same_as<Model, DType>)
Variables init(const Operand& key, const Model& model, const Inputs&... inputs) {
  return init(key, f32, model, inputs...);
}

/// The number of elements in all the arrays.
std::int64_t count_elements(const NamedArrays& arrays);

}  // namespace cotan::nn
