// The elementwise functions that go out under a name and come back by it.
#pragma once

#include <functional>
#include <string_view>

#include "graph/builder.h"

namespace cotan::stablehlo {

struct Twin {
  using Function = std::function<ir::Value(const ir::Values&)>;

  std::string_view own;      ///< The op's name in a graph, less any "complex_".
  std::string_view foreign;  ///< An operation; or, if it begins with "cotan.", a composite.
  int arity;
  Function real;
  Function complex;   ///< Empty if there is none.
  Function portable;  ///< A composite's decomposition, in functions whose accuracy does not rest on fused arithmetic.
};

const std::vector<Twin>& twins();

}  // namespace cotan::stablehlo
