// Running a graph on facts in place of values.
#pragma once

#include <unordered_map>

#include "control/cond.h"
#include "control/scan.h"
#include "control/sweeps.h"
#include "sparse/fact.h"

namespace cotan::sparse {

/// It remembers graphs by their addresses, so they must outlive it.
class Propagation {
 public:
  Facts run(const ir::Graph& graph, Facts inputs);

  Supports& sets() { return sets_; }
  /// How many nodes it has run.
  int64_t steps() const { return steps_; }

 private:
  /// By node, the operands that nothing later reads.
  using Retirements = std::vector<std::vector<ir::ValueId>>;

  const Retirements& retirements(const ir::Graph& graph);
  Facts step(const ir::Graph& graph, const ir::Node& node, Facts operands);
  Facts expand(const ir::Graph& graph, const ir::Node& node, Facts operands);

  // In control.cpp.
  Facts branch(const ir::Cond& op, Facts operands);
  Facts scan(const ir::Scan& op, Facts operands);
  std::optional<Facts> steady_step(const ir::Scan& op, const Facts& constants, const Facts& xs, const Facts& last);
  Facts loop(const ir::While& op, Facts operands);
  Facts sweep(const ir::Sweeps& op, Facts operands);
  /// What holds of the carries after any number of steps.
  Facts closure(const ir::Graph& body, const Facts& constants, Facts carries);

  Supports sets_;
  int64_t steps_ = 0;
  std::unordered_map<const ir::Graph*, Retirements> retirements_;
  std::unordered_map<const ir::Node*, ir::Graph> definitions_;
  std::unordered_map<const ir::Sweeps*, std::vector<ir::Sweeps::Pass>> passes_;
};

}  // namespace cotan::sparse
