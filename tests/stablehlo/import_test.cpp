// Text that the exporter never writes: the pretty form, general windows and regions, and what must be refused.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/arrays.h"

namespace cotan::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// A module whose main takes %x and returns %y.
std::string module_of(std::string_view input, std::string_view body, std::string_view output) {
  return fmt::format("func.func @main(%x: tensor<{0}>) -> tensor<{2}> {{\n{1}\n  return %y : tensor<{2}>\n}}", input,
                     body, output);
}

ListFunction function_of(const std::string& text) {
  return [program = from_stablehlo(text)](const Arrays& inputs) { return program(inputs)[0]; };
}

std::string refusal_of(const std::string& text) {
  return error_of([&] { from_stablehlo(text, "m.mlir"); });
}

constexpr const char* kReversedScan = R"mlir(
#loc1 = loc("x")
module @jit_f attributes {mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3xf32> {jax.arg = "x"} loc(#loc1)) -> (tensor<3xf32> {jax.result_info = ""}) {
    %zero = stablehlo.constant dense<0.000000e+00> : tensor<f32> loc(#loc1)
    %stack = stablehlo.broadcast_in_dim %zero, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %first = stablehlo.constant dense<0> : tensor<i32>
    %r:4 = stablehlo.while(%xs = %arg0, %i = %first, %c = %zero, %ys = %stack) : tensor<3xf32>, tensor<i32>, tensor<f32>, tensor<3xf32>
    cond {
      %n = stablehlo.constant dense<3> : tensor<i32>
      %go = stablehlo.compare LT, %i, %n, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    } do {
      %last = stablehlo.constant dense<2> : tensor<i32>
      %at = stablehlo.subtract %last, %i : tensor<i32>  // From the end.
      %row = stablehlo.dynamic_slice %xs, %at, sizes = [1] : (tensor<3xf32>, tensor<i32>) -> tensor<1xf32>
      %v = stablehlo.reshape %row : (tensor<1xf32>) -> tensor<f32>
      %next = stablehlo.composite "my.step" %c, %v {composite_attributes = {k = 1 : i64}, decomposition = @step} : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %y = stablehlo.reshape %next : (tensor<f32>) -> tensor<1xf32>
      %out = stablehlo.dynamic_update_slice %ys, %y, %at : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %j = stablehlo.add %i, %one : tensor<i32>
      stablehlo.return %xs, %j, %next, %out : tensor<3xf32>, tensor<i32>, tensor<f32>, tensor<3xf32>
    } loc(callsite(#loc1 at "f(x)"("a.py":1:2 to :9)))
    return %r#3 : tensor<3xf32>
  }
  func.func private @step(%c: tensor<f32>, %v: tensor<f32>) -> tensor<f32> {
    %ten = stablehlo.constant dense<"0x00002041"> : tensor<f32>
    %0 = stablehlo.multiply %c, %ten : tensor<f32>
    %1 = "stablehlo.add"(%0, %v) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    return %1 : tensor<f32>
  }
})mlir";

TEST(Import, MakesACountedLoopAScanOverItsSlices) {
  const std::string graph = to_string(from_stablehlo(kReversedScan));
  EXPECT_THAT(graph, HasSubstr("length=3 constants=0 carries=1 reverse"));
  EXPECT_THAT(graph, Not(HasSubstr("dynamic")));
  const ListFunction f = function_of(kReversedScan);
  expect_everywhere(f, {floats({1, 2, 3})}, floats({321, 32, 3}));
  expect_everywhere([&](const Arrays& in) { return grad([&](const Array& x) { return sum(f({x})); })(in[0]); },
                    {floats({1, 2, 3})}, floats({1, 11, 111}));
}

TEST(Import, LeavesALoopWhoseCounterWouldWrapAsItIs) {
  const std::string text = module_of("i8", R"(
    %c = stablehlo.constant dense<100> : tensor<i8>
    %y, %n = stablehlo.while(%k = %x, %i = %c) : tensor<i8>, tensor<i8> cond {
      %end = stablehlo.constant dense<127> : tensor<i8>
      %go = stablehlo.compare LT, %i, %end : (tensor<i8>, tensor<i8>) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    } do {
      %one = stablehlo.constant dense<1> : tensor<i8>
      %big = stablehlo.constant dense<101> : tensor<i8>
      %a = stablehlo.add %k, %one : tensor<i8>
      %b = stablehlo.add %i, %big : tensor<i8>
      stablehlo.return %a, %b : tensor<i8>, tensor<i8>
    })",
                                     "i8");
  int8_t steps = 0;
  for (int8_t i = 100; i < 127; i = static_cast<int8_t>(i + 101)) steps = static_cast<int8_t>(steps + 1);
  expect_everywhere(function_of(text), {astype(0, i8)}, astype(steps, i8));
}

TEST(Import, GathersWindowsWhoseStartsClamp) {
  const std::string text = module_of("3x4xi32", R"(
    %at = stablehlo.constant dense<[[3, 0], [-1, 2]]> : tensor<2x2xi64>
    %y = "stablehlo.gather"(%x, %at) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0],
        start_index_map = [1, 0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>}>
        : (tensor<3x4xi32>, tensor<2x2xi64>) -> tensor<2x2xi32>)",
                                     "2x2xi32");
  expect_everywhere(function_of(text), {counting({3, 4})}, array({{2, 8}, {3, 9}}, i32));
}

std::string scatter_with(std::string_view region) {
  return module_of("4xf32",
                   fmt::format(R"(
    %at = stablehlo.constant dense<[2, -1, 0, 2, 4]> : tensor<5xi32>
    %u = stablehlo.constant dense<[10.0, 20.0, 30.0, 40.0, 50.0]> : tensor<5xf32>
    %y = "stablehlo.scatter"(%x, %at, %u) ({{
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      {}
    }}) {{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
        index_vector_dim = 1>}} : (tensor<4xf32>, tensor<5xi32>, tensor<5xf32>) -> tensor<4xf32>)",
                               region),
                   "4xf32");
}

TEST(Import, DropsTheUpdatesOfAScatterThatAreOutOfRange) {
  const auto by = [](const char* op) {
    return function_of(
        scatter_with(fmt::format("%c = stablehlo.{} %a, %b : tensor<f32> stablehlo.return %c : tensor<f32>", op)));
  };
  const Arrays x{floats({1, 2, 3, 4})};
  expect_everywhere(by("add"), x, floats({31, 2, 53, 4}));
  expect_everywhere(by("multiply"), x, floats({30, 2, 1200, 4}));
  expect_everywhere(by("subtract"), x, floats({-29, 2, -47, 4}));
  expect_everywhere(function_of(scatter_with("stablehlo.return %b : tensor<f32>")), x, floats({30, 2, 40, 4}));
}

TEST(Import, ReducesByAnyRegionInOrder) {
  // The last positive element: associative, but not commutative.
  const std::string text = module_of("2x5xf32", R"(
    %z = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.reduce(%x init: %z) across dimensions = [1] : (tensor<2x5xf32>, tensor<f32>) -> tensor<2xf32>
     reducer(%a: tensor<f32>, %b: tensor<f32>) {
      %p = stablehlo.compare GT, %b, %z : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %c = stablehlo.select %p, %b, %a : tensor<i1>, tensor<f32>
      stablehlo.return %c : tensor<f32>
    })",
                                     "2xf32");
  expect_everywhere(function_of(text), {array({{1, 2, 3, -4, -5}, {-1, -2, -3, -4, -5}}, f32)}, floats({3, 0}));
}

TEST(Import, RanksTheLargestInTotalOrder) {
  const ListFunction f = function_of(
      module_of("5xf32", "%v, %y = chlo.top_k(%x, k = 5) : tensor<5xf32> -> (tensor<5xf32>, tensor<5xi32>)", "5xi32"));
  expect_everywhere(f, {floats({-kNan, -0.0, 0.0, kNan, -kInf})}, array({3, 2, 1, 4, 0}, i32));
}

TEST(Import, ReadsEveryFormOfLiteral) {
  const auto value_of = [](const char* literal, const char* type) {
    return function_of(module_of("i1", fmt::format("%y = stablehlo.constant dense<{}> : tensor<{}>", literal, type),
                                 type))({array(true)});
  };
  EXPECT_TRUE(identical(value_of("[0xFF800000, -0.0, 1.5e+1]", "3xf32"), floats({-kInf, -0.0, 15})));
  EXPECT_TRUE(identical(value_of("\"0x0102\"", "2xui16"), array({513, 513}, u16)));
  EXPECT_TRUE(identical(value_of("\"0x05\"", "3xi1"), array({true, false, true})));
  EXPECT_TRUE(identical(value_of("\"0x010001\"", "3xi1"), array({true, false, true})));
  EXPECT_TRUE(identical(value_of("(1.0, -2.0)", "complex<f64>"), complex(array(1.0), array(-2.0))));
  EXPECT_TRUE(identical(value_of("", "0x2xbf16"), zeros({0, 2}, bf16)));
}

TEST(Import, GivesLapacksPivotsAndStatus) {
  const Program program = from_stablehlo(R"(func.func @main(%x: tensor<3x3xf32>) -> (tensor<3xi32>, tensor<i32>) {
    %r:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%x) {operand_layouts = [dense<[0, 1]> : tensor<2xindex>]}
        : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<i32>)
    return %r#1, %r#2 : tensor<3xi32>, tensor<i32> })");
  // The rows are taken in the order 3, 1, 2, and the last pivot is zero.
  const Arrays results = program({reshape(floats({0, 2, 0, 0, 1, 0, 4, 0, 1}), {3, 3})});
  EXPECT_TRUE(identical(results[0], array({3, 3, 3}, i32)));
  EXPECT_TRUE(identical(results[1], astype(3, i32)));
}

TEST(Import, SaysWhatItRefusesAndWhere) {
  const auto of_body = [](const char* body) { return refusal_of(module_of("2xf32", body, "2xf32")); };
  EXPECT_EQ(of_body("  %y = stablehlo.all_reduce %x : tensor<2xf32>"),
            "m.mlir:2:8: stablehlo.all_reduce: this operation is not supported");
  EXPECT_THAT(of_body("%y = stablehlo.custom_call @my_kernel(%x) : (tensor<2xf32>) -> tensor<2xf32>"),
              HasSubstr("2:6: stablehlo.custom_call: the custom call @my_kernel is not supported"));
  EXPECT_THAT(of_body("%y = stablehlo.abs %x : tensor<?xf32>"), HasSubstr("2:32: dynamic shapes are not supported"));
  EXPECT_THAT(of_body("%y = stablehlo.abs %x : tensor<2xf8E5M2>"),
              HasSubstr("the element type f8E5M2 is not supported"));
  EXPECT_THAT(of_body("%y = stablehlo.abs %x : tensor<3xf32>"),
              HasSubstr("it gives (f32[2]), but is declared to give (f32[3])"));
  EXPECT_THAT(of_body("%y = stablehlo.abs %q : tensor<2xf32>"), HasSubstr("%q is not defined"));
  EXPECT_THAT(of_body("%y = stablehlo.constant dense_resource<__elided__> : tensor<2xf32>"),
              HasSubstr("eliding large constants"));
  EXPECT_THAT(of_body("%y = stablehlo.constant dense<[1.0]> : tensor<2xf32>"), HasSubstr("must have 2 items"));
  EXPECT_THAT(of_body("%y = stablehlo.constant dense<300> : tensor<2xi8>"), HasSubstr("300 is not a value of i8"));
  EXPECT_THAT(of_body("%y = call @main(%x) : (tensor<2xf32>) -> tensor<2xf32>"), HasSubstr("recursive"));
  EXPECT_THAT(refusal_of("ML\xEFR\x01"), HasSubstr("bytecode"));
  EXPECT_THAT(refusal_of(""), HasSubstr("there is no function @main"));
}

TEST(Import, RefusesWhatIsPastItsLimitsBeforeBuildingIt) {
  const auto of_body = [](const std::string& body) { return refusal_of(module_of("f32", body, "f32")); };
  EXPECT_THAT(of_body("%y = stablehlo.constant dense<[1.0]> : tensor<99999999999999xf32>"), HasSubstr("too short"));
  EXPECT_THAT(of_body("%y = stablehlo.constant dense<\"0x00\"> : tensor<99999999999999xf32>"),
              HasSubstr("has 1 bytes"));
  EXPECT_THAT(of_body("%y = stablehlo.abs %x, a = " + std::string(100'000, '[')), HasSubstr("nest more than 100"));
  std::string axes;
  std::string doubling = "func.func private @f0(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }\n";
  for (int i = 1; i <= 40; ++i) {
    axes += "1x";
    doubling += fmt::format(R"(func.func private @f{0}(%x: tensor<f32>) -> tensor<f32> {{
      %a = call @f{1}(%x) : (tensor<f32>) -> tensor<f32> %b = call @f{1}(%a) : (tensor<f32>) -> tensor<f32>
      return %b : tensor<f32> }})",
                            i, i - 1);
  }
  EXPECT_THAT(of_body("%y = stablehlo.abs %x : tensor<" + axes + "f32>"), HasSubstr("more than 32 axes"));
  EXPECT_THAT(refusal_of(doubling + module_of("f32", "%y = call @f40(%x) : (tensor<f32>) -> tensor<f32>", "f32")),
              HasSubstr("too many operations"));
}

TEST(Import, NestsCallsExactlyToItsLimit) {
  const auto nested = [](int depth) {
    const auto call = [](int i) { return fmt::format("%y = call @f{}(%x) : (tensor<f32>) -> tensor<f32>", i); };
    std::string text = module_of("f32", call(1), "f32");
    for (int i = 1; i <= depth; ++i) {
      text += fmt::format("func.func private @f{}(%x: tensor<f32>) -> tensor<f32> {{ {} return %y : tensor<f32> }}", i,
                          i < depth ? call(i + 1) : "%y = stablehlo.negate %x : tensor<f32>");
    }
    return text;
  };
  EXPECT_TRUE(identical(from_stablehlo(nested(100))({array(2.0F)})[0], array(-2.0F)));
  EXPECT_THAT(refusal_of(nested(101)), HasSubstr("nest too deeply (the limit is 100)"));
}

TEST(Import, RefusesEveryTruncationOfAModule) {
  const std::string whole = kReversedScan;
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_NE(refusal_of(whole.substr(0, length)), "") << length;
}

TEST(Export, KeepsEveryBitOfAConstant) {
  const Program program =
      from_stablehlo(to_stablehlo(trace([](const Array& x) { return x * (1.0 / 3); }, array(1.0F))));
  EXPECT_TRUE(identical(bitcast(program({array(1.0F)})[0], u32), astype(0x3eaaaaab, u32)));
}

TEST(Export, NamesTheLayersOfANetworkAndKeepsTheAccumulator) {
  const auto layers = [](const Array& x, const Array& kernel, const Array& scale) {
    const Array pooled = max_pool(conv(x, kernel), {2});
    return batch_norm(batch_norm_training(pooled, scale, scale).result, scale, scale, scale, scale);
  };
  const Array x = zeros({2, 9, 3}, bf16);
  const std::string text = to_stablehlo(trace(layers, x, zeros({2, 3, 4}, bf16), zeros({4}, bf16)));
  for (const char* name : {"stablehlo.reduce_window", "stablehlo.batch_norm_training", "stablehlo.batch_norm_inference",
                           "(tensor<2x9x3xbf16>, tensor<2x3x4xbf16>) -> tensor<2x8x4xf32>"}) {
    EXPECT_THAT(text, HasSubstr(name));
  }
}

TEST(Export, KeepsPrinting) {
  const auto noisy = [](const Array& x) {
    debug_print("x = \"{}\"", x);
    return x;
  };
  const Program program = from_stablehlo(to_stablehlo(trace(noisy, array(2.0))));
  testing::internal::CaptureStderr();
  program({array(2.5)});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "x = \"2.5\"\n");
}

}  // namespace
}  // namespace cotan::test
