#include "kernel/loops.h"

#include <iterator>
#include <unordered_map>

#include "kernel/rewrite.h"

namespace cotan::kernel {

Block just(Step step) {
  Block block;
  block.push_back(std::move(step));
  return block;
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

Block for_tiles(Module& module, int64_t extent, int64_t size, Binding binding,
                const std::function<Block(Expr start, int64_t length)>& piece) {
  if (extent == 0) return {};
  if (extent <= size) return piece(module.index(0), extent);
  const int64_t whole = extent / size;
  Step loop{.action = Action::loop, .variable = module.variable(whole), .binding = binding};
  loop.body = piece(whole == 1 ? module.index(0) : loop.variable * size, size);
  if (extent % size != 0) loop.last = piece(module.index(whole * size), extent % size);
  return just(std::move(loop));
}

Block for_each(Module& module, const Shape& extents, Binding binding, const std::function<Block(const Exprs&)>& body) {
  Exprs index(extents.size());
  const std::function<Block(std::size_t)> from = [&](std::size_t depth) {
    if (depth == extents.size()) return body(index);
    return for_tiles(module, extents[depth], 1, binding, [&](Expr at, int64_t) {
      index[depth] = at;
      return from(depth + 1);
    });
  };
  return from(0);
}

bool could_be_register(Expr load) {
  constexpr int64_t kRegisterBytes = 512;
  const Buffer& buffer = load->module->buffer_of(load);
  const Expr offset = load->operands[0];
  return buffer.is_temporary() && buffer.bytes() <= kRegisterBytes &&
         offset == load->module->lanes(offset->width) + offset_of(offset) &&
         offset->range.within(0, element_count(buffer.shape) - 1);
}

Exprs roots_of(const Step& step) {
  Exprs roots = step.places;
  if (step.condition) roots.push_back(step.condition);
  if (step.first) roots.push_back(step.first);
  for (const Store& store : step.stores) roots.insert(roots.end(), {store.target, store.value});
  return roots;
}

void for_assignments(const Block& block, const std::function<void(const Step&)>& visit) {
  for (const Step& step : block) {
    if (step.action == Action::assign) visit(step);
    for_assignments(step.body, visit);
    for_assignments(step.last, visit);
  }
}

Exprs footholds_of(const Step& step) {
  constexpr int kDeepest = 256;
  const Exprs nodes = nodes_of(roots_of(step));
  if (std::ssize(nodes) < kDeepest) return {};
  Exprs footholds;
  std::unordered_map<Expr, int> depths;
  for (const Expr e : nodes) {
    int depth = 1;
    for (const Expr operand : e->operands) depth = std::max(depth, depths.at(operand) + 1);
    const bool is_foothold = depth >= kDeepest && e->kind == Kind::apply;
    if (is_foothold) footholds.push_back(e);
    depths[e] = is_foothold ? 0 : depth;
  }
  return footholds;
}

int64_t code_size(const Block& block) {
  int64_t size = 0;
  for (const Step& step : block) {
    if (step.action == Action::assign) size += cost_of(roots_of(step)).total();
    size += step.action == Action::function ? 1 : code_size(step.body) + code_size(step.last);
  }
  return size;
}

double work_of(const Step& step) {
  double work = static_cast<double>(cost_of(roots_of(step)).total());
  // Where the count is unknown, one pass is all that is sure to be saved by doing it faster.
  const double passes = step.action == Action::loop ? static_cast<double>(extent_of(step.variable)) : 1;
  for (const Step& inner : step.body) work += work_of(inner) * passes;
  for (const Step& inner : step.last) work += work_of(inner);
  return work;
}

}  // namespace cotan::kernel
