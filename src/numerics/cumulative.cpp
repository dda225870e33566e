#include "numerics/cumulative.h"

#include "numerics/tools.h"
#include "ops/complex.h"
#include "ops/half.h"
#include "ops/order.h"
#include "ops/reduce.h"

namespace cotan::ir {
namespace numerics {
namespace {

/// Short enough to unroll, which leaves the vector lanes to the blocks or to the other axes.
constexpr int64_t kBlock = kShortSum;

/// Only a sum has derivative rules. The others go through the definition, which never divides.
struct Cumulative final : Composite {
  Reduction kind;
  int axis;
  bool reverse;

  Cumulative(Reduction kind, int axis, bool reverse) : kind(kind), axis(axis), reverse(reverse) {}
  std::string_view name() const override {
    constexpr std::array kNames{"cumsum", "cumprod", "cummax", "cummin", "cumall", "cumany"};
    return kNames[static_cast<std::size_t>(kind)];
  }
  std::string attributes() const override { return fmt::format("axis={}{}", axis, reverse ? " reverse" : ""); }

  Types infer(std::span<const Type> operands) const override {
    require_count(*this, operands, 1);
    const Type& x = operands[0];
    require_axes(*this, {axis}, x);
    const bool logical = kind == Reduction::all || kind == Reduction::any;
    if (logical != (x.dtype == boolean) || (is_complex(x.dtype) && kind != Reduction::product)) {
      fail("{}: is not defined for {}", name(), to_string(x));
    }
    return {x};
  }

  Values expand(std::span<const Value> operands) const override {
    return {operands[0].type().size() == 0 ? operands[0] : in_blocks(operands[0])};
  }

  Tangents jvp(Primals& /*p*/, std::span<const Tangent> tangents) const override {
    if (kind != Reduction::sum) return {};
    return {Tangent(apply(std::array{tangents[0].value()}))};
  }

  void transpose(Transposition& t) const override {
    if (kind != Reduction::sum) not_linear();
    t.add(0, cumulative(kind, t.cotangent(), axis, !reverse));
  }

  Batches batch(std::span<const Batch> operands, int64_t /*size*/) const override {
    return {{cumulative(kind, operands[0].value, axis + 1, reverse), true}};
  }

 private:
  /// The `count` elements from `start` on, counted from the end at which the run begins.
  Value part(Value x, int along, int64_t start, int64_t count) const {
    return slice_axis(x, along, reverse ? x.shape()[along] - start - count : start, count);
  }

  Value in_turn(Values parts, int along) const {
    if (reverse) std::ranges::reverse(parts);
    return concatenate(parts, along);
  }

  Value in_sequence(Value x, int along, std::optional<Value> running) const {
    Values results;
    for (int64_t i = 0; i < x.shape()[along]; ++i) {
      const Value term = part(x, along, i, 1);
      running = results.emplace_back(running ? elementwise(opcode_of(kind), std::array{*running, term}) : term);
    }
    return in_turn(results, along);
  }

  Value in_blocks(Value x) const {
    const int64_t n = x.shape()[axis];
    if (n <= kBlock) return in_sequence(x, axis, std::nullopt);
    const int64_t count = n / kBlock;
    const int64_t whole = count * kBlock;
    const Value blocks = regrouped(part(x, axis, 0, whole), axis, 1, {count, kBlock});
    const Value totals = in_blocks(reduce(kind, reverse ? flipped(blocks, axis + 1) : blocks, {axis + 1}));
    const Value total = part(totals, axis, count - 1, 1);
    const Scalar neutral = is_complex(x.dtype()) ? Scalar::from_int(x.dtype(), 1) : identity(kind, x.dtype());
    const Value before = in_turn({full(*x.builder, total.type(), neutral), part(totals, axis, 0, count - 1)}, axis);
    const Value runs = in_sequence(blocks, axis + 1, regrouped(before, axis, 1, {count, 1}));
    Values parts{regrouped(runs, axis, 2, {whole})};
    if (whole < n) parts.push_back(in_sequence(part(x, axis, whole, n - whole), axis, total));
    return in_turn(parts, axis);
  }
};

}  // namespace
}  // namespace numerics

Value cumulative(Reduction kind, Value x, int axis, bool reverse) {
  if (kind == Reduction::sum && is_complex(x.dtype())) {
    return make_complex({cumulative(kind, real_part(x), axis, reverse), cumulative(kind, imag_part(x), axis, reverse)});
  }
  return in_single_precision(std::array{x}, std::make_shared<numerics::Cumulative>(kind, axis, reverse));
}

}  // namespace cotan::ir
