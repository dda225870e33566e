// write_kernels LANGUAGE TARGET [COMPILER]: writes a source file for each kind of GPU kernel in the current folder, and
// with the path of NVRTC or hipRTC its binary too. test_gpu.py runs it.
#include <cotan/nn.h>

#include <iostream>

#include "backend/gpu/vendor.h"
#include "base/file.h"

namespace {

namespace ct = cotan;
namespace nn = cotan::nn;

ct::Array like(const ct::Shape& shape, ct::DType dtype = ct::f32) {
  return ct::broadcast_to(ct::zeros({}, dtype), shape);
}

ct::Program product(ct::DType dtype, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  return ct::trace([](const ct::Array& a, const ct::Array& b) { return ct::matmul(a, b); }, like({rows, depth}, dtype),
                   like({depth, columns}, dtype));
}

/// Each kind of arithmetic on each type.
ct::Arrays arithmetic(const ct::Arrays& inputs) {
  ct::Arrays results;
  for (const ct::Array& x : inputs) {
    const ct::Array y = ct::flip(x);
    const ct::Array common = ct::where(x < y, ct::maximum(x, y) * x, ct::abs(x) - y);
    const bool is_real = x.dtype() >= ct::f16;
    results.push_back(is_real ? common / y + ct::sqrt(x) + ct::floor(x) + ct::sin(y)
                              : ct::floor_divide(common, y) ^ (x >> y));
    for (const ct::DType to : {ct::boolean, ct::i8, ct::u32, ct::i64, ct::f16, ct::bf16, ct::f64})
      results.push_back(ct::astype(common, to));
  }
  return results;
}

ct::Arrays others(const ct::Array& x, const ct::Array& rows) {
  const auto halve = [](const ct::Array& start) {
    return ct::while_loop([](const ct::Array& y) { return ct::max(y) > 1; }, [](const ct::Array& y) { return y / 2; },
                          start);
  };
  return {
      ct::transpose(x), ct::softmax(x, -1), ct::sum(x, 0), ct::sum(ct::astype(x, ct::f64)), ct::scatter_add(x, rows, x),
      ct::sort(x[0]),   halve(x[1]),        halve(x)};
}

std::map<std::string, ct::Program> programs(bool has_matrix_unit) {
  const auto convolve = [](const ct::Array& x, const ct::Array& kernel) {
    return ct::sum(ct::square(ct::conv(x, kernel)));
  };
  const auto recur = [](const ct::Arrays& x) {
    return ct::sum(ct::square(nn::recurrence(nn::lstm_cell(), x[0], x[1], x[2]).states[0]));
  };
  ct::Arrays typed;
  for (const ct::DType dtype : {ct::i8, ct::u16, ct::i32, ct::u64, ct::f16, ct::bf16, ct::f32, ct::f64})
    typed.push_back(like({5000}, dtype));
  std::map<std::string, ct::Program> all{
      {"arithmetic", ct::trace(arithmetic, typed)},
      {"others", ct::trace(others, like({3000, 1000}), like({3000}, ct::i32))},
      {"product_f32", product(ct::f32, 4096, 4096, 4096)},
      {"product_ragged", product(ct::f32, 3001, 1003, 2050)},
      {"product_f64", product(ct::f64, 2048, 2048, 2048)},
      {"product_c64", product(ct::c64, 2048, 500, 2048)},
      {"product_vector", product(ct::f32, 100'000, 1000, 1)},
      {"product_exact_f16", product(ct::f16, 2048, 2048, 2048)},
      {"product_convolution", ct::trace(ct::grad<0, 1>(convolve), like({64, 32, 32, 32}), like({3, 3, 32, 64}))},
      {"product_recurrent",
       ct::trace(ct::grad(recur), ct::Arrays{like({16, 256, 4, 12, 64}), like({12, 64, 4, 64}), like({4, 12, 64})})}};
  if (!has_matrix_unit) return all;
  all.emplace("product_fast_f16", product(ct::f16, 4096, 4096, 4096));
  all.emplace("product_fast_bf16", product(ct::bf16, 3001, 1003, 2050));
  all.emplace("product_fast_tf32", product(ct::f32, 4096, 4096, 4096));
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string& language = arguments.at(0);
  const std::string& target = arguments.at(1);
  for (const auto& [name, program] : programs(language == "cuda")) {
    const bool is_fast = name.starts_with("product_fast");
    const std::string source =
        ct::to_gpu_source(program, {.language = language,
                                    .target = target,
                                    .numerics = is_fast ? ct::Numerics::Fast : ct::Numerics::Exact,
                                    .allow_tf32 = name.ends_with("tf32")})
            .source;
    ct::write_file(name + ".source", source);
    if (argc > 3)
      ct::write_file(
          name + ".binary",
          ct::gpu::Compiler({.is_cuda = language == "cuda", .compiler = {arguments[2]}}, target).compile(source));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
