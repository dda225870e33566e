// Running into the caller's strided memory, with the caller's workspace.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "array/allocations.h"
#include "array/overlap.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;

TEST(Calling, WritesAProductIntoAnyLayoutAndLeavesTheRestAlone) {
  const Arrays inputs{random_array({20, 33}, 1), random_array({33, 17}, 2)};
  const Program program = trace([](const Arrays& x) { return matmul(x[0], x[1]); }, inputs);
  const Array expected = program(inputs)[0];
  for (const char* backend : {"interpreter", "cpu"}) {
    const Executable executable = compile(program, {.backend = backend});
    for (const Strides& strides : {Strides{1, 20}, Strides{40, 1}, Strides{-17, -1}, Strides{-2, 45}}) {
      std::vector<double> memory(2000, 99);
      const Arrays outputs{view(&memory[1000], {20, 17}, strides)};
      executable.run(inputs, outputs);
      EXPECT_TRUE(identical(outputs[0], expected));
      EXPECT_EQ(std::ranges::count(memory, 99), 2000 - 20 * 17);
    }
  }
}

TEST(Calling, UpdatesOneColumnBlockFromAnotherWithoutAllocating) {
  const Array before = random_array({30, 10}, 1);
  const auto step = [](const Array& left, const Array& right) { return left * right + flip(left, 0); };
  for (const std::string backend : {"interpreter", "cpu"}) {
    std::vector<double> memory = before.to_vector();
    const Arrays blocks{view(memory.data(), {30, 5}, Strides{10, 1}), view(&memory[5], {30, 5}, Strides{10, 1})};
    const Array right = copy(blocks[1]);
    const Array expected = step(step(blocks[0], right), right);
    const Executable executable = compile(trace(step, blocks[0], blocks[1]), {.backend = backend});
    executable.run(blocks, {blocks.data(), 1});
    const std::int64_t allocations = allocation_count();
    executable.run(blocks, {blocks.data(), 1});
    EXPECT_TRUE(backend == "interpreter" || allocation_count() == allocations);
    EXPECT_TRUE(identical(blocks[0], expected));
    EXPECT_TRUE(identical(blocks[1], right));
  }
}

TEST(Calling, RefusesTheTransposeOfAnInputAsAnOutput) {
  std::vector<double> memory(9);
  const Arrays inputs{view(memory.data(), {3, 3})};
  const Arrays outputs{view(memory.data(), {3, 3}, Strides{1, 3})};
  const Executable executable = compile(trace(square, inputs[0]));
  EXPECT_THAT(error_of([&] { executable.run(inputs, outputs); }), HasSubstr("output 0 overlaps input 0"));
}

/// A small random view of `memory`, and each byte that it reaches, as often as it does.
template <class T>
std::pair<Array, std::multiset<std::int64_t>> random_view(std::mt19937& random, std::vector<double>& memory) {
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  const int origin = between(200, 215);
  Shape shape;
  Strides strides;
  std::vector<std::int64_t> offsets{origin};
  for (int rank = between(0, 3); rank > 0; --rank) {
    shape.push_back(between(1, 4));
    strides.push_back(between(-12, 12));
    for (const std::int64_t offset : std::exchange(offsets, {})) {
      for (int i = 0; i < shape.back(); ++i) offsets.push_back(offset + i * strides.back());
    }
  }
  constexpr std::int64_t kBytes = sizeof(T);
  const std::int64_t shift = 200 * (8 - kBytes);  // So that views of every type lie around one place.
  std::multiset<std::int64_t> bytes;
  for (const std::int64_t offset : offsets) {
    for (int i = 0; i < kBytes; ++i) bytes.insert(shift + offset * kBytes + i);
  }
  return {view(reinterpret_cast<T*>(memory.data()) + shift / kBytes + origin, shape, strides), bytes};
}

TEST(Calling, FindsExactlyTheOverlapsThatListingEveryByteDoes) {
  using detail::Overlap;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  std::vector<double> memory(400);
  int interleaved = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const auto [a, in_a] = random_view<double>(random, memory);
    const auto [b, in_b] = trial % 2 == 0 ? random_view<double>(random, memory) : random_view<float>(random, memory);
    const bool share = std::ranges::any_of(in_a, [&in = in_b](std::int64_t byte) { return in.contains(byte); });
    ASSERT_EQ(overlap_between(detail::data_of(a), detail::data_of(b)), share ? Overlap::certain : Overlap::none);
    const bool repeats = std::ranges::adjacent_find(in_a) != in_a.end();
    ASSERT_EQ(detail::overlap_within(detail::tensor_of(a)), repeats ? Overlap::certain : Overlap::none);
    interleaved += !share && spans_meet(detail::data_of(a), detail::data_of(b)) ? 1 : 0;
  }
  EXPECT_GT(interleaved, 300);
}

class CountingResource final : public std::pmr::memory_resource {
 public:
  std::vector<std::size_t> lent, returned;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    lent.push_back(bytes);
    auto* memory = static_cast<std::byte*>(std::pmr::new_delete_resource()->allocate(bytes, alignment));
    std::fill_n(memory, bytes, std::byte{0xff});
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    returned.push_back(bytes);
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

TEST(Calling, BorrowsItsWorkspaceFromTheCallerAndReturnsIt) {
  const Arrays inputs{random_array({60, 60}, 1)};
  const Program program = trace([](const Array& x) { return matmul(x, tanh(matmul(x, x))); }, inputs[0]);
  const Executable executable = compile(program);
  const Arrays outputs = executable.allocate_outputs();
  CountingResource memory;
  executable.run(inputs, outputs, memory);
  EXPECT_TRUE(identical(outputs[0], program(inputs)[0]));
  EXPECT_THAT(memory.lent, testing::ElementsAre(executable.arena_bytes()));
  EXPECT_EQ(memory.returned, memory.lent);
  EXPECT_THROW(executable.run(inputs, outputs, *std::pmr::null_memory_resource()), std::bad_alloc);
}

}  // namespace
}  // namespace cotan::test
