// LLVM pairs the arithmetic of scalar loops, and is kept from the programs that it would miscompile.
#include <gmock/gmock.h>

#include "backend/cpu/cpu.h"
#include "base/lists.h"
#include "fourier/fourier.h"
#include "interpret/interpret.h"
#include "ops/contract.h"
#include "ops/support.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/random_data.h"
#include "support/random_program.h"

namespace cotan::test {
namespace {

using namespace ir;

/// Two equal chains of scalar arithmetic, for as many steps as `fuel` says.
Values orbit(Value x, Value y, Value fuel) {
  const auto step = [](const Values& s) {
    const Value radius = sqrt(s[0] * s[0] + s[1] * s[1]);
    return Values{s[0] + (s[0] * 0.5 + 1) / radius, s[1] + (s[1] * 0.25 + 2) / radius, s[2] - 1};
  };
  return while_loop({}, {x, y, fuel}, [](const Values& s) { return less(0, s[2]); }, step);
}

/// `function` of `x`, alone or beside a scalar loop.
RandomProgram program_of(const Tensor& x, bool has_loop, const std::function<Values(Value)>& function) {
  const Tensors inputs{x, tensor({f64, {}}, {1.5}), tensor({f64, {}}, {-2}), tensor({i32, {}}, {5})};
  const auto whole = [&](const Values& v) {
    return joined(function(v[0]), has_loop ? orbit(v[1], v[2], v[3]) : Values());
  };
  return {trace(types_of(inputs), whole), inputs};
}

TEST(Pairing, PutsTwoDivisionsOfAScalarLoopInOneInstruction) {
  const auto [graph, inputs] = program_of(tensor({f64, {}}, {0}), true, [](Value) { return Values(); });
  const cpu::Machine& machine = machines()[0].machine;
  EXPECT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machine)), "");
  if (!machine.is_x86()) GTEST_SKIP() << "the instruction is x86's";
  EXPECT_THAT(cpu::compile(graph, strides_of(inputs), machine, {})->show(backend::Stage::assembly),
              testing::HasSubstr("divpd"));
}

TEST(Pairing, KeepsTheSignExtensionBeforeAnUnsignedIntegerBecomesAFloat) {
  const Tensor x = make_tensor({u64, {2, 2, 2}}, [](int64_t i) { return Scalar::from_int(u64, 7 * i + 5); });
  for (const bool has_loop : {false, true}) {
    for (const DType wide : {u32, u64}) {
      const auto [graph, inputs] = program_of(x, has_loop, [&](Value a) {
        return Values{convert(emit<Contract>(Values{a, a}, Axes{}, Axes{}, Axes{0}, Axes{0}, i8, wide), f32)};
      });
      const Tensors expected = interpret(graph, inputs);
      ASSERT_THAT(doubles(expected[0]), testing::Contains(testing::Gt(4e9)));
      for (const auto& [name, machine] : machines())
        ASSERT_EQ(first_difference(expected, run_compiled(graph, inputs, machine)), "") << name;
    }
  }
}

TEST(Pairing, ReadsADonatedInputBeforeItIsOverwritten) {
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensor z = random_tensor(random, {c64, {2, 3, 1}}, false);
  const Tensor fill = random_tensor(random, {c64, {}}, false);
  for (const bool has_loop : {false, true}) {
    const auto [graph, inputs] = program_of(z, has_loop, [&](Value a) {
      const Value padded = pad(a, constant(*a.builder, fill), {0, 0, 0}, {1, 1, 3}, {2, 3, 5});
      return Values{a + a, reshape(fft(a, 1, Direction::forward), {6}), padded};
    });
    for (uint64_t seed = 0; seed < machines().size(); ++seed) {
      const auto& [name, machine] = machines()[seed];
      const Donation donation(graph, inputs, seed);
      ASSERT_EQ(donation.difference(*cpu::compile(graph, strides_of(donation.inputs), machine, donation.options)), "")
          << name;
    }
  }
}

}  // namespace
}  // namespace cotan::test
