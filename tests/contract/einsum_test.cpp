// einsum, ncon, their orders and their types. tests/python/test_einsum.py compares them with NumPy and opt_einsum.
#include <complex>

#include "support/refusals.h"

namespace cotan::test {
namespace {

using testing::EndsWith;
using namespace std::complex_literals;

ListFunction einsum_of(const Subscripts& subscripts, const EinsumOptions& options = {}) {
  return [=](const Arrays& operands) { return einsum(subscripts, operands, options); };
}

Array random_complex(const Shape& shape, unsigned seed) {
  return complex(random_array(shape, seed), random_array(shape, seed + 100));
}

TEST(Einsum, TakesADiagonalThatIsNotInTheLastAxes) {
  expect_everywhere(einsum_of("aab->ab"), {counting({2, 2, 3})}, array({{0, 1, 2}, {9, 10, 11}}));
}

TEST(Einsum, CopiesNoOperandForItsDiagonals) {
  const Arrays operands{transpose(counting({20, 30, 20, 30}))};
  const Executable code = compile(trace(einsum_of("abab->ab"), operands));
  EXPECT_EQ(code.arena_bytes(), 0);
  EXPECT_TRUE(identical(code(operands)[0], expand_dims(arange(30, i32), 1) * 601 + arange(20, i32) * 18'030));
}

TEST(Einsum, ConjugatesAndConvertsOnlyTheDiagonal) {
  const auto f = [](const Array& z) { return einsum("aab->ab", conj(astype(z, c128))); };
  const Array z = astype(random_complex({40, 40, 30}, 1), c64);
  const Executable code = compile(trace(f, z));
  EXPECT_EQ(code.arena_bytes(), 0);
  EXPECT_TRUE(identical(code(z)[0], f(z)));
}

TEST(Einsum, MultipliesRealByComplexAsOneContractionOfBothParts) {
  const Array x = random_array({19, 130, 2}, 1);
  const Array z = random_complex({2, 130, 21}, 2);
  for (const bool real_first : {true, false}) {
    const auto f = [&](const Array& a, const Array& b) {
      return real_first ? einsum("ikb,bkj->jbi", a, b) : einsum("bkj,ikb->jbi", b, a);
    };
    const Executable code = compile(trace(f, x, z));
    EXPECT_THAT(code.plan(), testing::StartsWith("kernel 0: 1 contraction;"));
    EXPECT_TRUE(identical(code(x, z)[0], complex(f(x, real(z)), f(x, imag(z)))));
  }
}

TEST(Einsum, BroadcastsAnAxisOfExtentOneEvenIfItIsSummed) {
  expect_everywhere(einsum_of("ik,kj->ij"), {array({{2.}, {3.}}), array({{1., 2.}, {3., 4.}, {5., 6.}})},
                    array({{18., 24.}, {27., 36.}}));
}

TEST(Einsum, WritesZerosForAnEmptySum) {
  const Arrays operands{zeros({2, 0}), zeros({0, 3})};
  for (const char* backend : {"interpreter", "cpu"}) {
    const Arrays outputs{full({2, 3}, double{kNan})};
    compile(trace(einsum_of("ik,kj->ij"), operands), {.backend = backend}).run(operands, outputs);
    EXPECT_TRUE(identical(outputs[0], zeros({2, 3})));
  }
}

TEST(Einsum, TakesIntegersAndNamesAsLabels) {
  const Array a = random_array({2, 3}, 1);
  const Array b = random_array({3, 4}, 2);
  const Array product = matmul(a, b);
  EXPECT_TRUE(identical(einsum("[left, bond],[bond]r -> [left]r", a, b), product));
  EXPECT_TRUE(identical(einsum("αβ,βγ", a, b), product));
  EXPECT_TRUE(identical(einsum({{{0, 700}, {700, "out"}}, {"out", 0}}, a, b), transpose(product)));
  EXPECT_TRUE(identical(einsum(Subscripts({{10, 'k'}, {"k", 9}}, none), a, b), transpose(product)));
  EXPECT_TRUE(identical(einsum(Subscripts({{ellipsis, 1}, {1, 2}}, {ellipsis, 2}), a, b), product));
  EXPECT_TRUE(identical(einsum(Subscripts({{0, 1}}, {}), a), sum(a)));
}

TEST(Einsum, SumsInTheOrderInWhichTheLabelsAreFirstNamed) {
  const Array a = astype(random_array({30, 20, 3}, 1), f32);
  const Array b = astype(random_array({20, 4, 30}, 2), f32);
  EXPECT_TRUE(identical(einsum("zyi,yjz->ji", a, b), transpose(tensordot(a, b, {0, 1}, {2, 0}))));
  EXPECT_FALSE(identical(einsum("zyi,yjz->ij", a, b), tensordot(a, b, {1, 0}, {0, 2})));
}

TEST(Einsum, TakesCppScalarsAsWeakOperands) {
  EXPECT_TRUE(identical(einsum(",i,", 0.5, array({2.F, 4.F}), 3), array({3.F, 6.F})));
}

TEST(Einsum, HasDerivativesThroughDiagonalsSumsAndHyperedges) {
  const Arrays operands{random_complex({3, 2, 3}, 1), random_array({2, 4, 2}, 2), random_complex({2, 1}, 3)};
  check_grad(einsum_of("aba,bcx,bc->ca"), operands);
}

TEST(Einsum, MapsOverABatch) {
  const auto chain = [](const Array& a, const Array& b) { return einsum("ii,ij,kj->k", a, b, b); };
  const Array a = random_array({5, 3, 3}, 1);
  const Array b = random_array({3, 4}, 2);
  const Array all = jit(vmap(chain, {0, none}))(a, b);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(identical(all[i], chain(a[i], b)));
}

TEST(Einsum, PointsAtTheMistake) {
  const Array x = zeros({2, 3});
  EXPECT_REFUSED(einsum("ab,bc", x, x), "einsum: label b has extent 3 in operand 0 of shape [2,3], but 2 in operand 1");
  EXPECT_REFUSED(einsum("ab", x, x), "einsum: the subscripts are for 1 operand, but got 2");
  EXPECT_REFUSED(einsum("", Arrays{}), "einsum: the subscripts are for 1 operand, but got 0");
  EXPECT_REFUSED(einsum("abc", x), "einsum: operand 0 of shape [2,3] has 2 axes, but 3 labels");
  EXPECT_REFUSED(einsum("aa", x), "einsum: operand 0 of shape [2,3] has no diagonal along a: 2 != 3");
  EXPECT_REFUSED(einsum("a...->a", x), "einsum: the output needs an ellipsis");
  EXPECT_REFUSED(einsum("...,...", x, zeros({2})), "einsum: an axis of the ellipsis has extent 3");
  EXPECT_REFUSED(einsum("ab", Array()), "einsum: the array is default-constructed");
  EXPECT_REFUSED(einsum("ab,ab", x > 0, x > 0), "einsum: not defined on bool[2,3], bool[2,3]");
  EXPECT_REFUSED(Subscripts({{"a b"}}, none), "einsum: \"a b\" is no label");
  const std::pair<std::string, int> marked[] = {{"ab->c", 4},   {"ab->aa", 5}, {"a1", 1},   {"a..b", 1},
                                                {"ab-a", 2},    {"[a,b", 4},   {"[a,]", 3}, {"...a...", 4},
                                                {"ab->a,b", 5}, {"αβ->γ", 4}};
  for (const auto& [text, column] : marked) {
    const std::string message = error_of([&, &text = text] { einsum(text, x); });
    EXPECT_THAT(message, EndsWith("\n  " + text + "\n  " + std::string(column, ' ') + "^"));
  }
}

TEST(Order, OfAMatrixChainIsTheTextbookOptimum) {
  const std::vector<Shape> shapes{{30, 35}, {35, 15}, {15, 5}, {5, 10}, {10, 20}, {20, 25}};
  const ContractionOrder order = einsum_path("ab,bc,cd,de,ef,fg", shapes);
  EXPECT_EQ(order.flops, 2 * (35 * 15 * 5 + 30 * 35 * 5 + 5 * 10 * 20 + 5 * 20 * 25 + 30 * 5 * 25));
  EXPECT_TRUE(order.optimal);
  EXPECT_EQ(einsum_path("ab,bc,cd,de,ef,fg", shapes, {.path = order.path}).flops, order.flops);
  EXPECT_EQ(einsum_path("zy,yx,xw,wv,vu,ut->zt", shapes).path, order.path);
}

TEST(Order, BeginsWithAnOuterProductIfThatIsCheapest) {
  EXPECT_EQ(einsum_path("a,b,abc", {{2}, {2}, {2, 2, 100}}).flops, 4 + 2 * 400);
}

/// A square lattice whose bonds all have one extent.
ContractionOrder order_of_lattice(int side, std::int64_t bond, const EinsumOptions& options = {}) {
  std::vector<Labels> labels(side * side);
  int next = 0;
  const auto link = [&](int a, int b) {
    labels[a].emplace_back(next);
    labels[b].emplace_back(next++);
  };
  for (int i = 0; i < side * side; ++i) {
    if ((i + 1) % side != 0) link(i, i + 1);
    if (i + side < side * side) link(i, i + side);
  }
  std::vector<Shape> shapes;
  for (const Labels& own : labels) shapes.emplace_back(own.size(), bond);
  return einsum_path({labels, none}, shapes, options);
}

TEST(Order, OfALatticeIsNoWorseThanASweepByRows) {
  // A sweep holds at most 11 bonds, and each step meets at most 12.
  const ContractionOrder order = order_of_lattice(10, 3);
  EXPECT_LE(order.flops, 100 * 2 * std::pow(3, 12));
  EXPECT_FALSE(order.optimal);
  EXPECT_LE(order_of_lattice(10, 3, {.memory_limit = 177'147}).largest_intermediate, 177'147);
}

TEST(Order, IsFoundEvenIfItsCostOverflows) {
  const ContractionOrder order = order_of_lattice(17, std::int64_t{1} << 62);
  EXPECT_EQ(order.path.size(), 17 * 17 - 1);
  EXPECT_EQ(order.flops, kInf);
}

TEST(Order, RefusesABadPath) {
  const Arrays three(3, zeros({2, 2}));
  EXPECT_REFUSED(einsum("ab,bc,cd", three, {.path = {{0, 1}}}), "einsum: a path for 3 operands has 2 steps, not 1");
  EXPECT_REFUSED(einsum("ab,bc,cd", three, {{{0, 1}, {0, 2}}}), "einsum: step 1 of the path is (0, 2)");
  EXPECT_REFUSED(einsum("ab,bc,cd", three, {{{0, 2}, {0, 1}}, 4}), "einsum: the given order has an intermediate of 16");
}

TEST(Ncon, FollowsTheUsualConventions) {
  const Arrays tensors{random_complex({2, 3, 5, 5}, 1), random_complex({3, 4}, 2), random_array({6}, 3)};
  const std::vector<std::vector<int>> labels{{-2, 1, 2, 2}, {1, -1}, {-3}};
  const Array plain = einsum("biqq,ia,c->abc", tensors);
  EXPECT_TRUE(identical(ncon(tensors, labels), plain));
  EXPECT_TRUE(identical(ncon(tensors, labels, {.output = {-3, -1, -2}}), transpose(plain, {2, 0, 1})));
  EXPECT_TRUE(identical(ncon(tensors, labels, {.conjugate = {false, true, true}}),
                        einsum("biqq,ia,c->abc", tensors[0], conj(tensors[1]), tensors[2])));
  EXPECT_TRUE(close(ncon(tensors, labels, {.order = {2, 1}}), plain, 1e-10));
}

TEST(Ncon, SumsTheLabelsInAGivenOrder) {
  const Arrays chain{random_array({2, 3}, 1), random_array({3, 4}, 2), random_array({4, 5}, 3)};
  const std::vector<std::vector<int>> labels{{-1, 1}, {1, 2}, {2, -2}};
  EXPECT_TRUE(identical(ncon(chain, labels, {.order = {2, 1}}), matmul(chain[0], matmul(chain[1], chain[2]))));
  EXPECT_EQ(ncon_path(chain, labels, {.order = {2, 1}}).path, (ContractionPath{{1, 2}, {0, 1}}));
}

TEST(Ncon, RefusesLabelsThatBreakTheConventions) {
  const Arrays two{zeros({2, 1}), zeros({3, 4})};
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {2, -2}}), "ncon: label 1 must appear twice, but is on tensors [0]");
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {1, -1}}), "ncon: label -1 must appear once, but is on tensors [0,1]");
  EXPECT_REFUSED(ncon(two, {{-1, 0}, {0, -2}}), "ncon: tensor 0 has label 0");
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {1, -2}}), "ncon: label 1 has extent 1 in operand 0");
  EXPECT_REFUSED(ncon(two, {{-1, -2}}), "ncon: got 2 tensors, but labels for 1");
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {1, -2}}, {.order = {2}}), "ncon: the order [2] is not a permutation");
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {1, -2}}, {.output = {-1}}), "ncon: the output [-1] is not a permutation");
  EXPECT_REFUSED(ncon(two, {{-1, 1}, {1, -2}}, {{true}}), "ncon: got 2 tensors, but conjugation flags for 1");
}

TEST(MixedPrecision, NarrowOperandsGiveWideResults) {
  const auto product = [](ProductTypes types) { return [=](const Arrays& x) { return matmul(x[0], x[1], types); }; };
  for (const DType half : {f16, bf16}) {
    const Arrays halves{ones({2, 20, 2049}, half), ones({2049, 3}, half)};
    expect_everywhere(product({.result = f32}), halves, full({2, 20, 3}, 2049.F));
    expect_everywhere(product({.accumulator = f32}), halves, full({2, 20, 3}, 2048, half));
  }
  const Arrays bytes{full({20, 300}, -128, i8), full({300, 17}, 127, i8)};
  expect_everywhere(product({.accumulator = i32}), bytes, full({20, 17}, -128 * 127 * 300));
  expect_everywhere(product({.result = i32}), bytes, full({20, 17}, -128 * 127 * 300));
  expect_everywhere(product({}), bytes, zeros({20, 17}, i8));
}

TEST(MixedPrecision, AWideAccumulatorKeepsWhatCancels) {
  const Array x = array({1e8F, 1.F, -1e8F});
  EXPECT_TRUE(identical(tensordot(x, ones_like(x), 1), array(0.F)));
  EXPECT_TRUE(identical(tensordot(x, ones_like(x), 1, {.accumulator = f64}), array(1.F)));
  EXPECT_TRUE(identical(einsum("i->", {x}, {.accumulator = f64}), array(1.F)));
  for (const Array& other : {ones_like(x), ones({3}, c64)}) {
    expect_everywhere(einsum_of("i,i", {.accumulator = c128}), {x * 1i, other}, array(1if));
  }
}

TEST(MixedPrecision, IntermediatesAreAsWideAsTheResultNeeds) {
  const Arrays chain{ones({1, 257}, bf16), ones({257, 1}, bf16), ones({1, 1}, bf16)};
  const ContractionPath path{{0, 1}, {0, 1}};
  expect_everywhere(einsum_of("ab,bc,cd", {.path = path, .result = f32}), chain, full({1, 1}, 257.F));
  const Arrays bytes(3, full({2, 2}, 100, i8));
  EXPECT_TRUE(identical(ncon(bytes, {{1, 2}, {2, 3}, {3, 1}}, {.accumulator = i32}), array(8'000'000)));
}

TEST(MixedPrecision, GradientsHaveTheOperandsTypes) {
  for (const auto& [narrow, wide] : {std::pair(bf16, f32), {f16, f32}, {f32, f64}, {c64, c128}}) {
    const ProductTypes types{.result = wide};
    const auto total = [&](const Array& a, const Array& b) { return real(sum(matmul(a, b, types))); };
    const auto [da, db] = jit(grad<0, 1>(total))(astype(counting({2, 3}), narrow), ones({3, 4}, narrow));
    EXPECT_TRUE(close(da, full({2, 3}, 4, narrow)));
    EXPECT_TRUE(close(db, astype(broadcast_to(array({{3}, {5}, {7}}), {3, 4}), narrow)));
  }
}

TEST(MixedPrecision, RefusesTypesThatCannotServe) {
  const Array x = zeros({2, 2}, bf16);
  const Array n = zeros({2, 2}, i8);
  EXPECT_REFUSED(matmul(x, x, {.accumulator = bf16}), "matmul: cannot sum bf16[2,2], bf16[2,2] in bf16");
  EXPECT_REFUSED(matmul(n, n, {.result = f32}), "matmul: the result for i8[2,2], i8[2,2] must be an integer type");
  EXPECT_REFUSED(matmul(n, n, {.accumulator = u32}), "matmul: the accumulator u32 cannot hold the values of i8[2,2]");
  EXPECT_REFUSED(einsum("ii", {eye(2)}, {.accumulator = f32}), "einsum: the accumulator f32 cannot hold");
  EXPECT_REFUSED(tensordot(x, eye(2, c64), 1, {.result = f32}), "tensordot: the result for bf16[2,2], c64[2,2] must");
}

}  // namespace
}  // namespace cotan::test
