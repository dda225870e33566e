// Optimisers with PyTorch's rules, schedules of the learning rate, and gradient clipping.
#pragma once

#include <cotan/io.h>

namespace cotan::nn {

/// A constant, or a function from the i64 number of steps already taken to a float scalar.
class Schedule {
 public:
  Schedule(double value) : rate_([value](const Array& /*step*/) { return Array(value); }) {}
  template <class F>
    requires(!std::same_as<F, Schedule> && std::is_invocable_r_v<Array, const F&, const Array&>)
  Schedule(F rate) : rate_(std::move(rate)) {}

  /// As f64.
  Array operator()(const Operand& step) const;

 private:
  std::function<Array(const Array&)> rate_;
};

/// From `start` to `end` in `steps` steps, along a line or half a cosine, and then `end`.
Schedule linear_schedule(double start, double end, std::int64_t steps, Where where = Where::current());
Schedule cosine_schedule(double start, double end, std::int64_t steps, Where where = Where::current());
/// `start`, times `factor` after every `steps` steps.
Schedule step_schedule(double start, double factor, std::int64_t steps, Where where = Where::current());
/// Rises along a line from 0 for `steps` steps, and then runs `schedule` from its beginning.
Schedule with_warmup(std::int64_t steps, Schedule schedule, Where where = Where::current());

/// A rule that moves parameters against their gradients. Its state belongs to the caller: the i64 "step", and for each
/// parameter an array "NAME.SLOT" of its shape for each slot. Slots and arithmetic are never narrower than f32.
struct Optimizer {
  /// What the rule is told of one parameter.
  struct Step {
    std::string name;
    Array parameter, gradient;
    Array count;  ///< Of the steps already taken.
  };

  std::vector<std::string> slots;  ///< They start as zeros.
  /// Gives the new parameter, and assigns to its slots.
  std::function<Array(const Step& step, Arrays& slots)> rule;
  /// If given, all the gradients pass through it first.
  std::function<NamedArrays(const NamedArrays& gradients)> prepare = {};

  NamedArrays init(const NamedArrays& parameters, Where where = Where::current()) const;
  /// Rebinds the entries of `parameters` and `state`. A parameter that has no gradient stays as it is.
  void update(NamedArrays& parameters, NamedArrays& state, const NamedArrays& gradients,
              Where where = Where::current()) const;
};

/// Picks parameters. An empty one picks them all.
using ParameterFilter = std::function<bool(const std::string& name, const Array& parameter)>;

struct SgdOptions {
  double momentum = 0;
  double dampening = 0;
  bool nesterov = false;
  double weight_decay = 0;  ///< This times the parameter is added to its gradient.
  ParameterFilter decays = {};
};
/// With momentum, it has the slot "momentum_buffer".
Optimizer sgd(Schedule learning_rate, const SgdOptions& options = {}, Where where = Where::current());

struct AdamOptions {
  double beta1 = 0.9, beta2 = 0.999;
  double epsilon = 1e-8;
  std::optional<double> weight_decay = none;  ///< By default 0 for Adam, and 0.01 for AdamW.
  ParameterFilter decays = {};
};
/// Both have the slots "exp_avg" and "exp_avg_sq". Adam adds the decay to the gradient; AdamW shrinks the parameter.
Optimizer adam(Schedule learning_rate, const AdamOptions& options = {}, Where where = Where::current());
Optimizer adamw(Schedule learning_rate, const AdamOptions& options = {}, Where where = Where::current());

/// The norm of all the arrays as one vector.
Array global_norm(const NamedArrays& arrays, Where where = Where::current());
/// The gradients times min(1, max_norm / (their global norm + 1e-6)).
NamedArrays clip_grad_norm(const NamedArrays& gradients, double max_norm, Where where = Where::current());
/// Each element held within plus and minus `limit`.
NamedArrays clip_grad_value(const NamedArrays& gradients, double limit, Where where = Where::current());

/// `optimizer`, on gradients that are first clipped in that way.
Optimizer clip_grad_norm(Optimizer optimizer, double max_norm, Where where = Where::current());
Optimizer clip_grad_value(Optimizer optimizer, double limit, Where where = Where::current());

}  // namespace cotan::nn
