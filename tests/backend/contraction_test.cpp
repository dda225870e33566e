// The contraction engine on every arrangement of axes: the interpreter's bits, no large temporaries, and bf16 pairs.
#include <gmock/gmock.h>

#include "backend/cpu/codegen.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/jit.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "ops/complex.h"
#include "ops/ops.h"
#include "ops/support.h"
#include "support/harness.h"
#include "support/random_data.h"
#include "support/random_program.h"

namespace cotan::test {
namespace {

using namespace ir;

/// Up to `most` axes, of at most `elements` in all.
Shape random_extents(Random& random, int most, int64_t elements) {
  Shape shape;
  for (int64_t count = random_integer(random, 0, most); count > 0 && elements > 1; --count) {
    const int64_t wanted = one_of(random, Shape{2, 3, 5, 8, 13, 16, 20, 33, 48, 64, 130, 300});
    elements /= shape.emplace_back(std::min(wanted, elements));
  }
  return shape;
}

/// A product of permuted operands, perhaps conjugated, scaled and added to, and then permuted.
RandomProgram random_contraction(Random& random, DType dtype) {
  const Shape batch = random_extents(random, 1, 4);
  const Shape summed = random_extents(random, 3, 1500);
  const Shape rows = random_extents(random, 2, 90);
  const Shape columns =
      random_extents(random, 3, std::clamp<int64_t>(1'000'000 / element_count(joined(batch, summed, rows)), 2, 400));
  const std::array shapes{joined(batch, summed, rows), joined(batch, summed, columns), joined(batch, rows, columns)};
  const auto orders =
      mapped(shapes, [&](const Shape& shape) { return random_permutation(random, static_cast<int>(shape.size())); });
  const Types types = mapped(range(0, 3), [&](int i) { return Type{dtype, picked(shapes[i], orders[i])}; });
  const Graph graph = trace(types, [&](const Values& x) {
    const auto places = [&](int i, std::size_t first, std::size_t count) {
      return sublist(inverse_permutation(orders[i]), first, first + count);
    };
    const auto factor = [&](int i) { return one_in(random, 3) ? conjugate(x[i]) : x[i]; };
    const Values factors{factor(0), factor(1)};
    const Value product = contract(factors[0], factors[1], places(0, 0, batch.size()), places(1, 0, batch.size()),
                                   places(0, batch.size(), summed.size()), places(1, batch.size(), summed.size()));
    // The free axes come out in each operand's own order.
    Axes labels = range(0, batch.size());
    const auto shared = static_cast<int>(batch.size() + summed.size());
    for (const int i : {0, 1}) {
      for (const int label : orders[i]) {
        if (label >= shared) labels.push_back(label - static_cast<int>(summed.size() - (i == 0 ? 0 : rows.size())));
      }
    }
    const Value result = transpose(product, picked(inverse_permutation(labels), orders[2]));
    return Values{one_in(random, 2) ? result : result * 3 + x[2]};
  });
  return {graph, mapped(types, [&](const Type& type) { return random_tensor(random, type, false); })};
}

TEST(Contraction, HasTheInterpretersBitsInAnyArrangementOfAxes) {
  for (uint64_t i = 0; i < 150; ++i) {
    const uint64_t seed = uint64_t{100'000} * GTEST_FLAG_GET(random_seed) + i;
    Random random(seed);
    const auto [graph, inputs] =
        random_contraction(random, one_of(random, std::vector{f32, f64, f64, c64, c128, bf16, i32}));
    const auto& [name, machine] = machines()[seed % machines().size()];
    ASSERT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machine)), "")
        << seed << " on " << name << "\n"
        << to_string(graph);
  }
}

plan::Plan plan_for(const Graph& graph, const cpu::Machine& machine, const backend::Options& options = {}) {
  const auto strides = mapped(graph.inputs, [&](ValueId id) { return row_major_strides(graph.types[id].shape); });
  return cpu::make_plan(graph, strides, machine, options);
}

TEST(Contraction, NeedsNoTemporaryTheSizeOfAnOperandNorASecondKernel) {
  for (const DType dtype : {bf16, f64, c128}) {
    const Type type{dtype, {90, 90, 90, 90}};
    const Graph graph = trace({type, type, type, {dtype, {}}}, [&](const Values& x) {
      const Value product = transpose(contract(conjugate(x[0]), x[1], {}, {}, {0, 2}, {3, 1}), {2, 0, 3, 1});
      return Values{product * broadcast(x[3], type.shape, {}) + x[2]};
    });
    const plan::Plan plan = plan_for(graph, cpu::cross_machine("x86_64-linux-gnu", "x86-64-v3"));
    EXPECT_LT(plan.workspace.bytes(), type.bytes() / 10) << to_string(plan);
    EXPECT_EQ(plan.tree.size(), 1) << to_string(plan);
  }
}

TEST(Contraction, HasTheInterpretersBitsForAFewRowsAgainstALargeMatrix) {
  Random random(GTEST_FLAG_GET(random_seed));
  for (const int64_t rows : {2, 3, 4, 7, 8, 9, 16}) {
    for (const int summed : {0, 1}) {
      const DType dtype = one_of(random, std::vector{f32, f64});
      const Types types{{dtype, {rows, 300}}, {dtype, summed == 0 ? Shape{300, 203} : Shape{203, 300}}};
      const Graph graph = trace(types, [&](const Values& x) {
        return Values{contract(x[0], x[1], {}, {}, {1}, {summed}), contract(x[1], x[0], {}, {}, {summed}, {1}) * 2};
      });
      const Tensors inputs = mapped(types, [&](const Type& type) { return random_tensor(random, type, false); });
      const Tensors expected = interpret(graph, inputs);
      for (const auto& [name, machine] : sublist(machines(), 0, 3))
        ASSERT_EQ(first_difference(expected, run_compiled(graph, inputs, machine)), "") << name << to_string(graph);
    }
  }
}

Graph bf16_product(const Shape& lhs, const Shape& rhs) {
  return trace({{bf16, lhs}, {bf16, rhs}},
               [](const Values& x) { return Values{contract(x[0], x[1], {}, {}, {1}, {0})}; });
}

TEST(Contraction, MultipliesBf16InPairsUnderFast) {
  cpu::Machine machine = machines()[0].machine;
  machine.target.bf16_dot = true;
  for (const int64_t depth : {24, 77, 601}) {
    const Graph graph = bf16_product({21, depth}, {depth, 37});
    // Small whole numbers have the same sums in any order.
    Random random(depth);
    const Tensors inputs = mapped(ir::types_of(graph, graph.inputs), [&](const Type& type) {
      return make_tensor(type,
                         [&](int64_t /*position*/) { return Scalar::from_int(bf16, random_integer(random, -3, 3)); });
    });
    EXPECT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machine, {.fast = true})), "");
  }
}

TEST(Contraction, UsesTheBf16InstructionUnderFastAlone) {
  cpu::Machine machine = cpu::cross_machine("x86_64-linux-gnu", "x86-64-v4");
  machine.features = "+avx512bf16";
  machine.target.bf16_dot = true;
  for (const bool fast : {false, true}) {
    const plan::Plan plan = plan_for(bf16_product({50, 300}, {300, 70}), machine, {.fast = fast});
    EXPECT_EQ(cpu::to_assembly(cpu::to_llvm(plan, machine), machine).find("vdpbf16ps") != std::string::npos, fast);
  }
}

}  // namespace
}  // namespace cotan::test
