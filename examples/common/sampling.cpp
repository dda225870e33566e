#include "common/sampling.h"

#include <cotan/cotan.h>

namespace common {

namespace ct = cotan;

ct::Array choose(const ct::Array& logits, const ct::Array& key, const Sampling& sampling) {
  if (sampling.temperature == 0) return ct::argmax(logits);
  if (0 < sampling.top_k && sampling.top_k < logits.size()) {
    const auto [best, positions] = ct::top_k(logits, sampling.top_k);
    return positions[choose(best, key, {sampling.temperature})];
  }
  // The largest of the logits plus Gumbel noise has the softmax's distribution.
  const ct::Array noise = -ct::log(-ct::log(ct::random::uniform(key, logits.shape())));
  return ct::argmax(logits + sampling.temperature * noise);
}

}  // namespace common
