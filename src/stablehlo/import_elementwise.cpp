// Elementwise operations.
#include "base/check.h"
#include "base/lists.h"
#include "math/bits.h"
#include "math/complex.h"
#include "math/division.h"
#include "math/special.h"
#include "ops/complex.h"
#include "ops/elementwise.h"
#include "ops/support.h"
#include "stablehlo/site.h"
#include "stablehlo/twins.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

/// Checks that there are `count` operands of one type.
void require_alike(const Site& s, std::size_t count) {
  s.require_operands(count);
  if (!std::ranges::all_of(s.operands, [&](Value x) { return x.type() == s[0].type(); })) {
    fail("its operands must have one type, not {}", to_string(types_of(s.operands)));
  }
}

Importer unary(Value (*f)(Value), bool (*takes)(DType) = nullptr) {
  return [=](const Site& s) {
    s.require_operands(1);
    if (takes != nullptr && !takes(s[0].dtype())) fail("it is not defined for {}", to_string(s[0].type()));
    return Values{f(s[0])};
  };
}

Importer binary(Value (*f)(Value, Value), bool (*takes)(DType) = nullptr) {
  return [=](const Site& s) {
    require_alike(s, 2);
    if (takes != nullptr && !takes(s[0].dtype())) fail("it is not defined for {}", to_string(s[0].type()));
    return Values{f(s[0], s[1])};
  };
}

/// On bools, StableHLO's arithmetic is logic.
Importer arithmetic(Opcode opcode, std::optional<Opcode> on_bools = {}) {
  return [=](const Site& s) {
    require_alike(s, 2);
    return Values{elementwise(s[0].dtype() == boolean ? on_bools.value_or(opcode) : opcode, s.operands)};
  };
}

Importer twin_importer(const Twin& twin) {
  return [&twin](const Site& s) {
    require_alike(s, twin.arity);
    if (twin.own == "pow" && is_integer(s[0].dtype())) return Values{integer_power(s[0], s[1])};
    if (is_complex(s[0].dtype()) && !twin.complex) fail("it is not supported on {}", to_string(s[0].type()));
    return Values{(is_complex(s[0].dtype()) ? twin.complex : twin.real)(s.operands)};
  };
}

template <DType (*kReadAs)(DType)>
Value shift_right(Value x, Value count) {
  const Value bits = bitcast(x, kReadAs(x.dtype()));
  return bitcast(bits >> bitcast(count, bits.dtype()), x.dtype());
}

Value spread(Value x, Value like) { return x.rank() == 0 ? broadcast(x, like.shape(), {}) : x; }

Values compare(const Site& s) {
  require_alike(s, 2);
  const Attribute* direction = s.find_or_positional("comparison_direction", 0);
  const Attribute* kind = s.find_or_positional("compare_type", 1);
  const bool is_total = kind != nullptr && kind->text == "TOTALORDER" && is_float(s[0].dtype());
  const Values x = is_total ? mapped(s.operands, total_order_key) : s.operands;
  const std::string_view name = direction == nullptr ? "" : direction->text;
  if (name == "EQ") return {equal(x[0], x[1])};
  if (name == "NE") return {not_equal(x[0], x[1])};
  if (name == "LT") return {less(x[0], x[1])};
  if (name == "LE") return {less_equal(x[0], x[1])};
  if (name == "GT") return {less(x[1], x[0])};
  if (name == "GE") return {less_equal(x[1], x[0])};
  fail("'{:.40}' is not a direction of comparison", name);
}

Values convert_type(const Site& s) {
  const std::optional<Scalar> element = splat_of(s[0]);
  const DType to = s.type().dtype;
  if (!element || is_complex(to)) return {convert(s[0], to)};
  return {full(s.builder, {to, s[0].shape()}, evaluate(Opcode::convert, to, std::array{*element}))};
}

/// A wide element is as many narrow ones along a last axis, lowest first.
Values reinterpret(const Site& s) {
  const Value x = s[0];
  const DType to = s.type().dtype;
  if (size_of(x.dtype()) == size_of(to)) return {bitcast(x, to)};
  const Value bits = bitcast(x, unsigned_like(x.dtype()));
  if (size_of(x.dtype()) > size_of(to)) {
    const Shape shape = joined(x.shape(), Shape{size_of(x.dtype()) / size_of(to)});
    const Value shifts = iota(s.builder, {bits.dtype(), shape}, x.rank()) * (8 * size_of(to));
    return {bitcast(convert(broadcast(bits, shape, range(0, x.rank())) >> shifts, unsigned_like(to)), to)};
  }
  if (x.rank() == 0 || x.shape().back() * size_of(x.dtype()) != size_of(to)) {
    fail("the last axis of {} does not make up a {}", to_string(x.type()), name_of(to));
  }
  const Value shifts = iota(s.builder, {unsigned_like(to), x.shape()}, x.rank() - 1) * (8 * size_of(x.dtype()));
  return {bitcast(reduce(Reduction::sum, convert(bits, shifts.dtype()) << shifts, {x.rank() - 1}), to)};
}

Values round_to_format(const Site& s) {
  Shape bits;
  if (const Attribute* format = s.find({"format"})) {
    const std::string_view text = format->text;
    const std::size_t middle = text.find('m');
    if (!text.starts_with('e') || middle == std::string_view::npos)
      fail("'{:.40}' is not a format such as e5m10", text);
    bits = integers_in({.items = {{.text = text.substr(1, middle - 1)}, {.text = text.substr(middle + 1)}}});
  } else {
    bits = {s.integer({"exponent_bits"}), s.integer({"mantissa_bits"})};
  }
  if (bits.size() != 2 || bits[0] < 1 || bits[1] < 0 || !is_float(s[0].dtype())) {
    fail("{} cannot be rounded to {} bits", to_string(s[0].type()), to_string(bits));
  }
  const auto at_most_all = [](int64_t count) { return static_cast<int>(std::min<int64_t>(count, 64)); };
  return {reduce_precision(s[0], at_most_all(bits[0]), at_most_all(bits[1]))};
}

Values differentiate_digamma(const Site& s) {
  require_alike(s, 2);
  const std::optional<Scalar> order = splat_of(s[0]);
  if (!order) fail("its order must be a constant");
  return {polygamma(order->to_int(), s[1])};
}

Values choose(const Site& s) {
  s.require_operands(3);
  return {select(spread(s[0], s[1]), s[1], s[2])};
}

Values clamp(const Site& s) {
  const Value raised = maximum(s[1], spread(s[0], s[1]));
  return {minimum(raised, spread(s[2], s[1]))};
}

}  // namespace

Importers elementwise_importers() {
  using enum Opcode;
  Importers all{
      {"stablehlo.add", arithmetic(add, bit_or)},
      {"stablehlo.subtract", arithmetic(subtract)},
      {"stablehlo.multiply", arithmetic(multiply, bit_and)},
      {"stablehlo.divide", arithmetic(divide)},
      {"stablehlo.maximum", arithmetic(Opcode::maximum, bit_or)},
      {"stablehlo.minimum", arithmetic(Opcode::minimum, bit_and)},
      {"stablehlo.and", arithmetic(bit_and)},
      {"stablehlo.or", arithmetic(bit_or)},
      {"stablehlo.xor", arithmetic(bit_xor)},
      {"stablehlo.shift_left", arithmetic(shift_left)},
      {"stablehlo.shift_right_logical", binary(stablehlo::shift_right<unsigned_like>, is_integer)},
      {"stablehlo.shift_right_arithmetic", binary(stablehlo::shift_right<signed_like>, is_integer)},
      {"stablehlo.remainder", binary(truncated_remainder)},
      {"stablehlo.negate", unary([](Value x) { return -x; })},
      {"stablehlo.not", unary([](Value x) { return ~x; })},
      {"stablehlo.abs", unary([](Value x) { return is_complex(x.dtype()) ? complex_abs(x) : ir::abs(x); })},
      {"stablehlo.sign", unary([](Value x) { return is_complex(x.dtype()) ? complex_sign(x) : sign(x); })},
      {"stablehlo.rsqrt", unary([](Value x) {
         return in_single_precision(std::array{x}, [](auto wide) {
           return 1 / (is_complex(wide[0].dtype()) ? complex_sqrt(wide[0]) : ir::sqrt(wide[0]));
         });
       })},
      {"stablehlo.round_nearest_afz", unary(round_away, is_float)},
      {"stablehlo.is_finite", unary([](Value x) { return ir::less(ir::abs(x), __builtin_inf()); }, is_float)},
      {"stablehlo.popcnt", unary(count_ones, is_integer)},
      {"stablehlo.count_leading_zeros", unary(count_leading_zeros, is_integer)},
      {"stablehlo.complex", binary([](Value re, Value im) { return make_complex({re, im}); })},
      {"stablehlo.real", unary(real_part)},
      {"stablehlo.imag", unary(imag_part)},
      {"stablehlo.compare", compare},
      {"stablehlo.select", choose},
      {"stablehlo.clamp", clamp},
      {"stablehlo.convert", convert_type},
      {"stablehlo.bitcast_convert", reinterpret},
      {"stablehlo.reduce_precision", round_to_format},
      {"chlo.square", unary([](Value x) { return x * x; })},
      {"chlo.polygamma", differentiate_digamma},
      {"chlo.conj", unary(conjugate)},
      {"chlo.next_after", binary(next_after, is_float)},
  };
  for (const Twin& twin : twins()) all.push_back({twin.foreign, twin_importer(twin)});
  return all;
}

}  // namespace cotan::stablehlo
