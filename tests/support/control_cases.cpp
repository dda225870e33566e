// The op cases of while loops, branches, checkpoints and custom derivatives.
#include "base/lists.h"
#include "control/checkpoint.h"
#include "control/custom.h"
#include "control/fixed_point.h"
#include "ops/barrier.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "support/op_cases.h"

namespace cotan::test {
namespace {

using namespace ir;
using Cases = std::vector<OpCase>;
using In = const Values&;

Value squash(Value x) { return x / (x * x + 1); }
Value has_fuel(In s) { return less(0, s.back()); }
Value positive_index(Value x) { return convert(less(0, x), i32); }

/// Of (weight, x, fuel).
Values recur(In x) {
  return while_loop({x[0]}, {x[1], x[2]}, has_fuel, [](In s) { return Values{squash(s[0] * s[1]) + s[0], s[2] - 1}; });
}

Cases while_cases(DType real) {
  const Type one{real, {}};
  const Type row{real, {3}};
  const Type count{i32, {}};
  const auto grow = [](In s) { return Values{s[1] * 1.25 + s[0] * s[0] + 0.75, squash(s[2] * s[1])}; };
  const auto rotate = [](In s) { return Values{s[1], s[2], squash(s[0] * s[1]), s[3] - 1}; };
  const auto read = [](In s) { return Values{s[1] * 0.5 + squash(gather(s[0], Values{s[2]}, 0)), s[2] - 1}; };
  const auto write = [](In s) {
    const Value old = dynamic_slice(s[0], Values{s[1]}, {1});
    return Values{dynamic_update_slice(s[0], squash(old), Values{s[1] - 1}), s[1] - 1};
  };
  const auto nest = [](In s) { return Values{recur(s)[0], s[2] - 2}; };
  return {
      {"while", {row, row, count}, recur},
      {"while_on_its_data",
       {one, one, one},
       [=](In x) { return while_loop({x[0]}, {x[1], x[2]}, [](In s) { return less(s[1], 4); }, grow); }},
      {"while_rotating_carries", {one, one, one, count}, [=](In x) { return while_loop({}, x, has_fuel, rotate); }},
      {"while_reading",
       {{real, {5}}, one, count},
       [=](In x) { return while_loop({x[0]}, {x[1], x[2]}, has_fuel, read); }},
      {"while_writing", {{real, {5}}, count}, [=](In x) { return while_loop({}, x, has_fuel, write); }},
      {"while_nested", {row, row, count}, [=](In x) { return while_loop({x[0]}, {x[1], x[2]}, has_fuel, nest); }},
      {"while_in_scan", {row, row, {i32, {3}}}, [](In x) { return scan(3, {x[0]}, {x[1]}, {x[2]}, recur); }},
      {"scan_in_while",
       {{real, {2}}, one, count},
       [](In x) {
         return while_loop({x[0]}, {x[1], x[2]}, has_fuel, [](In s) {
           return Values{scan(2, {}, {s[1]}, {s[0]}, [](In t) { return Values{squash(t[0]) * t[1]}; })[0], s[2] - 1};
         });
       }},
  };
}

Cases cond_cases(DType real) {
  const Type one{real, {}};
  const Type row{real, {3}};
  const Type index{i32, {}};
  const GraphFunction product = [](In s) { return Values{s[0] * s[1], s[1]}; };
  const GraphFunction first = [](In s) { return Values{squash(s[0]), full_like(s[0], 2)}; };
  const GraphFunction swap = [](In s) { return Values{s[1], s[0]}; };
  const GraphFunction root = [](In s) { return Values{sqrt(s[0]) * s[1], s[0]}; };
  const auto alternate = [=](In s) { return joined(branch(s[2] & 1, {s[0], s[1]}, {first, swap}), Values{s[2] - 1}); };
  return {
      {"switch", {index, row, row}, [=](In x) { return branch(x[0], sublist(x, 1), {product, first, swap, product}); }},
      {"cond_guarding", {one, one}, [=](In x) { return branch(positive_index(x[0]), x, {product, root}); }},
      {"cond_of_one_value_twice", {index, row}, [=](In x) { return branch(x[0] & 1, {x[1], x[1]}, {product, first}); }},
      {"cond_in_while", {row, row, index}, [=](In x) { return while_loop({}, x, has_fuel, alternate); }},
      {"while_in_cond",
       {one, one, index},
       [](In x) { return branch(positive_index(x[0]), x, {recur, [](In s) { return sublist(s, 1); }}); }},
  };
}

Values add_op(const OpPtr& op, In operands) { return operands[0].builder->add(op, operands); }

Cases custom_cases(DType real) {
  const Type row{real, {3}};
  const auto region = [](const Types& inputs, const GraphFunction& f) { return to_region(trace(inputs, f)); };
  const Types five(5, row);
  const GraphPtr product = region({row, row}, [](In s) { return Values{s[0] * s[1]}; });
  const GraphPtr push = region(five, [](In s) { return Values{s[3] * s[1] + s[0] * s[4]}; });
  const GraphPtr pull = region({row, row, row, row}, [](In s) { return Values{s[3] * s[1], s[3] * s[0]}; });
  const GraphPtr transposed = region(five, [&](In s) { return add_op(std::make_shared<CustomTranspose>(pull, 3), s); });
  const GraphPtr contraction = region({row, row}, [](In s) { return Values{s[0] + squash(s[1] * s[0]) * 0.125}; });
  const Convergence tight{.rtol = real == f32 ? 1e-6 : 1e-15, .atol = real == f32 ? 1e-6 : 1e-15, .max_steps = 100};
  const GraphPtr loop = region({row, row, {i32, {}}}, recur);
  return {
      {"barrier", {row}, [](In x) { return Values{barrier(x[0]) * x[0]}; }},
      {"checkpoint", {row, row, {i32, {}}}, [=](In x) { return checkpoint(*x[0].builder, loop, x); }},
      {"custom_jvp", {row, row}, [=](In x) { return add_op(std::make_shared<CustomJvp>(product, push, 0), x); }},
      {"custom_vjp", {row, row}, [=](In x) { return add_op(std::make_shared<CustomJvp>(product, transposed, 0), x); }},
      {"fixed_point", {row, row}, [=](In x) { return add_op(std::make_shared<FixedPoint>(contraction, 1, tight), x); }},
  };
}

}  // namespace

std::vector<OpCase> control_cases(DType real) {
  return joined(while_cases(real), cond_cases(real), custom_cases(real));
}

}  // namespace cotan::test
