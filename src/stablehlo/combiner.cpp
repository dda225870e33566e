#include "stablehlo/combiner.h"

#include "control/loop.h"
#include "ops/complex.h"
#include "ops/reduce.h"
#include "ops/support.h"
#include "transform/vmap.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

bool uses(const Graph& graph, Opcode opcode) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto* op = node.op->as<Elementwise>();
    return op != nullptr && op->opcode == opcode;
  });
}

bool are_alike(const Node& a, const Node& b) { return a.operands == b.operands && a.op->equals(*b.op); }

Value spread_over(Value of_indices, Value updates, int axis) {
  return broadcast(of_indices, updates.shape(), range(axis, axis + of_indices.rank()));
}

/// With one axis of indices, in place of any number.
Scattering flattened(Scattering what) {
  const Shape grid = what.indices[0].shape();
  const Shape count{element_count(grid)};
  for (Value& index : what.indices) index = reshape(index, count);
  if (what.is_inside.builder != nullptr) what.is_inside = reshape(what.is_inside, count);
  for (Value& update : what.updates) {
    update = reshape(
        update, joined(sublist(update.shape(), 0, what.axis), count, sublist(update.shape(), what.axis + grid.size())));
  }
  return what;
}

/// A dropped update becomes a repeat of the last one that is kept. If none is, each writes back what is there.
Value replace(const Scattering& given) {
  const Scatter op(std::nullopt, given.axis);
  if (given.is_inside.builder == nullptr) return scatter(op, given.targets[0], given.updates[0], given.indices);
  auto [targets, updates, indices, axis, is_inside] = flattened(given);
  Value any_kept = is_inside;
  if (is_inside.shape()[0] > 1) {
    const Value turn = flat_iota(*is_inside.builder, is_inside.shape());
    const Value last = broadcast(reduce(Reduction::maximum, select(is_inside, turn, -1), {0}), turn.shape(), {});
    const std::array source{select(is_inside, turn, last)};
    for (Value& index : indices) index = gather(index, source, 0);
    updates[0] = gather(updates[0], source, axis);
    any_kept = less_equal(0, last);
  }
  const Value old = gather(targets[0], indices, axis);
  return scatter(op, targets[0], select(spread_over(any_kept, old, axis), updates[0], old), indices);
}

/// For any region: a loop over the updates.
Values one_by_one(const Closure& region, const Scattering& given) {
  const Scattering what = flattened(given);
  Loop loop(*what.indices[0].builder, what.indices[0].shape()[0], false);
  const Closure inside{region.graph, mapped(region.captured, [&](Value x) { return loop.constant(x); })};
  const Values targets = mapped(what.targets, [&](Value x) { return loop.carry(x); });
  const Values indices = mapped(what.indices, [&](Value x) { return loop.slice(x); });
  const Values updates = mapped(what.updates, [&](Value x) { return loop.slice(move_axis(x, what.axis, 0)); });
  const Values old = mapped(targets, [&](Value x) { return gather(x, indices, what.axis); });
  const Values combined = apply_elementwise(inside, joined(old, updates));
  const Value is_kept =
      what.is_inside.builder != nullptr ? loop.slice(what.is_inside) : full(loop.body(), {boolean, {}}, {boolean, 1});
  const Values next = mapped(range(0, targets.size()), [&](int i) {
    const Value written = select(broadcast(is_kept, old[i].shape(), {}), combined[i], old[i]);
    return scatter({std::nullopt, what.axis}, targets[i], written, indices);
  });
  return loop.finish(next, {}).carries;
}

}  // namespace

Closure combiner_of(const Site& s, std::size_t which, const Values& operands) {
  Closure region = s.region(which);
  const Types scalars = mapped(operands, [](Value x) { return Type{x.dtype(), {}}; });
  if (sublist(types_of(region.graph, region.graph.inputs), region.captured.size()) != joined(scalars, scalars) ||
      types_of(region.graph, region.graph.outputs) != scalars) {
    fail("its region must combine two of ({}) into one", to_string(scalars));
  }
  return region;
}

std::optional<Reduction> reduction_in(const Closure& region) {
  const Graph& graph = region.graph;
  if (graph.inputs.size() != 2 || !region.captured.empty()) return std::nullopt;
  const Type& scalar = graph.types[graph.inputs[0]];
  for (const Reduction kind :
       {Reduction::sum, Reduction::product, Reduction::maximum, Reduction::minimum, Reduction::all, Reduction::any}) {
    const bool is_logical = kind == Reduction::all || kind == Reduction::any;
    if (is_logical != (scalar.dtype == boolean) || (is_complex(scalar.dtype) && kind != Reduction::sum)) continue;
    if (!is_complex(scalar.dtype) && !uses(graph, opcode_of(kind))) continue;
    // For a half type this is several nodes, so the graphs are compared whole.
    Builder builder;
    const Values pair = builder.inputs(Types(2, scalar));
    for (const Values& order : {pair, Values{pair[1], pair[0]}}) {
      const Graph plain = builder.finish(Values{elementwise(opcode_of(kind), order)});
      if (plain.outputs == graph.outputs && std::ranges::equal(plain.nodes, graph.nodes, are_alike)) return kind;
    }
  }
  return std::nullopt;
}

bool replaces(const Closure& region) {
  return region.graph.outputs.size() == 1 && region.graph.outputs[0] == region.graph.inputs.back();
}

Values apply_elementwise(const Closure& region, const Values& arguments) {
  const Shape shape = arguments[0].shape();
  Graph graph = region.graph;
  const Mask varies = joined(Mask(region.captured.size(), false), Mask(arguments.size(), true));
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) graph = vmap(graph, varies, *extent);
  return arguments[0].builder->inline_graph(graph, joined(region.captured, arguments));
}

Combine combining_by(const Closure& region) {
  return
      [&region](const Values& first, const Values& second) { return apply_elementwise(region, joined(first, second)); };
}

Values reduce_in_pairs(Values operands, const Axes& axes, const Combine& combine) {
  const Axes kept = other_axes(operands[0].rank(), axes);
  const Shape result = picked(operands[0].shape(), kept);
  int64_t n = element_count(picked(operands[0].shape(), axes));
  for (Value& x : operands) x = reshape(transpose(x, joined(axes, kept)), prepended(n, result));
  for (; n > 1; n -= n / 2) {
    const auto every_other = [&](int64_t first) {
      return mapped(operands, [&](Value x) { return slice_axis(x, 0, first, n / 2, 2); });
    };
    const Values even = every_other(0);
    const Values pairs = combine(even, every_other(1));
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      operands[i] = n % 2 == 0 ? pairs[i] : concatenate(std::array{pairs[i], slice_axis(operands[i], 0, n - 1, 1)}, 0);
    }
  }
  return mapped(operands, [&](Value x) { return reshape(x, result); });
}

Values scatter_by(const Closure& region, const Scattering& what) {
  if (what.updates[0].type().size() == 0 || what.targets[0].type().size() == 0) return what.targets;
  if (replaces(region)) return {replace(what)};
  const std::optional<Reduction> kind = reduction_in(region);
  if (!kind) return one_by_one(region, what);
  Value updates = what.updates[0];
  if (what.is_inside.builder != nullptr) {
    const Value neutral = full(*updates.builder, {part_type(updates.dtype()), updates.shape()},
                               identity(*kind, part_type(updates.dtype())));
    updates = select(spread_over(what.is_inside, updates, what.axis), updates,
                     is_complex(updates.dtype()) ? make_complex({neutral, neutral}) : neutral);
  }
  return {scatter({kind, what.axis}, what.targets[0], updates, what.indices)};
}

}  // namespace cotan::stablehlo
