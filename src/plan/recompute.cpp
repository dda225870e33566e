// A gradient keeps the values of its forward pass until its backward pass reads them, long after they have left the
// cache. Most are a few instructions away from one that is kept anyway.
#include <algorithm>

#include "base/lists.h"
#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/passes.h"
#include "transform/residuals.h"

namespace cotan::plan {
namespace {

/// The instructions that are worth sending a vector to memory and fetching it back.
constexpr int64_t kTripToMemory = 64;

/// Whether it becomes part of its reader's expression. It then has one value wherever it is computed, under Fast too.
bool is_inline(const ir::Graph& graph, const ir::Node& node) {
  const auto* reduce = node.op->as<ir::Reduce>();
  return reduce != nullptr ? graph.types[node.operands[0]].shape[reduce->axes[0]] <= ir::kShortSum
                           : ir::is_pointwise_or_view(*node.op);
}

/// The stretch between two nodes that define or read a value, with none between them.
struct Wait {
  ir::ValueId value;
  int from;
  int to;
  bool is_long;
};

/// Time passes in bytes: those of the results that take a pass over memory of their own.
std::vector<Wait> waits_of(const ir::Graph& graph, int64_t long_wait) {
  std::vector<Wait> waits;
  std::vector<int> last(graph.types.size(), -1);
  std::vector<int64_t> clock{0};
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const ir::Node& node = graph.nodes[n];
    for (const ir::ValueId id : node.operands) {
      if (last[id] < 0 || last[id] == n) continue;
      waits.push_back({id, last[id], n, clock[n] - clock[last[id] + 1] > long_wait});
      last[id] = n;
    }
    clock.push_back(clock.back());
    for (const ir::ValueId id : node.results) {
      last[id] = node.operands.empty() ? -1 : n;
      if (!is_inline(graph, node)) clock.back() += graph.types[id].bytes();
    }
  }
  return waits;
}

/// The node before which the most bytes are in a long wait, and those bytes.
std::pair<int, int64_t> busiest_point(const ir::Graph& graph, const std::vector<Wait>& waits) {
  std::vector<int64_t> bytes(graph.nodes.size() + 1);
  for (const Wait& wait : waits) {
    if (!wait.is_long) continue;
    bytes[wait.from + 1] += graph.types[wait.value].bytes();
    bytes[wait.to + 1] -= graph.types[wait.value].bytes();
  }
  for (std::size_t n = 1; n < bytes.size(); ++n) bytes[n] += bytes[n - 1];
  const auto most = std::ranges::max_element(bytes);
  return {static_cast<int>(most - bytes.begin()), *most};
}

/// By ValueId, what to compute again after `point`.
ir::Mask choose_at(const ir::Graph& graph, const std::vector<Wait>& waits, int point) {
  std::vector<ir::ValueId> needed;
  ir::Mask at_hand(graph.types.size());
  for (const Wait& wait : waits) {
    if (wait.from >= point || wait.to < point) continue;
    if (wait.is_long) needed.push_back(wait.value);
    at_hand[wait.value] = !wait.is_long;
  }
  for (const ir::ValueId id : joined(graph.inputs, graph.outputs)) at_hand[id] = true;
  ir::Graph before{.types = graph.types};
  for (const ir::Node& node : std::span(graph.nodes).first(point)) {
    if (node.operands.empty()) continue;
    if (is_inline(graph, node) && !at_hand[node.results[0]]) {
      before.nodes.push_back(node);
    } else {
      std::ranges::copy_if(node.results, std::back_inserter(before.inputs),
                           [&](ir::ValueId id) { return !at_hand[id]; });
    }
  }
  return ir::choose_recomputed(before, needed, {}, kTripToMemory);
}

/// From `point` on, each value in `again` is computed anew just before the first node that reads it.
ir::Graph with_copies(const ir::Graph& graph, ir::Mask again, int point) {
  ir::Graph result{graph.types, graph.inputs, sublist(graph.nodes, 0, point), graph.outputs};
  std::vector<int> maker(graph.types.size());
  for (int n = 0; n < point; ++n) {
    for (const ir::ValueId id : graph.nodes[n].results) maker[id] = n;
  }
  std::vector<ir::ValueId> name = range(0, graph.types.size());
  for (int n = point; n < std::ssize(graph.nodes); ++n) {
    std::vector<int> due{n};
    for (std::size_t i = 0; i < due.size(); ++i) {
      for (const ir::ValueId id : graph.nodes[due[i]].operands) {
        if (!again[id]) continue;
        again[id] = false;
        due.push_back(maker[id]);
        name[id] = static_cast<ir::ValueId>(result.types.size());
        result.types.push_back(graph.types[id]);
      }
    }
    std::ranges::sort(due);
    for (const ir::Node& node : picked(graph.nodes, due))
      result.nodes.push_back({node.op, picked(name, node.operands), picked(name, node.results)});
  }
  return remove_dead_nodes(std::move(result));
}

}  // namespace

ir::Graph recompute_distant_values(const Planner& planner, ir::Graph graph) {
  const std::vector<Wait> waits = waits_of(graph, planner.target.long_wait());
  const auto [point, bytes] = busiest_point(graph, waits);
  if (!planner.choose(Choice::recompute_distant_values, bytes > planner.target.streaming_bytes)) return graph;
  return with_copies(graph, choose_at(graph, waits, point), point);
}

}  // namespace cotan::plan
