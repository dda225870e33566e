// Statements that read a neighbour's value cannot merge with the one that computes it. Computing the neighbour again
// removes that dependence, and with it a pass over memory.
#include <algorithm>
#include <map>
#include <set>

#include "plan/footprint.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// Bounds the depth of a substitution.
constexpr int64_t kLargestReader = 1024;

bool is_plain_map(const Unit& unit) {
  return unit.role == Role::statement && unit.statement.form == Form::map && !unit.statement.summed;
}

/// The instructions that `value` takes away from the borders, where its guards have folded.
int64_t interior_operations(Expr value) {
  const auto is_guard = [](Expr e) {
    return e->kind == Kind::apply &&
           (!e->reads_memory || (e->opcode == Opcode::select && !e->operands[0]->reads_memory));
  };
  return cost_of(value).operations - std::ranges::count_if(nodes_of(value), is_guard);
}

/// The instructions that are worth storing a vector of `buffer` and loading it again.
int64_t traffic_cost(const Target& target, const Buffer& buffer) {
  return buffer.bytes() <= target.l1_bytes / 4 ? 6 : buffer.bytes() <= target.l2_bytes / 4 ? 12 : 24;
}

class Inliner {
 public:
  Inliner(const Planner& planner, const StatementCounts& counts, Tree& block)
      : planner_(planner), counts_(counts), block_(block) {
    for (int position = 0; position < std::ssize(block); ++position) {
      for (const Touch& touch : footprint_of(block[position])) {
        if (touch.reads) readers_[touch.buffer].insert(position);
        if (touch.writes) writers_[touch.buffer].insert(position);
        statements_[touch.buffer] += touch.statements;
      }
    }
  }

  /// Backwards, so that each producer sees all the shifts that its consumers have gathered.
  void run() {
    for (int position = static_cast<int>(block_.size()); position-- > 0;) {
      if (!can_inline(position) || !is_worth_inlining(block_[position].statement)) continue;
      const Write write = block_[position].statement.writes[0];
      const std::set<int> readers = std::exchange(readers_[write.target->buffer()], {});
      Rewriter again([&](Expr load) {
        return load->buffer() == write.target->buffer()
                   ? substitute(write.value, write.target->operands, load->operands)
                   : load;
      });
      for (const int reader : readers) block_[reader].statement.rewrite(again);
      for (const Expr load : loads_of({&write.value, 1})) {
        readers_[load->buffer()].erase(position);
        readers_[load->buffer()].insert(readers.begin(), readers.end());
      }
    }
  }

 private:
  /// Whether the unit alone fills a buffer that only later maps of this block read, while its operands stay as they
  /// are.
  bool can_inline(int position) {
    if (!is_plain_map(block_[position])) return false;
    const Statement& producer = block_[position].statement;
    const Expr target = producer.writes[0].target;
    const BufferId id = target->buffer();
    const std::set<int>& readers = readers_[id];
    Exprs index = target->operands;
    std::erase_if(index, is_constant);
    if (!counts_.is_local(id, statements_[id]) || index != producer.axes || writers_[id].size() != 1 ||
        readers.empty() || *readers.begin() <= position) {
      return false;
    }
    const auto stays = [&](Expr load) {
      const std::set<int>& writers = writers_[load->buffer()];
      return writers.upper_bound(position) == writers.upper_bound(*readers.rbegin());
    };
    return std::ranges::all_of(readers, [&](int reader) { return is_plain_map(block_[reader]); }) &&
           std::ranges::all_of(loads_of(producer.operands()), stays);
  }

  /// Readers with the same extents are expected to merge, and then share the values that have the same shift.
  bool is_worth_inlining(const Statement& producer) {
    const Write& write = producer.writes[0];
    const Buffer& buffer = planner_.module.buffer_of(write.target);
    std::set<std::pair<Shape, Shape>> copies;
    bool is_shifted = false;
    for (const int position : readers_[write.target->buffer()]) {
      const Statement& reader = block_[position].statement;
      if (cost_of(reader.operands()).nodes > kLargestReader) return false;
      for (const Expr load : loads_of(reader.operands())) {
        if (load->buffer() != write.target->buffer()) continue;
        Exprs unshifted = mapped(load->operands, [](Expr index) { return index + -offset_of(index); });
        for (const Expr index : load->operands) {
          if (is_constant(index) || offset_of(index) == 0) continue;
          if (index->range.high - index->range.low < kWorthBorders) return false;
          is_shifted = true;
        }
        std::erase_if(unshifted, is_constant);
        if (unshifted != reader.axes) return false;
        copies.emplace(extents_of(reader.axes), mapped(load->operands, offset_of));
      }
    }
    const int64_t extra = (std::ssize(copies) - 1) * interior_operations(write.value) + cost_of(write.value).loads;
    return is_shifted && planner_.choose(Choice::inline_shifted_value, extra <= traffic_cost(planner_.target, buffer));
  }

  const Planner& planner_;
  const StatementCounts& counts_;
  Tree& block_;
  std::map<BufferId, int> statements_;  ///< How many of this block touch each buffer.
  std::map<BufferId, std::set<int>> readers_;
  std::map<BufferId, std::set<int>> writers_;
};

void inline_in(const Planner& planner, const StatementCounts& counts, Tree& block) {
  Inliner(planner, counts, block).run();
  for (Unit& unit : block) {
    if (!unit.body.empty()) inline_in(planner, counts, unit.body);
  }
}

}  // namespace

void inline_shifted_values(const Planner& planner, Tree& tree) {
  inline_in(planner, StatementCounts(planner.module, tree), tree);
}

}  // namespace cotan::plan
