#include "ops/scatter.h"

#include "ops/half.h"
#include "ops/opcodes.h"
#include "ops/picks.h"
#include "ops/reduce.h"
#include "ops/source.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

template <class Rule>
void combine_picks(std::span<const Tensor> operands, int axis) {
  for_each_pick(operands[0], operands.subspan(2), axis, operands[1].row_major(), []<class T>(T& element, T update) {
    if constexpr (requires { Rule::evaluate(element, update); }) element = Rule::evaluate(element, update);
  });
}

struct Replace {
  template <class T>
  static T evaluate(T /*old*/, T update) {
    return update;
  }
};

/// Whether each update is the last one at its place.
Value survivors(const Type& x, const Shape& updates, const Values& indices, int axis) {
  Builder& builder = *indices[0].builder;
  const Value turn = flat_iota(builder, indices[0].shape());
  const Value places = uninitialized(builder, {i64, sublist(x.shape, axis, axis + indices.size())});
  const Value last = gather(scatter({std::nullopt, 0}, places, turn, indices), indices, 0);
  return broadcast(equal(last, turn), updates, range(axis, axis + turn.rank()));
}

/// The mean tangent of the terms that equal the result.
Value tangent_of_extremes(const Primals& p, Value dx, Value du, const Values& indices, int axis) {
  const Value x_wins = equal(p[0], p.result());
  const Value update_wins = equal(p[1], gather(p.result(), indices, axis));
  const Value ties = scatter_add(convert(x_wins, dx.dtype()), convert(update_wins, dx.dtype()), indices, axis);
  const Value first = select(x_wins, dx, 0);
  return scatter_add(first, select(update_wins, du, 0), indices, axis) / ties;
}

/// The product of the other factors is a quotient only among those that are not zero.
Value tangent_of_products(const Primals& p, Value dx, Value du, const Values& indices, int axis) {
  const Value is_zero = equal(p[1], 0);
  const Value nonzero = select(is_zero, 1, p[1]);
  const auto multiplied = [&](Value x, Value by) { return scatter({Reduction::product, axis}, x, by, indices); };
  const Value own = convert(is_zero, i32);
  const Value zero_count =
      gather(scatter_add(zeros(*dx.builder, {i32, dx.shape()}), own, indices, axis), indices, axis);
  const Value others = select(equal(zero_count, own), gather(multiplied(p[0], nonzero), indices, axis) / nonzero, 0);
  const Value first = dx * multiplied(full_like(dx, 1), p[1]);
  return scatter_add(first, du * others, indices, axis);
}

}  // namespace

std::string_view Scatter::name() const {
  constexpr std::array kNames{"scatter_add", "scatter_multiply", "scatter_max",
                              "scatter_min", "scatter_and",      "scatter_or"};
  return combiner ? kNames[static_cast<std::size_t>(*combiner)] : "scatter";
}

std::string Scatter::attributes() const { return fmt::format("axis={}{}", axis, is_distinct ? " distinct" : ""); }

Types Scatter::infer(std::span<const Type> operands) const {
  require_at_least(*this, operands, 3);
  const Type& x = operands[0];
  const bool is_logical = combiner == Reduction::all || combiner == Reduction::any;
  if (combiner &&
      (is_logical != (x.dtype == boolean) || is_half(x.dtype) || (is_complex(x.dtype) && combiner != Reduction::sum))) {
    fail("{}: is not defined for {}", name(), to_string(x));
  }
  const Type wanted = picked_type(*this, x, operands.subspan(2), axis);
  if (operands[1] != wanted) {
    fail("{}: updates to {} must be {}, not {}", name(), to_string(x), to_string(wanted), to_string(operands[1]));
  }
  return {x};
}

Tensors Scatter::evaluate(std::span<const Tensor> operands) const {
  const Tensors fresh = prepended(operands[0].copy(), operands.subspan(1));
  update(fresh);
  return {fresh[0]};
}

bool Scatter::update(std::span<const Tensor> operands) const {
  if (combiner) {
    opcodes::visit_combiner(*combiner, [&]<class Rule>(Rule) { combine_picks<Rule>(operands, axis); });
  } else {
    combine_picks<Replace>(operands, axis);
  }
  return true;
}

Tangents Scatter::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const Value dx = instantiate(tangents[0], p[0]);
  const Value du = instantiate(tangents[1], p[1]);
  const Values indices = sublist(p.operands, 2);
  if (!combiner || combiner == Reduction::sum) return {Tangent(scatter(*this, dx, du, indices))};
  return {
      Tangent((combiner == Reduction::product ? tangent_of_products : tangent_of_extremes)(p, dx, du, indices, axis))};
}

void Scatter::transpose(Transposition& t) const {
  if (combiner && combiner != Reduction::sum) not_linear();
  const Values indices = known_operands(t, 2);
  const Value picks = gather(t.cotangent(), indices, axis);
  const bool all_count = combiner || is_distinct || indices[0].type().size() <= 1;
  t.add(1, all_count ? picks : select(survivors(t.type(0), picks.shape(), indices, axis), picks, 0));
  t.add(0, combiner ? t.cotangent() : scatter(*this, t.cotangent(), full_like(picks, 0), indices));
}

Batches Scatter::batch(std::span<const Batch> operands, int64_t size) const {
  const Value x = with_batch_axis(operands[0], size);
  const Value updates = with_batch_axis(operands[1], size);
  const std::span indices = operands.subspan(2);
  if (!any_batched(indices))
    return {{scatter({combiner, axis + 1, is_distinct}, x, updates, values_of(indices)), true}};
  const Values indices_and_lane = with_lane_index(indices, size);
  const Scatter in_lanes(combiner, axis, is_distinct || indices_and_lane[0].type().size() == size);
  const Value first = move_axis(x, 0, axis);
  return {{move_axis(scatter(in_lanes, first, move_axis(updates, 0, axis), indices_and_lane), axis, 0), true}};
}

Value scatter(const Scatter& op, Value x, Value updates, std::span<const Value> indices) {
  const auto apply = [&](std::span<const Value> terms) { return emit<Scatter>(joined(terms, indices), op); };
  if (!op.combiner) return apply(std::array{x, updates});
  if (is_half(x.dtype()) && !indices.empty() && (op.is_distinct || indices[0].type().size() == 1)) {
    // Nothing accumulates, so the whole array need not be converted.
    const Value combined = elementwise(opcode_of(*op.combiner), std::array{gather(x, indices, op.axis), updates});
    return scatter({std::nullopt, op.axis, true}, x, combined, indices);
  }
  return in_single_precision(std::array{x, updates}, apply);
}

Value scatter_add(Value x, Value updates, std::span<const Value> indices, int axis) {
  return scatter({Reduction::sum, axis}, x, updates, indices);
}

Value flat_iota(Builder& builder, const Shape& shape) {
  return reshape(iota(builder, {i64, {element_count(shape)}}, 0), shape);
}

}  // namespace cotan::ir
