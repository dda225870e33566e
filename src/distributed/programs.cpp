#include "distributed/programs.h"

#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/random.h>
#include <cotan/transforms.h>

namespace cotan::distributed::detail {
namespace {

bool is_averaged(const Array& x) { return x.dtype() >= f16; }

/// Dividing before the sum keeps it from overflowing. By a power of two, it rounds only what is subnormal.
Array share_of(const Array& x, int shards) { return shards == 1 || !is_averaged(x) ? x : x * (1.0 / shards); }

/// Integers have no mean, so the first shard speaks for all.
Array buffer_term(const Array& buffer, const Array& index, int shards) {
  if (is_averaged(buffer)) return share_of(buffer, shards);
  const Array number = buffer.dtype() == boolean ? astype(buffer, u8) : buffer;
  return where(index == 0, number, zeros_like(number));
}

void require_scalars(const Arrays& results, const Site& site) {
  if (results.empty()) site.refuse("the loss gives no array");
  for (std::size_t i = 0; i < results.size(); ++i) {
    const ArrayType type{results[i].dtype(site.where), results[i].shape()};
    if (i == 0 && (!type.shape.empty() || type.dtype < f16 || type.dtype > f64)) {
      site.refuse("the loss must be a float scalar, not {}", to_string(type));
    }
    if (!type.shape.empty() || type.dtype == boolean) {
      site.refuse("result {} of the loss is {}, but only scalar numbers combine over shards", i, to_string(type));
    }
  }
}

Program trace_terms(const nn::TrainState& state, const Arrays& example, int shards, const Replica::Loss& loss,
                    Replica::Prototype& prototype, const Site& site) {
  const std::tuple arguments(state.variables, state.key, Array(0), example);
  const auto terms_of = [&](const nn::Variables& variables, const Array& key, const Array& index, const Arrays& shard) {
    // A lone shard draws what nn::train_step does.
    const Array step_key = random::split(key)[1];
    const Array shard_key = shards == 1 ? step_key : random::fold_in(step_key, index);
    const auto objective = [&](const NamedArrays& parameters) {
      const nn::Scope scope = nn::Scope::training(parameters, variables.buffers, shard_key);
      Arrays results;
      std::tie(results, prototype) = loss(scope, shard);
      require_scalars(results, site);
      return std::pair(results[0], std::pair(scope.buffers(), results));
    };
    const auto [gradients, aux] = grad(objective, has_aux, site.where)(variables.parameters);
    Arrays terms;
    for (const Array& gradient : leaves(gradients)) terms.push_back(share_of(gradient, shards));
    for (const Array& buffer : leaves(aux.first)) terms.push_back(buffer_term(buffer, index, shards));
    for (const Array& result : aux.second) terms.push_back(share_of(result, shards));
    return terms;
  };
  const auto flat = [&](const Arrays& inputs) { return std::apply(terms_of, with_leaves(arguments, inputs)); };
  return {flat, leaves(arguments), site.where};
}

Program trace_update(const nn::TrainState& state, const nn::Optimizer& optimizer, const Site& site) {
  const auto as_summed = [](const Array& x) { return x.dtype() == boolean ? astype(x, u8) : x; };
  const std::pair arguments(state, tree_map(as_summed, state.variables));
  const auto update = [&](const Arrays& inputs) {
    auto [next, sums] = with_leaves(arguments, inputs);
    optimizer.update(next.variables.parameters, next.optimizer, sums.parameters, site.where);
    for (auto& [name, buffer] : next.variables.buffers) buffer = astype(sums.buffers.at(name), buffer.dtype());
    next.key = random::split(next.key)[0];
    return leaves(next);
  };
  return {update, leaves(arguments), site.where};
}

}  // namespace

StepPrograms trace_step(const nn::TrainState& state, const Arrays& shard, int shards, const Replica::Loss& loss,
                        const nn::Optimizer& optimizer, const Site& site) {
  Replica::Prototype prototype;
  Program terms = trace_terms(state, shard, shards, loss, prototype, site);
  return {std::move(terms), trace_update(state, optimizer, site), std::move(prototype)};
}

}  // namespace cotan::distributed::detail
