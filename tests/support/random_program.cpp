#include "support/random_program.h"

#include <array>

#include "base/lists.h"
#include "support/graphs.h"
#include "support/random_scope.h"
#include "transform/jvp.h"
#include "transform/vjp.h"
#include "transform/vmap.h"

namespace cotan::test {
namespace {

using namespace ir;

/// Mostly near a vector's width or a block of a sum, and at most `cap`.
int64_t random_extent(Random& random, int64_t cap) {
  struct Band {
    int64_t low, high;
    int weight;
  };
  constexpr auto kBands = std::to_array<Band>({{0, 0, 1},
                                               {1, 1, 3},
                                               {2, 3, 8},
                                               {4, 13, 7},
                                               {15, 17, 6},
                                               {31, 33, 4},
                                               {34, 100, 2},
                                               {127, 129, 4},
                                               {255, 300, 3},
                                               {990, 1040, 2},
                                               {2040, 2200, 1},
                                               {16380, 21000, 1}});
  std::vector<Band> tickets;
  for (const Band& band : kBands) tickets.insert(tickets.end(), band.low <= cap ? band.weight : 0, band);
  const Band band = one_of(random, tickets);
  return random_integer(random, band.low, std::min(band.high, cap));
}

/// Each of the `allowed` flags stays with probability 2/3.
Mask some_of(Random& random, const Mask& allowed) {
  return mapped(allowed, [&](bool flag) { return flag && !one_in(random, 3); });
}

/// With the cotangents as inputs or as ones, and with the primal outputs or without.
Graph differentiated(Random& random, const Graph& graph) {
  const Mask wrt = some_of(random, floats(graph, graph.inputs));
  if (!contains(wrt, true)) return graph;
  return one_in(random, 2) ? gradient(graph, wrt) : vjp(graph, wrt, floats(graph, graph.outputs));
}

}  // namespace

RandomProgram random_program(uint64_t seed, const RandomOptions& options) {
  RandomStyle style{.random = Random(seed), .options = options};
  Random& random = style.random;
  const bool batches = options.vmap && one_in(random, 4);
  const int64_t lanes = batches ? random_extent(random, std::max<int64_t>(options.max_elements / 8, 1)) : 1;
  const int64_t cap = options.max_elements / std::max<int64_t>(lanes, 1);
  style.palette = mapped(range(0, random_integer(random, 2, 4)), [&](int) { return random_extent(random, cap); });
  style.real = one_in(random, 2) && options.singles ? f32 : f64;
  style.extremes = one_in(random, 4);
  style.complex = seed % 7 == 3;

  Graph graph = RandomScope(style, cap).program(static_cast<int>(random_integer(random, 1, options.max_ops)));
  const bool differentiates = options.gradient && one_in(random, 3);
  const bool per_lane = one_in(random, 2);
  if (differentiates && per_lane) graph = differentiated(random, graph);
  if (batches) graph = vmap(graph, some_of(random, Mask(graph.inputs.size(), true)), lanes);
  if (differentiates && !per_lane) graph = differentiated(random, graph);
  if (differentiates && one_in(random, 4)) {
    graph =
        one_in(random, 2) ? jvp(graph, some_of(random, floats(graph, graph.inputs))) : differentiated(random, graph);
  }

  const bool strided = one_in(random, 4);
  Tensors inputs = mapped(ir::types_of(graph, graph.inputs), [&](const Type& type) {
    const Tensor x = random_tensor(random, type, style.extremes);
    return strided && one_in(random, 2) ? with_random_strides(random, x) : x;
  });
  return {std::move(graph), std::move(inputs)};
}

}  // namespace cotan::test
