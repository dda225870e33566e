// Making, reading and comparing tensors in tests.
#pragma once

#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "graph/op.h"

namespace cotan::test {

using Random = std::mt19937_64;

/// In [low, high]. Unlike the standard distributions, these give one sequence with every standard library.
int64_t random_integer(Random& random, int64_t low, int64_t high);
double random_real(Random& random, double low, double high);

/// Row-major, with `element(position)` at each position. A complex element takes two positions, here and in `doubles`.
Tensor make_tensor(const Type& type, const std::function<Scalar(int64_t)>& element);
/// The values, in row-major order, converted to the element type. A complex element takes two.
Tensor tensor(const Type& type, const std::vector<double>& values);
/// The elements in row-major order.
std::vector<double> doubles(const Tensor& x);

/// Empty if the types and all bits agree, any NaN equalling any other. Otherwise it describes the first difference.
std::string first_difference(const Tensor& expected, const Tensor& actual);
std::string first_difference(std::span<const Tensor> expected, std::span<const Tensor> actual);

using GraphFunction = std::function<ir::Values(const ir::Values&)>;
/// The verified graph of `function` on inputs of these types.
ir::Graph trace(const ir::Types& inputs, const GraphFunction& function);
ir::Types types_of(std::span<const Tensor> tensors);

}  // namespace cotan::test
