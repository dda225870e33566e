// Views as index maps, applied to where a value is read or to where it is left.
#include <algorithm>

#include "ops/join.h"
#include "ops/view.h"
#include "plan/lowering.h"

namespace cotan::plan {
namespace {

/// The index in shape `to` of the element that has `index` in shape `from`.
Exprs reshaped_index(Module& module, const Exprs& index, const Shape& from, const Shape& to) {
  // A last axis that both shapes have stays out of the divisions, which would not always give it back.
  if (!from.empty() && !to.empty() && from.back() == to.back()) {
    const auto leading = [](const auto& list) { return sublist(list, 0, list.size() - 1); };
    return joined(reshaped_index(module, leading(index), leading(from), leading(to)), Exprs{index.back()});
  }
  const Expr position = linear(module, 0, index, row_major_strides(from));
  const Strides strides = row_major_strides(to);
  Exprs result;
  for (std::size_t d = 0; d < to.size(); ++d) result.push_back(modulo(quotient(position, strides[d]), to[d]));
  return result;
}

/// Whether `e` divides an index too long to unroll, which would cost a gather for every vector.
bool divides_long_axis(Expr e) {
  return std::ranges::any_of(nodes_of(e), [](Expr node) {
    return (node->kind == Kind::quotient || node->kind == Kind::modulo) &&
           !node->operands[0]->range.within(-kShortAxis, kShortAxis);
  });
}

/// One load for all the pieces, if they are slices of one buffer at equal distances, as the parts of a complex input
/// are.
Expr as_one_load(const Exprs& pieces, Expr position) {
  const auto is_alike = [&](Expr piece) { return piece->kind == Kind::load && piece->buffer() == pieces[0]->buffer(); };
  if (pieces.size() < 2 || !std::ranges::all_of(pieces, is_alike)) return {};
  Exprs index = pieces[0]->operands;
  for (std::size_t d = 0; d < index.size(); ++d) {
    const Expr step = pieces[1]->operands[d] - index[d];
    for (int64_t i = 0; i < std::ssize(pieces); ++i) {
      if (!is_constant(step) || pieces[i]->operands[d] != index[d] + step * i) return {};
    }
    index[d] = index[d] + position * step->value;
  }
  return with_operands(pieces[0], std::move(index));
}

/// start + step * index, along each axis.
Exprs strided_index(Exprs index, const Shape& start, const Shape& step) {
  for (std::size_t d = 0; d < index.size(); ++d) index[d] = index[d] * step[d] + start[d];
  return index;
}

}  // namespace

bool recombine_in_memory(Module& module, Expr value) {
  if (!divides_long_axis(value)) return true;
  Rewriter flatten([&](Expr load) {
    return module.load(load->buffer(), {flat_offset(module, load->operands, module.buffer_of(load).strides())});
  });
  if (divides_long_axis(flatten(value))) return false;
  for (const Expr load : loads_of({&value, 1})) {
    Buffer& buffer = module.buffer_of(load);
    if (!buffer.has_layout() && divides_long_axis(load)) buffer.innermost = static_cast<int>(buffer.shape.size()) - 1;
  }
  return true;
}

Expr Lowering::lower_view(const Node& node) {
  const ir::Op& op = *node.op;
  const Exprs index = index_of(node.results[0]);
  if (const auto* broadcast = op.as<ir::Broadcast>()) return lower_broadcast(node, *broadcast);
  if (op.as<ir::Reshape>() != nullptr) return lower_reshape(node);
  if (const auto* transpose = op.as<ir::Transpose>()) {
    Exprs inner(index.size());
    for (std::size_t d = 0; d < index.size(); ++d) inner[transpose->permutation[d]] = index[d];
    return read(node.operands[0], inner);
  }
  if (const auto* slice = op.as<ir::Slice>()) {
    return read(node.operands[0], strided_index(index, slice->start, slice->step));
  }
  if (const auto* pad = op.as<ir::Pad>()) return lower_pad(node, *pad);
  if (const auto* concatenate = op.as<ir::Concatenate>()) return lower_concatenate(node, *concatenate);
  return {};
}

Expr Lowering::lower_broadcast(const Node& node, const ir::Broadcast& op) {
  const Id x = node.operands[0];
  if (element_count(op.shape) > element_count(shape(x))) store_unless_free(x);
  const Exprs index = index_of(node.results[0]);
  Exprs inner;
  for (const int axis : op.axes) inner.push_back(index[axis]);
  return read(x, inner);
}

Expr Lowering::lower_reshape(const Node& node) {
  const Id x = node.operands[0];
  const Id result = node.results[0];
  const Exprs inner = reshaped_index(module_, index_of(result), shape(result), shape(x));
  if (!planner_.choose(Choice::reshape_without_copy, recombine_in_memory(module_, read(x, inner)))) {
    store(x);
    module_.buffer_of(values_[x]).innermost = static_cast<int>(inner.size()) - 1;
  }
  return read(x, inner);
}

Expr Lowering::lower_pad(const Node& node, const ir::Pad& op) {
  const Id x = node.operands[0];
  const Id result = node.results[0];
  store_unless_free(node.operands[1]);
  const Expr fill = values_[node.operands[1]];
  if (graph_.types[x].size() == 0) return fill;

  Exprs inner = index_of(result);
  Expr inside = module_.constant({boolean, 1});
  const auto require = [&](Opcode opcode, Expr a, int64_t b) {
    inside = apply(Opcode::bit_and, inside, apply(opcode, a, module_.index(b)));
  };
  for (std::size_t d = 0; d < inner.size(); ++d) {
    const Expr shifted = inner[d] + -op.start[d];
    inner[d] = quotient(shifted, op.step[d]);
    require(Opcode::less_equal, shifted * -1, 0);
    require(Opcode::less, inner[d], shape(x)[d]);
    require(Opcode::equal, modulo(shifted, op.step[d]), 0);
  }
  if (planner_.choose(Choice::pad_as_view, !divides_long_axis(inside))) {
    if (element_count(op.shape) > kShortAxis * element_count(shape(x))) store_unless_free(x);
    return select(inside, read(x, inner), fill);
  }
  const Expr place = place_for(result);
  emit(Form::map, op.shape, {}, {place, fill});
  copy(x, indices_.read(place, op.shape, strided_index(index_of(x), op.start, op.step)));
  return place;
}

Expr Lowering::lower_concatenate(const Node& node, const ir::Concatenate& op) {
  const Id result = node.results[0];
  if (!planner_.choose(Choice::concatenate_as_view, shape(result)[op.axis] <= kShortAxis)) {
    const Exprs pieces = operand_places(node);
    for (std::size_t i = 0; i < pieces.size(); ++i) copy(node.operands[i], pieces[i]);
    return places_[result];
  }
  const Exprs index = index_of(result);
  if (std::ranges::all_of(node.operands, [&](Id piece) { return shape(piece)[op.axis] == 1; })) {
    if (const Expr load = as_one_load(picked(values_, node.operands), index[op.axis])) return load;
  }
  Expr value;
  int64_t end = shape(result)[op.axis];
  for (auto piece = node.operands.rbegin(); piece != node.operands.rend(); ++piece) {
    const int64_t start = end - shape(*piece)[op.axis];
    if (start == end) continue;
    Exprs inner = index;
    inner[op.axis] = index[op.axis] + -start;
    const Expr element = read(*piece, inner);
    value = value ? select(apply(Opcode::less, index[op.axis], module_.index(end)), element, value) : element;
    end = start;
  }
  return value;
}

Exprs Lowering::operand_places(const Node& node) {
  const Id result = node.results[0];
  Exprs places(node.operands.size());
  const auto part = [&](const Exprs& index) { return indices_.read(place_for(result), shape(result), index); };
  if (const auto* join = node.op->as<ir::Concatenate>(); join != nullptr && shape(result)[join->axis] > kShortAxis) {
    int64_t start = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
      Exprs index = index_of(node.operands[i]);
      index[join->axis] = index[join->axis] + start;
      places[i] = part(index);
      start += shape(node.operands[i])[join->axis];
    }
  } else if (!places_[result]) {
    return places;
  } else if (const auto* transpose = node.op->as<ir::Transpose>()) {
    const Exprs inner = index_of(node.operands[0]);
    Exprs index;
    for (const int axis : transpose->permutation) index.push_back(inner[axis]);
    places[0] = part(index);
  } else if (node.op->as<ir::Reshape>() != nullptr) {
    const Id x = node.operands[0];
    const Exprs index = reshaped_index(module_, index_of(x), shape(x), shape(result));
    const auto divides = [](Expr e) { return e->kind == Kind::quotient || e->kind == Kind::modulo; };
    if (std::ranges::none_of(nodes_of(index), divides)) places[0] = part(index);
  }
  return places;
}

}  // namespace cotan::plan
