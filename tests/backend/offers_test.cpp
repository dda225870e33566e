// Handing products to a library changes no other bit of a plan.
#include <gmock/gmock.h>

#include <regex>

#include "backend/cpu/cpu.h"
#include "interpret/interpret.h"
#include "plan/plan.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/random_data.h"
#include "support/random_program.h"

namespace cotan::test {
namespace {

using plan::Matrices;

/// Takes every product that is not empty, and sums it as the interpreter does.
class ExactLibrary final : public plan::Library {
 public:
  explicit ExactLibrary(bool is_forced) : is_forced_(is_forced) {}

  std::string_view name() const override { return "exact"; }
  bool is_forced() const override { return is_forced_; }
  std::string objection(const plan::Product& p) const override {
    return element_count(p.batch) * p.rows * p.columns * p.depth == 0 ? "it is empty" : "";
  }
  bool can_reach(const Matrices& x) const override { return x.row_stride >= 0 && x.column_stride >= 0; }

  plan::Multiply bind(const plan::Product& p, const Matrices& a, const Matrices& b, const Matrices& c) const override {
    const auto at = [p](const Matrices& x, const std::byte* data) {
      return Tensor{{p.dtype, joined(p.batch, Shape{x.rows, x.columns})},
                    joined(x.batch, Strides{x.row_stride, x.column_stride}),
                    const_cast<std::byte*>(data)};
    };
    const int rank = static_cast<int>(p.batch.size());
    const ir::Graph graph = trace({at(a, nullptr).type, at(b, nullptr).type}, [&](const ir::Values& x) {
      return ir::Values{contract(x[0], x[1], range(0, rank), range(0, rank), {rank + 1}, {rank})};
    });
    return [=](const std::byte* first_a, const std::byte* first_b, std::byte* first_c) {
      copy_elements(interpret(graph, std::array{at(a, first_a), at(b, first_b)})[0], at(c, first_c));
    };
  }

 private:
  bool is_forced_;
};

TEST(Offers, KeepTheBitsOfRandomPrograms) {
  // A library is given several summed axes in the order of memory.
  const std::regex sums_several_axes(R"(summed=\[\d+,)");
  int taken = 0;
  int declined = 0;
  const uint64_t first = uint64_t{100'000} * GTEST_FLAG_GET(random_seed);
  for (uint64_t seed = first; seed < first + 500; ++seed) {
    SCOPED_TRACE(seed);
    const auto [graph, inputs] = random_program(seed, {.max_elements = 600});
    const std::string text = to_string(graph);
    if (text.find("contract") == std::string::npos || std::regex_search(text, sums_several_axes)) continue;
    Random random(seed);
    const ir::Tensors outputs = mapped(ir::types_of(graph, graph.outputs), [&](const Type& type) {
      return allocate_strided(
          type, seed % 3 == 0 ? random_output_strides(random, type.shape) : row_major_strides(type.shape));
    });
    const cpu::Machine& machine = machines()[seed % machines().size()].machine;
    const auto library = std::make_shared<ExactLibrary>(one_in(random, 2));
    const auto compiled = cpu::compile(plan::make_plan(graph, strides_of(inputs), machine.target,
                                                       {.output_strides = strides_of(outputs), .library = library}),
                                       machine);
    for (const plan::Verdict& verdict : compiled->plan()->verdicts) {
      taken += verdict.objection.empty() ? 1 : 0;
      declined += verdict.objection.ends_with("a copy") ? 1 : 0;
    }
    compiled->run(mapped(joined(inputs, outputs), [](const Tensor& x) -> void* { return x.data; }).data());
    ASSERT_EQ(first_difference(interpret(graph, inputs), outputs), "") << text << to_string(*compiled->plan());
  }
  EXPECT_GT(taken, 50);
  EXPECT_GT(declined, 2);
}

}  // namespace
}  // namespace cotan::test
