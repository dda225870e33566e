#include "backend/routes.h"

#include <fmt/core.h>

#include <map>

#include "graph/op.h"
#include "plan/plan.h"

namespace cotan::backend {
namespace {

/// By formula and precision.
using Counts = std::map<std::pair<std::string_view, std::string_view>, int>;

void count_ops(const ir::Graph& graph, Counts& counts) {
  for (const ir::Node& node : graph.nodes) {
    for (const ir::GraphPtr& region : node.op->regions()) count_ops(*region, counts);
    if (node.results.empty()) continue;
    const std::string_view formula = formula_of(*node.op);
    const ir::ValueId typical = formula == "contraction" ? node.operands[0] : node.results[0];
    ++counts[{formula, precision_of(graph.types[typical].dtype)}];
  }
}

}  // namespace

std::vector<Route> routes_of(const ir::Graph& graph, const Options& options, const Compiled& compiled) {
  const plan::Plan* const plan = compiled.plan();
  const std::string own(plan != nullptr ? plan->server : options.backend);
  const auto fidelity_of = [&](std::string_view precision) {
    return options.fast && plan != nullptr && precision != "integer" ? Fidelity::envelope : Fidelity::bit_identical;
  };
  std::vector<Route> routes;
  for (const plan::Verdict& verdict : plan != nullptr ? plan->verdicts : std::vector<plan::Verdict>()) {
    const std::string_view precision = precision_of(verdict.dtype);
    const bool is_taken = verdict.objection.empty();
    routes.push_back({"contraction", precision, is_taken ? verdict.library : own, fidelity_of(precision),
                      verdict.product, is_taken ? "" : verdict.library + " declined: " + verdict.objection});
  }
  const bool are_products_listed = !routes.empty();
  Counts counts;
  count_ops(graph, counts);
  for (const auto& [cell, count] : counts) {
    if (are_products_listed && cell.first == "contraction") continue;
    routes.push_back(
        {cell.first, cell.second, own, fidelity_of(cell.second), fmt::format("{} op{}", count, count == 1 ? "" : "s")});
  }
  return routes;
}

}  // namespace cotan::backend
