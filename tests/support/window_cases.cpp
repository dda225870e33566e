#include "support/window_cases.h"

#include "base/complex.h"
#include "base/lists.h"
#include "convolution/batch_norm.h"
#include "convolution/convolution.h"
#include "convolution/pooling.h"
#include "math/bits.h"
#include "math/math.h"
#include "math/special.h"
#include "ops/scatter.h"

namespace cotan::test {
namespace {

using namespace ir;
using In = const Values&;

OpCase convolving(const std::string& name, const Type& x, const Shape& kernel, const Window& window,
                  int64_t groups = 1) {
  return {name, {x, {x.dtype, kernel}}, [=](In v) { return Values{convolution(v[0], v[1], window, groups)}; }};
}

OpCase pooling(const std::string& name, const Type& x, Reduction kind, const Window& window, int first) {
  return {name, {x}, [=](In v) { return Values{pool(kind, v[0], window, first)}; }};
}

OpCase scattering(const std::string& name, DType dtype, Combiner combiner) {
  return {name, {{dtype, {2, 4, 3}}, {dtype, {2, 6, 3}}, {i32, {6}}}, [=](In x) {
            return Values{scatter({combiner, 1}, x[0], x[1], Values{x[2]})};
          }};
}

OpCase in_half(const std::string& name, DType real, DType half) {
  const auto function = [=](In given) {
    const Value x = convert(given[0], half);
    const Value y = tanh(x) * x - 0.1;
    const Value summed = scatter_add(x, y, Values{given[1]}, 0);
    const Values results{contract(x, y, {}, {}, {1}, {1}), reduce(Reduction::sum, y, {1}), maximum(summed, x)};
    return joined(mapped(results, [&](Value z) { return convert(z, real); }),
                  Values{argmax(y, 1), convert(y * 40, i32)});
  };
  return {name, {{real, {3, 19}}, {i32, {3}}}, function, false};
}

}  // namespace

std::vector<OpCase> window_cases(DType real) {
  const Type image{real, {2, 5, 6, 4}};
  const Type each{real, {4}};
  return {
      convolving("convolution", image, {3, 2, 4, 3}, {{.low = 1, .high = 1}, {.stride = 2}}),
      convolving("convolution_dilated", {real, {1, 7, 2}}, {3, 2, 2},
                 {{.stride = 3, .low = 4, .high = -1, .dilation = 2, .input_dilation = 2}}),
      convolving("convolution_grouped", image, {2, 2, 2, 6}, {{.low = -1}, {.high = 2, .dilation = 3}}, 2),
      convolving("convolution_complex", {complex_type(real), {1, 4, 2}}, {2, 1, 2}, {{}}, 2),
      pooling("max_pool", image, Reduction::maximum, {{.size = 3, .stride = 2, .low = 1}, {.size = 2}}, 1),
      pooling("sum_pool", {real, {7, 2}}, Reduction::sum, {{.size = 3, .high = 2, .dilation = 2}}, 0),
      pooling("running_sum_pool", {real, {19}}, Reduction::sum, {{.size = 19, .low = 18}}, 0),
      {"batch_norm_training", {image, each, each}, [](In x) { return batch_norm(x, 3, 0.01F); }},
      {"batch_norm_inference",
       {{real, {4, 3}}, each, each, each, each},
       [](In x) { return batch_norm(Values{x[0], x[1], x[2], x[3], x[4] * x[4]}, 0, 0.5F); }},
      scattering("scatter_replace", real, std::nullopt),
      scattering("scatter_multiply", real, Reduction::product),
      scattering("scatter_max", real, Reduction::maximum),
      scattering("scatter_min_i8", i8, Reduction::minimum),
      scattering("scatter_or", boolean, Reduction::any),
      in_half("f16", real, f16),
      in_half("bf16", real, bf16),
      {"inverse_functions",
       {{real, {5}}},
       [](In x) {
         const Value inside = x[0] * 0.4;
         return Values{tan(inside), cbrt(x[0] + 3),  asin(inside), acos(inside),
                       asinh(x[0]), acosh(x[0] + 4), atanh(inside)};
       }},
      {"special_functions",
       {{real, {5}}},
       [](In x) {
         return Values{erfc(x[0]),        erfinv(x[0] * 0.4),       lgamma(x[0] + 3),
                       digamma(x[0] + 3), bessel_i0e(x[0] * 3 + 7), bessel_i1e(x[0] * 3 - 7)};
       }},
      {"digits",
       {{real, {9}}, {real, {9}}, {i16, {9}}},
       [](In x) {
         return Values{next_after(x[0], x[1]), reduce_precision(x[0], 3, 2), round_away(x[0]),
                       count_leading_zeros(x[2])};
       },
       false},
  };
}

}  // namespace cotan::test
