// The op cases that take complex numbers apart, or compute with them.
#include "base/lists.h"
#include "fourier/fourier.h"
#include "math/complex.h"
#include "ops/complex.h"
#include "support/graphs.h"
#include "support/op_cases.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;

std::vector<OpCase> function_cases(const Type& z) {
  const std::vector<std::pair<std::string, Value (*)(Value)>> functions{
      {"abs", complex_abs},  {"angle", complex_angle}, {"sign", complex_sign}, {"sqrt", complex_sqrt},
      {"exp", complex_exp},  {"expm1", complex_expm1}, {"log", complex_log},   {"log1p", complex_log1p},
      {"sin", complex_sin},  {"cos", complex_cos},     {"sinh", complex_sinh}, {"cosh", complex_cosh},
      {"tanh", complex_tanh}};
  return mapped(functions, [&](const auto& named) {
    return OpCase{"complex_" + named.first, {z}, [f = named.second](In x) { return Values{f(x[0])}; }};
  });
}

/// (factor, count, z) -> (count, z)
Values spiral(In s) { return {s[1] - 1, s[2] * s[0] * 0.25 + conjugate(s[2])}; }

}  // namespace

std::vector<OpCase> complex_cases(DType real) {
  const Type v{real, {3}};
  const Type z{complex_type(real), {3}};
  const Type count{i32, {}};
  const auto step = [](In s) { return Values{s[1] * s[3] * 0.5 + s[0], s[2] * real_part(s[1]), s[1]}; };
  const auto guarded = [](In x) { return Values{select(less(0, real_part(x[0])), x[0] * x[1], x[0] / (x[1] + 3))}; };
  const std::vector<OpCase> cases{
      {"complex", {v, v}, [](In x) { return Values{make_complex({x[0], x[1]})}; }},
      {"complex_parts", {z}, [](In x) { return Values{real_part(x[0]), imag_part(x[0]), conjugate(x[0])}; }},
      {"complex_sums", {z, z}, [](In x) { return Values{x[0] + x[1], x[0] - x[1], -x[0]}; }},
      {"complex_multiply", {z, z}, [](In x) { return Values{x[0] * x[1], x[0] * x[0]}; }},
      {"complex_divide", {z, z}, [](In x) { return Values{x[0] / x[1]}; }},
      {"complex_pow", {z, z}, [](In x) { return Values{complex_pow(x[0], x[1])}; }},
      {"complex_compare", {z, z}, [](In x) { return Values{equal(x[0], x[1]), not_equal(x[0], x[0])}; }},
      {"complex_guarded_branches", {z, z}, guarded},
      {"complex_convert", {v, z}, [=](In x) { return Values{convert(x[0], z.dtype), convert(x[1], real)}; }},
      {"complex_scan", {z, z, v, {z.dtype, {4, 3}}}, [=](In x) { return scan(4, {x[0]}, {x[1], x[2]}, {x[3]}, step); }},
      {"complex_while",
       {z, count, z},
       [](In x) { return while_loop({x[0]}, {x[1] & 3, x[2]}, [](In s) { return less(0, s[1]); }, spiral); }},
      {"complex_cond",
       {count, z},
       [](In x) {
         return branch(x[0] & 1, {x[1]},
                       {[](In s) { return Values{s[0] * s[0]}; }, [](In s) { return Values{-s[0]}; }});
       }},
      {"fft", {{z.dtype, {2, 12}}}, [](In x) { return Values{fft(x[0], 1, Direction::forward)}; }},
      {"fft_backward", {{z.dtype, {5, 2}}}, [](In x) { return Values{fft(x[0], 0, Direction::backward)}; }},
      {"real_fft", {v, {real, {6}}}, [](In x) { return Values{real_fft(x[0]), real_fft(x[1])}; }},
      {"hermitian_fft", {z}, [](In x) { return Values{hermitian_fft(x[0], 4), hermitian_fft(x[0], 5)}; }},
  };
  return joined(cases, function_cases(z));
}

}  // namespace cotan::test
