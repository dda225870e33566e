#include "interpret/interpret.h"

#include <cotan/error.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cfenv>

#include "ops/elementwise.h"
#include "ops/scatter.h"
#include "support/graphs.h"

namespace cotan::test {
namespace {

using namespace ir;
using testing::ElementsAre;

TEST(Interpreter, NamesInputsOfTheWrongType) {
  const Graph graph = trace({{f32, {2}}}, [](const Values& x) { return x; });
  EXPECT_THAT([&] { interpret(graph, Tensors{tensor({f64, {1}}, {0})}); },
              testing::ThrowsMessage<Error>("the program takes (f32[2]), but was given (f64[1])"));
  EXPECT_THROW(evaluate(Elementwise(Opcode::add), Tensors{tensor({f64, {1}}, {0})}), Error);
}

TEST(Interpreter, GathersPastTwoGigabytesWithoutCopying) {
  const Type type{u8, {65540, 32768}};
  const auto bytes = static_cast<std::size_t>(type.bytes());
  void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  // Only the last rows may be touched, so a copy would fault.
  constexpr std::size_t kTail = 65536;
  auto* data = static_cast<std::byte*>(memory);
  ASSERT_EQ(mprotect(data + bytes - kTail, kTail, PROT_READ | PROT_WRITE), 0);
  data[int64_t{65539} * 32768 + 5] = std::byte{9};

  const Tensors result =
      run({{type, row_major_strides(type.shape), data}, tensor({i32, {}}, {65539})}, [](const Values& x) {
        const Value turned = transpose(slice_axis(x[0], 1, 4, 3), {1, 0});
        return Values{slice_axis(gather(x[0], Values{x[1]}, 0), 0, 5, 1), gather(turned, Values{x[1]}, 1)};
      });
  EXPECT_THAT(doubles(result[0]), ElementsAre(9));
  EXPECT_THAT(doubles(result[1]), ElementsAre(0, 9, 0));
  munmap(memory, bytes);
}

TEST(Interpreter, UpdatesInPlaceOnlyWhatNothingElseCanSee) {
  const Tensors inputs{tensor({f32, {2}}, {1, 2}), tensor({f32, {}}, {10}), tensor({i32, {}}, {0})};
  const Tensors results = run(inputs, [](const Values& x) {
    const auto bump = [&](Value v) { return scatter_add(v, x[1], Values{x[2]}, 0); };
    const Value once = bump(x[0]);
    const Value view = slice_axis(once, 0, 0, 1);
    return Values{view, bump(bump(once)), bump(broadcast(-x[1], {2}, {}))};
  });
  EXPECT_THAT(doubles(results[0]), ElementsAre(11));
  EXPECT_THAT(doubles(results[1]), ElementsAre(31, 2));
  EXPECT_THAT(doubles(results[2]), ElementsAre(0, -10));
  EXPECT_THAT(doubles(evaluate(Scatter(Reduction::sum, 0), inputs)[0]), ElementsAre(11, 2));
  EXPECT_THAT(doubles(inputs[0]), ElementsAre(1, 2));
}

TEST(Interpreter, RoundsToNearestWhateverTheCallersMode) {
  const Tensors inputs{tensor({f32, {}}, {1}), tensor({f32, {}}, {0x1p-30})};
  std::fesetround(FE_UPWARD);
  const Tensors traced = run(inputs, [](const Values& x) { return Values{x[0] + x[1]}; });
  const Tensors eager = evaluate(Elementwise(Opcode::add), inputs);
  const int mode_afterwards = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(doubles(traced[0]), ElementsAre(1));
  EXPECT_THAT(doubles(eager[0]), ElementsAre(1));
  EXPECT_EQ(mode_afterwards, FE_UPWARD);
}

}  // namespace
}  // namespace cotan::test
