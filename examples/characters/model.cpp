#include "characters/model.h"

namespace characters {

constexpr std::int64_t kEmbedded = 64;

nn::RecurrentResult Model::operator()(const nn::Scope& scope, const ct::Array& ids, const ct::Arrays& states) const {
  const ct::Array x = nn::Embedding{alphabet, kEmbedded}(scope / "embedding", ids);
  const nn::Recurrent slstm{.cell = nn::slstm_cell(), .features = features, .heads = kHeads};
  const auto [hidden, last] = slstm.run(scope / "slstm", x, {.initial = states});
  // The heads never mix in the recurrence, so a layer mixes them here.
  const ct::Array mixed = nn::gelu_tanh(nn::Linear{features}(scope / "mix", nn::LayerNorm{}(scope / "norm", hidden)));
  return {nn::Linear{alphabet}(scope / "output", mixed), last};
}

ct::Array Model::loss(const nn::Scope& scope, const ct::Array& windows) const {
  const ct::Array logits = (*this)(scope, windows[{ct::slice(), ct::slice(0, -1)}]).output;
  return nn::cross_entropy(logits, windows[{ct::slice(), ct::slice(1, ct::none)}]);
}

ct::Array Model::sample(const nn::Scope& scope, const ct::Array& prompt, const ct::Array& key, std::int64_t count,
                        const common::Sampling& sampling) const {
  const auto next = [&](const nn::RecurrentResult& so_far, const ct::Array& own_key) {
    const ct::Array id = common::choose(so_far.output[{0, 0}], own_key, sampling);
    return std::pair((*this)(scope, ct::reshape(id, {1, 1}), so_far.last), id);
  };
  const auto [logits, last] = (*this)(scope, prompt[ct::newaxis]);
  const nn::RecurrentResult start{logits[{ct::slice(), ct::slice(-1, ct::none)}], last};
  return ct::scan(next, start, ct::random::split(key, count)).second;
}

}  // namespace characters
