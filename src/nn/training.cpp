#include <cotan/creation.h>
#include <cotan/nn/training.h>
#include <cotan/random.h>
#include <cotan/transforms.h>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

constexpr const char* kVersionEntry = "cotan.checkpoint";
constexpr const char* kVersion = "1";
constexpr const char* kKeyEntry = "key";

/// The named parts of a TrainState, and how their entries begin in a file.
template <class State>
auto sections_of(State& state) {
  return std::array{std::pair(std::string("parameters."), &state.variables.parameters),
                    std::pair(std::string("buffers."), &state.variables.buffers),
                    std::pair(std::string("optimizer."), &state.optimizer)};
}

NamedArrays entries_of(const TrainState& state) {
  NamedArrays entries{{kKeyEntry, state.key}};
  for (const auto& [prefix, arrays] : sections_of(state)) {
    for (const auto& [name, array] : *arrays) entries.emplace(prefix + name, array);
  }
  return entries;
}

NamedArrays read_entries(const std::string& path) {
  Safetensors file = load_safetensors(path);
  const auto version = file.metadata.find(kVersionEntry);
  if (version == file.metadata.end()) {
    refuse("{} is no checkpoint: its metadata has no '{}'. Read plain weights with load_safetensors", path,
           kVersionEntry);
  }
  if (version->second != kVersion) {
    refuse("{} is a checkpoint of version {}, but this library reads version {}", path, version->second, kVersion);
  }
  return std::move(file.arrays);
}

void require_like(const std::string& path, const NamedArrays& found, const NamedArrays& wanted) {
  for (const auto& [name, array] : wanted) {
    const auto entry = found.find(name);
    if (entry == found.end()) refuse("{} has no entry '{}', which should be {}", path, name, describe(array));
    if (entry->second.dtype() != array.dtype() || entry->second.shape() != array.shape()) {
      refuse("the entry '{}' of {} is {}, but should be {}", name, path, describe(entry->second), describe(array));
    }
  }
  for (const auto& [name, array] : found) {
    if (!wanted.contains(name)) refuse("{} has the extra entry '{}', {}", path, name, describe(array));
  }
}

/// With copies of the arrays, which the file's mapping would leave read-only.
TrainState state_of(const std::string& path, NamedArrays entries) {
  TrainState state;
  for (const auto& [prefix, arrays] : sections_of(state)) {
    auto entry = entries.lower_bound(prefix);
    for (; entry != entries.end() && entry->first.starts_with(prefix); entry = entries.erase(entry)) {
      arrays->emplace(entry->first.substr(prefix.size()), copy(entry->second));
    }
  }
  require_like(path, entries, {{kKeyEntry, random::key(0)}});
  state.key = copy(entries[kKeyEntry]);
  return state;
}

}  // namespace

std::int64_t TrainState::step(Where where) const {
  return as_call("nn::TrainState::step", where, [&] {
    if (!optimizer.contains("step")) refuse("the optimiser's state has no 'step'");
    return optimizer.at("step").item<std::int64_t>();
  });
}

TrainState train_state(Variables variables, const Optimizer& optimizer, const Operand& key) {
  return as_call("nn::train_state", key, [&](const Array& first) {
    if (first.dtype() != u32 || first.shape() != Shape{2}) {
      refuse("a key is a u32[2], not {}: make one with random::key", describe(first));
    }
    NamedArrays slots = optimizer.init(variables.parameters);
    return TrainState{std::move(variables), std::move(slots), first};
  });
}

Arrays detail::train(TrainState& state, const Optimizer& optimizer, const std::function<Arrays(const Scope&)>& loss,
                     Where where) {
  return as_call("nn::train_step", where, [&] {
    const Array keys = random::split(state.key);
    const auto objective = [&](const NamedArrays& parameters) {
      const Scope scope = Scope::training(parameters, state.variables.buffers, keys[1]);
      const Arrays outputs = loss(scope);
      if (outputs.empty()) refuse("the loss gives no array");
      return std::pair(outputs[0], std::pair(outputs, scope.buffers()));
    };
    auto [gradients, aux] = grad(objective, has_aux)(state.variables.parameters);
    optimizer.update(state.variables.parameters, state.optimizer, gradients);
    state.variables.buffers = std::move(aux.second);
    state.key = keys[0];
    return std::move(aux.first);
  });
}

void save_checkpoint(const std::string& path, const TrainState& state, std::map<std::string, std::string> metadata,
                     Where where) {
  as_call("nn::save_checkpoint", where, [&] {
    metadata.insert_or_assign(kVersionEntry, std::string(kVersion));
    save_safetensors(path, entries_of(state), metadata);
  });
}

TrainState load_checkpoint(const std::string& path, const TrainState& like, Where where) {
  return as_call("nn::load_checkpoint", where, [&] {
    NamedArrays entries = read_entries(path);
    require_like(path, entries, entries_of(like));
    return state_of(path, std::move(entries));
  });
}

TrainState load_checkpoint(const std::string& path, Where where) {
  return as_call("nn::load_checkpoint", where, [&] { return state_of(path, read_entries(path)); });
}

}  // namespace cotan::nn
