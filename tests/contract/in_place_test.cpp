// The in-place operations, their functional forms and the index notation.
#include <complex>
#include <thread>

#include "contract/code_cache.h"
#include "support/counting_memory.h"
#include "support/refusals.h"

namespace cotan::test {
namespace {

using namespace std::complex_literals;

/// Counts what is borrowed from it.

Array columns(const Array& x, int begin, int end) { return x[{slice(), slice(begin, end)}]; }

TEST(InPlace, DoesNotReadTheDestinationIfBetaIsZero) {
  const Array a = array({{1.F, 2.F}});
  const Array b = array({{3.F, 4.F}, {5.F, 6.F}});
  const Array expected = array({{13.F, 16.F}});
  const auto spoilt = [] { return array({{kNan, kInf}}); };
  for (const char* backend : {"interpreter", "cpu"}) {
    const Array c = spoilt();
    tensor_contract(c, a, b, {{1}, {0}}, {}, {.beta = 0.0}, {{.backend = backend}});
    EXPECT_TRUE(identical(c, expected));
  }
  const auto updated = [](const Arrays& x) {
    return functional::tensor_contract(x[0], x[1], x[2], {{1}, {0}}, {}, {1, x[3]});
  };
  expect_everywhere(updated, {spoilt(), a, b, 0.0}, expected);

  const Array c = spoilt();
  c("i,j") = 0 * c("i,j") + a("i,k") * b("k,j");
  EXPECT_TRUE(identical(c, array({{kNan, kNan}})));
  c("i,j") = a("i,k") * b("k,j");
  EXPECT_TRUE(identical(c, expected));
}

TEST(InPlace, ASymbolicBetaOfZeroKeepsTheSignOfAZero) {
  const auto updated = [](const Arrays& x) { return functional::tensor_add(x[0], x[1], {}, {.beta = x[2]}); };
  expect_everywhere(updated, {array({1., -1., 1., -1.}), array({0., 0., -0., -0.}), 0.0}, zeros({4}));
}

TEST(InPlace, WritesZerosForAnEmptySumAndNothingToAnEmptyArray) {
  const Array c = full({2, 3}, kNan);
  tensor_contract(c, zeros({2, 0}, f32), zeros({0, 3}, f32), {{1}, {0}});
  EXPECT_TRUE(identical(c, zeros({2, 3}, f32)));
  EXPECT_NO_THROW(tensor_add(zeros({0, 3}), zeros({3, 0}), {1, 0}, {.beta = 2}));
}

TEST(InPlace, TakesNewScalarsAtEachCall) {
  const Array c = array({1., 2.});
  const Array a = array({10., 20.});
  tensor_add(c, a, {}, {2, 3});
  tensor_add(c, a, {}, {0.5, -1});
  EXPECT_TRUE(identical(c, array({-18., -36.})));
}

TEST(InPlace, GivesTheRightAnswerIfTheDestinationIsAnOperand) {
  for (const int n : {3, 70}) {
    const Array before = random_array({n, n}, 1);
    const Array c = copy(before);
    tensor_add(c, c, {1, 0}, {.beta = 2});
    EXPECT_TRUE(identical(c, transpose(before) + 2 * before));
    c("i,j") = before("i,j");
    tensor_contract(c, c, c, {{1}, {0}});
    EXPECT_TRUE(identical(c, matmul(before, before)));
    c("i,j") = before("i,j");
    c("i,j") -= transpose(c)("i,k") * c("k,j");
    EXPECT_TRUE(identical(c, before - matmul(transpose(before), before)));
  }
}

TEST(InPlace, CopiesOnlyAnOperandThatReallyOverlaps) {
  const Array before = random_array({40, 60}, 1);
  const Array x = copy(before);
  CountingMemory memory;
  tensor_add(columns(x, 0, 30), columns(x, 30, 60), {}, {}, {.workspace = &memory});
  EXPECT_TRUE(identical(x, tile(columns(before, 30, 60), {2})));
  EXPECT_EQ(memory.lent, 0);

  x("i,j") = before("i,j");
  tensor_add(columns(x, 1, 60), columns(x, 0, 59), {}, {}, {.workspace = &memory});
  EXPECT_TRUE(identical(columns(x, 1, 60), columns(before, 0, 59)));
  EXPECT_EQ(memory.lent, 40 * 59 * sizeof(double));
  EXPECT_EQ(memory.returned, memory.lent);
}

TEST(InPlace, ReadsAScalarOfTheDestinationBeforeWritingIt) {
  const Array c = arange(2., 100.);
  c("i") = c[0] * c("i");
  EXPECT_TRUE(identical(c, 2 * arange(2., 100.)));
}

TEST(InPlace, TakesIntermediatesFromTheCallersMemory) {
  const Array a = random_array({100, 100}, 1);
  const Array c = zeros({100, 100});
  CountingMemory memory;
  c("i,l").with({.workspace = &memory}) = a("i,j") * a("j,k") * a("k,l");
  EXPECT_TRUE(identical(c, einsum("ij,jk,kl", a, a, a)));
  EXPECT_GT(memory.lent, 0);
  EXPECT_EQ(memory.returned, memory.lent);
}

TEST(InPlace, AppliesAGateToManyQubitsWithoutATemporaryOfTheirSize) {
  const Shape qubits(17, 2);
  const Array state = complex(random_array(qubits, 1), random_array(qubits, 2));
  const Array gate = complex(random_array({2, 2}, 3), random_array({2, 2}, 4));
  const Array c = copy(state);
  const TensorUpdate update{.alpha = 2i, .beta = 0.5, .conj_a = true};
  CountingMemory memory;
  tensor_contract(c, state, gate, {{5}, {1}}, {}, update, {.compile = {.threads = 1}, .workspace = &memory});
  EXPECT_TRUE(identical(c, functional::tensor_contract(state, state, gate, {{5}, {1}}, {}, update)));
  EXPECT_LT(memory.lent, state.size() * sizeof(std::complex<double>) / 2);
}

TEST(InPlace, SumsNarrowOperandsInTheDestinationsType) {
  const Array wide = zeros({}, f32);
  tensor_contract(wide, ones({257}, bf16), ones({257}, bf16), {{0}, {0}});
  EXPECT_EQ(wide.item(), 257);
  const Array count = zeros({}, i32);
  tensor_trace(count, full({3, 3}, 100, i8), {{0}, {1}}, {}, {.alpha = 2});
  EXPECT_EQ(count.item(), 600);
}

TEST(InPlace, ServesSeveralThreadsAtOnce) {
  const Array a = counting({7, 5}, f64);
  Arrays sums;
  for (int i = 0; i < 4; ++i) sums.push_back(zeros({5, 7}));
  std::vector<std::thread> threads;
  for (const Array& c : sums) {
    threads.emplace_back([&] {
      for (int step = 1; step <= 100; ++step) tensor_add(c, a, {1, 0}, {step, 1});
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Array& c : sums) EXPECT_TRUE(identical(c, 5050 * transpose(a)));
}

TEST(CodeCache, DropsWhatHasGoneLongestUnused) {
  const Executable code = compile(trace([](const Array& x) { return x; }, 1.0), {.backend = "interpreter"});
  contraction::CodeCache cache(2, 0);
  cache.insert("a", code);
  cache.insert("b", code);
  EXPECT_TRUE(cache.find("a"));
  cache.insert("c", code);
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(cache.find("a") && cache.find("c"));
}

TEST(InPlace, RefusesWhatItCannotWrite) {
  const Array x = zeros({2, 3});
  const double fixed = 0;
  EXPECT_REFUSED(tensor_add(x, x, {1, 0}), "tensor_add: the destination is f64[2,3], but the term from f64[2,3] has");
  EXPECT_REFUSED(tensor_add(x, x, {0}), "tensor_add: [0] does not list every axis");
  EXPECT_REFUSED(tensor_add(view(&fixed, {}), 1.0), "tensor_add: the destination f64[] is not writable");
  EXPECT_REFUSED(tensor_add(broadcast_to(x[0], {2, 3}), x), "tensor_add: the destination f64[2,3] with strides [0,1]");
  EXPECT_REFUSED(tensor_add(x, x, {}, {.alpha = 1i}), "tensor_add: c128[] would lose its imaginary part as f64");
  EXPECT_REFUSED(tensor_add(astype(x, i32), x), "tensor_add: f64[2,3] would lose its fraction as i32");
  EXPECT_REFUSED(tensor_add(x, x, {}, {.beta = x}), "tensor_add: beta must be a scalar, not f64[2,3]");
  EXPECT_REFUSED(tensor_add(x, Array()), "tensor_add: the array is default-constructed");
  EXPECT_REFUSED(tensor_trace(x, x, {{0}, {1}}), "tensor_trace: axes 0 and 1 of f64[2,3] have no diagonal: 2 != 3");
  EXPECT_REFUSED(tensor_contract(x, x, x, {{1}, {0}}), "tensor_contract: cannot contract f64[2,3] with f64[2,3]");
  EXPECT_REFUSED(tensor_product(x, x[0], x[0]), "tensor_product: the destination is f64[2,3]");
  const auto inside = [&](const Array& y) { return tensor_add(x, y), y; };
  EXPECT_THAT(error_of([&] { jit(inside)(x); }), testing::HasSubstr("tensor_add: cannot write to memory under jit"));
}

TEST(Functional, IsDifferentiableInTensorsAndScalars) {
  const Array z = complex(random_array({3, 2}, 1), random_array({3, 2}, 2));
  const auto updated = [](const Arrays& x) {
    return functional::tensor_contract(x[0], x[1], x[2], {{0}, {1}}, {1, 0}, {x[3], x[4], true});
  };
  for (const double beta : {0.0, 0.7}) {
    check_grad(updated, Arrays{z, z * z, random_array({3, 3}, 3), array(0.5 - 2i), array(beta)});
  }
}

TEST(IndexNotation, AddsScaledAndConjugatedProducts) {
  const Array a = array({{1. + 1i, 2i}});
  const Array b = array({{3i}, {1. + 0i}});
  const Array c = array({{10. + 0i}});
  c("a,b") += 2.0 * a("a,c") * conj(b("c,b"));
  EXPECT_EQ(c.item<std::complex<double>>(), 16. - 2i);
  c("a,b") -= conj(1i * a("a, bond")) * (b("bond,b") - a("b,bond") * 2);
  EXPECT_EQ(c.item<std::complex<double>>(), 16. - 2i + 1i * ((1. - 1i) * (1i - 2.) - 2i * (1. - 4i)));
  EXPECT_TRUE(identical(b, array({{3i}, {1. + 0i}})));
}

TEST(IndexNotation, IsAnArrayFunctionThroughTo) {
  const auto commutator = [](const Arrays& x) {
    return (x[2] * (x[0]("i,k") * x[1]("k,j") - x[1]("i,k") * x[0]("k,j"))).to("i,j");
  };
  expect_everywhere(commutator, {array({{0., 1.}, {0., 0.}}), array({{0., 0.}, {1., 0.}}), 3.0},
                    array({{3., 0.}, {0., -3.}}));
  check_grad(commutator, Arrays{random_array({3, 3}, 1), random_array({3, 3}, 2), array(0.3)});
}

TEST(IndexNotation, RefusesLabelsThatDoNotMatch) {
  const Array x = zeros({2, 3});
  EXPECT_REFUSED(x("i,j") = x("ij"), "index notation: operand 0 of shape [2,3] has 2 axes, but 1 label");
  EXPECT_REFUSED(x("i,j") = x("i,k"), "index notation: the output has label j, but no operand does");
  EXPECT_REFUSED(x("i,j") += x("j,i"), "index notation: labels i,j have extents [2,3], but [3,2] in the term of");
  EXPECT_REFUSED(x("i,j") = x * x("i,j"), "index notation: a factor without labels must be a scalar, not f64[2,3]");
  EXPECT_REFUSED((void)x("[i,j]"), "index notation: labels are names between commas");
}

}  // namespace
}  // namespace cotan::test
