// Who serves what in a compiled program.
#pragma once

#include "backend/coverage.h"

namespace cotan::backend {

struct Route {
  std::string_view formula;
  std::string_view precision;
  std::string backend;
  Fidelity fidelity = Fidelity::absent;
  std::string what;
  std::string fallback;
};

/// For `compiled`, which came from this graph and these options.
std::vector<Route> routes_of(const ir::Graph& graph, const Options& options, const Compiled& compiled);

}  // namespace cotan::backend
