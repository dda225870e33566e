#include "control/tapes.h"

#include <unordered_map>

#include "control/while.h"
#include "control/window.h"
#include "graph/walk.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// The carries with which a loop entered its first `slots` steps, by their origins.
struct Tape {
  int64_t slots;
  std::unordered_map<int, Value> buffers;
};

class Recorder {
 public:
  Recorder(const Graph& graph, int64_t tape_bytes)
      : graph_(graph), used_(used_values(graph)), tape_bytes_(tape_bytes) {}

  Graph run() {
    const auto step = [this](const Node& node, const Values& operands) {
      const auto inner = [this](const GraphPtr& region) { return to_region(keep_tapes(*region, tape_bytes_)); };
      const OpPtr op = node.op->with_regions(mapped(node.op->regions(), inner));
      std::optional<Values> results;
      if (const auto* loop = op->as<While>()) results = record(*loop, operands);
      if (const auto* sweeps = op->as<Sweeps>()) results = replay(*sweeps, operands, picked(used_, node.results));
      return results ? *results : builder_.add(op, operands);
    };
    return builder_.finish(walk(graph_, builder_.inputs(types_of(graph_, graph_.inputs)), step));
  }

 private:
  /// Every carry is recorded. The buffers that nothing replays are dead.
  std::optional<Values> record(const While& loop, const Values& operands) {
    if (loop.origins.empty() || loop.origins.back() != kNoOrigin) return std::nullopt;
    const Values carries = sublist(operands, loop.constants, operands.size() - 1);
    Tape tape{.slots = slots_in(tape_bytes_, types_of(carries))};
    if (tape.slots == 0) return std::nullopt;
    const Values buffers = buffers_for(carries, tape.slots);
    const OpPtr recording = with_carries(loop, types_of(buffers), [&](const Values& now, const Values& written) {
      return mapped(range(0, written.size()), [&](int i) { return write_slot(written[i], now.back(), now[i]); });
    });
    const Values results = builder_.add(recording, joined(operands, buffers));
    for (std::size_t i = 0; i < carries.size(); ++i) tape.buffers[loop.origins[i]] = results[loop.origins.size() + i];
    tapes_.emplace(results[carries.size()].id, std::move(tape));
    return sublist(results, 0, loop.origins.size());
  }

  /// Runs the backward pass from the tape and then the whole Sweeps, one of them for no steps.
  std::optional<Values> replay(const Sweeps& sweeps, Values operands, const Mask& used) {
    const Value count = operands[0];
    const auto found = tapes_.find(count.id);
    if (found == tapes_.end() || sweeps.origins.empty()) return std::nullopt;
    const Tape& tape = found->second;
    const std::vector<Sweeps::Pass> passes = sweeps.split_passes();
    if (passes.size() != 2 || contains(picked(used, passes[0].own), true)) return std::nullopt;

    const Values constants = sublist(operands, 0, sweeps.constants);
    Values carries = sublist(operands, sweeps.constants);
    std::vector<std::optional<Value>> windows(carries.size());
    for (const int carry : passes[1].reads) {
      const auto buffer = tape.buffers.find(sweeps.origins[carry]);
      if (buffer == tape.buffers.end() || buffer->second.rank() != carries[carry].rank() + 1) return std::nullopt;
      windows[carry] = buffer->second;
    }
    const Value fits = less_equal(count, tape.slots);
    assign(carries, passes[1].own, sweep_once(passes[1], false, constants, {select(fits, count, 0), carries}, windows));
    operands = joined(Values{select(fits, 0, count)}, sublist(constants, 1), carries);
    return builder_.add(sweeps.shared_from_this(), operands);
  }

  const Graph& graph_;
  Mask used_;
  int64_t tape_bytes_;
  Builder builder_;
  std::unordered_map<ValueId, Tape> tapes_;  ///< By the loop's number of steps.
};

bool has_regions(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) { return !node.op->regions().empty(); });
}

}  // namespace

Graph keep_tapes(const Graph& graph, int64_t tape_bytes) {
  return has_regions(graph) ? Recorder(graph, tape_bytes).run() : graph;
}

}  // namespace cotan::ir
