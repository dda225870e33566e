// An sLSTM that predicts the next character.
#pragma once

#include <cotan/cotan.h>
#include <cotan/nn.h>

#include "common/sampling.h"

namespace characters {

namespace ct = cotan;
namespace nn = cotan::nn;

struct Model {
  static constexpr std::int64_t kHeads = 4;

  std::int64_t alphabet = 0, features = 0;

  /// For ids [batch, time]: the logits [batch, time, alphabet] of what follows each, and the states at the end.
  nn::RecurrentResult operator()(const nn::Scope& scope, const ct::Array& ids, const ct::Arrays& states = {}) const;

  /// The mean cross-entropy of each character of `windows` [batch, time] but the first, given those before it.
  ct::Array loss(const nn::Scope& scope, const ct::Array& windows) const;

  /// `count` ids that continue the vector `prompt`.
  ct::Array sample(const nn::Scope& scope, const ct::Array& prompt, const ct::Array& key, std::int64_t count,
                   const common::Sampling& sampling) const;
};

}  // namespace characters
