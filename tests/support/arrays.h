// Checking functions of the public API in every way that they can run.
#pragma once

#include <cotan/cotan.h>
#include <gtest/gtest.h>

#include <limits>

namespace cotan::test {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// One type and shape; equal integers; floats within `tolerance`, relative with no absolute slack. NaN equals NaN.
testing::AssertionResult close(const Array& actual, const Array& expected, double tolerance = 1e-5);
/// The same with no tolerance, and telling -0 from +0.
testing::AssertionResult identical(const Array& actual, const Array& expected);

/// Seeded f64 values in [low, high).
Array random_array(const Shape& shape, unsigned seed, double low = -1, double high = 1);
/// 0, 1, 2, ... in row-major order.
Array counting(const Shape& shape, DType dtype = i32);

using ListFunction = std::function<Array(const Arrays&)>;

/// Expects `f(inputs)` to be close to `expected`, and to have its eager bits on the interpreter and cpu backends, with
/// the inputs passed at run time and again as constants.
void expect_everywhere(const ListFunction& f, const Arrays& inputs, const Array& expected,
                       Where where = Where::current());
/// The same for an elementwise function of vectors: on each element alone, and repeated to lengths 19 and 10,000.
void expect_elementwise(const ListFunction& f, const Arrays& inputs, const Array& expected,
                        Where where = Where::current());

/// The message of the Error that `action` throws, or "" if it throws none.
std::string error_of(const std::function<void()>& action);

inline Array floats(std::initializer_list<double> values) { return array(values, f32); }

}  // namespace cotan::test
