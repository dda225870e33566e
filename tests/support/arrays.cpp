#include "support/arrays.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace cotan::test {
namespace {

testing::AssertionResult compare(const Array& actual, const Array& expected,
                                 const std::function<bool(double, double)>& agree) {
  const auto failure = [&] {
    return testing::AssertionFailure() << "got\n" << actual << "\nbut expected\n" << expected;
  };
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) return failure();
  if (actual.dtype() == c64 || actual.dtype() == c128) {
    return compare(stack({real(actual), imag(actual)}, -1), stack({real(expected), imag(expected)}, -1), agree);
  }
  if (actual.dtype() != f32 && actual.dtype() != f64) {
    return actual.to_vector<std::int64_t>() == expected.to_vector<std::int64_t>() ? testing::AssertionSuccess()
                                                                                  : failure();
  }
  const std::vector<double> got = actual.to_vector();
  const std::vector<double> wanted = expected.to_vector();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if ((std::isnan(got[i]) && std::isnan(wanted[i])) || agree(got[i], wanted[i])) continue;
    return failure() << "\nelement " << i << " is " << Array(got[i]) << ", not " << Array(wanted[i]);
  }
  return testing::AssertionSuccess();
}

}  // namespace

testing::AssertionResult close(const Array& actual, const Array& expected, double tolerance) {
  return compare(actual, expected, [&](double a, double b) {
    return std::isinf(b) ? a == b : std::abs(a - b) <= tolerance * std::abs(b);
  });
}

testing::AssertionResult identical(const Array& actual, const Array& expected) {
  return compare(actual, expected, [](double a, double b) { return a == b && std::signbit(a) == std::signbit(b); });
}

Array random_array(const Shape& shape, unsigned seed, double low, double high) {
  std::mt19937_64 random(seed);
  std::vector<double> values(zeros(shape).size());
  std::ranges::generate(values, [&] { return low + (high - low) * std::ldexp(random() >> 11, -53); });
  return reshape(array(values), shape);
}

Array counting(const Shape& shape, DType dtype) { return reshape(arange(zeros(shape).size(), dtype), shape); }

void expect_everywhere(const ListFunction& f, const Arrays& inputs, const Array& expected, Where where) {
  const testing::ScopedTrace caller(where.file_name(), static_cast<int>(where.line()), "called from here");
  const Array eager = f(inputs);
  EXPECT_TRUE(close(eager, expected));
  for (const char* backend : {"interpreter", "cpu"}) {
    EXPECT_TRUE(identical(jit(f, {.backend = backend})(inputs), eager)) << backend << ", run-time inputs";
    EXPECT_TRUE(identical(jit([&] { return f(inputs); }, {.backend = backend})(), eager)) << backend << ", constants";
  }
}

void expect_elementwise(const ListFunction& f, const Arrays& inputs, const Array& expected, Where where) {
  const auto expect_at = [&](const Array& positions) {
    const auto pick = [&](const Array& x) { return x[positions]; };
    expect_everywhere(f, tree_map(pick, inputs), pick(expected), where);
  };
  for (std::int64_t i = 0; i < expected.size(); ++i) expect_at(array({i}));
  for (const int length : {19, 10'000}) expect_at(arange(length) % expected.size());
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace cotan::test
