// Choosing a language model's next token.
#pragma once

#include <cotan/array.h>

namespace common {

struct Sampling {
  double temperature = 0;  ///< 0 always takes the likeliest.
  int top_k = 0;           ///< Unless it is 0, only this many of the likeliest can be drawn.
};

/// A position in the vector `logits`, drawn with the probabilities softmax(logits / temperature).
cotan::Array choose(const cotan::Array& logits, const cotan::Array& key, const Sampling& sampling);

}  // namespace common
