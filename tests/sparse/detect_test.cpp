// Patterns and their evaluation on graphs: random programs against dense Jacobians, and how the work grows.
#include "sparse/detect.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/lists.h"
#include "control/loop.h"
#include "interpret/interpret.h"
#include "ops/linear.h"
#include "ops/ops.h"
#include "sparse/evaluation.h"
#include "support/random_data.h"
#include "support/random_program.h"
#include "transform/jvp.h"
#include "transform/vjp.h"

namespace cotan::test {
namespace {

using namespace ir;
using Matrix = std::vector<std::vector<double>>;

Mask reals(const Graph& graph, const std::vector<ValueId>& values) {
  return mapped(values, [&](ValueId id) { return is_float(graph.types[id].dtype); });
}

/// A random program with its real float inputs first, and only such outputs.
struct Problem {
  Graph graph;
  Tensors inputs;
  int variables;

  explicit Problem(const RandomProgram& program) : graph(program.graph) {
    const Mask real = reals(graph, graph.inputs);
    variables = static_cast<int>(std::ranges::count(real, true));
    inputs = joined(filtered(program.inputs, real), filtered(program.inputs, real, false));
    graph.inputs = joined(filtered(graph.inputs, real), filtered(graph.inputs, real, false));
    graph.outputs = filtered(graph.outputs, reals(graph, graph.outputs));
  }

  sparse::Detection detect() const {
    return sparse::detect(graph, variables, mapped(range(0, inputs.size()), [&](int i) {
                            return i < variables || is_complex(inputs[i].type.dtype) ? std::nullopt
                                                                                     : std::optional(inputs[i]);
                          }));
  }

  /// By column, one tangent at a time.
  Matrix dense() const {
    const Interpreter derivative(jvp(graph, sparse::variable_mask(graph, variables)));
    Matrix columns;
    for (int k = 0; k < variables; ++k) {
      for (int64_t j = 0; j < inputs[k].type.size(); ++j) {
        const Tensors unit = mapped(range(0, variables), [&](int i) {
          const Type& type = inputs[i].type;
          return make_tensor(type, [&](int64_t at) { return Scalar::from_int(type.dtype, i == k && at == j ? 1 : 0); });
        });
        columns.emplace_back();
        for (const Tensor& part : sublist(derivative.run(joined(inputs, unit)), graph.outputs.size())) {
          columns.back() = joined(columns.back(), doubles(part));
        }
      }
    }
    return columns;
  }
};

/// A NaN may be zero times infinity, which is no entry.
void expect_covers(const sparse::Pattern& pattern, const Matrix& columns) {
  for (sparse::Index j = 0; j < pattern.columns; ++j) {
    for (sparse::Index i = 0; i < pattern.rows(); ++i) {
      ASSERT_TRUE(!(std::abs(columns[j][i]) > 0) || contains(pattern.row(i), j)) << i << ", " << j;
    }
  }
}

/// Returns how many entries it could compare.
int expect_evaluates(const Problem& problem, const sparse::Pattern& pattern, const Matrix& columns) {
  const sparse::Compression compression = sparse::compress(pattern);
  const auto [graph, tables] = sparse::evaluation_of(problem.graph, problem.variables, 0, compression);
  verify(graph);
  const Tensors results = interpret(graph, joined(problem.inputs, tables));
  EXPECT_EQ(first_difference(interpret(problem.graph, problem.inputs), sublist(results, 0, results.size() - 1)), "");
  double scale = 1;
  for (const std::vector<double>& column : columns) {
    for (const double x : column) scale = std::isfinite(x) ? std::max(scale, std::abs(x)) : HUGE_VAL;
  }
  if (scale > 1e4) return 0;
  const std::vector<double> values = doubles(results.back());
  auto value = values.begin();
  for (sparse::Index i = 0; i < pattern.rows(); ++i) {
    for (const sparse::Index j : pattern.row(i)) {
      // Forward mode does the same arithmetic. Reverse mode rounds differently.
      EXPECT_NEAR(*value++, columns[j][i], compression.reverse.count == 0 ? 0 : 1e-3 * scale) << i << ", " << j;
    }
  }
  return pattern.nonzeros();
}

TEST(Detection, AgreesWithTheDenseJacobiansOfRandomPrograms) {
  int64_t compared = 0;
  int64_t nonzeros = 0;
  int64_t entries = 0;
  int relying = 0;
  for (uint64_t seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem(random_program(seed, {.max_elements = 24}));
    const auto [pattern, relied_on, work] = problem.detect();
    const Matrix columns = problem.dense();
    expect_covers(pattern, columns);
    compared += expect_evaluates(problem, pattern, columns);
    nonzeros += pattern.nonzeros();
    entries += int64_t{pattern.rows()} * pattern.columns;
    relying += contains(relied_on, true) ? 1 : 0;

    // The pattern holds for any other values of the inputs that it does not rely on.
    Random random(seed);
    for (const int i : filtered(range(0, relied_on.size()), relied_on, false)) {
      problem.inputs[i] = random_tensor(random, problem.inputs[i].type, false);
    }
    expect_covers(pattern, problem.dense());
  }
  EXPECT_GT(compared, 5000);
  EXPECT_GT(relying, 10);
  EXPECT_LT(nonzeros, entries / 4);
}

sparse::Detection detect_on_vector(int64_t size, const std::function<Value(Value)>& f) {
  const Graph graph = trace({{f64, {size}}}, [&](const Values& x) { return Values{f(x[0])}; });
  return sparse::detect(graph, 1, std::vector<std::optional<Tensor>>(1));
}

/// The sum of the products of neighbours, one step at a time.
Value chain_energy(Value x) {
  Builder& builder = *x.builder;
  const int64_t steps = x.shape()[0] - 1;
  Loop loop(builder, steps, false);
  const Value pair = dynamic_slice(loop.constant(x), std::array{loop.slice(iota(builder, {i64, {steps}}, 0))}, {2});
  const Value sum = loop.carry(zeros(builder, {f64, {}})) + reduce(Reduction::product, pair, {0});
  return loop.finish(std::array{sum}, {}).carries[0];
}

TEST(Detection, DoesWorkInProportionToTheNonzeros) {
  const auto centred = [](Value x) { return x - unreduce(reduce(Reduction::sum, x, {0}), x.shape(), {0}); };
  const auto energy_gradient = [](Value x) {
    const Graph energy = trace({x.type()}, [](const Values& y) { return Values{chain_energy(y[0])}; });
    const Value one = full(*x.builder, {f64, {}}, Scalar::from_double(f64, 1));
    return x.builder->inline_graph(vjp(energy, {true}), std::array{x, one}).back();
  };
  const std::vector<std::pair<std::function<Value(Value)>, int64_t>> cases{
      {chain_energy, 4000},
      {energy_gradient, 2 * 3999},
      {[&](Value x) { return reduce(Reduction::sum, centred(x), {0}); }, 4000},
  };
  for (const auto& [f, nonzeros] : cases) {
    const sparse::Detection large = detect_on_vector(4000, f);
    EXPECT_EQ(large.pattern.nonzeros(), nonzeros);
    EXPECT_LT(large.work, 5 * detect_on_vector(1000, f).work);
  }
}

TEST(Detection, StopsFollowingAScanThatHasSettled) {
  const auto after = [](int64_t steps) {
    return detect_on_vector(5, [&](Value x) {
      Loop loop(*x.builder, steps, false);
      const Value y = loop.carry(x);
      return loop.finish(std::array{y * slice(y, {4}, {-1}, {5})}, {}).carries[0];
    });
  };
  EXPECT_EQ(after(1'000'000'000).pattern.nonzeros(), 9);
  EXPECT_EQ(after(1'000'000'000).work, after(1000).work);
}

struct Stranger final : LinearPrimitive {
  std::string_view name() const override { return "stranger"; }
  Types infer(std::span<const Type> operands) const override { return {operands[0]}; }
  Tensors evaluate(std::span<const Tensor> operands) const override { return {operands[0]}; }
  void transpose(Transposition& /*t*/) const override { not_linear(); }
  Batches batch(std::span<const Batch> operands, int64_t /*size*/) const override { return {operands[0]}; }
};

TEST(Detection, TakesAnOpWithoutARuleToBeDense) {
  const auto f = [](Value x) { return std::make_shared<Stranger>()->apply(std::array{slice_axis(x, 0, 1, 2)}); };
  EXPECT_EQ(detect_on_vector(4, f).pattern.indices, (sparse::Indices{1, 2, 1, 2}));
}

}  // namespace
}  // namespace cotan::test
