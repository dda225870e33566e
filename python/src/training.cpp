// Optimisers, the training step and its checkpoints.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/variant.h>

#include "binding.h"
#include "caches.h"
#include "records.h"

namespace cotan::python {
namespace {

using nn::Optimizer;
using nn::Schedule;
using nn::TrainState;
using Rate = std::variant<double, std::function<Array(const Array&)>>;

Schedule schedule_of(const Rate& rate) {
  return std::visit([](const auto& given) { return Schedule(given); }, rate);
}

void bind_schedules(nb::module_& module) {
  nb::class_<Schedule> schedule(module, "Schedule", "A learning rate, as a function of the number of steps taken.");
  define(schedule, "__call__", &Schedule::operator(), "step"_a);
  for (const auto& [name, make, doc] :
       {std::tuple("linear_schedule", &nn::linear_schedule, "From `start` to `end` along a line, and then `end`."),
        {"cosine_schedule", &nn::cosine_schedule, "From `start` to `end` along half a cosine, and then `end`."}}) {
    module.def(
        name, [make = make](double start, double end, std::int64_t steps) { return make(start, end, steps, Where()); },
        "start"_a, "end"_a, "steps"_a, doc);
  }
  module.def(
      "step_schedule",
      [](double start, double factor, std::int64_t steps) { return nn::step_schedule(start, factor, steps); },
      "start"_a, "factor"_a, "steps"_a, "`start`, times `factor` after every `steps` steps.");
  module.def(
      "with_warmup", [](std::int64_t steps, const Rate& rate) { return nn::with_warmup(steps, schedule_of(rate)); },
      "steps"_a, "schedule"_a, "Rises along a line from 0, and then runs `schedule` from its beginning.");
}

using Rule = std::function<std::pair<Array, Arrays>(const Optimizer::Step&, const Arrays&)>;

void bind_optimizer(nb::module_& module) {
  nb::class_<Optimizer> optimizer(module, "Optimizer", "A rule that moves parameters against their gradients.");
  nb::class_<Optimizer::Step>(optimizer, "Step", "What the rule is told of one parameter.")
      .def_ro("name", &Optimizer::Step::name)
      .def_ro("parameter", &Optimizer::Step::parameter, nb::rv_policy::copy)
      .def_ro("gradient", &Optimizer::Step::gradient, nb::rv_policy::copy)
      .def_ro("count", &Optimizer::Step::count, nb::rv_policy::copy, "Of the steps already taken.");
  optimizer.def(
      "__init__",
      [](Optimizer* self, std::vector<std::string> slots, const Rule& rule) {
        const auto assigning = [rule](const Optimizer::Step& step, Arrays& values) {
          Array parameter;
          std::tie(parameter, values) = rule(step, values);
          return parameter;
        };
        std::construct_at(self, Optimizer{std::move(slots), assigning});
      },
      "slots"_a, "rule"_a, "`rule(step, slots)` gives the new parameter and its new slots, which start as zeros.");
  define(
      optimizer, "init", [](const Optimizer& self, const NamedArrays& parameters) { return self.init(parameters); },
      "parameters"_a, "The state before the first step.");
  define(
      optimizer, "update",
      [](const Optimizer& self, NamedArrays parameters, NamedArrays state, const NamedArrays& gradients) {
        self.update(parameters, state, gradients);
        return std::pair(std::move(parameters), std::move(state));
      },
      "parameters"_a, "state"_a, "gradients"_a, "The new parameters and the new state.");
}

void bind_optimizers(nb::module_& module) {
  module.def(
      "sgd",
      [](const Rate& rate, double momentum, double dampening, bool nesterov, double weight_decay,
         const nn::ParameterFilter& decays) {
        return nn::sgd(schedule_of(rate), {momentum, dampening, nesterov, weight_decay, decays});
      },
      "learning_rate"_a, nb::kw_only(), "momentum"_a = 0.0, "dampening"_a = 0.0, "nesterov"_a = false,
      "weight_decay"_a = 0.0, "decays"_a = nb::none(),
      "Gradient descent. `decays(name, parameter)` picks what decays.");
  const nn::AdamOptions usual;
  for (const auto& [name, make, doc] : {std::tuple("adam", &nn::adam, "Adam, which adds the decay to the gradient."),
                                        {"adamw", &nn::adamw, "AdamW, whose decay is 0.01 by default."}}) {
    module.def(
        name,
        [make = make](const Rate& rate, double beta1, double beta2, double epsilon, std::optional<double> weight_decay,
                      const nn::ParameterFilter& decays) {
          return make(schedule_of(rate), {beta1, beta2, epsilon, weight_decay, decays}, Where());
        },
        "learning_rate"_a, nb::kw_only(), "beta1"_a = usual.beta1, "beta2"_a = usual.beta2, "epsilon"_a = usual.epsilon,
        "weight_decay"_a = nb::none(), "decays"_a = nb::none(), doc);
  }
  define(
      module, "global_norm", [](const NamedArrays& arrays) { return nn::global_norm(arrays); }, "arrays"_a,
      "The norm of all the arrays as one vector.");
  const auto clipping = [&]<class Clipped>(const char* argument) {
    define(
        module, "clip_grad_norm", [](const Clipped& x, double max_norm) { return nn::clip_grad_norm(x, max_norm); },
        nb::arg(argument), "max_norm"_a, "Scales the gradients down until their `global_norm` is `max_norm`.");
    define(
        module, "clip_grad_value", [](const Clipped& x, double limit) { return nn::clip_grad_value(x, limit); },
        nb::arg(argument), "limit"_a, "Holds each element of the gradients within plus and minus `limit`.");
  };
  clipping.operator()<Optimizer>("optimizer");
  clipping.operator()<NamedArrays>("gradients");
}

constexpr const char* kBusy = "this TrainState is in the middle of a step";

/// A copy, which shares the arrays.
TrainState at_rest(const TrainState& state) {
  if (!state.key.has_value()) throw Error(kBusy);
  return state;
}

/// Takes a state out of Python's reach for as long as it is changed without the GIL.
class Withdrawn {
 public:
  explicit Withdrawn(TrainState& home) : home_(home), state_(std::exchange(home, {})) {
    if (!state_.key.has_value()) throw Error(kBusy);
  }
  Withdrawn(const Withdrawn&) = delete;
  Withdrawn& operator=(const Withdrawn&) = delete;
  ~Withdrawn() { home_ = std::move(state_); }

  TrainState& get() { return state_; }

 private:
  TrainState& home_;
  TrainState state_;
};

/// The loss is the attribute `_loss`, where the garbage collector sees it.
class TrainStep {
 public:
  TrainStep(Optimizer optimizer, CompileOptions options)
      : optimizer_(std::move(optimizer)), cache_(std::move(options), Where()) {}

  nb::object call(nb::handle self, TrainState& home, nb::handle batch) {
    if ((-Array(0)).is_symbolic()) {
      throw Error(
          "train_step: a step changes its state, so it cannot be under a transform; use grad and Optimizer.update");
    }
    Arrays inputs;
    const Structure structure(batch, inputs);
    Withdrawn withdrawn(home);
    TrainState& state = withdrawn.get();
    std::vector<Array*> slots;
    detail::for_each_leaf(state, [&](Array& leaf) { slots.push_back(&leaf); });
    std::string name = names_.of(structure) + detail::structure_of(state);
    Prototype traced;
    const auto flat = [&](const Arrays& parameters) {
      const auto loss = [&](const nn::Scope& scope) {
        const nb::gil_scoped_acquire lock;
        const nb::object arguments = structure.with_leaves(std::span(parameters).subspan(slots.size()));
        Arrays results;
        traced = shared(nb::cast(Structure(self.attr("_loss")(scope, *arguments), results)));
        return results;
      };
      TrainState next = with_leaves(state, std::span(parameters).first(slots.size()));
      const Arrays results = nn::detail::train(next, optimizer_, loss, Where());
      return leaves(next, results);
    };
    const auto [outputs, prototype] = [&] {
      const Computing computing;
      return cache_.call(std::move(name), slots, inputs, flat, [&] { return traced; });
    }();
    return structure_in(prototype).with_leaves(outputs);
  }

 private:
  Optimizer optimizer_;
  detail::InPlaceCache cache_;
  Names names_;
};

void bind_train_state(nb::module_& module) {
  using Path = std::filesystem::path;
  using Metadata = std::map<std::string, std::string>;
  nb::class_<TrainState>(
      module, "TrainState",
      "All that the next step depends on, besides its batch. A step changes it, and its attributes are copies.")
      .def_prop_ro("variables", [](const TrainState& self) { return at_rest(self).variables; })
      .def_prop_ro("optimizer", [](const TrainState& self) { return at_rest(self).optimizer; })
      .def_prop_ro("key", [](const TrainState& self) { return at_rest(self).key; })
      .def_prop_ro(
          "step", [](const TrainState& self) { return at_rest(self).step(); }, "The number of steps taken so far.")
      .def("__copy__", at_rest)
      .def("__deepcopy__", [](const TrainState& self, nb::handle /*memo*/) { return at_rest(self); })
      .def("__repr__",
           [](const TrainState& self) { return "<TrainState at step " + std::to_string(at_rest(self).step()) + ">"; })
      .attr("__hash__") = nb::none();
  define(module, "train_state", nn::train_state, "variables"_a, "optimizer"_a, "key"_a,
         "The state before the first step. `key` feeds dropout.");
  nb::class_<TrainStep>(module, "TrainStep", nb::dynamic_attr(), "What `train_step` returns.")
      .def(nb::init<Optimizer, CompileOptions>())
      .def(
          "__call__",
          [](nb::pointer_and_handle<TrainStep> self, TrainState& state, const nb::args& batch) {
            return Any(self.p->call(self.h, state, batch));
          },
          "state"_a, "batch"_a);
  module.def(
      "save_checkpoint",
      [](const Path& path, const TrainState& state, const std::optional<Metadata>& metadata) {
        const TrainState saved = at_rest(state);
        const Computing computing;
        nn::save_checkpoint(path, saved, metadata.value_or(Metadata()));
      },
      "path"_a, "state"_a, "metadata"_a = nb::none(), "Writes a safetensors file, which C++ reads too.");
  define(
      module, "load_checkpoint",
      [](const Path& path, const std::optional<TrainState>& like) {
        return like ? nn::load_checkpoint(path, *like) : nn::load_checkpoint(path);
      },
      "path"_a, "like"_a = nb::none(), "The state that was saved. It must have the names and types of any `like`.");
}

}  // namespace

void bind_training(nb::module_& nn) {
  bind_schedules(nn);
  bind_optimizer(nn);
  bind_optimizers(nn);
  bind_train_state(nn);
}

}  // namespace cotan::python
