// Ending a computation from another thread.
#include <thread>

#include "support/arrays.h"

namespace cotan::test {
namespace {

Array endless_if_positive(const Array& x) {
  return while_loop([](const Array& c) { return c > 0; }, [](const Array& c) { return sin(c) + 2; }, x);
}

void expect_stops(const std::function<void()>& endless) {
  std::atomic<bool> flag{false};
  const StopScope scope(flag);
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    flag = true;
  });
  EXPECT_THROW(endless(), Stopped);
}

TEST(StopScope, EndsALoopAndLeavesTheFunctionUsable) {
  for (const char* backend : {"interpreter", "cpu"}) {
    const auto f = jit(value_and_grad(endless_if_positive), {.backend = backend});
    f(-1.0);
    expect_stops([&] { f(1.0); });
    const auto [value, slope] = f(-2.0);
    EXPECT_EQ(value.item(), -2);
    EXPECT_EQ(slope.item(), 1);
  }
}

TEST(StopScope, EndsALongCountedLoopOnEveryThread) {
  const auto f =
      jit(vmap([](const Array& x) {
            return for_loop(0, std::int64_t{1} << 40, [](const Array&, const Array& c) { return sin(c); }, x);
          }),
          {.threads = 2});
  expect_stops([&] { f(ones({256})); });
}

TEST(StopScope, LetsAnUpdateInPlaceFinish) {
  const auto count = jit_in_place([](Array& x, const Array& steps) {
    x = for_loop(0, steps, [](const Array&, const Array& c) { return c + 1; }, x);
    return steps;
  });
  Array x = zeros({2});
  count(x, 1);
  const std::atomic<bool> flag{true};
  {
    const StopScope scope(flag);
    count(x, 1000);
  }
  EXPECT_TRUE(identical(x, full({2}, 1001.0)));
}

}  // namespace
}  // namespace cotan::test
