#include <cotan/creation.h>
#include <cotan/nn/optimizers.h>
#include <cotan/reduction.h>

#include <numbers>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

/// How far a schedule of `steps` steps has come, from 0 to 1.
Array progress(const Array& step, std::int64_t steps) { return clip(step / steps, 0, 1); }

void require_steps(std::string_view op, Where where, std::int64_t steps) {
  as_call(op, where, [&] { require_positive("steps", steps); });
}

/// Scalars are worked out in f64, and rounded once to the parameter's type.
Array like(const Array& parameter, const Array& scalar) { return astype(scalar, parameter.dtype()); }

void require_rate(const Schedule& learning_rate) {
  if (const Array first = learning_rate(0); !first.is_symbolic())
    require_not_negative("the learning rate", first.item());
}

double decay_of(const Optimizer::Step& step, double decay, const ParameterFilter& decays) {
  return !decays || decays(step.name, step.parameter) ? decay : 0;
}

Array with_decay(const Optimizer::Step& step, double decay) {
  return decay == 0 ? step.gradient : step.gradient + step.parameter * decay;
}

Array moving_average(const Array& average, const Array& seen, double beta) {
  const Array kept = average * beta;
  return kept + seen * (1 - beta);
}

Optimizer adam_with(Schedule learning_rate, const AdamOptions& options, bool is_decoupled) {
  for (const double beta : {options.beta1, options.beta2}) {
    if (!(beta >= 0 && beta < 1)) refuse("each beta must be at least 0 and below 1, not {}", beta);
  }
  const double weight_decay = options.weight_decay.value_or(is_decoupled ? 0.01 : 0);
  require_rate(learning_rate);
  require_not_negative("epsilon", options.epsilon);
  require_not_negative("weight_decay", weight_decay);
  const auto rule = [=, learning_rate = std::move(learning_rate)](const Optimizer::Step& step, Arrays& slots) {
    const double decay = decay_of(step, weight_decay, options.decays);
    const Array rate = learning_rate(step.count);
    const Array gradient = with_decay(step, is_decoupled ? 0 : decay);
    slots = {moving_average(slots[0], gradient, options.beta1),
             moving_average(slots[1], square(gradient), options.beta2)};
    const Array count = astype(step.count + 1, f64);
    const Array step_size = like(gradient, rate / (1 - pow(options.beta1, count)));
    const Array correction = like(gradient, 1 / sqrt(1 - pow(options.beta2, count)));
    const Array deviation = sqrt(slots[1]) * correction + options.epsilon;
    const Array shrunk =
        is_decoupled && decay != 0 ? step.parameter * like(gradient, 1 - rate * decay) : step.parameter;
    return shrunk - slots[0] / deviation * step_size;
  };
  return {{"exp_avg", "exp_avg_sq"}, rule};
}

Array& entry(NamedArrays& state, const std::string& name, const Shape& shape) {
  const auto found = state.find(name);
  if (found == state.end())
    refuse("the state has no '{}': make it with this optimiser's `init`, or give `train_state` this optimiser", name);
  if (found->second.shape() != shape) {
    refuse("'{}' of the state is {}, but should have shape {}", name, describe(found->second), describe(shape));
  }
  return found->second;
}

void update_one(const Optimizer& optimizer, Optimizer::Step step, Array& parameter, NamedArrays& state) {
  if (step.gradient.shape() != parameter.shape()) {
    refuse("'{}' is {}, but its gradient is {}", step.name, describe(parameter), describe(step.gradient));
  }
  step.parameter = widened(parameter);
  step.gradient = like(step.parameter, step.gradient);
  std::vector<Array*> places;
  Arrays slots;
  for (const std::string& slot : optimizer.slots) {
    places.push_back(&entry(state, fmt::format("{}.{}", step.name, slot), parameter.shape()));
    slots.push_back(*places.back());
  }
  parameter = like(parameter, optimizer.rule(step, slots));
  if (slots.size() != places.size()) refuse("the rule left {} slots of {}", slots.size(), places.size());
  for (std::size_t i = 0; i < slots.size(); ++i) *places[i] = like(*places[i], slots[i]);
}

Optimizer prepared_by(Optimizer optimizer, NamedArrays (*clipped)(const NamedArrays&, double, Where), double limit,
                      Where where) {
  clipped({}, limit, where);  // So that a wrong limit is refused now.
  optimizer.prepare = [=, inner = std::move(optimizer.prepare)](const NamedArrays& gradients) {
    const NamedArrays result = clipped(gradients, limit, where);
    return inner ? inner(result) : result;
  };
  return optimizer;
}

}  // namespace

Array Schedule::operator()(const Operand& step) const {
  return as_call("nn::Schedule", step, [&](const Array& count) { return astype(rate_(astype(count, i64)), f64); });
}

Schedule linear_schedule(double start, double end, std::int64_t steps, Where where) {
  require_steps("nn::linear_schedule", where, steps);
  return [=](const Array& step) { return end + (start - end) * (1 - progress(step, steps)); };
}

Schedule cosine_schedule(double start, double end, std::int64_t steps, Where where) {
  require_steps("nn::cosine_schedule", where, steps);
  return
      [=](const Array& step) { return end + (start - end) / 2 * (1 + cos(progress(step, steps) * std::numbers::pi)); };
}

Schedule step_schedule(double start, double factor, std::int64_t steps, Where where) {
  require_steps("nn::step_schedule", where, steps);
  return [=](const Array& step) { return start * pow(factor, astype(floor_divide(step, steps), f64)); };
}

Schedule with_warmup(std::int64_t steps, Schedule schedule, Where where) {
  as_call("nn::with_warmup", where, [&] { require_not_negative("steps", steps); });
  if (steps == 0) return schedule;
  return [steps, schedule = std::move(schedule)](const Array& step) {
    const Array share = progress(step, steps);
    return share * schedule(maximum(step - steps, 0));
  };
}

NamedArrays Optimizer::init(const NamedArrays& parameters, Where where) const {
  return as_call("nn::Optimizer::init", where, [&] {
    NamedArrays state{{"step", zeros({}, i64)}};
    for (const auto& [name, parameter] : parameters) {
      if (!is_float(parameter.dtype())) refuse("'{}' is {}, but parameters must be floats", name, describe(parameter));
      for (const std::string& slot : slots) {
        state.emplace(fmt::format("{}.{}", name, slot), zeros(parameter.shape(), widened(parameter.dtype())));
      }
    }
    return state;
  });
}

void Optimizer::update(NamedArrays& parameters, NamedArrays& state, const NamedArrays& gradients, Where where) const {
  as_call("nn::Optimizer::update", where, [&] {
    if (!rule) refuse("the optimiser has no rule");
    // On copies, so that an error leaves both as they were.
    NamedArrays next_parameters = parameters;
    NamedArrays next_state = state;
    Array& count = entry(next_state, "step", {});
    for (const auto& [name, gradient] : prepare ? prepare(gradients) : gradients) {
      if (!parameters.contains(name)) refuse("there is a gradient for '{}', but no such parameter", name);
      update_one(*this, {.name = name, .gradient = gradient, .count = count}, next_parameters[name], next_state);
    }
    count += 1;
    parameters = std::move(next_parameters);
    state = std::move(next_state);
  });
}

Optimizer sgd(Schedule learning_rate, const SgdOptions& options, Where where) {
  as_call("nn::sgd", where, [&] {
    require_rate(learning_rate);
    require_not_negative("momentum", options.momentum);
    require_fraction("dampening", options.dampening);
    require_not_negative("weight_decay", options.weight_decay);
    if (options.nesterov && (options.momentum == 0 || options.dampening != 0)) {
      refuse("Nesterov's method needs momentum and no dampening");
    }
  });
  const auto rule = [options, learning_rate = std::move(learning_rate)](const Optimizer::Step& step, Arrays& slots) {
    Array direction = with_decay(step, decay_of(step, options.weight_decay, options.decays));
    if (options.momentum != 0) {
      const Array kept = slots[0] * options.momentum;
      // The first gradient is not damped.
      const Array share = like(direction, cotan::where(step.count == 0, 1.0, 1 - options.dampening));
      slots[0] = kept + (options.dampening == 0 ? direction : direction * share);
      direction = options.nesterov ? direction + slots[0] * options.momentum : slots[0];
    }
    return step.parameter - direction * like(direction, learning_rate(step.count));
  };
  return {std::vector<std::string>(options.momentum != 0 ? 1 : 0, "momentum_buffer"), rule};
}

Optimizer adam(Schedule learning_rate, const AdamOptions& options, Where where) {
  return as_call("nn::adam", where, [&] { return adam_with(std::move(learning_rate), options, false); });
}

Optimizer adamw(Schedule learning_rate, const AdamOptions& options, Where where) {
  return as_call("nn::adamw", where, [&] { return adam_with(std::move(learning_rate), options, true); });
}

Array global_norm(const NamedArrays& arrays, Where where) {
  return as_call("nn::global_norm", where, [&] {
    Array total = 0.0;
    for (const auto& [name, x] : arrays) total += sum(square(widened(x)));
    return sqrt(total);
  });
}

NamedArrays clip_grad_norm(const NamedArrays& gradients, double max_norm, Where where) {
  return as_call("nn::clip_grad_norm", where, [&] {
    require_not_negative("max_norm", max_norm);
    const Array factor = minimum(max_norm / (global_norm(gradients) + 1e-6), 1);
    return tree_map([&](const Array& gradient) { return like(gradient, gradient * factor); }, gradients);
  });
}

NamedArrays clip_grad_value(const NamedArrays& gradients, double limit, Where where) {
  return as_call("nn::clip_grad_value", where, [&] {
    require_not_negative("the limit", limit);
    return tree_map([&](const Array& gradient) { return clip(gradient, -limit, limit); }, gradients);
  });
}

Optimizer clip_grad_norm(Optimizer optimizer, double max_norm, Where where) {
  return prepared_by(std::move(optimizer), clip_grad_norm, max_norm, where);
}

Optimizer clip_grad_value(Optimizer optimizer, double limit, Where where) {
  return prepared_by(std::move(optimizer), clip_grad_value, limit, where);
}

}  // namespace cotan::nn
