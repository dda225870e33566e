#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "plan/footprint.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

/// The positions of the first and the last unit that touch a buffer.
struct Life {
  std::size_t first;
  std::size_t last;
};

/// Whether a map may write `target` over `source`: it reads each element only at the point that overwrites it.
bool can_overwrite(const Module& module, const Touch& source, const Touch& target) {
  const Buffer& old = module.buffers[source.buffer];
  const Buffer& fresh = module.buffers[target.buffer];
  const auto same_index = [](const Span& a, const Span& b) { return a.index && a.index == b.index; };
  return old.is_temporary() && !source.writes && !target.sums && old.dtype == fresh.dtype && old.shape == fresh.shape &&
         old.innermost == fresh.innermost && std::ranges::equal(source.spans, target.spans, same_index);
}

/// A call knows its buffers' layouts, so they keep their names.
std::unordered_set<BufferId> passed_to_calls(const Tree& tree) {
  std::unordered_set<BufferId> buffers;
  for (const Unit& top : tree) {
    for_units(top, [&](const Unit& unit) {
      for (const Expr operand : unit.host_call ? unit.operands : Exprs()) buffers.insert(operand->buffer());
    });
  }
  return buffers;
}

}  // namespace

void reuse_buffers(const Planner& planner, Tree& tree) {
  Module& module = planner.module;
  const std::vector<Footprint> footprints = footprints_of(tree);
  std::unordered_map<BufferId, Life> lives;
  for (std::size_t i = 0; i < tree.size(); ++i) {
    for (const Touch& touch : footprints[i]) lives.emplace(touch.buffer, Life{i, i}).first->second.last = i;
  }
  const std::unordered_set<BufferId> passed = passed_to_calls(tree);
  // Backwards, so that a whole chain of buffers takes the name of its last.
  std::unordered_map<BufferId, BufferId> names;
  const auto name_of = [&](BufferId id) { return names.contains(id) ? names[id] : id; };
  for (std::size_t i = tree.size(); i-- > 0;) {
    if (tree[i].role != Role::statement) continue;
    for (const Touch& target : footprints[i]) {
      const bool is_large = module.buffers[target.buffer].bytes() > planner.target.l1_bytes;
      if (!target.writes || target.reads || lives[target.buffer].first != i || !is_large) continue;
      const auto source = std::ranges::find_if(footprints[i], [&](const Touch& touch) {
        return lives[touch.buffer].last == i && !names.contains(touch.buffer) && !passed.contains(touch.buffer) &&
               can_overwrite(module, touch, target);
      });
      if (planner.choose(Choice::overwrite_operand, source != footprints[i].end()))
        names[source->buffer] = name_of(target.buffer);
    }
  }
  Rewriter rename([&](Expr load) { return module.load(name_of(load->buffer()), load->operands); });
  for_statements(tree, [&](Statement& statement) { statement.rewrite(rename); });
}

}  // namespace cotan::plan
