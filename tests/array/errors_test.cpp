// A mistake names the user's line, the operation and the actual types.
#include "support/refusals.h"

namespace cotan::test {
namespace {

class Errors : public testing::Test {
 protected:
  Array x = zeros({2, 3}, f32);
  Array v = zeros({4}, i32);
};

TEST_F(Errors, NameTheLineOfAnOperator) {
  EXPECT_REFUSED(x + v, "add: cannot broadcast f32[2,3] with i32[4]");
  EXPECT_REFUSED(x *= v, "multiply: cannot broadcast f32[2,3] with i32[4]");
  EXPECT_REFUSED(1 & x, "bitwise_and: not defined on i32[], f32[2,3]");
  EXPECT_REFUSED(-(v == 0), "negate: not defined on bool[4]");
  EXPECT_REFUSED(astype(v, u8) + 300, "add: 300 does not fit in u8");
  EXPECT_REFUSED(astype(v, u64) < -1, "less: -1 does not fit in u64");
  EXPECT_REFUSED(pad(v, {{INT64_MAX, 0}}),
                 "pad: the widths 9223372036854775807 and 0 around i32[4] make an axis too long");
  EXPECT_REFUSED(Array() + x, "add: the array is default-constructed");
}

TEST_F(Errors, NameTheFunctionThatWasCalledRatherThanThoseItUses) {
  EXPECT_REFUSED(matmul(x, x), "matmul: cannot contract f32[2,3] with f32[2,3]: 3 != 2");
  EXPECT_REFUSED(softmax(x, 2), "softmax: axis 2 is out of range for f32[2,3]");
  EXPECT_REFUSED(batch_norm(x, v, v, v, v), "batch_norm: f32[2,3] has 3 features along axis 1");
  EXPECT_REFUSED(batch_norm_training(x, x[0], x[0], {.epsilon = -2}),
                 "batch_norm_training: epsilon must be at least 0");
  EXPECT_REFUSED(mean(v, {0, -1}), "mean: axis 0 of i32[4] is named twice");
  EXPECT_REFUSED(max(zeros({0})), "max: f64[0] has no elements");
  EXPECT_REFUSED(where(x > 0, x, v), "where: cannot broadcast bool[2,3], f32[2,3] with i32[4]");
  EXPECT_REFUSED(cross(x, v), "cross: the last axes of f32[2,3] and i32[4]");
}

TEST_F(Errors, CoverShapesThatCannotBeMade) {
  EXPECT_REFUSED(reshape(x, {4, -1}), "reshape: cannot give the 6 elements of f32[2,3] the shape [4,-1]");
  EXPECT_REFUSED(reshape(x, {-1, -1}), "reshape: cannot give");
  EXPECT_REFUSED(transpose(x, 0), "transpose: [0] does not list every axis");
  EXPECT_REFUSED(squeeze(x, 0), "squeeze: axis 0 of f32[2,3] does not have extent 1");
  EXPECT_REFUSED(broadcast_to(x, {3}), "broadcast_to: cannot broadcast f32[2,3] to [3]");
  EXPECT_REFUSED(concatenate({x, transpose(x)}), "concatenate: ");
  EXPECT_REFUSED(stack({}), "stack: there are no arrays");
  EXPECT_REFUSED(split(x, 2, 1), "split: cannot cut axis 1 of f32[2,3] into 2 equal parts");
  EXPECT_REFUSED(zeros({-1}), "zeros: ");
  EXPECT_REFUSED(zeros({INT64_MAX, 4}), "zeros: ");
  EXPECT_REFUSED(arange(0, 5, 0), "arange: cannot count from 0 to 5 in steps of 0");
  EXPECT_REFUSED(array({{1, 2}, {3}}), "array: the lists along axis 1 have lengths 2 and 1");
  EXPECT_REFUSED(view(static_cast<float*>(nullptr), {2}), "view: the pointer to f32[2] is null");
}

TEST_F(Errors, CoverIndexing) {
  EXPECT_REFUSED(x[2], "index: 2 is out of range for axis 0 of f32[2,3]");
  EXPECT_REFUSED(x[true], "index: indices must be integers, not bool[]");
  EXPECT_REFUSED((x[{0, 0, 0}]), "index: 3 indices are too many for f32[2,3]");
  EXPECT_REFUSED(x[slice(0, 1, 0)], "index: the step along axis 0 of f32[2,3] is zero");
  EXPECT_REFUSED(x[x > 0], "index: indices must be integers, not bool[2,3]: a mask");
  EXPECT_REFUSED(take(zeros({0}), v), "take: ");
  EXPECT_REFUSED(dynamic_slice(x, {0}, {1, 1}), "dynamic_slice: f32[2,3] needs one integer scalar for each axis");
}

TEST_F(Errors, CoverReading) {
  EXPECT_REFUSED(x.item(), "item: f32[2,3] has 6 elements, not one");
  EXPECT_REFUSED(x.data<double>(), "data: cannot view f32[2,3] as f64");
  EXPECT_REFUSED(transpose(x).data<float>(), "data: f32[3,2] has strides [1,3]");
}

TEST_F(Errors, InsideATransformNameTheLineInsideTheFunction) {
  const int line = __LINE__ + 1;
  const auto mistaken = [](const Array& a) { return sum(matmul(a, a)); };
  EXPECT_THAT(error_of([&] { jit(grad(mistaken))(x); }), testing::HasSubstr(":" + std::to_string(line) + ": matmul: "));
  EXPECT_FALSE((x + 1).is_symbolic()) << "the failed traces have ended";
}

TEST_F(Errors, ExplainSymbolicAndEscapedArrays) {
  EXPECT_REFUSED(grad([](const Array& a) { return a.item(); })(1.0), "item: this f64[] is symbolic");
  EXPECT_THAT(error_of([] { jit([](const Array& a) { return a > 0 ? a : -a; })(1.0); }),
              testing::StartsWith("conversion to bool: this bool[] is symbolic"));
  Array escaped;
  jit([&](const Array& a) { return escaped = a; })(x);
  EXPECT_REFUSED(escaped + 1, "add: this f32[2,3] escaped from a trace");
  EXPECT_REFUSED(jit([&](const Array& a) { return a * escaped; })(x), "multiply: this f32[2,3] escaped");
  EXPECT_REFUSED(jit([&] { return escaped; })(), "jit: this f32[2,3] escaped");
}

TEST_F(Errors, CoverTheTransforms) {
  const auto add = [](const Array& a, const Array& b) { return a + b; };
  const auto grow = [](const Array& c, const Array& row) { return std::pair(c + row, none); };
  EXPECT_REFUSED(grad(square)(x), "grad: the function must return a float scalar, not f32[2,3]");
  EXPECT_REFUSED(grad(square)(2), "grad: cannot differentiate with respect to i32[]");
  EXPECT_REFUSED(jvp(square, x, v), "jvp: tangent 0 is i32[4], but must be f32[2,3]");
  EXPECT_REFUSED(vjp(square, x).second(v), "vjp: cotangent 0 is i32[4], but must be f32[2,3]");
  EXPECT_REFUSED(vmap(add)(x, v), "vmap: axis 0 of i32[4] does not have extent 2");
  EXPECT_REFUSED(vmap(add, {0, 0, 0})(x, x), "vmap: there are 3 axes for 2 arguments");
  EXPECT_REFUSED(vmap(square, {none})(x), "vmap: no argument has a batch axis");
  EXPECT_REFUSED(vmap(square, 0, {none})(x), "vmap: the result f32[2,3] varies across the batch");
  EXPECT_REFUSED(scan(grow, array(0.0F), x), "scan: the body turns carry 0 from f32[] into f32[3]");
  EXPECT_REFUSED(tree_map(add, Arrays{x}, Arrays{x, x}), "tree_map: the two trees differ");
  EXPECT_REFUSED(check_grad(square, x), "check_grad: finite differences need f64, not f32[2,3]");
}

TEST_F(Errors, CoverTheBuffersOfAnExecutable) {
  const Program program = trace([](const Array& a) { return std::pair(a + 1, a * 2); }, x);
  const Executable executable = compile(program);
  std::array<float, 12> memory{};
  const Array low = view(memory.data(), {2, 3});
  const Array middle = view(&memory[5], {2, 3});
  const Array high = view(&memory[6], {2, 3});
  const Array backwards = view(&memory[10], {2, 3}, Strides{-3, -1});
  const Array constant = view(std::as_const(memory).data(), {6});
  const auto run = [&](const Array& input, const Arrays& outputs, Where where = Where::current()) {
    executable.run({&input, 1}, outputs, where);
  };
  EXPECT_EQ(error_of([&] { run(x, {low, high}); }), "");
  EXPECT_REFUSED(executable(v), "call: input 0 is i32[4], but the program has f32[2,3]");
  EXPECT_REFUSED(executable(x, x), "call: the program has 1 inputs, not 2");
  EXPECT_REFUSED(run(x, {low, v}), "run: output 1 is i32[4], but the program has f32[2,3]");
  EXPECT_REFUSED(run(x, {low, middle}), "run: output 1 overlaps output 0");
  EXPECT_REFUSED(run(backwards, {x, low}), "run: output 1 overlaps input 0");
  EXPECT_REFUSED(run(x, {backwards, low}), "run: output 1 overlaps output 0");
  EXPECT_REFUSED(run(x, {x, view(memory.data(), {2, 3}, Strides{2, 1})}),
                 "run: output 1 overlaps itself: it is f32[2,3] with strides [2,1]");
  EXPECT_REFUSED(run(x, {reshape(constant, {2, 3}), high}), "run: output 0 is not writable");
  EXPECT_REFUSED(compile(program, {.backend = "abacus"}), "compile: ");
}

TEST_F(Errors, CoverLoopsAndBranches) {
  const auto same = [](const Array& y) { return y; };
  const auto total = [](const Array& y) { return sum(y); };
  const auto counted = [](const Array& /*i*/, const Array& y) { return y; };
  const auto give_x = [&] { return x; };
  const auto give_v = [&] { return v; };
  const auto lists = [](int n) { return [n] { return Arrays(n, 1); }; };
  EXPECT_REFUSED(while_loop(same, same, x), "while_loop: the condition must give a bool scalar, not f32[2,3]");
  EXPECT_REFUSED(while_loop(same, total, x), "while_loop: the body turns carry 0 from f32[2,3] into f32[]");
  // A scalar carry yields as it would in arithmetic, and so never loses its fraction.
  const auto delayed = [](const Array& last, const Array& next) { return std::pair(next, last); };
  EXPECT_REFUSED(scan(delayed, 0.5, v), "scan: the body turns carry 0 from f64[] into i32[]");
  EXPECT_REFUSED(for_loop(0, 2.5, counted, x), "for_loop: a bound must be an integer scalar, not f64[]");
  EXPECT_REFUSED(for_loop(INT64_MIN, INT64_MAX, counted, x), "for_loop: there are too many steps");
  EXPECT_REFUSED(cond(x > 0, give_x, give_x), "cond: the predicate must be a bool scalar, not bool[2,3]");
  EXPECT_REFUSED(cond(true, give_x, give_v), "cond: one branch gives (i32[4]), but another gives (f32[2,3])");
  EXPECT_REFUSED(cond(true, lists(1), lists(2)), "cond: the branches' results");
  EXPECT_REFUSED(switch_(v, give_x), "switch: the index must be an integer scalar, not i32[4]");
  EXPECT_REFUSED(switch_(0, give_x, give_v), "switch: one branch gives (f32[2,3]), but another gives (i32[4])");
  EXPECT_REFUSED(debug_print("{} {}", x), "debug_print: \"{} {}\" has 2 places for the arrays (f32[2,3])");
}

TEST_F(Errors, CoverCustomDerivativesAndSolvers) {
  const auto same = [](const Array& y) { return y; };
  const auto total = [](const Array& y) { return sum(y); };
  const auto squares = [](const Array& /*x*/, const Array& /*y*/, const Array& d) { return d * d; };
  EXPECT_REFUSED(custom_jvp(same, squares)(x), "custom_jvp: the rule is not linear in its tangents");
  const auto sizes = [](const Array& /*x*/, const Array& /*y*/, const Array& d) { return abs(d); };
  EXPECT_REFUSED(custom_jvp(same, sizes)(x), "custom_jvp: the rule is not linear in its tangents");
  const auto whole = [](const Array& /*x*/, const Array& /*y*/, const Array& d) { return astype(astype(d, i32), f32); };
  EXPECT_REFUSED(custom_jvp(same, whole)(x), "custom_jvp: the rule is not linear in its tangents");
  EXPECT_REFUSED(custom_jvp(same, squares)(v), "custom_jvp: the arguments must be one or more floats, not (i32[4])");
  EXPECT_REFUSED(custom_vjp(total, squares)(x), "custom_vjp: the rule gives (f32[]), but must give (f32[2,3])");
  const auto captures = [&](const Array& w) { return custom_vjp([&](const Array& y) { return w * y; }, squares)(w); };
  EXPECT_REFUSED(grad(captures)(1.0), "grad: a function with a custom derivative captures a f64[] that is being");
  EXPECT_REFUSED(fixed_point(same, v), "fixed_point: the unknowns must be one or more floats, not (i32[4])");
  EXPECT_REFUSED(fixed_point(same, x, {.max_steps = 0}), "fixed_point: max_steps is 0");
  EXPECT_REFUSED(find_root(total, x), "find_root: the function gives f32[] for the unknown f32[2,3]");
}

}  // namespace
}  // namespace cotan::test
