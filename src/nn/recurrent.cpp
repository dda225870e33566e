#include <cotan/control.h>
#include <cotan/creation.h>
#include <cotan/custom.h>
#include <cotan/manipulation.h>
#include <cotan/nn/layers.h>
#include <cotan/nn/recurrent.h>
#include <cotan/products.h>
#include <cotan/random.h>
#include <cotan/transforms.h>

#include <algorithm>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

int recurrent_gates(const Cell& cell) { return cell.recurrent_gates.value_or(cell.gates); }
int bias_gates(const Cell& cell) { return cell.bias_gates.value_or(cell.gates); }

void require_cell(const Cell& cell) {
  if (!cell.step) refuse("the cell has no step");
  require_positive("the cell's states", cell.states);
  require_positive("the cell's gates", cell.gates);
  require_positive("the cell's recurrent_gates", recurrent_gates(cell));
  require_not_negative("the cell's bias_gates", bias_gates(cell));
}

void require_shape(std::string_view what, const Array& x, const Shape& shape, std::string_view layout) {
  if (is_float(x.dtype()) && x.shape() == shape) return;
  refuse("{} must be floats {}, which is {} here, not {}", what, layout, describe(shape), describe(x));
}

void require_states(std::string_view what, const Cell& cell, const Arrays& states, const Shape& shape,
                    std::string_view layout) {
  if (std::ssize(states) != cell.states) {
    refuse("the cell carries {} states, but there are {} {} ones", cell.states, states.size(), what);
  }
  for (const Array& state : states) require_shape(fmt::format("each {} state", what), state, shape, layout);
}

/// Whether each step is within its row's length: [time, batch].
Array active_steps(const Array& lengths, const Array& inputs) {
  if (!is_integer(lengths.dtype()) || lengths.shape() != Shape{inputs.shape(0)}) {
    refuse("the lengths must be one integer for each row of {}, not {}", describe(inputs), describe(lengths));
  }
  for (const std::int64_t length : lengths.is_symbolic() ? Shape() : lengths.to_vector<std::int64_t>()) {
    if (length < 0 || length > inputs.shape(1))
      refuse("a length is {}, but there are {} steps", length, inputs.shape(1));
  }
  const Array steps = expand_dims(arange(inputs.shape(1)), 1);
  return steps < astype(lengths, i64);
}

Array with_clipped_gradient(const Array& x, double limit) {
  const auto pullback = [limit](const Array& /*x*/, const Array& /*result*/, const Array& cotangent) {
    return clip(cotangent, -limit, limit);
  };
  return custom_vjp([](const Array& same) { return same; }, pullback)(x);
}

/// The states after one step, in the type of those before it. The product reads h as it is `stored`.
Arrays advance(const Cell& cell, const Arrays& states, const Array& x, const Array& weight, const Arrays& bias,
               DType stored, std::optional<double> gradient_clip) {
  const DType computed = states[0].dtype();
  const Array h = gradient_clip ? with_clipped_gradient(states[0], *gradient_clip) : states[0];
  const Array product = dot_general(astype(astype(h, stored), computed), weight, {{2}, {1}}, {{1}, {0}});
  Arrays next = cell.step(states, {unstack(astype(x, computed), 1), unstack(transpose(product, {2, 1, 0, 3})), bias});
  require_states("new", cell, next, states[0].shape(), "[batch, heads, head size]");
  for (Array& state : next) state = astype(state, computed);
  return next;
}

Recurrence scan_cell(const Cell& cell, const Array& inputs, const Array& weight, const Array& bias,
                     const RecurrenceOptions& options) {
  const DType stored = promote_types(inputs.dtype(), weight.dtype());
  const DType computed = widened(stored);
  Arrays first = options.initial;
  if (first.empty()) first.assign(cell.states, zeros({inputs.shape(0), inputs.shape(3), inputs.shape(4)}, computed));
  for (Array& state : first) state = astype(state, computed);
  // Widened outside the loop, so that their gradients are not rounded to 16 bits at every step.
  const Array matrix = astype(weight, computed);
  const Arrays offsets = unstack(astype(bias, computed));
  Arrays slices{swapaxes(inputs, 0, 1)};
  if (options.lengths) slices.push_back(expand_dims(active_steps(*options.lengths, inputs), {2, 3}));

  const auto step = [&](const Arrays& states, const Arrays& slice) {
    // Padding may hold anything, and a product's gradient is not guarded against NaN.
    const Array x = options.lengths ? where(expand_dims(slice[1], 1), slice[0], 0) : slice[0];
    Arrays next = advance(cell, states, x, matrix, offsets, stored, options.gradient_clip);
    Arrays outputs;
    for (int i = 0; i < cell.states; ++i) {
      outputs.push_back(astype(options.lengths ? where(slice[1], next[i], 0) : next[i], stored));
      if (options.lengths) next[i] = where(slice[1], next[i], states[i]);
    }
    return std::pair(next, outputs);
  };
  auto [last, states] = scan(step, first, slices, {.reverse = options.reverse});
  for (Array& state : states) state = swapaxes(state, 0, 1);
  return {states, last};
}

/// `each`, on one head at a time.
Initializer by_head(Initializer each) {
  return [each = std::move(each)](const Array& key, const Shape& shape, DType dtype) {
    const auto head = [&](const Array& own_key) { return each(own_key, {shape[1], shape[2] * shape[3]}, dtype); };
    return reshape(vmap(head)(random::split(key, shape[0])), shape);
  };
}

/// One direction of one layer, whose names end in `suffix`.
Recurrence sweep(const Recurrent& layer, const Scope& scope, const std::string& suffix, const Array& x,
                 const RecurrenceOptions& options) {
  const Cell& cell = layer.cell;
  const std::int64_t size = layer.features / layer.heads;
  const Array projection = scope.parameter("weight_ih" + suffix, {x.shape(2), cell.gates * layer.features},
                                           or_uniform(layer.weight_init, layer.features));
  const Array weight = scope.parameter("weight_hh" + suffix, {layer.heads, size, recurrent_gates(cell), size},
                                       by_head(or_uniform(layer.recurrent_init, size)));
  const Array bias = scope.parameter("bias" + suffix, {bias_gates(cell), layer.heads, size},
                                     or_uniform(layer.bias_init, layer.features));
  const Array inputs = reshape(matmul(x, projection), {x.shape(0), x.shape(1), cell.gates, layer.heads, size});
  return recurrence(cell, inputs, weight, bias, options);
}

void require_layer(const Recurrent& layer, const Array& x, const Arrays& initial) {
  require_cell(layer.cell);
  require_rank(x, 3, "[batch, time, features]");
  require_positive("features", layer.features);
  require_positive("heads", layer.heads);
  require_positive("layers", layer.layers);
  require_fraction("dropout", layer.dropout);
  if (layer.features % layer.heads != 0) refuse("{} heads do not divide {} features", layer.heads, layer.features);
  if (initial.empty()) return;
  require_states("initial", layer.cell, initial,
                 {layer.layers * (layer.bidirectional ? 2 : 1), x.shape(0), layer.features},
                 "[layers * directions, batch, features]");
}

}  // namespace

Array Gates::sum(int gate, Where where) const {
  return as_call("nn::Gates::sum", where, [&] {
    if (gate < 0 || std::cmp_greater_equal(gate, std::min({input.size(), recurrent.size(), bias.size()}))) {
      refuse("there is no gate {} in a cell with {} input, {} recurrent and {} bias gates", gate, input.size(),
             recurrent.size(), bias.size());
    }
    return input[gate] + recurrent[gate] + bias[gate];
  });
}

Recurrence recurrence(const Cell& cell, const Operand& inputs, const Array& weight, const Array& bias,
                      const RecurrenceOptions& options) {
  return as_call("nn::recurrence", inputs, [&](const Array& x) {
    constexpr std::string_view kLayout = "[batch, time, gates, heads, head size]";
    require_cell(cell);
    require_rank(x, 5, kLayout);
    const std::int64_t heads = x.shape(3);
    const std::int64_t size = x.shape(4);
    require_shape("the inputs", x, {x.shape(0), x.shape(1), cell.gates, heads, size}, kLayout);
    require_shape("the weight", weight, {heads, size, recurrent_gates(cell), size},
                  "[heads, head size, gates, head size]");
    require_shape("the bias", bias, {bias_gates(cell), heads, size}, "[gates, heads, head size]");
    if (!options.initial.empty()) {
      require_states("initial", cell, options.initial, {x.shape(0), heads, size}, "[batch, heads, head size]");
    }
    require_not_negative("gradient_clip", options.gradient_clip.value_or(0));
    return scan_cell(cell, x, weight, bias, options);
  });
}

RecurrentResult Recurrent::run(const Scope& scope, const Operand& x, const RecurrentInputs& inputs) const {
  return as_call(label("nn::Recurrent", scope), x, [&](Array flow) {
    require_layer(*this, flow, inputs.initial);
    const std::int64_t batch = flow.shape(0);
    const std::int64_t time = flow.shape(1);
    if (inputs.lengths) flow = where(expand_dims(transpose(active_steps(*inputs.lengths, flow)), 2), flow, 0);
    std::vector<Arrays> last(cell.states);
    for (int layer = 0; layer < layers; ++layer) {
      if (layer > 0) flow = Dropout{dropout}(scope, flow);
      Arrays outputs;
      for (int direction = 0; direction < (bidirectional ? 2 : 1); ++direction) {
        RecurrenceOptions options{.lengths = inputs.lengths, .reverse = direction == 1, .gradient_clip = gradient_clip};
        for (const Array& state : inputs.initial) {
          options.initial.push_back(reshape(state[last[0].size()], {batch, heads, features / heads}));
        }
        const std::string suffix = fmt::format("_l{}{}", layer, options.reverse ? "_reverse" : "");
        const Recurrence swept = sweep(*this, scope, suffix, flow, options);
        outputs.push_back(reshape(swept.states[0], {batch, time, features}));
        for (int i = 0; i < cell.states; ++i) last[i].push_back(reshape(swept.last[i], {batch, features}));
      }
      flow = concatenate(outputs, 2);
    }
    RecurrentResult result{flow};
    for (const Arrays& state : last) result.last.push_back(stack(state));
    return result;
  });
}

}  // namespace cotan::nn
