// Maps and scatters on a GPU. Neighbouring threads take neighbouring elements.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ops/reduce.h"
#include "plan/device/crew.h"

namespace cotan::plan {
namespace {

constexpr int64_t kSquare = 32;
/// One element more keeps a column out of a single bank.
constexpr int64_t kSquarePitch = kSquare + 1;

std::vector<Store> stores_of(const Nest& nest, Rewriter at) {
  return mapped(nest.writes, [&](const Write& write) { return Store{at(write.target), at(write.value)}; });
}

/// The loads that are contiguous along `down`, while the stores are along `across`.
struct Transposition {
  Expr across;
  Expr down;
  Exprs loads;
};

Transposition find_transposition(const Gpu& gpu, const Nest& nest) {
  const auto contiguous_axis = [&](Expr access) {
    const auto found = std::ranges::find_if(
        nest.axes, [&](Expr axis) { return 2 * extent_of(axis) >= kSquare && first_step(access, axis) == 1; });
    return found == nest.axes.end() ? Expr() : *found;
  };
  Transposition found{contiguous_axis(nest.writes.back().target)};
  int64_t room = gpu.shared_bytes / 2;
  for (const Expr load : found.across ? loads_of(nest.operands()) : Exprs()) {
    const Expr down = contiguous_axis(load);
    if (!down || (found.down && down != found.down) || load->operands[0]->reads_memory) continue;
    const int64_t bytes = kSquare * kSquarePitch * size_of(load->dtype);
    if (first_step(load, found.across) <= 1 || bytes > room) continue;
    room -= bytes;
    found.down = down;
    found.loads.push_back(load);
  }
  return found;
}

/// A block reads a square along its columns and writes it along its rows, through shared memory.
Block launch_transposition(Site& site, const Nest& nest, const Transposition& t) {
  Module& module = site.module();
  site.kinds.insert(KernelKind::transposition);
  site.notes.push_back(fmt::format("transposed through shared memory in tiles of {0} x {0}", kSquare));
  const std::vector<BufferId> squares =
      mapped(t.loads, [&](Expr load) { return site.shared(load->dtype, kSquare * kSquarePitch); });
  const Expr row = module.variable(ceil_divide(extent_of(t.down), kSquare));
  const Expr column = module.variable(ceil_divide(extent_of(t.across), kSquare));
  const Exprs outer = joined(in_memory_order(nest, without(nest.axes, {t.across, t.down})), Exprs{row, column});
  const Crew crew = Crew::of_blocks(site, point_count(outer), site.gpu().usual_threads());
  return crew.launch(crew.share_among_blocks(point_count(outer), [&](Expr tile) {
    Rewriter corner = at_point(outer, tile);
    const auto pass = [&](bool reads) {
      const auto element = [&](Expr round) {
        const Expr slow = quotient(round * crew.threads + crew.thread, kSquare);
        const Expr fast = modulo(crew.thread, kSquare);
        const Expr i = reads ? fast : slow;
        const Expr j = reads ? slow : fast;
        return if_below(corner(row) * kSquare + i, extent_of(t.down), [&](Expr down) {
          return if_below(corner(column) * kSquare + j, extent_of(t.across), [&](Expr across) {
            Rewriter at = corner;
            at.replace(t.down, down);
            at.replace(t.across, across);
            const auto in_square = [&](int k) { return module.load(squares[k], {j * kSquarePitch + i}); };
            const std::vector<int> all = range(0, squares.size());
            if (reads) return assign(mapped(all, [&](int k) { return Store{in_square(k), at(t.loads[k])}; }));
            // A target may be one of the loads, and must stay what it is.
            Rewriter staged = at;
            for (const int k : all) staged.replace(t.loads[k], in_square(k));
            return assign(
                mapped(nest.writes, [&](const Write& write) { return Store{at(write.target), staged(write.value)}; }));
          });
        });
      };
      return joined(count_to(module, kSquare * kSquare / crew.threads, element, reads), crew.barrier());
    };
    return joined(pass(true), pass(false));
  }));
}

/// The row of the target that an update goes to, and so the same for all the updates of one element.
Expr row_of(const Nest& nest) {
  Expr offset = nest.writes[0].target->operands[0];
  for (const Expr axis : nest.axes) offset = offset - axis * coefficient_of(offset, axis);
  int64_t pitch = 0;
  for (const int64_t coefficient : offset->coefficients) pitch = std::gcd(pitch, coefficient);
  return pitch > 1 ? quotient(offset, pitch) : offset;
}

/// How many threads share one list of updates. Each goes through all of it in order, but applies only the updates of
/// its own rows, so that it waits for memory less often.
int64_t owners_for(const Nest& nest, int64_t threads) {
  constexpr int64_t kMostOwners = 256;
  const Expr row = row_of(nest);
  if (!row->reads_memory) return 1;
  const int64_t useful = std::min(point_count(nest.ordered) / 4, row->range.high - row->range.low + 1);
  return std::clamp<int64_t>(std::min(useful, threads / point_count(nest.axes)), 1, kMostOwners);
}

}  // namespace

Block share_map(Site& site, const Crew& crew, const Nest& nest) {
  site.kinds.insert(KernelKind::map);
  const Exprs axes = in_memory_order(nest, nest.axes);
  return crew.share(point_count(axes), [&](Expr point) { return assign(stores_of(nest, at_point(axes, point))); });
}

Block launch_map(Site& site, const Nest& nest) {
  constexpr int64_t kSmallBody = 64;
  constexpr int64_t kRounds = 4;
  const Gpu& gpu = site.gpu();
  const Transposition transposition = find_transposition(gpu, nest);
  if (site.planner.choose(Choice::transpose_through_shared, !transposition.loads.empty()))
    return launch_transposition(site, nest, transposition);

  // With one load in flight for each thread, memory would be idle much of the time.
  const Exprs axes = in_memory_order(nest, nest.axes);
  const int64_t points = point_count(axes);
  const int64_t tile = kRounds * gpu.usual_threads();
  if (!site.planner.choose(Choice::several_points_for_each_thread,
                           points >= 2 * gpu.processors * tile && cost_of(nest.operands()).total() <= kSmallBody)) {
    const Crew crew = Crew::of_threads(site, points);
    return crew.launch(share_map(site, crew, nest));
  }
  site.kinds.insert(KernelKind::map);
  const Crew crew = Crew::of_blocks(site, points / tile, gpu.usual_threads());
  const Block whole = crew.share_among_blocks(points / tile, [&](Expr block) {
    std::vector<Store> stores;
    for (int64_t round = 0; round < kRounds; ++round)
      stores = joined(stores, stores_of(nest, at_point(axes, block * tile + crew.thread + round * crew.threads)));
    return assign(std::move(stores));
  });
  return crew.launch(joined(whole, crew.share(points % tile, [&](Expr point) {
    return assign(stores_of(nest, at_point(axes, point + points / tile * tile)));
  })));
}

Block share_scatter(Site& site, const Crew& crew, const Nest& nest) {
  Module& module = site.module();
  site.kinds.insert(KernelKind::scatter);
  const int64_t owners = owners_for(nest, crew.blocks * crew.threads);
  site.planner.choose(Choice::share_rows_of_scatter, owners > 1);
  const Expr owner = module.variable(owners);
  const Expr is_own = apply(Opcode::equal, modulo(row_of(nest), owners), owner);
  const Exprs axes = prepended(owner, in_memory_order(nest, nest.axes));
  const Write& write = nest.writes[0];
  return crew.share(point_count(axes), [&](Expr point) {
    return count_to(module, point_count(nest.ordered), [&](Expr position) {
      Rewriter outer = at_point(axes, point);
      Rewriter inner = at_point(nest.ordered, position);
      const Expr target = outer(inner(write.target));
      const Expr value = outer(inner(write.value));
      Block update =
          assign({{target, write.reduction ? apply(ir::opcode_of(*write.reduction), target, value) : value}});
      if (owners == 1) return update;
      return just({.action = Action::branch, .condition = outer(inner(is_own)), .body = std::move(update)});
    });
  });
}

Block launch_scatter(Site& site, const Nest& nest) {
  const Gpu& gpu = site.gpu();
  const Crew crew =
      Crew::of_threads(site, point_count(nest.axes) * owners_for(nest, gpu.processors * gpu.usual_threads()));
  return crew.launch(share_scatter(site, crew, nest));
}

}  // namespace cotan::plan
