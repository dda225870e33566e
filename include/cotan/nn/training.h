// A training run: its state, its step and its checkpoints.
#pragma once

#include <cotan/jit_in_place.h>
#include <cotan/nn/optimizers.h>
#include <cotan/nn/scope.h>

namespace cotan::nn {

/// Everything that the next step depends on, besides its batch.
struct TrainState {
  Variables variables;
  NamedArrays optimizer;
  Array key;

  /// The number of steps taken so far.
  std::int64_t step(Where where = Where::current()) const;
};
COTAN_TREE(TrainState, variables, optimizer, key)

/// The state before the first step. `key` feeds dropout.
TrainState train_state(Variables variables, const Optimizer& optimizer, const Operand& key);

namespace detail {
/// One step against the gradient of the first array of `loss`. Returns them all.
Arrays train(TrainState& state, const Optimizer& optimizer, const std::function<Arrays(const Scope&)>& loss,
             Where where);
}  // namespace detail

/// The function `step(state, batch...)`, one executable that differentiates `loss(scope, batch...)` and updates a
/// TrainState in place. `loss` gives a float scalar, or a tree that starts with one, and the step returns the same.
template <class Loss>
auto train_step(Loss loss, Optimizer optimizer, CompileOptions options = {}, Where where = Where::current()) {
  auto step = [loss = std::move(loss), optimizer = std::move(optimizer), where](TrainState& state,
                                                                                const auto&... batch) {
    std::optional<cotan::detail::Lifted<decltype(loss(std::declval<const Scope&>(), batch...))>> result;
    const auto flat = [&](const Scope& scope) { return leaves(result.emplace(loss(scope, batch...))); };
    const Arrays outputs = detail::train(state, optimizer, flat, where);
    return with_leaves(*result, outputs);
  };
  return jit_in_place(std::move(step), std::move(options), where);
}

/// Writes a safetensors file, whose bytes depend on the arguments alone. docs/nn.md gives the format.
void save_checkpoint(const std::string& path, const TrainState& state, std::map<std::string, std::string> metadata = {},
                     Where where = Where::current());
/// The state that was saved, which must have the names, types and shapes of `like`.
TrainState load_checkpoint(const std::string& path, const TrainState& like, Where where = Where::current());
/// The state that was saved, whatever it holds.
TrainState load_checkpoint(const std::string& path, Where where = Where::current());

}  // namespace cotan::nn
