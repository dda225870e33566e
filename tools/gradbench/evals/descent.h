// What the evals of nested derivatives share: gradient descent, in either mode of differentiation.
#pragma once

#include "gradbench/evals/eval.h"

namespace gradbench {

enum class Mode : std::uint8_t { forward, reverse };
using Cost = std::function<ct::Array(const ct::Array&)>;

ct::Array gradient(Mode mode, const Cost& cost, const ct::Array& x);
/// Where descent from `start` comes to rest.
ct::Array argmin(Mode mode, const Cost& cost, const ct::Array& start);

/// The functions "ff", "fr", "rf" and "rr". The letters are the outer and the inner mode given to `make`.
template <Workload (*make)(const Input&, Mode outer, Mode inner)>
Eval in_all_modes() {
  return {{"ff", [](const Input& input) { return make(input, Mode::forward, Mode::forward); }},
          {"fr", [](const Input& input) { return make(input, Mode::forward, Mode::reverse); }},
          {"rf", [](const Input& input) { return make(input, Mode::reverse, Mode::forward); }},
          {"rr", [](const Input& input) { return make(input, Mode::reverse, Mode::reverse); }}};
}

}  // namespace gradbench
