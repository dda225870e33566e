// Sparse Jacobians and Hessians through the public API, against dense ones.
#include <gmock/gmock.h>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Function = std::function<Array(const Array&)>;

constexpr int kN = 12;

Array head(const Array& x) { return x[slice(none, -1)]; }
Array tail(const Array& x) { return x[slice(1, none)]; }
Array first_to_all(const Array& x) { return x * x[0]; }

void expect_matches(const SparseMatrix& matrix, const Array& dense) {
  const Array expected = reshape(dense, {matrix.rows(), matrix.columns()});
  EXPECT_TRUE(all(abs(matrix.to_dense() - expected) <= 1e-9 * (1 + abs(expected)))) << matrix << '\n' << expected;
}

struct Case {
  const char* name;
  Function f;  ///< Of an f64[kN].
  int nonzeros;
  int passes;
};

/// Also checks the Hessian of the sum of its sines.
void expect_case(const Case& one) {
  SCOPED_TRACE(one.name);
  const Function energy = [&](const Array& x) { return sum(sin(one.f(x))); };
  const auto jacobian_at = sparse_jacobian(one.f);
  const auto hessian_at = sparse_hessian(energy, {.backend = "interpreter"});
  for (const unsigned seed : {1, 2}) {
    const Array x = random_array({kN}, seed);
    const auto [y, jacobian] = jacobian_at(x);
    EXPECT_TRUE(identical(y, one.f(x)));
    expect_matches(jacobian, jacfwd(one.f)(x));
    EXPECT_EQ(jacobian.nonzeros(), one.nonzeros);
    EXPECT_EQ(jacobian.passes(), one.passes);

    const auto [value, gradient, second] = hessian_at(x);
    EXPECT_TRUE(identical(value, energy(x)));
    EXPECT_TRUE(identical(gradient, grad(energy)(x)));
    expect_matches(second, hessian(energy)(x));
    EXPECT_TRUE(identical(second.to_dense(), transpose(second.to_dense())));
  }
}

TEST(SparseJacobian, FollowsArrayOps) {
  const Array band = eye(kN) - 2 * eye(kN, kN, 1);
  const std::vector<Case> cases{
      {"differences", [](const Array& x) { return exp(tail(x)) / (2 + head(x)); }, 22, 2},
      {"a dense row", [](const Array& x) { return logsumexp(x); }, 12, 1},
      {"a dense column", first_to_all, 23, 2},
      {"arrowhead", [](const Array& x) { return concatenate({sum(x * x, 0, keepdims), tail(first_to_all(x))}); }, 34,
       3},
      {"rows", [](const Array& x) { return softmax(reshape(x, {4, 3})); }, 36, 3},
      {"views", [](const Array& x) { return pad(transpose(reshape(flip(x), {3, 4})), {{1, 0}}, x[0]); }, 20, 1},
      {"a constant matrix", [&](const Array& x) { return matmul(band, x * x); }, 23, 2},
      {"a constant mask", [&](const Array& x) { return matmul(band * outer(x, x), x); }, 23, 2},
      {"a batch of products", [](const Array& x) { return matmul(reshape(x, {3, 2, 2}), reshape(x, {3, 2, 2})); }, 36,
       4},
      {"a constant where", [](const Array& x) { return where(arange(kN) < 4, x, x[0] * x[1]); }, 20, 2},
      {"a where on data", [](const Array& x) { return where(x > 0, x, roll(x, 1)); }, 24, 2},
      {"maximum", [](const Array& x) { return maximum(head(x), tail(x)); }, 22, 2},
      {"stop_gradient", [](const Array& x) { return x * stop_gradient(sum(x)) + floor(flip(x)); }, 12, 1},
      {"scatter", [](const Array& x) { return scatter_add(zeros({4}), arange(kN) % 3, x * x); }, 12, 1},
      {"an index from data",
       [](const Array& x) { return vmap([](const Array& row) { return row[argmax(row)]; })(reshape(x, {4, 3})); }, 12,
       1},
      {"a start from data", [](const Array& x) { return dynamic_update_slice(x, x[slice(0, 2)], {argmin(x)}); }, 34, 3},
      {"complex parts", [](const Array& x) { return abs(exp(complex(head(x), tail(x))) + 1); }, 22, 2},
      {"transforms of rows", [](const Array& x) { return square(abs(fft(reshape(x, {4, 3})))); }, 36, 3},
      {"a constant", [](const Array& /*x*/) { return ones({3}); }, 0, 0},
      {"nothing", [](const Array& x) { return x[slice(0, 0)]; }, 0, 0},
  };
  for (const Case& one : cases) expect_case(one);
}

TEST(SparseJacobian, FollowsLoopsBranchesAndCustomRules) {
  const auto diffuse = [](const Array& /*i*/, const Array& u) { return u + 0.1 * sin(pad(head(u), {{1, 0}})); };
  const auto running = [](const Array& total, const Array& x) { return std::pair(total * x, total * x); };
  const auto swap_pairs = [](const Array& x) { return ravel(flip(reshape(x, {-1, 2}), 1)); };
  const auto until_large = [&](const Array& x) {
    return while_loop([](const Array& y) { return sum(y * y) < 30; },
                      [&](const Array& y) { return 1.5 * y + 0.1 * sin(swap_pairs(y)); }, x);
  };
  const auto by_element = [](const Array& x, const Array& end) {
    const auto step = [&](const Array& i, const Array& y) {
      return dynamic_update_slice(y, reshape(x[i] * x[i + 1], {1}), {i});
    };
    return for_loop(0, end, step, zeros({kN}));
  };
  const Function skewed = custom_jvp([](const Array& x) { return x + 0 * sum(x); },
                                     [](const Array& /*x*/, const Array& /*y*/, const Array& dx) { return dx; });
  const Function rolled =
      custom_vjp([](const Array& x) { return roll(x, 1); },
                 [](const Array& /*x*/, const Array& /*y*/, const Array& dy) { return roll(dy, -1); });
  const std::vector<Case> cases{
      {"time steps", [&](const Array& x) { return for_loop(0, 3, diffuse, x); }, 42, 4},
      {"many time steps",
       [&](const Array& x) {
         return for_loop(0, 300, [&](const Array& i, const Array& u) { return u + 1e-5 * i * sin(swap_pairs(u)); }, x);
       },
       24, 2},
      {"a reversed scan", [&](const Array& x) { return scan(running, 1.0, x, {.reverse = true}).second; }, 78, 12},
      {"elements", [&](const Array& x) { return by_element(x, kN - 1); }, 22, 2},
      {"a symbolic bound", [&](const Array& x) { return by_element(x, sum(ones({5}, i64))); }, 10, 2},
      {"while", until_large, 24, 2},
      {"cond", [](const Array& x) { return cond(x[0] > x[1], [&] { return x * x; }, [&] { return flip(x); }); }, 24, 2},
      {"checkpoint", checkpoint([](const Array& x) { return first_to_all(x); }), 23, 2},
      {"custom_jvp", skewed, 12, 1},
      {"custom_vjp", [&](const Array& x) { return x * rolled(x); }, 24, 2},
      {"fixed_point",
       [&](const Array& x) {
         return fixed_point([&](const Array& y) { return x + 0.1 * cos(swap_pairs(y)); }, zeros({kN}));
       },
       24, 2},
  };
  for (const Case& one : cases) expect_case(one);
}

TEST(SparseJacobian, NumbersTheLeavesOfTreesInOrder) {
  const auto f = [](const std::pair<Array, Array>& p, const Array& scale, const Array& z) {
    return Arrays{scale * p.second * z, p.first};
  };
  const auto at = sparse_jacobian<2, 0>(f);
  const std::pair p(array({1.0F, 2.0F}), array(3.0F));
  EXPECT_TRUE(identical(at(p, 0.0, array(5.0F)).second.values(), array({0.0F, 0.0F, 1.0F, 1.0F})));
  const auto [y, jacobian] = at(p, 2.0, array(5.0F));
  EXPECT_EQ(y[0].item(), 30);
  EXPECT_THAT(jacobian.row_offsets(), ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(jacobian.column_indices(), ElementsAre(0, 3, 1, 2));
  EXPECT_EQ(jacobian.column_indices().data(), at(p, 1.0, array(5.0F)).second.column_indices().data());
  EXPECT_EQ(to_string(jacobian),
            "sparse f32[3,4] with 4 nonzeros from 1 pass\n  row 0: [0] 6 [3] 10\n  row 1: [1] 1\n  row 2: [2] 1");
  EXPECT_EQ(at(p, 2.0, array(5.0)).second.values().dtype(), f64);
}

TEST(SparseJacobian, RemembersOnlyTheIntegersThatThePatternReliesOn) {
  const auto at = sparse_jacobian([](const Array& x, const Array& index, const Array& weights, const Array& which) {
    return square(x[index] - which) * weights[which];
  });
  const Array x = array({1.0, 2.0, 3.0});
  const Array weights = array({0.0, 10.0});
  std::vector<int> index{2, 0};
  EXPECT_THAT(at(x, view(index.data(), {2}), weights, array({0, 1})).second.column_indices(), ElementsAre(2, 0));
  EXPECT_TRUE(identical(at(x, array({2, 0}), weights, array({1, 0})).second.values(), array({40.0, 0.0})));
  index[1] = 1;
  EXPECT_THAT(error_of([&] { at(x, view(index.data(), {2}), weights, array({0, 1})); }),
              AllOf(HasSubstr("api_test.cpp"), HasSubstr("sparse_jacobian: "), HasSubstr("i32[2] that is leaf 1"),
                    HasSubstr("element 1 was 0, and is now 1")));
}

TEST(SparseJacobian, NestsInOtherTransforms) {
  const Array index = array({3, 0, 3});
  const auto cubes = sparse_jacobian([](const Array& x, const Array& i) { return pow(x[i], 3); });
  const auto matrix = [&](const Array& x) { return cubes(x, index).second; };
  const Array x = array({1.0, 2.0, 3.0, 4.0});
  EXPECT_TRUE(identical(jit(matrix)(x).to_dense(), matrix(x).to_dense()));
  EXPECT_TRUE(identical(vmap(matrix)(stack({-x, 2 * x})).to_dense()[1], 4 * matrix(x).to_dense()));
  EXPECT_TRUE(
      identical(grad([&](const Array& y) { return sum(matrix(y).values()); })(x), array({6.0, 0.0, 0.0, 48.0})));
  const auto captured = [&](const Array& a) {
    return sparse_jacobian([&](const Array& y) { return a * y; })(x).second;
  };
  EXPECT_TRUE(identical(jit(captured)(-x).values(), -x));
  EXPECT_THAT(error_of([&] { jit(cubes)(x, index); }), HasSubstr("depends on a symbolic i32[3]"));

  const auto densify = jit([](const SparseMatrix& m) { return m.to_dense(); });
  EXPECT_TRUE(identical(densify(matrix(x)), matrix(x).to_dense()));
  const SparseMatrix other = sparse_jacobian([](const Array& y) { return head(y); })(x).second;
  EXPECT_TRUE(identical(densify(other), eye(3, 4)));
}

TEST(SparseJacobian, RefusesWhatItCannotHold) {
  const auto error = [](const Function& f, const Array& x) { return error_of([&] { sparse_jacobian(f)(x); }); };
  EXPECT_THAT(error(head, ones({3}, c64)), HasSubstr("the variable c64[3] is complex"));
  EXPECT_THAT(error([](const Array& x) { return complex(x, x); }, ones({3})),
              HasSubstr("the result c128[3] is complex"));
  EXPECT_THAT(error(head, arange(3)), HasSubstr("the variable i64[3] is not a float"));
  EXPECT_THAT(error([](const Array& x) { return x > 0; }, ones({3})), HasSubstr("the result bool[3] is not a float"));
  EXPECT_THAT(error([](const Array& x) { return x - mean(x); }, ones({50000})),
              HasSubstr("has 2500000000 nonzeros, but its 32-bit indices"));
  EXPECT_THAT(error([](const Array& x) { return outer(x, x); }, ones({50000})), HasSubstr("2500000000 rows"));
  EXPECT_THAT(error_of([] { sparse_hessian(head)(ones({3})); }),
              AllOf(HasSubstr("sparse_hessian"), HasSubstr("float scalar, not f64[2]")));
}

TEST(SparseHessian, UsesItsSymmetry) {
  const auto hub = [](const Array& x) { return sum(square(square(tail(x)) - x[0])); };
  const Array x = random_array({2000}, 1);
  const SparseMatrix matrix = std::get<2>(sparse_hessian(hub)(x));
  EXPECT_EQ(matrix.nonzeros(), 3 * 2000 - 2);
  EXPECT_EQ(matrix.passes(), 2);
  EXPECT_TRUE(close(matrix.values()[slice(1, 2000)], -4 * tail(x), 1e-12));
}

}  // namespace
}  // namespace cotan::test
