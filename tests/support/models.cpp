#include "support/models.h"

#include <array>

#include "base/lists.h"
#include "math/math.h"
#include "ops/ops.h"
#include "support/graphs.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

using namespace ir;

/// Rows are many; the other two extents are anything from tiny to more than a block of a sum.
struct Extents {
  int64_t rows;
  int64_t a;
  int64_t b;
};

struct Model {
  std::vector<Shape> inputs;
  GraphFunction function;
};

Value sum(Value x, int axis) { return reduce(Reduction::sum, x, {axis}); }
Value along(Value x, Value like, int axis) { return unreduce(x, like.shape(), {axis}); }
Value matmul(Value a, Value b) { return contract(a, b, {}, {}, {1}, {0}); }

Value softmax(Value x, int axis) {
  const Value e = exp(x - along(reduce(Reduction::maximum, x, {axis}), x, axis));
  return e / along(sum(e, axis), x, axis);
}

Model softmaxes(Extents n) {
  return {{{n.rows, n.a}},
          [](const Values& x) { return Values{softmax(x[0], 1) * x[0], sum(softmax(x[0], 0) * x[0], 0)}; }};
}

Model perceptron(Extents n) {
  return {{{n.rows, n.a}, {n.a, n.b}, {n.b}, {n.b, n.a}}, [](const Values& x) {
            const Value product = matmul(x[0], x[1]);
            const Value error = matmul(tanh(product + along(x[2], product, 0)), x[3]) - x[0];
            return Values{sum(error * error, 1)};
          }};
}

Model mixture(Extents n) {
  const int64_t parts = std::min<int64_t>(n.b, 18);
  const int64_t d = std::min<int64_t>(n.a, 20);
  return {{{n.rows, d}, {parts, d}, {parts, d, d}}, [=](const Values& x) {
            const Shape all{parts, n.rows, d};
            const Value y =
                contract(broadcast(x[0], all, {1, 2}) - broadcast(x[1], all, {0, 2}), x[2], {0}, {0}, {2}, {2});
            return Values{sum(log(sum(exp(sum(y * y, 2) * -0.01), 0)), 0)};
          }};
}

Model nearest(Extents n) {
  const int64_t d = std::min<int64_t>(n.a, 17);
  return {{{n.rows, d}, {n.b, d}}, [=](const Values& x) {
            const Shape all{n.rows, n.b, d};
            const Value gaps = broadcast(x[0], all, {0, 2}) - broadcast(x[1], all, {1, 2});
            const Value gap = x[0] - gather(x[1], std::array{argmin(sum(gaps * gaps, 2), 1)}, 0);
            return Values{sum(gap * gap, 1), exp(gap)};
          }};
}

Model recurrence(Extents n) {
  const int64_t steps = std::min<int64_t>(n.b, 9);
  return {{{n.rows}, {steps}}, [=](const Values& x) {
            return scan(
                steps, {x[0]}, {x[0] * 0.5}, {x[1]},
                [](const Values& v) { return Values{v[1] * v[0] + broadcast(v[2], v[1].shape(), {}), sum(v[1], 0)}; },
                n.a % 2 == 0);
          }};
}

Model recurrent_cell(Extents n) {
  const int64_t rows = std::min<int64_t>(n.rows, 130);
  return {{{n.a, n.a}, {rows, n.a}, {3, rows, n.a}}, [](const Values& x) {
            return scan(3, {x[0]}, {x[1]}, {x[2]}, [](const Values& v) {
              const Value state = tanh(matmul(v[1], v[0]) + v[2]);
              return Values{state, state};
            });
          }};
}

/// A recurrence with a few rows, heads that never mix, two gates and a bias.
Model gated_heads(Extents n) {
  const int64_t heads = 1 + n.rows % 3;
  const int64_t rows = 1 + n.b % 17;
  const int64_t size = std::min<int64_t>(n.a, 40);
  const int64_t steps = 4 + n.b % 7;
  return {{{heads, size, 2, size}, {heads, 2, size}, {heads, rows, size}, {steps, heads, rows, 2, size}},
          [=](const Values& x) {
            const GraphFunction step = [](const Values& v) {
              const Value a = contract(v[2], v[0], {0}, {0}, {2}, {1}) + along(v[1], v[3], 1) + v[3];
              const auto gate = [&](int64_t i) { return reshape(slice_axis(a, 2, i, 1), v[2].shape()); };
              const Value state = sigmoid(gate(0)) * v[2] + tanh(gate(1));
              return Values{state, state};
            };
            return scan(steps, {x[0], x[1]}, {x[2]}, {x[3]}, step, n.a % 2 == 0);
          }};
}

/// A network on one batch after another, whose last layer is so narrow that the rows fill the lanes.
Model batches(Extents n) {
  return {{{n.a, n.b}, {n.b, 3}, {3, std::min<int64_t>(n.rows, 300), n.a}}, [](const Values& x) {
            return scan(3, {x[0], x[1]}, {sum(x[1], 0)}, {x[2]},
                        [](const Values& v) { return Values{v[2] + sum(matmul(tanh(matmul(v[3], v[0])), v[1]), 0)}; });
          }};
}

Model attention(Extents n) {
  const Shape shape{1 + n.rows % 4, n.a, 1 + n.rows % 3, std::min<int64_t>(n.b, 33)};
  return {{shape, shape, shape}, [](const Values& x) {
            const Value weights = softmax(contract(x[0], x[1], {0, 2}, {0, 2}, {3}, {3}), 3);
            return Values{transpose(contract(weights, x[2], {0, 1}, {0, 2}, {3}, {1}), {0, 2, 1, 3})};
          }};
}

Model small_vectors(Extents n) {
  return {{{n.rows, 3}, {n.rows, 3, 3}}, [=](const Values& x) {
            const Value turned = contract(x[1], x[0], {0}, {0}, {2}, {1});
            const Value scaled = turned * along(sin(sum(x[0] * x[0], 1)), turned, 1);
            const Value row = concatenate(std::array{scaled, slice_axis(x[0], 1, 2, 2, -1), turned}, 1);
            return Values{concatenate(std::array{reshape(row, {n.rows * 8}), sum(scaled, 1)}, 0), row * row};
          }};
}

Model products(Extents n) {
  // Rows a whole number of pages apart are the ones that get packed.
  const int64_t depth = n.rows >= 256 ? 1024 : n.rows;
  const int64_t columns = n.rows >= 256 ? 256 + n.b : n.b;
  return {{{n.a % 20 + 1, depth}, {depth, columns}, {depth}}, [](const Values& x) {
            return Values{matmul(x[0], x[1]), contract(x[1], x[2], {}, {}, {0}, {0}),
                          contract(x[0], x[2], {}, {}, {1}, {0}), contract(x[2], x[2], {}, {}, {0}, {0}),
                          transpose(x[1], {1, 0})};
          }};
}

Model stencil(Extents n) {
  return {{{n.rows % 200 + 3, n.a + 60}}, [](const Values& x) {
            const Value u = x[0];
            const auto inner = [&](int64_t i, int64_t j) {
              return slice(u, {i, j}, {1, 1}, {u.shape()[0] - 2, u.shape()[1] - 2});
            };
            const Value change = inner(0, 1) + inner(2, 1) + inner(1, 0) * inner(1, 2);
            return Values{u + pad(change, zeros(*u.builder, {u.dtype(), {}}), {1, 1}, {1, 1}, u.shape())};
          }};
}

/// Steps of a method whose stages each read their neighbours, along one axis or both.
Model marching(Extents n) {
  const Shape grid = n.a % 3 == 0   ? Shape{n.rows % 40 + 1, n.b + 64}
                     : n.a % 3 == 1 ? Shape{70, 66}
                                    : Shape{n.rows + 64};
  return {{grid, grid}, [=](const Values& x) {
            const GraphFunction step = [=](const Values& v) {
              Value stage = v[1];
              Value total = v[1];
              for (int64_t i = 0; i <= n.b % 4; ++i) {
                const int axis = static_cast<int>(i + 1) % stage.rank();
                const Value slope = v[0] * shifted(stage, axis, 1) - (n.b % 5 < 2 ? shifted(stage, axis, -2) : stage);
                stage = v[1] + slope * 0.25;
                total = total + slope * 0.125;
              }
              return Values{total, sum(stage, 0)};
            };
            return scan(2 + n.a % 4, {x[0]}, {x[1]}, {}, step, n.b % 2 == 0);
          }};
}

Model long_chain(Extents n) {
  return {{{n.rows, 7}}, [](const Values& x) {
            Value y = x[0];
            for (int i = 0; i < 16; ++i) y = tanh(y) + along(sum(y, 1), y, 1);
            return Values{y};
          }};
}

}  // namespace

RandomProgram distant_maps() {
  Random random(0);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs{random_tensor(random, {f32, {5000}}, false), random_tensor(random, {f32, {80, 80}}, false)};
  const GraphFunction alternate = [](const Values& x) {
    const Value first = tanh(x[0]);
    const Value square = matmul(x[1], x[1]);
    const Value second = tanh(first);
    const Value cube = matmul(square, x[1]);
    return Values{first, square, second, cube, tanh(second)};
  };
  return {trace(types_of(inputs), alternate), inputs};
}

RandomProgram large_product() {
  Random random(0);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs{random_tensor(random, {f32, {20, 1024}}, false),
                       random_tensor(random, {f32, {1024, 280}}, false)};
  const GraphFunction multiply = [](const Values& x) {
    return Values{matmul(x[0], x[1]), matmul(slice_axis(x[0], 0, 3, 1), x[1])};
  };
  return {trace(types_of(inputs), multiply), inputs};
}

RandomProgram random_model(uint64_t seed) {
  constexpr std::array kModels = {softmaxes,      perceptron,    mixture,  nearest, recurrence,
                                  recurrent_cell, small_vectors, products, stencil, marching,
                                  gated_heads,    attention,     batches};
  constexpr std::array<int64_t, 6> kRows = {17, 129, 256, 300, 1000, 2177};
  constexpr std::array<int64_t, 11> kExtents = {2, 3, 8, 10, 16, 17, 24, 33, 64, 129, 160};
  constexpr uint64_t kChainEvery = 49;
  Random random(seed);
  const Extents extents{one_of(random, kRows), one_of(random, kExtents), one_of(random, kExtents)};
  const Model model = seed % kChainEvery == 0 ? long_chain(extents) : kModels[seed % kModels.size()](extents);
  const DType real = one_in(random, 2) ? f32 : f64;
  const Tensors inputs = mapped(model.inputs, [&](const Shape& shape) {
    const Tensor input = random_tensor(random, {real, shape}, false);
    return one_in(random, 5) ? with_random_strides(random, input) : input;
  });
  const Graph graph = trace(types_of(inputs), model.function);
  return {seed % kChainEvery != 0 && one_in(random, 2) ? gradient(graph, Mask(inputs.size(), true)) : graph, inputs};
}

}  // namespace cotan::test
