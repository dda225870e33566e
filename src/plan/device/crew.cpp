#include "plan/device/crew.h"

#include <algorithm>

#include "base/check.h"

namespace cotan::plan {

Block if_below(Expr value, int64_t limit, const Body& body) {
  return every(value, std::max(limit, value->range.high + 1), limit, body);
}

Block every(Expr first, int64_t stride, int64_t limit, const Body& body) {
  if (first->range.low >= limit) return {};
  if (first->range.high < limit && first->range.low + stride >= limit) return body(first);
  // A new variable has a range that proves its loads to be inside their buffers.
  const Expr variable = first->module->variable(limit);
  return just({.action = Action::loop,
               .variable = variable,
               .body = body(limit == 1 ? first->module->index(0) : variable),
               .first = first,
               .stride = stride});
}

Block with_names(const Exprs& values, const std::function<Block(const Exprs&)>& body) {
  const Exprs names =
      mapped(values, [](Expr e) { return is_constant(e) ? e : e->module->variable(e->range.high + 1); });
  Block block = body(names);
  for (std::size_t i = values.size(); i-- > 0;) {
    if (names[i] == values[i]) continue;
    block = just({.action = Action::loop,
                  .variable = names[i],
                  .body = std::move(block),
                  .first = values[i],
                  .stride = extent_of(names[i])});
  }
  return block;
}

Block count_to(Module& module, int64_t count, const Body& body, bool unrolls) {
  Block block = every(module.index(0), 1, count, body);
  if (count > 1) block[0].unrolls = unrolls;
  return block;
}

Rewriter at_point(const Exprs& axes, Expr point) {
  const Strides places = row_major_strides(extents_of(axes));
  Rewriter at;
  for (std::size_t d = 0; d < axes.size(); ++d)
    at.replace(axes[d], modulo(quotient(point, places[d]), extent_of(axes[d])));
  return at;
}

Expr held_below(Expr value, int64_t limit) { return apply(Opcode::minimum, value, value->module->index(limit - 1)); }

int64_t first_step(Expr access, Expr axis) {
  const auto at = [&](int64_t i) { return substitute(access->operands[0], {axis}, {axis->module->index(i)}); };
  const Expr step = at(1) - at(0);
  return is_constant(step) ? std::abs(step->value) : INT64_MAX;
}

BufferId Site::registers(DType dtype, int64_t count) const {
  return module().add({.storage = Storage::registers, .dtype = dtype, .shape = {count}});
}

BufferId Site::shared(DType dtype, int64_t count) {
  const BufferId id = module().add({.storage = Storage::scratch, .dtype = dtype, .shape = {count}});
  place_in_shared(id);
  return id;
}

void Site::place_in_shared(BufferId id) {
  Buffer& buffer = module().buffers[id];
  buffer.position = shared_bytes_;
  shared_bytes_ += round_up(buffer.bytes(), kSharedAlignment);
  ensure(shared_bytes_ <= gpu().shared_bytes, "a launch fits in shared memory");
}

BufferId Site::fold_area(DType dtype, int64_t threads) {
  if (!fold_area_) fold_area_ = shared(u64, threads);
  Buffer view = module().buffers[*fold_area_];
  ensure(view.shape[0] == threads && size_of(dtype) <= size_of(u64), "a fold fits in its area");
  view.dtype = dtype;
  return module().add(view);
}

Crew Crew::of_blocks(const Site& site, int64_t tiles, int64_t threads) {
  const int64_t blocks = std::min(tiles, site.gpu().blocks);
  const auto counter = [&](int64_t count) {
    return count == 1 ? site.module().index(0) : site.module().variable(count);
  };
  return {counter(blocks), blocks, counter(threads), threads};
}

Crew Crew::of_threads(const Site& site, int64_t points) {
  const Gpu& gpu = site.gpu();
  // Smaller blocks, where large ones would leave processors idle.
  const int64_t threads = std::min(round_up(ceil_divide(points, gpu.processors), gpu.wave), gpu.usual_threads());
  return points == 1 ? of_blocks(site, 1, 1) : of_blocks(site, ceil_divide(points, threads), threads);
}

Block Crew::launch(Block body) const {
  return just({.action = Action::launch, .variable = block, .body = std::move(body), .thread = thread});
}

}  // namespace cotan::plan
