#include "plan/panel.h"

#include <algorithm>
#include <numeric>

namespace cotan::plan {
namespace {

/// The parts of complex numbers, and the like, leave a load dense.
constexpr int64_t kDenseStride = 2;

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

Expr new_loop(Module& module, int64_t extent, Exprs& loops) {
  return extent == 1 ? module.index(0) : loops.emplace_back(module.variable(extent));
}

Runs::Runs(Expr factor, Expr summed, Tile depth)
    : places_(place_values(factor, summed)), start_(depth.start), tile_(depth.length), depth_(extent_of(summed)) {
  // The longest that wastes little.
  for (const int64_t place : places_) {
    if (depth.length == depth_ || 2 * place <= depth.length) length_ = place;
  }
  if (length_ == 1 && places_.size() > 1) length_ = std::gcd(places_[1], depth.length);
  // A sum that is cut into tiles from outside may end anywhere in a run.
  if (depth_ % length_ != 0) length_ = 1;
  count_ = std::min(ceil_divide(modulo(start_, length_)->range.high + depth.length, length_), depth_ / length_);
}

Runs::Point Runs::loop_over(Exprs& loops) const {
  Module& module = *start_->module;
  const Expr run = new_loop(module, count_, loops);
  Expr within = module.index(0);
  int64_t above = length_;
  for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
    if (*place < above) within = within + new_loop(module, std::exchange(above, *place) / *place, loops) * *place;
  }

  return {(first_run() + run) * length_ + within, run * length_ + within};
}

/// The clamp changes nothing, but shows that no read leaves the runs.
Expr Runs::skew() const { return clamp_index(start_ - first_run() * length_, elements() - tile_); }

/// Near the end of the sum they start earlier, so as not to pass it.
Expr Runs::first_run() const {
  return apply(Opcode::minimum, quotient(start_, length_), start_->module->index(depth_ / length_ - count_));
}

Panel::Panel(const Planner& planner, Expr factor, const Tiles& box, Expr side, int64_t width, Expr summed)
    : planner_(planner),
      factor_(factor),
      box_(box),
      side_(side),
      summed_(summed),
      width_(width),
      runs_(factor, summed, box.at(summed)) {
  planner.choose(Choice::pack_past_block, runs_.elements() > box.at(summed).length);
  // Single rows get a line between them, or they might all fall into one set of the cache.
  tile_stride_ = runs_.elements() * width + (width == 1 ? kCacheLine / size_of(factor->dtype) : 0);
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
  const auto loop = [&](int64_t extent) { return new_loop(module, extent, copy.axes); };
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
  const Runs::Point down = runs_.loop_over(copy.axes);
  const Expr across = loop(width);
  at.replace(summed_, down.index);
  at.replace(side_, box_.at(side_).start + tile * width_ + across);
  offset = offset + tile * tile_stride_ + down.position * width_ + across;
  copy.writes = {{module.load(buffer_, {offset}), at(factor_)}};
  return bind_map(planner_, with_best_lanes(planner_, copy));
}

Expr Panel::read(const Tiles& tile) const {
  const Expr origin = box_.at(side_).start;
  const Expr start = width_ == 1 ? side_ : tile.at(side_).start;
  const Expr first = box_.at(summed_).start;
  Expr offset =
      quotient(start - origin, width_) * tile_stride_ + (side_ - start) + (summed_ - first + runs_.skew()) * width_;
  for (std::size_t d = 0; d < others_.size(); ++d)
    offset = offset + (others_[d] - box_.at(others_[d]).start) * other_strides_[d];
  return planner_.module.load(buffer_, {offset});
}

}  // namespace cotan::plan
