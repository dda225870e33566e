#include "plan/panel.h"

#include <algorithm>
#include <numeric>

namespace cotan::plan {
namespace {

/// The parts of complex numbers, and the like, leave a load dense.
constexpr int64_t kDenseStride = 2;

/// The longest run that wastes little of `depth`.
int64_t run_for(const Shape& places, int64_t depth, bool is_whole) {
  int64_t run = 1;
  for (const int64_t place : places) {
    if (is_whole || 2 * place <= depth) run = place;
  }
  return run == 1 && places.size() > 1 ? std::gcd(places[1], depth) : run;
}

/// Whether `start` is always a multiple of `run`.
bool is_aligned(Expr start, int64_t run) { return modulo(start, run) == start->module->index(0); }

}  // namespace

Shape place_values(Expr factor, Expr summed) {
  Shape places{1};
  for (const Expr e : nodes_of(factor)) {
    if ((e->kind != Kind::quotient && e->kind != Kind::modulo) || !depends_on(e, summed)) continue;
    const Expr inner = e->operands[0];
    if (coefficient_of(inner, summed) == 1) places.push_back(e->value);
    if (inner->kind == Kind::quotient && coefficient_of(inner->operands[0], summed) == 1)
      places.push_back(inner->value * e->value);
  }
  std::ranges::sort(places);
  Shape nested{1};
  for (const int64_t place : places) {
    if (place > nested.back() && place % nested.back() == 0) nested.push_back(place);
  }
  return nested;
}

bool is_dense(Expr e, Expr axis) {
  bool moves = false;
  for (const Expr load : loads_of({&e, 1})) {
    const std::optional<int64_t> stride = stride_along(load, axis);
    if (!stride || std::abs(*stride) > kDenseStride) return false;
    moves |= *stride != 0;
  }
  return moves;
}

std::optional<int64_t> dense_place(Expr factor, Expr summed) {
  Module& module = *factor->module;
  // At the origin of the other axes, where a step carries into no other digit.
  Rewriter origin;
  for (const Expr axis : without(factor->variables, {summed})) origin.replace(axis, module.index(0));
  const Expr step = module.variable(2);
  for (const int64_t place : place_values(factor, summed)) {
    for (const Expr load : loads_of({&factor, 1})) {
      if (is_dense(substitute(origin(load), {summed}, {step * place}), step)) return place;
    }
  }
  return std::nullopt;
}

Panel::Panel(const Planner& planner, Expr factor, const Tiles& box, Expr side, int64_t width, Expr summed)
    : planner_(planner), factor_(factor), box_(box), side_(side), summed_(summed), width_(width) {
  const Tile depth = box.at(summed);
  run_ = run_for(place_values(factor, summed), depth.length, depth.length == extent_of(summed));
  // A sum that is cut into tiles from outside may start anywhere in a run.
  if (extent_of(summed) % run_ != 0) run_ = 1;
  const Expr skew = modulo(depth.start, run_);
  planner.choose(Choice::pack_past_block, !is_aligned(depth.start, run_));
  runs_ = ceil_divide(skew->range.high + depth.length, run_);
  // Single rows get a line between them, or they might all fall into one set of the cache.
  tile_stride_ = runs_ * run_ * width + (width == 1 ? kCacheLine / size_of(factor->dtype) : 0);
  Shape shape;
  for (const Expr axis : without(factor->variables, {side, summed})) {
    if (!box.contains(axis) || box.at(axis).length == 1) continue;
    others_.push_back(axis);
    shape.push_back(box.at(axis).length);
  }
  shape.push_back(ceil_divide(box.at(side).length, width) * tile_stride_);
  other_strides_ = row_major_strides(shape);
  buffer_ = planner.module.temporary(factor->dtype, {element_count(shape)});
}

Block Panel::pack() const {
  const int64_t length = box_.at(side_).length;
  Block steps = pack_tiles(0, length / width_, width_);
  append(steps, pack_tiles(length / width_, 1, length % width_));
  return steps;
}

Block Panel::pack_tiles(int64_t first, int64_t count, int64_t width) const {
  if (count == 0 || width == 0) return {};
  Module& module = planner_.module;
  Statement copy;
  const auto loop = [&](int64_t extent) {
    return extent == 1 ? module.index(0) : copy.axes.emplace_back(module.variable(extent));
  };
  Rewriter at;
  for (const auto& [axis, tile] : box_) at.replace(axis, tile.start);
  Expr offset = module.index(0);
  for (std::size_t d = 0; d < others_.size(); ++d) {
    const Tile tile = box_.at(others_[d]);
    const Expr position = loop(tile.length);
    at.replace(others_[d], tile.start + position);
    offset = offset + position * other_strides_[d];
  }
  const Expr tile = loop(count) + first;
  const Expr run = loop(runs_);
  Expr within = module.index(0);
  int64_t above = run_;
  const Shape places = place_values(factor_, summed_);
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    if (*place < above) within = within + loop(std::exchange(above, *place) / *place) * *place;
  }
  const Expr across = loop(width);
  // A run past the end of the sum is never read, and repeats the last.
  const Expr last_run = module.index(extent_of(summed_) / run_ - 1);
  at.replace(summed_, apply(Opcode::minimum, quotient(box_.at(summed_).start, run_) + run, last_run) * run_ + within);
  at.replace(side_, box_.at(side_).start + tile * width_ + across);
  offset = offset + tile * tile_stride_ + (run * run_ + within) * width_ + across;
  copy.writes = {{module.load(buffer_, {offset}), at(factor_)}};
  return bind_map(planner_, with_best_lanes(planner_, copy));
}

Expr Panel::read(const Tiles& tile) const {
  const Expr origin = box_.at(side_).start;
  const Expr start = width_ == 1 ? side_ : tile.at(side_).start;
  const Expr first = box_.at(summed_).start;
  Expr offset = quotient(start - origin, width_) * tile_stride_ + (side_ - start) +
                (summed_ - first + modulo(first, run_)) * width_;
  for (std::size_t d = 0; d < others_.size(); ++d)
    offset = offset + (others_[d] - box_.at(others_[d]).start) * other_strides_[d];
  return planner_.module.load(buffer_, {offset});
}

}  // namespace cotan::plan
