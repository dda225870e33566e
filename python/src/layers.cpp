// Scopes, layers, activations and losses.
#include <nanobind/stl/variant.h>

#include "binding.h"
#include "records.h"

namespace cotan::python {
namespace {

using nn::Initializer;
using nn::Scope;
using std::int64_t;
using MaybeArray = std::optional<Array>;
using MaybeCount = std::optional<int64_t>;
using MaybeNumber = std::optional<double>;

void bind_scope(nb::module_& core, nb::module_& module) {
  nb::class_<Scope> scope(module, "Scope", "A place in the tree of names, during one pass through a model.");
  scope.def(nb::init<const nn::Variables&>(), "variables"_a, "The root of a pass for inference.")
      .def_static(
          "training",
          [](nn::Variables variables, const Array& key) {
            return Scope::training(std::move(variables.parameters), std::move(variables.buffers), key);
          },
          "variables"_a, "key"_a,
          "The root of a pass in which dropout draws from `key`, and batch norm updates its buffers.")
      .def(
          "__truediv__", [](const Scope& self, const std::string& name) { return self / name; }, nb::is_operator())
      .def(
          "__truediv__", [](const Scope& self, int64_t position) { return self / position; }, nb::is_operator())
      .def_prop_ro("path", &Scope::path)
      .def_prop_ro("is_training", &Scope::is_training)
      .def_prop_ro("buffers", &Scope::buffers, "All those of the pass, as they now are.");
  for (const auto& [name, get, doc] :
       {std::tuple("parameter", &Scope::parameter, "The parameter `name` here. Only `init` uses the initialiser."),
        {"buffer", &Scope::buffer, "The same for a buffer, which no optimiser changes."}}) {
    define(
        scope, name,
        [get = get](const Scope& self, const std::string& leaf, const Shape& shape, const Initializer& initializer) {
          return (self.*get)(leaf, shape, initializer, Where());
        },
        "name"_a, "shape"_a, "initializer"_a, doc);
  }
  define(
      scope, "set_buffer",
      [](const Scope& self, const std::string& name, const Operand& x) { self.set_buffer(name, x); }, "name"_a,
      "value"_a, "Replaces a buffer for the rest of the pass.");
  define(scope, "next_key", [](const Scope& self) { return self.next_key(); }, "A new random key, in training.");
  scope.attr("__hash__") = nb::none();
  nb::implicitly_convertible<nn::Variables, Scope>();
  define(core, "init_variables", nn::detail::init);
  define(module, "count_elements", nn::count_elements, "arrays"_a, "The number of elements in all the arrays.");
  define(core, "in_sequence",
         [](const std::vector<std::function<Array(const Scope&, const Array&)>>& layers, const Scope& root,
            const Operand& x) {
           nn::Sequential sequential;
           sequential.layers.assign(layers.begin(), layers.end());
           return sequential(root, x);
         });
}

void bind_initializers(nb::module_ module) {
  using namespace nn::initializers;
  module.def("constant", constant, "value"_a, "Every element is `value`.")
      .def("uniform", nn::initializers::uniform, "low"_a, "high"_a, "From `low` up to `high`.")
      .def("normal", nn::initializers::normal, "stddev"_a = 1.0, "With mean 0.")
      .def("truncated_normal", truncated_normal, "stddev"_a = 1.0, "Without what lies beyond two deviations.")
      .def("orthogonal", orthogonal, "gain"_a = 1.0, "`gain` times a matrix with orthonormal columns, or rows.");
  for (const auto& [name, make, doc] : {std::tuple("zeros", &nn::initializers::zeros, "Every element is 0."),
                                        {"ones", &nn::initializers::ones, "Every element is 1."},
                                        {"glorot_uniform", &glorot_uniform, "With variance 2 / (fan in + fan out)."},
                                        {"glorot_normal", &glorot_normal, "With variance 2 / (fan in + fan out)."},
                                        {"he_uniform", &he_uniform, "With variance 2 / fan in."},
                                        {"he_normal", &he_normal, "With variance 2 / fan in."},
                                        {"lecun_uniform", &lecun_uniform, "With variance 1 / fan in."},
                                        {"lecun_normal", &lecun_normal, "With variance 1 / fan in."}}) {
    module.def(name, make, doc);
  }
}

/// A class that is called with a scope and an array.
template <class Layer>
nb::class_<Layer> layer_class(nb::module_& module, const char* name, const char* doc) {
  nb::class_<Layer> layer(module, name, doc);
  define(
      layer, "__call__", [](const Layer& self, const Scope& scope, const Operand& x) { return self(scope, x); },
      "scope"_a, "x"_a);
  return layer;
}

void bind_plain_layers(nb::module_& module) {
  layer_class<nn::Linear>(module, "Linear", "x @ weight + bias")
      .def(nb::init<int64_t, bool, Initializer, Initializer>(), "features"_a, nb::kw_only(), "bias"_a = true,
           "weight_init"_a = nb::none(), "bias_init"_a = nb::none());
  auto embedding = layer_class<nn::Embedding>(module, "Embedding", "The rows of a weight, at integer ids.");
  embedding.def(nb::init<int64_t, int64_t, Initializer>(), "vocabulary"_a, "features"_a, nb::kw_only(),
                "weight_init"_a = nb::none());
  define(embedding, "attend", &nn::Embedding::attend, "scope"_a, "x"_a, "The product of x with every row.");
  layer_class<nn::Dropout>(module, "Dropout", "`dropout` in training, and nothing in inference.")
      .def(nb::init<double>(), "rate"_a = nn::Dropout().rate);
  layer_class<nn::LayerNorm>(module, "LayerNorm", "Normalises by the mean and the variance along the last axis.")
      .def(nb::init<double, bool, bool>(), nb::kw_only(), "epsilon"_a = nn::LayerNorm().epsilon, "affine"_a = true,
           "bias"_a = true);
  layer_class<nn::RmsNorm>(module, "RmsNorm", "Divides by the root mean square along the last axis.")
      .def(nb::init<double, bool>(), nb::kw_only(), "epsilon"_a = nn::RmsNorm().epsilon, "affine"_a = true);
  layer_class<nn::BatchNorm>(module, "BatchNorm", "Normalises each feature over all the other axes.")
      .def(nb::init<double, double, bool>(), nb::kw_only(), "momentum"_a = nn::BatchNorm().momentum,
           "epsilon"_a = nn::BatchNorm().epsilon, "affine"_a = true);
  define(module, "dropout", nn::dropout, "key"_a, "x"_a, "rate"_a,
         "Zeroes each element with probability `rate`, and divides the rest by 1 - rate.");
}

using ConvWidths = std::variant<std::string, Shape, std::vector<std::pair<int64_t, int64_t>>>;

nn::ConvPadding padding_of(const ConvWidths& given) {
  if (const auto* const word = std::get_if<std::string>(&given)) {
    if (*word != "same") throw Error("Conv: the padding is 'same' or integers, not '" + *word + "'");
    return nn::same;
  }
  std::vector<Padding> widths;
  if (const auto* const equal_ends = std::get_if<Shape>(&given)) {
    for (const int64_t width : *equal_ends) widths.push_back({width, width});
  } else {
    for (const auto& [before, after] : std::get<2>(given)) widths.push_back({before, after});
  }
  return widths;
}

void bind_convolutions(nb::module_& module) {
  layer_class<nn::Conv>(module, "Conv", "A convolution of [batch, spatial..., features], plus a bias.")
      .def(
          "__init__",
          [](nn::Conv* self, int64_t features, const Shape& kernel, const Shape& stride, const ConvWidths& padding,
             const Shape& dilation, int64_t groups, bool bias, const Initializer& weight_init,
             const Initializer& bias_init) {
            std::construct_at(self, nn::Conv{features, kernel, stride, padding_of(padding), dilation, groups, bias,
                                             weight_init, bias_init});
          },
          "features"_a, "kernel"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
          "bias"_a = true, "weight_init"_a = nb::none(), "bias_init"_a = nb::none());
  nb::class_<nn::MaxPool> largest(module, "MaxPool", "The largest element of each window. The stride defaults to it.");
  largest.def(nb::init<Shape, Shape, Shape, Shape, bool>(), "window"_a, nb::kw_only(), "stride"_a = nb::tuple(),
              "padding"_a = 0, "dilation"_a = 1, "ceil_mode"_a = false);
  define(largest, "__call__", &nn::MaxPool::operator(), "x"_a);
  nb::class_<nn::AvgPool> average(module, "AvgPool", "The mean of each window. The stride defaults to it.");
  average.def(nb::init<Shape, Shape, Shape, bool, bool>(), "window"_a, nb::kw_only(), "stride"_a = nb::tuple(),
              "padding"_a = 0, "ceil_mode"_a = false, "count_include_pad"_a = true);
  define(average, "__call__", &nn::AvgPool::operator(), "x"_a);
}

void bind_attention(nb::module_& module) {
  using nn::Attention;
  using nn::RotaryOptions;
  nb::class_<RotaryOptions> rotary(module, "Rotary", "Turns the pairs of each head by angles that grow with position.");
  rotary.def(nb::init<double, bool, MaybeCount, std::vector<double>>(), nb::kw_only(), "base"_a = RotaryOptions().base,
             "interleaved"_a = false, "features"_a = nb::none(), "frequencies"_a = nb::tuple());
  define(
      rotary, "__call__",
      [](const RotaryOptions& self, const Operand& x, const Array& positions) {
        return nn::rotary(x, positions, self);
      },
      "x"_a, "positions"_a);
  nb::class_<Attention> attention(module, "Attention",
                                  "Multi-head or grouped-query attention on [batch, time, features].");
  attention.def(nb::init<int64_t, MaybeCount, MaybeCount, bool, std::optional<RotaryOptions>, double, bool, Initializer,
                         Initializer>(),
                "heads"_a, nb::kw_only(), "kv_heads"_a = nb::none(), "head_size"_a = nb::none(), "causal"_a = false,
                "rotary"_a = nb::none(), "dropout"_a = 0.0, "bias"_a = true, "weight_init"_a = nb::none(),
                "bias_init"_a = nb::none());
  define(
      attention, "__call__",
      [](const Attention& self, const Scope& scope, const Operand& x, const MaybeArray& memory, const MaybeArray& mask,
         const MaybeArray& bias) { return self(scope, x, {memory, mask, bias}); },
      "scope"_a, "x"_a, nb::kw_only(), "memory"_a = nb::none(), "mask"_a = nb::none(), "bias"_a = nb::none());
  define(
      attention, "decode",
      [](const Attention& self, const Scope& scope, const Operand& x, nn::KvCache cache, const Array& position) {
        const Array result = self(scope, x, cache, position);
        return std::pair(result, cache);
      },
      "scope"_a, "x"_a, "cache"_a, "position"_a, "The result for the tokens from `position` on, and the new cache.");
  define(
      module, "kv_cache",
      [](int64_t batch, int64_t capacity, int64_t heads, int64_t head_size, DType dtype) {
        return nn::kv_cache(batch, capacity, heads, head_size, dtype);
      },
      "batch"_a, "capacity"_a, "heads"_a, "head_size"_a, "dtype"_a = "float32",
      "An empty cache, for `Attention.decode`.");
  define(
      module, "dot_product_attention",
      [](const Operand& queries, const Array& keys, const Array& values, bool causal, const MaybeArray& mask,
         const MaybeArray& bias, MaybeNumber scale, double dropout, const MaybeArray& dropout_key) {
        return nn::dot_product_attention(queries, keys, values, {causal, mask, bias, scale, dropout, dropout_key});
      },
      "queries"_a, "keys"_a, "values"_a, nb::kw_only(), "causal"_a = false, "mask"_a = nb::none(),
      "bias"_a = nb::none(), "scale"_a = nb::none(), "dropout"_a = 0.0, "dropout_key"_a = nb::none(),
      "softmax(q @ k.T * scale) @ v for each head of [batch, time, heads, head size].");
}

void bind_recurrent(nb::module_& module) {
  using nn::Cell;
  using nn::Gates;
  using nn::Recurrent;
  nb::class_<Gates>(module, "Gates", "What a cell is given at one step, gate by gate.")
      .def_ro("input", &Gates::input)
      .def_ro("recurrent", &Gates::recurrent)
      .def_ro("bias", &Gates::bias)
      .def("sum", [](const Gates& self, int gate) { return self.sum(gate); }, "gate"_a, "The sum of the three.");
  nb::class_<Cell>(module, "Cell", "One step of a recurrence: `step(states, gates)` gives the next states.")
      .def(nb::init<int, int, std::optional<int>, std::optional<int>, decltype(Cell::step)>(), nb::kw_only(),
           "states"_a, "gates"_a = 1, "recurrent_gates"_a = nb::none(), "bias_gates"_a = nb::none(), "step"_a);
  module.def("elman_cell", nn::elman_cell, "Carries h.")
      .def("lstm_cell", nn::lstm_cell, "Carries h and c.")
      .def("gru_cell", nn::gru_cell, "Carries h.")
      .def("slstm_cell", nn::slstm_cell, "Carries h, c, the normaliser and the stabiliser.");
  define(
      module, "recurrence",
      [](const Cell& cell, const Operand& inputs, const Array& weight, const Array& bias, const Arrays& initial,
         const MaybeArray& lengths, bool reverse, MaybeNumber gradient_clip) {
        return nn::recurrence(cell, inputs, weight, bias, {initial, lengths, reverse, gradient_clip});
      },
      "cell"_a, "inputs"_a, "weight"_a, "bias"_a, nb::kw_only(), "initial"_a = nb::tuple(), "lengths"_a = nb::none(),
      "reverse"_a = false, "gradient_clip"_a = nb::none(),
      "Scans a cell over projected inputs of [batch, time, gates, heads, head size].");
  auto recurrent = layer_class<Recurrent>(module, "Recurrent", "Projects [batch, time, inputs] and runs `recurrence`.");
  recurrent.def(
      nb::init<Cell, int64_t, int64_t, int, bool, double, MaybeNumber, Initializer, Initializer, Initializer>(),
      "cell"_a, "features"_a, nb::kw_only(), "heads"_a = 1, "layers"_a = 1, "bidirectional"_a = false,
      "dropout"_a = 0.0, "gradient_clip"_a = nb::none(), "weight_init"_a = nb::none(), "recurrent_init"_a = nb::none(),
      "bias_init"_a = nb::none());
  define(
      recurrent, "run",
      [](const Recurrent& self, const Scope& scope, const Operand& x, const Arrays& initial,
         const MaybeArray& lengths) { return self.run(scope, x, {initial, lengths}); },
      "scope"_a, "x"_a, nb::kw_only(), "initial"_a = nb::tuple(), "lengths"_a = nb::none(),
      "The output, and each state at the end.");
}

void bind_activations(nb::module_& module) {
  for (const auto& [name, f, doc] :
       {std::tuple("gelu", &nn::gelu, "x times the normal distribution function of x."),
        {"gelu_tanh", &nn::gelu_tanh, "The approximation of `gelu` by tanh."},
        {"silu", &nn::silu, "x * sigmoid(x)"},
        {"mish", &nn::mish, "x * tanh(softplus(x))"},
        {"log_sigmoid", &nn::log_sigmoid, "log(sigmoid(x))"},
        {"relu6", &nn::relu6, "x, held between 0 and 6."},
        {"hardswish", &nn::hardswish, "x * relu6(x + 3) / 6"},
        {"glu", &nn::glu, "The first half of the last axis, times the sigmoid of the second."},
        {"flatten", &nn::flatten, "[batch, ...] as [batch, the rest]."},
        {"global_avg_pool", &nn::global_avg_pool, "The mean over the spatial axes."}}) {
    define(module, name, f, "x"_a, doc);
  }
  using Sloped = Array (*)(const Operand&, double);
  define(module, "leaky_relu", static_cast<Sloped>(nn::leaky_relu), "x"_a, "slope"_a = 0.01,
         "x where it is positive, and elsewhere slope * x.");
  define(module, "elu", static_cast<Sloped>(nn::elu), "x"_a, "alpha"_a = 1.0,
         "x where it is positive, and elsewhere alpha * expm1(x).");
}

void bind_losses(nb::module_& module) {
  define(
      module, "cross_entropy",
      [](const Operand& logits, const Array& targets, double label_smoothing, int64_t ignore_index,
         const MaybeArray& weight, nn::Reduction reduction) {
        return nn::cross_entropy(logits, targets, {label_smoothing, ignore_index, weight, reduction});
      },
      "logits"_a, "targets"_a, nb::kw_only(), "label_smoothing"_a = 0.0,
      "ignore_index"_a = nn::CrossEntropyOptions().ignore_index, "weight"_a = nb::none(), "reduction"_a = "mean",
      "Of logits [..., classes] against integer labels, or probabilities.");
  for (const auto& [name, f, doc] :
       {std::tuple("mse_loss", &nn::mse_loss, "The squared error."),
        {"l1_loss", &nn::l1_loss, "The absolute error."},
        {"binary_cross_entropy_with_logits", &nn::binary_cross_entropy_with_logits, "Against probabilities."}}) {
    define(module, name, f, "predictions"_a, "targets"_a, nb::kw_only(), "reduction"_a = "mean", doc);
  }
  define(module, "huber_loss", nn::huber_loss, "predictions"_a, "targets"_a, nb::kw_only(), "delta"_a = 1.0,
         "reduction"_a = "mean", "Half the squared error up to an error of `delta`, and linear beyond.");
  define(module, "one_hot", nn::one_hot, "labels"_a, "classes"_a, "dtype"_a = "float32",
         "With a new last axis that is 1 at each label, and 0 elsewhere.");
}

}  // namespace

void bind_layers(nb::module_& core, nb::module_& nn) {
  bind_scope(core, nn);
  bind_initializers(nn.def_submodule("initializers"));
  bind_plain_layers(nn);
  bind_convolutions(nn);
  bind_attention(nn);
  bind_recurrent(nn);
  bind_activations(nn);
  bind_losses(nn);
}

}  // namespace cotan::python
