// A product that a library serves: finding its matrices in memory, and the host call.
#include <array>

#include "plan/lowering.h"
#include "plan/offered_product.h"

namespace cotan::plan {
namespace {

/// An operand or the result, in the variables of the product's axes.
struct Side {
  Exprs batch, rows, columns;
  Exprs parts;  ///< The element, or its real and imaginary parts. Null for a result that has no place yet.

  Exprs axes() const { return joined(batch, rows, columns); }
};

/// The variables for an operand's axes. `free` gets those of its own.
Exprs index_for(Module& module, const Shape& shape, const Axes& shared_axes, const Exprs& shared, Exprs& free) {
  Exprs index(shape.size());
  for (std::size_t i = 0; i < shared.size(); ++i) index[shared_axes[i]] = shared[i];
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (!index[d]) index[d] = free.emplace_back(shape[d] > 1 ? module.variable(shape[d]) : module.index(0));
  }
  return index;
}

/// Null unless `e` is a load.
Expr offset_in_memory(Expr e) {
  if (!e || e->kind != Kind::load) return {};
  Buffer& buffer = e->module->buffer_of(e);
  if (!buffer.has_layout()) buffer.innermost = static_cast<int>(buffer.shape.size()) - 1;
  return flat_offset(*e->module, e->operands, buffer.strides());
}

/// The axes that are longer than 1, from the outermost in `element` if that is in memory.
Exprs in_memory_order(Exprs axes, Expr element) {
  std::erase_if(axes, is_constant);
  if (const Expr offset = offset_in_memory(element)) {
    std::ranges::stable_sort(axes, std::ranges::greater(), [&](Expr axis) { return coefficient_of(offset, axis); });
  }
  return axes;
}

/// Where a side lies: the offset of its first float, and the strides of its elements.
struct Location {
  Expr start;
  Matrices matrices;
};

/// Nothing unless the rows walk memory as one axis, the columns too, and a complex element's parts lie side by side.
std::optional<Location> locate(const Side& side) {
  const Expr offset = offset_in_memory(side.parts[0]);
  if (!offset) return std::nullopt;
  const int64_t parts = std::ssize(side.parts);
  const Expr imag = side.parts.back();
  if (offset_in_memory(imag) != offset + (parts - 1) || imag->buffer() != side.parts[0]->buffer()) return std::nullopt;

  Location found{offset};
  const auto stride_of = [&](const Exprs& axes) {
    const int64_t stride = axes.empty() ? 0 : coefficient_of(offset, axes.back()) / parts;
    const Strides steps = row_major_strides(extents_of(axes));
    for (std::size_t d = 0; d < axes.size(); ++d) found.start = found.start - axes[d] * (steps[d] * stride * parts);
    return stride;
  };
  found.matrices = {mapped(side.batch, [&](Expr axis) { return stride_of({axis}); }), point_count(side.rows),
                    point_count(side.columns), stride_of(side.rows), stride_of(side.columns)};
  const bool is_regular = std::ranges::none_of(side.axes(), [&](Expr axis) { return depends_on(found.start, axis); });
  return is_regular ? std::optional(found) : std::nullopt;
}

/// The side's parts in a new buffer of row-major matrices.
Exprs new_matrices(Module& module, const Side& side, DType dtype) {
  const int64_t parts = std::ssize(side.parts);
  const Shape shape = joined(extents_of(side.axes()), parts == 1 ? Shape() : Shape{parts});
  const BufferId buffer = module.temporary(dtype, shape);
  if (!shape.empty()) module.buffers[buffer].innermost = static_cast<int>(shape.size()) - 1;
  return mapped(range(0, parts), [&](int part) {
    return module.load(buffer, joined(side.axes(), parts == 1 ? Exprs() : Exprs{module.index(part)}));
  });
}

/// The call's operands are the starts that are not fixed, as in a scan, then the buffers of A, B and C.
void call_library(Module& module, Tree& tree, const Library& library, const Product& product,
                  const std::array<Side, 3>& sides) {
  const BufferId starts = module.temporary(i64, {3});
  Unit call{.role = Role::call,
            .operands = {module.load(starts, {module.index(0)})},
            .read_only = 3,
            .host_call = std::ssize(module.host_calls),
            .library = std::string(library.name())};
  std::vector<Matrices> matrices;
  std::array<std::optional<int64_t>, 3> fixed_starts;
  for (const Side& side : sides) {
    const Location location = *locate(side);
    const Expr start = location.start * size_of(side.parts[0]->dtype);
    if (is_constant(start)) {
      fixed_starts[matrices.size()] = start->value;
    } else {
      tree.push_back({.statement = {.writes = {{module.load(starts, {module.index(std::ssize(matrices))}), start}}}});
    }
    call.operands.push_back(side.parts[0]);
    matrices.push_back(location.matrices);
  }
  const Multiply multiply = library.bind(product, matrices[0], matrices[1], matrices[2]);
  module.host_calls.emplace_back([multiply, fixed_starts](void* const* buffers) {
    const auto first = [&](int i) {
      const int64_t start = fixed_starts[i] ? *fixed_starts[i] : static_cast<const int64_t*>(buffers[0])[i];
      return static_cast<std::byte*>(buffers[1 + i]) + start;
    };
    multiply(first(0), first(1), first(2));
  });
  tree.push_back(std::move(call));
}

}  // namespace

void Lowering::lower_offered(const Node& node, const OfferedProduct& op) {
  Offers& offers = *planner_.offers;
  const std::size_t parts = node.results.size();
  const std::array operands{sublist(node.operands, 0, parts), sublist(node.operands, parts)};
  const Axes left = joined(op.axes.lhs_batch, op.axes.lhs_summed);
  Exprs shared;
  Exprs rows;
  Exprs columns;
  index_for(module_, picked(shape(operands[0][0]), left), {}, {}, shared);
  const Exprs lhs = index_for(module_, shape(operands[0][0]), left, shared, rows);
  const Exprs rhs =
      index_for(module_, shape(operands[1][0]), joined(op.axes.rhs_batch, op.axes.rhs_summed), shared, columns);
  Exprs batch = sublist(shared, 0, op.axes.lhs_batch.size());
  const Exprs index = joined(batch, rows, columns);

  const Exprs a = mapped(operands[0], [&](Id id) { return read(id, lhs); });
  const Exprs b = mapped(operands[1], [&](Id id) { return read(id, rhs); });
  const Exprs c =
      mapped(node.results, [&](Id id) { return places_[id] ? indices_.read(places_[id], op.shape, index) : Expr(); });
  const Exprs depth = in_memory_order(sublist(shared, batch.size()), a[0]->kind == Kind::load ? a[0] : b[0]);
  rows = in_memory_order(rows, a[0]);
  columns = in_memory_order(columns, b[0]);
  std::erase_if(batch, is_constant);
  std::array sides{Side{batch, rows, depth, a}, Side{batch, depth, columns, b}, Side{batch, rows, columns, c}};

  for (Side& side : sides) {
    const std::optional<Location> location = locate(side);
    if (location && offers.library.can_reach(location->matrices)) continue;
    // Generated code needs no such buffer: it converts as it packs, and finishes the result in an epilogue.
    if (!offers.library.is_forced()) {
      offers.decline(op, &side == &sides[2] ? "its result would need a copy" : "an operand would need a copy");
    }
    const DType dtype = &side == &sides[2] ? op.axes.result : side.parts[0]->dtype;
    const Exprs elements = std::exchange(side.parts, new_matrices(module_, side, dtype));
    if (&side == &sides[2]) continue;
    const Shape extents = extents_of(side.axes());
    Rewriter own(side.axes(), indices_.of(extents));
    for (std::size_t i = 0; i < parts; ++i) emit(Form::map, extents, {}, {own(side.parts[i]), own(elements[i])});
  }
  Product product = op.product;
  product.batch = extents_of(batch);
  call_library(module_, tree, offers.library, product, sides);
  offers.confirm(op);

  Rewriter own(index, indices_.of(op.shape));
  for (std::size_t i = 0; i < parts; ++i) define(node.results[i], own(sides[2].parts[i]));
}

}  // namespace cotan::plan
