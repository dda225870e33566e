#include "support/op_cases.h"

#include "base/complex.h"
#include "base/lists.h"
#include "ops/contract.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "support/numerics_cases.h"
#include "support/window_cases.h"

namespace cotan::test {
namespace {

using namespace ir;
using Cases = std::vector<OpCase>;
using In = const Values&;
using Reduction::all, Reduction::any, Reduction::product, Reduction::sum;

/// A composite with no rules of its own.
struct SumOfCubes final : Composite {
  std::string_view name() const override { return "sum_of_cubes"; }
  Types infer(std::span<const Type> x) const override { return {{x[0].dtype, sublist(x[0].shape, 1)}}; }
  Values expand(std::span<const Value> x) const override { return {reduce(sum, x[0] * x[0] * x[0], {0})}; }
};

Value positive(Value x) { return x * x + 0.5; }
Value cube(Value x) { return x * x * x; }

Cases float_cases(DType real) {
  const Type v{real, {2, 3}};
  const DType other = real == f32 ? f64 : f32;
  return {
      {"add", {v, v}, [](In x) { return Values{x[0] + x[1]}; }},
      {"subtract", {v, v}, [](In x) { return Values{x[0] - x[1]}; }},
      {"negate", {v}, [](In x) { return Values{-x[0]}; }},
      {"multiply", {v, v}, [](In x) { return Values{x[0] * x[1]}; }},
      {"square", {v}, [](In x) { return Values{x[0] * x[0]}; }},
      {"divide", {v, v}, [](In x) { return Values{x[0] / positive(x[1])}; }},
      {"fma", {v, v, v}, [](In x) { return Values{fma(x[0], x[1], x[2]), fma(x[0], x[0], x[0])}; }},
      {"sqrt", {v}, [](In x) { return Values{sqrt(positive(x[0]))}; }},
      {"abs", {v}, [](In x) { return Values{abs(x[0])}; }},
      {"maximum", {v, v}, [](In x) { return Values{maximum(x[0], x[1])}; }},
      {"minimum", {v, v}, [](In x) { return Values{minimum(x[0], x[1])}; }},
      {"rounding", {v}, [](In x) { return Values{floor(x[0]) * x[0], ceil(x[0]), rint(x[0])}; }},
      {"compare",
       {v, v},
       [](In x) { return Values{less(x[0], x[1]), less_equal(x[0], x[1]), equal(x[0], x[1]), not_equal(x[0], x[1])}; }},
      {"select", {{boolean, v.shape}, v, v}, [](In x) { return Values{select(x[0], x[1], x[2])}; }},
      {"guarded_branches",
       {v, v},
       [](In x) { return Values{select(less(0, x[0]), sqrt(x[0]) * x[1], x[0] / positive(x[1]))}; }},
      {"multiply_zero_wins", {v, v}, [](In x) { return Values{multiply_zero_wins(x[0], x[1])}; }},
      {"multiply_left_zero_wins", {v, v}, [](In x) { return Values{multiply_left_zero_wins(x[0], x[1])}; }},
      {"divide_zero_wins", {v, v}, [](In x) { return Values{divide_zero_wins(x[0], positive(x[1]))}; }},
      {"rarely", {v}, [](In x) { return Values{rarely(less(1, x[0]), x[0] * x[0], x[0], "cube", cube)}; }},
      {"plain_composite", {v}, [](In x) { return Values{std::make_shared<SumOfCubes>()->apply(x)}; }},
      {"through_integers", {v}, [=](In x) { return Values{convert(convert(x[0], i8), real) * x[0]}; }},
      {"sources",
       {v},
       [=](In x) {
         Builder& b = *x[0].builder;
         return Values{x[0] * iota(b, v, 1) + constant(b, tensor(v, {3, 1, 4, 1, 5, 9}))};
       }},
      {"convert", {v}, [=](In x) { return Values{convert(x[0], other)}; }, false},
      {"stop_gradient", {v}, [](In x) { return Values{stop_gradient(x[0]) * x[0]}; }, false},
  };
}

Cases integer_cases(DType dtype) {
  const Type v{dtype, {5}};
  const std::string suffix = "_" + std::string(name_of(dtype));
  return {
      {"arithmetic" + suffix,
       {v, v},
       [](In x) {
         return Values{x[0] + x[1], x[0] - x[1], x[0] * x[1], x[0] / x[1], remainder(x[0], x[1]), -x[0], abs(x[0])};
       }},
      {"order" + suffix,
       {v, v},
       [](In x) { return Values{maximum(x[0], x[1]), minimum(x[0], x[1]), less(x[0], x[1]), less_equal(x[0], x[1])}; }},
      {"bits" + suffix,
       {v, v},
       [](In x) { return Values{x[0] & x[1], x[0] | x[1], x[0] ^ x[1], ~x[0], x[0] << x[1], x[0] >> x[1]}; }},
      {"sums" + suffix,
       {v, v},
       [](In x) {
         return Values{reduce(sum, x[0], {0}), reduce(product, x[0], {0}), reduce(Reduction::maximum, x[0], {0}),
                       contract(x[0], x[1], {}, {}, {0}, {0})};
       }},
  };
}

Cases view_cases(DType real) {
  const Type v{real, {2, 3, 4}};
  const Type m{real, {2, 3}};
  return {
      {"broadcast", {{real, {3, 1}}}, [](In x) { return Values{broadcast(x[0], {2, 3, 2, 4}, {1, 3})}; }},
      {"broadcast_to_empty", {{real, {1}}}, [](In x) { return Values{broadcast(x[0], {0, 2}, {0})}; }},
      {"reshape", {v}, [](In x) { return Values{reshape(x[0], {4, 1, 6})}; }},
      {"transpose", {v}, [](In x) { return Values{transpose(x[0], {2, 0, 1})}; }},
      {"slice", {v}, [](In x) { return Values{slice(x[0], {1, 0, 1}, {1, 2, 2}, {1, 2, 2})}; }},
      {"slice_backwards", {v}, [](In x) { return Values{slice(x[0], {1, 2, 3}, {-5, -1, -2}, {1, 3, 2})}; }},
      {"slice_nothing", {v}, [](In x) { return Values{slice_axis(x[0], 1, 3, 0)}; }},
      {"pad", {m, {real, {}}}, [](In x) { return Values{pad(x[0], x[1], {1, 0}, {1, 2}, {4, 6})}; }},
      {"concatenate",
       {m, {real, {2, 0}}, {real, {2, 1}}},
       [](In x) { return Values{concatenate(Values{x[0], x[1], x[2], x[0]}, 1)}; }},
      {"bitcast", {{i32, {4}}}, [](In x) { return Values{bitcast(x[0], u32), bitcast(x[0] & 7, f32)}; }},
  };
}

Cases sum_cases(DType real) {
  const Type v{real, {2, 3, 5}};
  const auto product_of = [&](std::string name, Shape a, Shape b, const std::array<Axes, 4>& axes) {
    return OpCase{std::move(name), {{real, a}, {real, b}}, [=](In x) {
                    return Values{contract(x[0], x[1], axes[0], axes[1], axes[2], axes[3])};
                  }};
  };
  const auto reduction = [&](std::string name, Reduction kind, Shape shape, const Axes& axes) {
    return OpCase{std::move(name), {{real, shape}}, [=](In x) { return Values{reduce(kind, x[0], axes)}; }};
  };
  const OpPtr wide = std::make_shared<Contract>(Axes{}, Axes{}, Axes{1}, Axes{0}, f64, f64);
  return {
      reduction("reduce_sum", sum, v.shape, {0, 2}),
      reduction("reduce_sum_long", sum, {2, 150}, {1}),
      reduction("reduce_sum_empty", sum, {2, 0}, {1}),
      reduction("reduce_product", product, v.shape, {0, 1}),
      reduction("reduce_product_odd", product, v.shape, {2}),
      reduction("reduce_product_empty", product, {0, 2}, {0}),
      reduction("reduce_max", Reduction::maximum, v.shape, {1}),
      reduction("reduce_min", Reduction::minimum, v.shape, {0, 2}),
      {"logic",
       {{boolean, {3, 2}}},
       [](In x) { return Values{reduce(all, x[0], {1}), reduce(any, ~x[0], {0}), argmax(x[0], 0)}; }},
      {"argmin_argmax", {v}, [](In x) { return Values{argmin(x[0], 1), argmax(x[0], 2)}; }},
      product_of("dot", {4}, {4}, {{{}, {}, {0}, {0}}}),
      product_of("outer", {2}, {3}, {}),
      product_of("matmul", {2, 3}, {3, 4}, {{{}, {}, {1}, {0}}}),
      product_of("matmul_transposed", {3, 2}, {4, 3}, {{{}, {}, {0}, {1}}}),
      product_of("matmul_long", {2, 130}, {130, 2}, {{{}, {}, {1}, {0}}}),
      product_of("matmul_empty", {2, 0}, {0, 3}, {{{}, {}, {1}, {0}}}),
      product_of("contract_shuffled", {3, 2, 2, 4, 3}, {4, 3, 3, 2, 2}, {{{4, 1}, {2, 3}, {3, 0}, {0, 1}}}),
      {"matmul_in_f64", {{f32, {2, 3}}, {f32, {3, 2}}}, [=](In x) { return Values{wide->apply(x)}; }, false},
  };
}

Cases index_cases(DType real) {
  const Type v{real, {2, 4, 3}};
  const Type start{i32, {}};
  const Type starts{u64, {}};
  return {
      {"gather_rows", {v, {i32, {2, 3}}}, [](In x) { return Values{gather(x[0], sublist(x, 1), 0)}; }},
      {"gather_middle", {v, {u8, {5}}}, [](In x) { return Values{gather(x[0], sublist(x, 1), 1)}; }},
      {"gather_pairs", {v, {i64, {5}}, {u64, {5}}}, [](In x) { return Values{gather(x[0], sublist(x, 1), 1)}; }},
      {"gather_and_dense_use", {v, start}, [](In x) { return Values{x[0] * x[0], gather(x[0], sublist(x, 1), 2)}; }},
      {"scatter_add",
       {v, {real, {2, 5, 3}}, {i16, {5}}},
       [](In x) { return Values{scatter_add(x[0], x[1], sublist(x, 2), 1)}; }},
      {"scatter_add_pairs",
       {v, {real, {6, 3}}, {i32, {6}}, {i8, {6}}},
       [](In x) { return Values{scatter_add(x[0], x[1], sublist(x, 2), 0)}; }},
      {"dynamic_slice",
       {v, start, starts, start},
       [](In x) {
         return Values{dynamic_slice(x[0], sublist(x, 1), {2, 2, 1}), dynamic_slice(x[0], sublist(x, 1), {1, 4, 2}),
                       dynamic_slice(x[0], sublist(x, 1), {2, 4, 3}), dynamic_slice(x[0], sublist(x, 1), {1, 0, 3})};
       }},
      {"dynamic_update_slice",
       {v, {real, {2, 2, 1}}, start, starts, start},
       [](In x) { return Values{dynamic_update_slice(x[0], x[1], sublist(x, 2))}; }},
      {"dynamic_update_all_or_nothing",
       {{real, {3}}, {real, {3}}, {real, {0}}, start},
       [](In x) {
         return Values{dynamic_update_slice(x[0], x[1], sublist(x, 3)),
                       dynamic_update_slice(x[0], x[2], sublist(x, 3))};
       }},
  };
}

/// (w, carry, x) -> (carry, y)
Values recurrent_step(In s) {
  const Value h = contract(s[0], s[1], {}, {}, {1}, {0}) + s[2];
  return {h / sqrt(positive(h)), h * s[1]};
}

Cases scan_cases(DType real) {
  const Type one{real, {}};
  const Type row{real, {3}};
  const Type rows{real, {4, 3}};
  const auto recurrent = [&](std::string name, int64_t length, bool reverse) {
    return OpCase{std::move(name), {{real, {3, 3}}, row, {real, {length, 3}}}, [=](In x) {
                    return scan(length, {x[0]}, {x[1]}, {x[2]}, recurrent_step, reverse);
                  }};
  };
  const auto rotate = [](In s) { return Values{s[1], s[2], s[0] * s[1] * 0.5}; };
  const auto forward = [](In s) { return Values{s[1], s[0] * s[0], s[3], s[3], s[2], s[0], s[1] * s[3]}; };
  const auto read = [](In s) {
    return Values{s[1] * 0.5 + cube(gather(reshape(s[0], {12}), Values{s[2]}, 0)), s[2] + 1};
  };
  const auto write = [](In s) {
    const Value old = dynamic_slice(s[0], Values{s[1]}, {1});
    return Values{dynamic_update_slice(s[0], old * reshape(s[2], {1}), Values{s[1] - 1})};
  };
  const auto branch = [](In s) { return Values{select(less(0, s[0]), sqrt(s[0]), s[0] * s[1]) - s[1]}; };
  const auto nest = [](In s) {
    const auto inner = [](In t) { return Values{t[1] * t[0] * 0.5 + t[2], t[1] * t[2]}; };
    return joined(scan(3, {s[0]}, {s[1]}, {s[2]}, inner, true),
                  scan(2, {}, {s[0]}, {}, [](In t) { return Values{positive(t[0])}; }));
  };
  return {
      recurrent("scan", 4, false),
      recurrent("scan_reversed", 4, true),
      recurrent("scan_of_one_step", 1, false),
      recurrent("scan_of_no_steps", 0, false),
      {"scan_rotating_carries", {one, one, one}, [=](In x) { return scan(5, {}, x, {}, rotate); }},
      {"scan_forwarding", {row, row, row, rows}, [=](In x) { return scan(4, {x[0]}, {x[1], x[2]}, {x[3]}, forward); }},
      {"scan_reading", {rows, one, {i32, {}}}, [=](In x) { return scan(7, {x[0]}, {x[1], x[2]}, {}, read); }},
      {"scan_writing",
       {{real, {5}}, {i32, {4}}, {real, {4}}},
       [=](In x) { return scan(4, {}, {x[0]}, {x[1], x[2]}, write); }},
      {"scan_branching", {row, rows}, [=](In x) { return scan(4, {}, {x[0]}, {x[1]}, branch); }},
      {"scan_nested", {one, one, rows}, [=](In x) { return scan(4, {x[0]}, {x[1]}, {x[2]}, nest); }},
      {"scan_of_one_value_thrice",
       {row},
       [](In x) {
         return scan(2, {x[0], x[0]}, {x[0]}, {unreduce(x[0], {2, 3}, {0})},
                     [](In s) { return Values{s[0] * s[2] + s[1] * s[3]}; });
       }},
  };
}

}  // namespace

std::vector<OpCase> op_cases(DType real) {
  Cases cases = joined(float_cases(real), view_cases(real), sum_cases(real), index_cases(real), scan_cases(real),
                       control_cases(real), complex_cases(real), numerics_cases(real), window_cases(real));
  // The ops that only move, add or multiply values, again on complex ones.
  const DType complex = complex_type(real);
  for (OpCase op_case : joined(view_cases(complex), sum_cases(complex), index_cases(complex))) {
    const bool orders = contains(std::array{"reduce_max", "reduce_min", "argmin_argmax"}, op_case.name);
    if (orders || op_case.inputs[0].dtype != complex) continue;
    op_case.name += "_complex";
    cases.push_back(std::move(op_case));
  }
  for (const DType dtype : {i8, i16, i32, i64, u8, u16, u32, u64}) cases = joined(cases, integer_cases(dtype));
  return cases;
}

Tensors sample_inputs(const Types& types, uint64_t seed) {
  Random random(seed);
  return mapped(types, [&](const Type& type) {
    return make_tensor(type, [&](int64_t) {
      if (is_inexact(type.dtype)) return Scalar::from_double(type.dtype, random_real(random, -2, 2));
      return Scalar::from_int(type.dtype,
                              type.dtype == boolean ? random_integer(random, 0, 1) : random_integer(random, -2, 6));
    });
  });
}

}  // namespace cotan::test
