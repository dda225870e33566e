// Products in which each chain of multiply-adds reads its own terms: the small ones, and those inside a loop.
#include "plan/device/products.h"

#include <algorithm>

#include "ops/order.h"
#include "ops/reduce.h"

namespace cotan::plan {
namespace {

Expr empty_sum(const Nest& nest) {
  const Expr value = nest.writes[0].value;
  return value->module->constant(ir::identity(ir::Reduction::sum, value->dtype));
}

Exprs new_registers(const Site& site, DType dtype, int64_t count) {
  const BufferId buffer = site.registers(dtype, count);
  return mapped(range(0, count), [&](int i) { return site.module().load(buffer, {site.module().index(i)}); });
}

/// The axes that the factor has, then the others.
std::pair<Exprs, Exprs> columns_and_rows(const Nest& nest) {
  const Exprs axes = in_memory_order(nest, nest.axes);
  const Exprs rows = without(axes, nest.writes[0].factor->variables);
  return {without(axes, rows), rows};
}

/// Each thread keeps the weights of one column for one run of the sum, and reads the other factor as a broadcast. The
/// runs of a chunk hand its chain on through shared memory.
Block product_from_registers(Site& site, const Crew& crew, const Nest& nest, Block& before) {
  Module& module = site.module();
  const auto axes = columns_and_rows(nest);
  const Exprs& rows = axes.second;
  const Write& write = nest.writes[0];
  const int64_t depth = extent_of(nest.summed);
  const int64_t length = held_run(write.factor->dtype);
  const Expr run = module.variable(ceil_divide(depth, length));
  const Exprs slots = prepended(run, axes.first);
  const Exprs weights = new_registers(site, write.factor->dtype, std::min(depth, length));
  append(before, crew.share(point_count(slots), [&](Expr slot) {
    Rewriter at = at_point(slots, slot);
    return assign(mapped(range(0, weights.size()),
                         [&](int k) { return Store{weights[k], term_at(nest, false, at, at(run) * length + k)}; }));
  }));

  const int64_t chunks = ceil_divide(depth, ir::kSumBlock);
  const int64_t phases = std::min(extent_of(run), ir::kSumBlock / length);
  const int64_t results = point_count(nest.axes);
  const BufferId parts = extent_of(run) > 1 ? site.shared(write.value->dtype, chunks * results) : -1;
  const Exprs points = joined(rows, axes.first);
  const auto part = [&](Expr chunk) {
    return module.load(parts, {chunk * results + linear(module, 0, points, row_major_strides(extents_of(points)))});
  };
  const Expr place = parts < 0 ? write.target : part(quotient(run, phases));
  const auto extend = [&](Expr phase, Expr slot, Expr row) {
    Rewriter at = at_point(joined(rows, slots), row * point_count(slots) + slot);
    Expr total = select(apply(Opcode::equal, phase, module.index(0)), empty_sum(nest), at(place));
    for (int64_t k = 0; k < std::ssize(weights); ++k)
      total = multiply_add(term_at(nest, true, at, at(run) * length + k), weights[k], total);
    return assign({{at(place), total}});
  };
  Block block = count_to(module, phases, [&](Expr phase) {
    const Block turn = crew.share(point_count(slots), [&](Expr slot) {
      return just({.action = Action::branch,
                   .condition = apply(Opcode::equal, modulo(at_point(slots, slot)(run), phases), phase),
                   .body = count_to(module, point_count(rows), [&](Expr row) { return extend(phase, slot, row); })});
    });
    return joined(turn, parts < 0 ? Block() : crew.barrier());
  });
  if (parts < 0) return block;
  Expr total = part(module.index(0));
  for (int64_t chunk = 1; chunk < chunks; ++chunk) total = apply(Opcode::add, total, part(module.index(chunk)));
  return joined(block, share_map(site, crew, {{.axes = nest.axes, .writes = {{write.target, total}}}}));
}

/// Copies `operand`, for each point of `axes`, to shared memory, and makes it a load from there.
Block move_to_shared(Site& site, const Crew& crew, const Exprs& axes, Expr& operand) {
  Module& module = site.module();
  const Expr place = module.load(site.shared(operand->dtype, point_count(axes)),
                                 {linear(module, 0, axes, row_major_strides(extents_of(axes)))});
  return share_map(site, crew, {{.axes = axes, .writes = {{place, std::exchange(operand, place)}}}});
}

}  // namespace

Exprs private_axes_of(const Nest& nest) {
  return nest.has_epilogue() ? among(nest.axes, nest.writes[0].target->variables) : Exprs();
}

Block finish_product(const Nest& nest, Rewriter at, const Exprs& private_axes, const Exprs& sums) {
  const Expr name = nest.writes[0].target;
  if (!nest.has_epilogue()) return assign({{at(name), sums[0]}});
  for (int64_t i = 0; i < std::ssize(sums); ++i)
    at.replace(at_point(private_axes, name->module->index(i))(name), sums[i]);
  return assign(
      mapped(sublist(nest.writes, 1), [&](const Write& write) { return Store{at(write.target), at(write.value)}; }));
}

Expr term_at(const Nest& nest, bool is_value, Rewriter at, Expr position) {
  Module& module = *position->module;
  const int64_t depth = extent_of(nest.summed);
  at.replace(nest.summed, held_below(position, depth));
  const Expr term = at(is_value ? nest.writes[0].value : nest.writes[0].factor);
  const Expr zero = is_value ? empty_sum(nest) : module.constant({term->dtype, 0});
  return select(apply(Opcode::less, position, module.index(depth)), term, zero);
}

Block share_product(Site& site, const Crew& crew, const Nest& nest) {
  Module& module = site.module();
  site.kinds.insert(KernelKind::product);
  const Write& write = nest.writes[0];
  const Exprs own = private_axes_of(nest);
  const Exprs axes = in_memory_order(nest, without(nest.axes, own));
  const int64_t depth = extent_of(nest.summed);
  const Exprs chains = new_registers(site, write.value->dtype, point_count(own));
  const Exprs totals = depth > ir::kSumBlock ? new_registers(site, write.value->dtype, point_count(own)) : chains;
  const auto set = [&](const Exprs& places, const std::function<Expr(int)>& value) {
    return assign(mapped(range(0, places.size()), [&](int i) { return Store{places[i], value(i)}; }));
  };
  const auto nothing = [&](int /*i*/) { return empty_sum(nest); };
  return crew.share(point_count(axes), [&](Expr point) {
    Block block = totals == chains ? Block() : set(totals, nothing);
    append(block, for_tiles(module, depth, ir::kSumBlock, Binding::serial, [&](Expr start, int64_t length) {
             Block chunk = joined(set(chains, nothing), count_to(module, length, [&](Expr link) {
                                    return set(chains, [&](int i) {
                                      Rewriter at = at_point(joined(axes, own), point * point_count(own) + i);
                                      at.replace(nest.summed, start + link);
                                      return multiply_add(at(write.value), at(write.factor), chains[i]);
                                    });
                                  }));
             if (totals == chains) return chunk;
             return joined(chunk, set(totals, [&](int i) { return apply(Opcode::add, totals[i], chains[i]); }));
           }));
    return joined(block, finish_product(nest, at_point(axes, point), own, totals));
  });
}

Block share_held_product(Site& site, const Crew& crew, const Nest& nest, Storage storage, Block& before) {
  site.kinds.insert(KernelKind::product);
  const bool in_registers = storage == Storage::registers;
  site.notes.emplace_back(in_registers ? "weights resident in registers" : "weights resident in shared memory");
  Nest near = nest;
  Write& write = near.writes[0];
  // Every thread reads the other factor, so that is fetched and converted once.
  Block block;
  if (write.value->kind != Kind::load || site.module().buffer_of(write.value).storage != Storage::scratch) {
    const Exprs rows = among(nest.axes, write.value->variables);
    block = joined(move_to_shared(site, crew, joined(rows, Exprs{nest.summed}), write.value), crew.barrier());
  }
  if (in_registers) return joined(block, product_from_registers(site, crew, near, before));
  append(before, move_to_shared(site, crew, prepended(nest.summed, columns_and_rows(nest).first), write.factor));
  return joined(block, share_product(site, crew, near));
}

Block launch_product(Site& site, const Nest& nest) {
  Block tiled = launch_tiled_product(site, nest);
  if (site.planner.choose(Choice::tile_product, !tiled.empty())) return tiled;
  const Crew crew = Crew::of_threads(site, point_count(without(nest.axes, private_axes_of(nest))));
  return crew.launch(share_product(site, crew, nest));
}

}  // namespace cotan::plan
