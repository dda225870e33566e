#include "support/tensors.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "base/check.h"
#include "base/complex.h"
#include "base/lists.h"

namespace cotan::test {

int64_t random_integer(Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % static_cast<uint64_t>(high - low + 1));
}

double random_real(Random& random, double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
}

Tensor make_tensor(const Type& type, const std::function<Scalar(int64_t)>& element) {
  if (is_complex(type.dtype)) return as_complex(make_tensor(as_pairs(type), element));
  const Tensor result = Tensor::allocate(type);
  const int width = size_of(type.dtype);
  for (int64_t i = 0, size = type.size(); i < size; ++i) {
    const Scalar value = element(i);
    std::memcpy(result.data + i * width, &value.bits, width);
  }
  return result;
}

Tensor tensor(const Type& type, const std::vector<double>& values) {
  ensure(std::ssize(values) == type.size() * (is_complex(type.dtype) ? 2 : 1), "each position needs one value");
  return make_tensor(type, [&](int64_t i) { return Scalar::from_double(type.dtype, values[i]); });
}

std::vector<double> doubles(const Tensor& x) {
  if (is_complex(x.type.dtype)) return doubles(as_pairs(x));
  return mapped(range(0, x.type.size()), [&](int i) { return x.at(i).to_double(); });
}

std::string first_difference(const Tensor& expected, const Tensor& actual) {
  if (expected.type != actual.type) {
    return fmt::format("expected {}, but got {}", to_string(expected.type), to_string(actual.type));
  }
  if (is_complex(expected.type.dtype)) return first_difference(as_pairs(expected), as_pairs(actual));
  for (int64_t i = 0, size = expected.type.size(); i < size; ++i) {
    const Scalar a = expected.at(i);
    const Scalar b = actual.at(i);
    if (a == b || (std::isnan(a.to_double()) && std::isnan(b.to_double()))) continue;
    return fmt::format("element {} of {}: expected {} ({:#x}), but got {} ({:#x})", i, to_string(expected.type),
                       to_string(a), a.bits, to_string(b), b.bits);
  }
  return {};
}

std::string first_difference(std::span<const Tensor> expected, std::span<const Tensor> actual) {
  if (expected.size() != actual.size())
    return fmt::format("expected {} tensors, but got {}", expected.size(), actual.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::string difference = first_difference(expected[i], actual[i]);
    if (!difference.empty()) return fmt::format("tensor {}: {}", i, difference);
  }
  return {};
}

ir::Graph trace(const ir::Types& inputs, const GraphFunction& function) {
  ir::Builder builder;
  ir::Graph graph = builder.finish(function(builder.inputs(inputs)));
  verify(graph);
  return graph;
}

ir::Types types_of(std::span<const Tensor> tensors) {
  return mapped(tensors, [](const Tensor& x) { return x.type; });
}

}  // namespace cotan::test
