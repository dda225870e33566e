#include "kernel/module.h"

#include <algorithm>
#include <iterator>

#include "kernel/range.h"

namespace cotan::kernel {

Strides Buffer::strides() const {
  if (storage == Storage::input || storage == Storage::output) return given_strides;
  if (!innermost) return row_major_strides(shape);
  Shape outer = shape;
  outer.erase(outer.begin() + *innermost);
  Strides result = row_major_strides(outer);
  for (int64_t& stride : result) stride *= shape[*innermost];
  result.insert(result.begin() + *innermost, 1);
  return result;
}

Range Buffer::offsets() const {
  Range result{0, 0};
  const Strides steps = strides();
  for (std::size_t d = 0; d < shape.size(); ++d) (steps[d] < 0 ? result.low : result.high) += steps[d] * (shape[d] - 1);
  return result;
}

std::size_t Module::SameContents::operator()(const ExprNode* node) const {
  auto hash = static_cast<uint64_t>(node->value);
  const auto mix = [&](uint64_t word) { hash = (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15; };
  mix(static_cast<int>(node->kind) << 16 | static_cast<int>(node->dtype) << 8 | static_cast<int>(node->opcode));
  for (const Expr operand : node->operands) mix(operand->id);
  for (const int64_t coefficient : node->coefficients) mix(coefficient);
  return hash;
}

bool Module::SameContents::operator()(const ExprNode* a, const ExprNode* b) const {
  return a->kind == b->kind && a->dtype == b->dtype && a->opcode == b->opcode && a->value == b->value &&
         a->operands == b->operands && a->coefficients == b->coefficients;
}

Expr Module::intern(ExprNode node) {
  if (const auto found = interned_.find(&node); found != interned_.end()) return Expr(*found);
  node.module = this;
  node.id = static_cast<int>(nodes_.size());
  node.reads_memory = node.kind == Kind::load;
  for (const Expr operand : node.operands) {
    node.width = std::max(node.width, operand->width);
    node.reads_memory |= operand->reads_memory;
    if (std::ranges::includes(node.variables, operand->variables, by_id)) continue;
    Exprs both;
    std::ranges::set_union(node.variables, operand->variables, std::back_inserter(both), by_id);
    node.variables = std::move(both);
  }
  if (node.kind != Kind::variable) node.range = range_of(node);
  ExprNode& stored = nodes_.emplace_back(std::move(node));
  if (stored.kind == Kind::variable) stored.variables = {Expr(&stored)};
  interned_.insert(&stored);
  return Expr(&stored);
}

Expr Module::constant(Scalar value) {
  return intern({.kind = Kind::constant, .dtype = value.dtype, .value = static_cast<int64_t>(value.bits)});
}

Expr Module::variable(int64_t extent) {
  return intern({.kind = Kind::variable, .value = variables_++, .range = {0, extent - 1}});
}

Expr Module::parameter(DType dtype) { return intern({.kind = Kind::variable, .dtype = dtype, .value = variables_++}); }

Expr Module::lanes(int64_t width) {
  return width == 1 ? index(0) : intern({.kind = Kind::lanes, .value = width, .width = static_cast<int>(width)});
}

Expr Module::load(BufferId id, Exprs index) {
  const Buffer& buffer = buffers[id];
  if (buffer.storage == Storage::constant && std::ranges::all_of(index, is_constant)) {
    // An index of one term is an offset already.
    const Strides strides = index.size() == 1 ? Strides{1} : buffer.strides();
    int64_t position = 0;
    for (std::size_t d = 0; d < index.size(); ++d) position += index[d]->value * strides[d];
    if (0 <= position && position < buffer.data.type.size()) return constant(buffer.data.at(position));
  }
  return intern({.kind = Kind::load, .dtype = buffer.dtype, .value = id, .operands = std::move(index)});
}

Expr Module::rarely(int64_t fallback, Exprs operands) {
  if (is_constant(operands[0]) && operands[0]->value == 0) return operands[1];
  const DType dtype = operands[1]->dtype;
  return intern({.kind = Kind::rarely, .dtype = dtype, .value = fallback, .operands = std::move(operands)});
}

Expr Module::effects() {
  if (!effects_) effects_ = load(temporary(u8, {}), {});
  return effects_;
}

BufferId Module::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

}  // namespace cotan::kernel
