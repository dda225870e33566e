// From the loop tree to the loop IR.
#include <set>

#include "plan/footprint.h"
#include "plan/nest.h"
#include "plan/passes.h"

namespace cotan::plan {
namespace {

Block bind_statement(const Planner& planner, const Statement& statement, const Tiles& tiles, Scanning* scan) {
  const Nest nest = make_nest(planner, statement, tiles, scan);
  if (nest.form == Form::contraction) return bind_contraction(planner, nest);
  if (nest.form == Form::scatter) return bind_scatter(planner, nest);
  return nest.summed ? bind_reduction(planner, nest) : bind_map(planner, nest);
}

/// The stretches of `axis` along which no comparison of its index with a constant changes, in order.
std::vector<Tile> stretches_of(const Statement& statement, Expr axis) {
  std::vector<int64_t> cuts{0, extent_of(axis)};
  for (const Expr e : nodes_of(statement.operands())) {
    const bool orders = e->kind == Kind::apply && (e->opcode == Opcode::less || e->opcode == Opcode::less_equal);
    if (!orders || e->operands[0]->dtype != i64) continue;
    // The comparison is gap < 0, or gap < 1, and gap is the offset plus or minus the index.
    const Expr gap = e->operands[0] - e->operands[1];
    const int64_t sign = coefficient_of(gap, axis);
    if (std::abs(sign) != 1 || !is_constant(gap - axis * sign) || !gap->range.overlaps({0, 1})) continue;
    const int64_t bound = (e->opcode == Opcode::less ? 0 : 1) - offset_of(gap);
    cuts.push_back(std::clamp<int64_t>(sign > 0 ? bound : 1 - bound, 0, extent_of(axis)));
  }
  std::ranges::sort(cuts);
  std::vector<Tile> stretches;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    if (cuts[i] > cuts[i - 1]) stretches.push_back({axis->module->index(cuts[i - 1]), cuts[i] - cuts[i - 1]});
  }
  return stretches;
}

/// The longest of `stretches` first, then the rest, with short neighbours joined: their guards cost less than more
/// code.
std::vector<Tile> with_borders_joined(std::vector<Tile> stretches) {
  const auto longest = std::ranges::max_element(stretches, {}, &Tile::length);
  std::vector<Tile> pieces{*longest};
  bool is_open = false;
  for (auto stretch = stretches.begin(); stretch != stretches.end(); ++stretch) {
    const bool is_short = 2 * stretch->length < longest->length;
    if (is_short && is_open) {
      pieces.back().length += stretch->length;
    } else if (stretch != longest) {
      pieces.push_back(*stretch);
    }
    is_open = is_short;
  }
  return pieces;
}

/// A padded operand needs its guards only where a stretch ends, so the long stretches get loops of their own.
Block bind_with_borders(const Planner& planner, const Statement& statement, Tiles tiles, Scanning* scan) {
  constexpr int64_t kSmallestShare = 5;
  std::vector<Tiles> borders;
  for (const Expr axis : statement.form == Form::map ? statement.axes : Exprs()) {
    if (tiles.contains(axis) || extent_of(axis) < kWorthBorders) continue;
    const std::vector<Tile> pieces = with_borders_joined(stretches_of(statement, axis));
    const bool is_worthwhile = pieces.size() > 1 && kSmallestShare * pieces[0].length >= extent_of(axis);
    if (!planner.choose(Choice::peel_borders, is_worthwhile)) continue;
    for (const Tile& piece : sublist(pieces, 1)) borders.emplace_back(tiles)[axis] = piece;
    tiles[axis] = pieces[0];
  }
  // The interior is bound first, so that it chooses the layouts.
  Block block = bind_statement(planner, statement, tiles, scan);
  for (const Tiles& border : borders) append(block, bind_statement(planner, statement, border, scan));
  return block;
}

Block bind_unit(const Planner& planner, const Unit& unit, Tiles tiles, Scanning* scan);

Block bind_tree(const Planner& planner, const Tree& tree, const Tiles& tiles, Scanning* scan = nullptr) {
  return as_body(planner,
                 mapped(tree, [&](const Unit& unit) { return Kernel{bind_unit(planner, unit, tiles, scan)}; }));
}

/// The body of a loop over tiles, with new buffers for those that hold one tile. A loop may be spelt out several times,
/// and each copy that goes to the threads needs buffers that are private to it.
Tree with_own_buffers(Module& module, const Unit& loop) {
  std::unordered_map<BufferId, BufferId> copies;
  Rewriter rename([&](Expr load) {
    if (!contains(module.buffer_of(load).window, loop.axis)) return load;
    if (!copies.contains(load->buffer())) copies[load->buffer()] = module.add(module.buffer_of(load));
    return module.load(copies[load->buffer()], load->operands);
  });
  Tree body = loop.body;
  for_statements(body, [&](Statement& statement) { statement.rewrite(rename); });
  return body;
}

Block bind_arms(const Planner& planner, std::span<const Unit> arms, const Tiles& tiles) {
  Block taken = bind_tree(planner, arms[0].body, tiles);
  if (arms.size() == 1) return taken;
  return just({.action = Action::branch,
               .condition = with_offsets(arms[0].condition),
               .body = std::move(taken),
               .last = bind_arms(planner, arms.subspan(1), tiles)});
}

void note_coming(const Planner& planner, const Unit& loop, const Tiles& tiles, Expr step, Scanning& scan) {
  constexpr std::size_t kMostStreams = 40;
  std::set<std::pair<BufferId, int64_t>> seen;
  for (const Unit& unit : loop.body) {
    if (unit.role != Role::statement) continue;
    const Nest nest = make_nest(planner, unit.statement, tiles, &scan);
    Tiles box;
    for (const Expr axis : joined(nest.all_axes(), nest.ordered))
      box[axis] = {planner.module.index(0), extent_of(axis)};
    for (const Expr access : nest.accesses()) {
      const bool is_new =
          depends_on(access, step) && seen.emplace(access->buffer(), offset_of(access->operands[0])).second;
      if (is_new && seen.size() <= kMostStreams) scan.coming.emplace_back(access, box);
    }
  }
}

Block bind_scan(const Planner& planner, const Unit& loop, Tiles tiles) {
  constexpr int64_t kFewestSteps = 3;
  Scanning scan{.step = planner.module.variable(1)};
  for (const Touch& touch : footprint_of(loop)) {
    if (!touch.writes) scan.unchanged.insert(touch.buffer);
  }
  Block steps = for_tiles(planner.module, extent_of(loop.axis), 1, Binding::serial, [&](Expr step, int64_t length) {
    tiles[loop.axis] = {step + 1, length};
    if (std::ranges::any_of(loop.body, [](const Unit& unit) { return unit.statement.form == Form::contraction; }))
      note_coming(planner, loop, tiles, step, scan);
    tiles[loop.axis] = {step, length};
    return bind_tree(planner, loop.body, tiles, extent_of(loop.axis) >= kFewestSteps ? &scan : nullptr);
  });
  append(scan.before, std::move(steps));
  return std::move(scan.before);
}

Block bind_unit(const Planner& planner, const Unit& unit, Tiles tiles, Scanning* scan) {
  Module& module = planner.module;
  switch (unit.role) {
    case Role::statement: return bind_with_borders(planner, unit.statement, tiles, scan);
    case Role::repeat:
      return just({.action = Action::repeat,
                   .condition = with_offsets(unit.condition),
                   .body = bind_tree(planner, unit.body, tiles)});
    case Role::branch: return bind_arms(planner, unit.body, tiles);
    case Role::call:
      if (!unit.host_call) return {};
      return just({.action = Action::call, .places = mapped(unit.operands, anywhere_in), .host_call = *unit.host_call});
    case Role::scan: return bind_scan(planner, unit, std::move(tiles));
    default:
      return for_tiles(module, extent_of(unit.axis), unit.tile, unit.binding, [&](Expr start, int64_t length) {
        tiles[unit.axis] = {start, length};
        return bind_tree(planner, with_own_buffers(module, unit), tiles, scan);
      });
  }
}

void mark_streamed_outputs(const Planner& planner, const Tree& tree) {
  for (Buffer& buffer : planner.module.buffers) {
    buffer.streams = buffer.storage == Storage::output && buffer.bytes() > planner.target.streaming_bytes;
  }
  for (const Unit& unit : tree) {
    for_statements(unit, [&](const Statement& statement) {
      for (const Expr load : loads_of(statement.operands())) planner.module.buffer_of(load).streams = false;
      if (statement.form != Form::map) planner.module.buffer_of(statement.writes[0].target).streams = false;
    });
  }
}

}  // namespace

std::vector<Kernel> bind_loops(const Planner& planner, const Tree& tree) {
  mark_streamed_outputs(planner, tree);
  return mapped(tree, [&](const Unit& unit) { return Kernel{bind_unit(planner, unit, {}, nullptr)}; });
}

}  // namespace cotan::plan
