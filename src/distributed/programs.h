// The two pure halves of a step, between which the shards' terms are summed.
#pragma once

#include <cotan/distributed.h>

#include "distributed/site.h"

namespace cotan::distributed::detail {

struct StepPrograms {
  /// (variables..., key, shard's index, shard...) to the shard's terms of (gradients..., buffers..., results...).
  Program terms;
  /// (state..., the sums of the gradients and buffers...) to the next state.
  Program update;
  Replica::Prototype prototype;
};

/// They depend on the number of shards, and not on that of ranks.
StepPrograms trace_step(const nn::TrainState& state, const Arrays& shard, int shards, const Replica::Loss& loss,
                        const nn::Optimizer& optimizer, const Site& site);

/// How many of the terms belong to the update.
inline std::size_t count_variables(const nn::TrainState& state) {
  return state.variables.parameters.size() + state.variables.buffers.size();
}

}  // namespace cotan::distributed::detail
