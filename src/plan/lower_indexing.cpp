// The ops whose index maps read memory: gathers, dynamic slices, and the updates that mirror them.
#include <algorithm>

#include "ops/dynamic_slice.h"
#include "ops/gather.h"
#include "ops/scatter.h"
#include "plan/lowering.h"

namespace cotan::plan {

Expr Lowering::lower_indexing(const Node& node) {
  const ir::Op& op = *node.op;
  const Id x = node.operands[0];
  if (const auto* gather = op.as<ir::Gather>()) {
    // A regular choice of few elements, such as a diagonal, computes only those.
    const auto is_loaded = [&](Id index) { return values_[index]->reads_memory; };
    if (2 * graph_.types[node.results[0]].size() > graph_.types[x].size() ||
        std::ranges::any_of(sublist(node.operands, 1), is_loaded))
      store_unless_free(x);
    return read(x, gathered_index(node, node.results[0], gather->axis, 1));
  }
  if (op.as<ir::DynamicSlice>() != nullptr) return read(x, window_index(node, node.results[0], 1));

  const auto* scatter = op.as<ir::Scatter>();
  if (scatter == nullptr && op.as<ir::DynamicUpdateSlice>() == nullptr) return {};
  const Id update = node.operands[1];
  // A scatter goes one update at a time, so its arithmetic is better done beforehand, in vectors.
  constexpr int64_t kScatteredOperations = 8;
  if (scatter != nullptr && cost_of(values_[update]).operations > kScatteredOperations) store(update);
  const Expr place = begin_update(node);
  if (graph_.types[update].size() == 0) return place;
  const Exprs index =
      scatter != nullptr ? gathered_index(node, update, scatter->axis, 2) : window_index(node, update, 2);
  emit(scatter != nullptr ? Form::scatter : Form::map, shape(update), {},
       {.target = indices_.read(place, shape(x), index),
        .value = values_[update],
        .reduction = scatter != nullptr ? scatter->combiner : std::nullopt});
  return place;
}

/// For each element of `gathered`, its index in the node's first operand.
Exprs Lowering::gathered_index(const Node& node, Id gathered, int axis, std::size_t first_index) {
  const Exprs outer = index_of(gathered);
  const auto first = outer.begin() + axis;
  const auto last = first + std::ssize(shape(node.operands[first_index]));
  Exprs index(outer.begin(), first);
  for (std::size_t i = first_index; i < node.operands.size(); ++i) {
    const Id id = node.operands[i];
    const bool is_repeated = element_count(shape(gathered)) > element_count(shape(id));
    if (is_repeated && values_[id]->reads_memory) store_unless_free(id);
    index.push_back(clamp_index(read(id, Exprs(first, last)), shape(node.operands[0])[index.size()] - 1));
  }
  index.insert(index.end(), last, outer.end());
  return index;
}

/// For each element of `window`, its index in the node's first operand.
Exprs Lowering::window_index(const Node& node, Id window, std::size_t first_start) {
  Exprs index = index_of(window);
  for (std::size_t d = 0; d < index.size(); ++d) {
    const Id start = node.operands[first_start + d];
    store_unless_free(start);
    index[d] = index[d] + clamp_index(values_[start], shape(node.operands[0])[d] - shape(window)[d]);
  }
  return index;
}

/// Brings the node's first operand to the result's place, and returns that place.
Expr Lowering::begin_update(const Node& node) {
  const Id x = node.operands[0];
  const Expr old = values_[x];
  const Expr place = place_for(node.results[0]);
  const bool is_carry = old->kind == Kind::load && module_.buffer_of(old).is_temporary() && contains(graph_.inputs, x);
  if (old == place || is_carry) {
    // What is still to be read from the old elements is read now. A carry may yet be copied instead, if that is
    // cheaper.
    for (const Id id : std::exchange(defined_, {})) {
      if (uses_[id] == 0) continue;
      for (const Expr load : loads_of({&values_[id], 1})) readers_[load->buffer()].emplace(id, values_[id]);
    }
    std::erase_if(readers_[old->buffer()], [&](const auto& reader) {
      const auto& [id, value] = reader;
      if (uses_[id] == 0 || values_[id] != value || value == places_[id]) return true;
      if (id == x || (old != place && element_count(shape(id)) >= element_count(shape(x)))) return false;
      store(id);
      return true;
    });
  }
  copy(x, place);
  return place;
}

}  // namespace cotan::plan
