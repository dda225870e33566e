// Trees, the transforms and their nesting, and scan.
#include <cmath>
#include <map>

#include "support/arrays.h"

namespace cotan::test {
namespace {

struct Layer {
  Array weight, bias;
};
COTAN_TREE(Layer, weight, bias)

Array cube(const Array& x) { return x * x * x; }

TEST(Trees, ListTheirLeavesInOrderAndTakeNewOnes) {
  const std::tuple tree(std::vector{Layer{1, 2}}, std::map<std::string, Array>{{"b", 4}, {"a", 3}}, Static{7},
                        std::optional<Array>(), std::pair(std::array<Array, 1>{5}, none));
  EXPECT_TRUE(identical(stack(leaves(tree, 6)), array({1, 2, 3, 4, 5, 6})));
  const auto doubled = tree_map([](const Array& a, const Array& b) { return a + b; }, tree, tree);
  EXPECT_EQ(std::get<0>(doubled)[0].bias.item(), 4);
  EXPECT_EQ(std::get<1>(doubled).at("b").item(), 8);
  EXPECT_EQ(std::get<2>(doubled).value, 7);
}

TEST(Grad, GivesATreeLikeTheChosenArguments) {
  const auto loss = [](const std::vector<Layer>& layers, const Array& x) {
    return sum(layers[0].weight * x + layers[0].bias);
  };
  const std::vector<Layer> layers{{array({1.0, 2.0}), array(0.5)}};
  const Array x = array({3.0, 4.0});
  const auto [value, gradient] = value_and_grad(loss)(layers, x);
  EXPECT_EQ(value.item(), 12);
  EXPECT_TRUE(identical(gradient[0].weight, x));
  EXPECT_EQ(gradient[0].bias.item(), 2);
  const auto [by_x, by_layers] = grad<1, 0>(loss)(layers, x);
  EXPECT_TRUE(identical(by_x, layers[0].weight));
  EXPECT_TRUE(identical(by_layers[0].weight, x));
}

TEST(Grad, PassesAuxiliaryResultsThrough) {
  const auto f = [](const Array& x) { return std::pair(cube(x), Layer{x > 0, x * 10}); };
  const auto [gradient, aux] = grad(f, has_aux)(2.0);
  EXPECT_EQ(gradient.item(), 12);
  EXPECT_TRUE(aux.weight.item<bool>());
  EXPECT_EQ(aux.bias.item(), 20);
  EXPECT_EQ(value_and_grad(f, has_aux)(2.0).first.first.item(), 8);
}

TEST(Grad, IsZeroForUnusedArgumentsAndBehindStopGradient) {
  EXPECT_TRUE(identical(grad([](const Array& /*x*/) { return 1.0; })(ones({2}, f32)), zeros({2}, f32)));
  EXPECT_EQ(grad([](const Array& x) { return x * stop_gradient(x); })(3.0).item(), 3);
}

TEST(JvpAndVjp, TakeOneArgumentOrATuple) {
  const auto f = [](const Array& a, const Array& b) { return Layer{a * b, a - b}; };
  const auto [value, tangent] = jvp(f, std::tuple(array(2.0F), array(5.0F)), std::tuple(1, 10));
  EXPECT_TRUE(identical(stack(leaves(value, tangent)), array({10, -3, 25, -9}, f32)));
  const auto [result, pullback] = vjp(f, std::tuple(2.0, 5.0));
  EXPECT_TRUE(identical(stack(leaves(pullback({1, 10}))), array({15.0, -8.0})));
  EXPECT_TRUE(identical(stack(leaves(pullback({1, 0}))), array({5.0, 2.0})));
  EXPECT_EQ(vjp(cube, 2.0).second(1).item(), 12);
}

TEST(Jacobians, HaveOutputAxesThenInputAxesInBothModes) {
  const Array a = counting({2, 3}, f64);
  const auto linear = [&](const Array& x) { return matmul(a, x); };
  const Array expected = a[{slice(), newaxis, slice(), newaxis}] * eye(4)[{slice(), newaxis}];
  expect_everywhere([&](const Arrays& in) { return jacfwd(linear)(in[0]); }, {ones({3, 4})}, expected);
  expect_everywhere([&](const Arrays& in) { return jacrev(linear)(in[0]); }, {ones({3, 4})}, expected);
}

TEST(Jacobians, OfTreesFollowWhicheverSideIsATree) {
  const Layer by_output = jacrev([](const Array& x) { return Layer{x * 2, cube(x)}; })(2.0);
  EXPECT_TRUE(identical(stack(leaves(by_output)), array({2.0, 12.0})));
  const std::vector<Layer> blocks = hessian([](const Layer& p) { return cube(p.weight) * p.bias; })(Layer{2.0, 5.0});
  EXPECT_TRUE(identical(stack(leaves(blocks)), array({60.0, 12.0, 12.0, 0.0})));
}

TEST(Vmap, MapsEachArgumentAlongItsOwnAxis) {
  const Array a = counting({2, 3});
  const Array b = counting({3, 4});
  const auto inner = [](const Array& row, const Array& column) { return dot(row, column); };
  EXPECT_TRUE(identical(vmap(vmap(inner, {0, none}), {none, -1}, 1)(a, b), matmul(a, b)));
  const auto [varying, shared, repeated] =
      vmap([&](const Array& row) { return std::tuple(row, b, b[0]); }, 0, {1, none, -1})(a);
  EXPECT_TRUE(identical(varying, transpose(a)));
  EXPECT_TRUE(identical(shared, b));
  EXPECT_TRUE(identical(repeated, stack({b[0], b[0]}, 1)));
  EXPECT_EQ(vmap(cube)(zeros({0, 3})).shape(), (Shape{0, 3}));
}

TEST(Nesting, AnInnerDerivativeDoesNotConfuseItsVariableWithACapturedOne) {
  const auto outer = [](const Array& x) { return x * grad([&](const Array& y) { return x + y; })(1.0); };
  EXPECT_EQ(grad(outer)(1.0).item(), 1);
  const auto three_deep = [](const Array& x) {
    return jit([&](const Array& y) { return grad([&](const Array& z) { return cube(x) * y * z; })(y); })(x);
  };
  EXPECT_EQ(grad(three_deep)(2.0).item(), 32);
}

TEST(Nesting, EveryOrderOfThreeTransformsGivesTheRightDerivative) {
  using Unary = std::function<Array(const Array&)>;
  // Each with the number of times that it differentiates an elementwise function.
  const std::vector<std::pair<std::function<Unary(const Unary&)>, int>> transforms{
      {[](const Unary& f) -> Unary { return grad([f](const Array& x) { return sum(f(x)); }); }, 1},
      {[](const Unary& f) -> Unary { return [f](const Array& x) { return jvp(f, x, ones_like(x)).second; }; }, 1},
      {[](const Unary& f) -> Unary { return vmap(f); }, 0},
      {[](const Unary& f) -> Unary { return jit(f); }, 0},
      {[](const Unary& f) -> Unary {
         const auto step = [f](auto /*carry*/, const Array& x) { return std::pair(none, f(x)); };
         return [step](const Array& x) { return scan(step, none, x).second; };
       },
       0},
  };
  const Array x = random_array({2, 3, 2}, 5);
  const Arrays derivatives{sin(2 * x), 2 * cos(2 * x), -4 * sin(2 * x), -8 * cos(2 * x)};
  for (std::size_t choice = 0; choice < 125; ++choice) {
    Unary f = [](const Array& y) { return sin(2 * y); };
    int order = 0;
    for (const std::size_t i : {choice % 5, choice / 5 % 5, choice / 25}) {
      f = transforms[i].first(f);
      order += transforms[i].second;
    }
    EXPECT_TRUE(close(f(x), derivatives[order], 1e-14)) << "choice " << choice;
  }
}

TEST(Scan, CarriesTreesCapturesValuesAndLinesUpReversedOutputs) {
  const auto digits = [](const Array& base, const Array& v) {
    const auto step = [&](const Layer& carry, const Array& digit) {
      const Array next = base * carry.weight + digit;
      return std::pair(Layer{next, carry.bias + 1}, next);
    };
    const auto [last, outputs] = scan(step, Layer{0, 0}, v, {.reverse = true});
    EXPECT_EQ(last.bias.dtype(), i32);
    return outputs;
  };
  const Arrays inputs{array(10.0F), array({1, 2, 3}, f32)};
  expect_everywhere([&](const Arrays& in) { return digits(in[0], in[1]); }, inputs, array({321, 32, 3}, f32));
  const auto total = [&](const Arrays& in) { return sum(digits(in[0], in[1])); };
  expect_everywhere([&](const Arrays& in) { return grad(total)(in)[1]; }, inputs, array({1, 11, 111}, f32));
  expect_everywhere([&](const Arrays& in) { return grad(total)(in)[0]; }, inputs, array(65.0F));
}

TEST(Scan, RunsAGivenNumberOfStepsAndIsNotUnrolled) {
  const auto doubling = [](std::int64_t steps) {
    return [steps](const Array& x) {
      return scan([](const Array& c, auto /*x*/) { return std::pair(c * 2, none); }, x, none, {.length = steps}).first;
    };
  };
  EXPECT_EQ(grad(doubling(10))(3.0).item(), 1024);
  EXPECT_EQ(grad(doubling(0))(3.0).item(), 1);
  EXPECT_EQ(to_string(trace(grad(doubling(100)), 1.0)).size(), to_string(trace(grad(doubling(999)), 1.0)).size());
}

TEST(CheckGrad, FindsAWrongDerivativeOfEitherOrder) {
  EXPECT_EQ(error_of([] { check_grad(cube, array({1.0, 2.0})); }), "");
  EXPECT_EQ(error_of([] { check_grad([](const Array& x) { return sum(log(x)); }, array({1e-3})); }), "");
  EXPECT_EQ(error_of([] { check_grad([](const Array& x) { return sum(x * x); }, array({1e7, 1.0})); }), "");
  EXPECT_NE(error_of([] {
              check_grad([](const Array& x) { return x * stop_gradient(x); }, 2.0);
            }).find("the jvp of result 0"),
            std::string::npos);
  // The first derivative of this is right, and the second is 0 instead of 2.
  const auto tangent_line = [](const Array& x) {
    const Array at = stop_gradient(x);
    return at * at + 2 * at * (x - at);
  };
  EXPECT_EQ(error_of([&] { check_grad(tangent_line, 2.0, {.order = 1}); }), "");
  EXPECT_NE(error_of([&] { check_grad(tangent_line, 2.0); }).find("the jvp of the jvp"), std::string::npos);
}

}  // namespace
}  // namespace cotan::test
