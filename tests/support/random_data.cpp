#include "support/random_data.h"

#include <array>
#include <cstring>
#include <limits>

#include "base/complex.h"
#include "base/lists.h"

namespace cotan::test {
namespace {

template <class T>
std::vector<double> extreme_floats() {
  using Limits = std::numeric_limits<T>;
  return {Limits::quiet_NaN(),
          Limits::infinity(),
          0,
          Limits::denorm_min(),
          Limits::min() / 3,
          Limits::min(),
          Limits::max(),
          1,
          2.5,
          100,
          1e9,
          0x1p31,
          0x1p63};
}

Scalar extreme(Random& random, DType dtype) {
  if (is_float(dtype)) {
    const double size = one_of(random, dtype == f32 ? extreme_floats<float>() : extreme_floats<double>());
    return Scalar::from_double(dtype, one_in(random, 2) ? size : -size);
  }
  const int64_t width = int64_t{8} * size_of(dtype);
  const auto highest = static_cast<int64_t>((uint64_t{1} << (width - 1)) - 1);
  return Scalar::from_int(dtype, one_of(random, std::array<int64_t, 7>{highest, ~highest, -1, 0, width, width - 1,
                                                                       static_cast<int64_t>(random())}));
}

Scalar ordinary(Random& random, DType dtype) {
  if (dtype == boolean) return Scalar::from_int(dtype, random_integer(random, 0, 1));
  if (!is_float(dtype)) return Scalar::from_int(dtype, random_integer(random, is_signed(dtype) ? -5 : 0, 20));
  // Halves make ties and exact zeros.
  if (one_in(random, 8)) return Scalar::from_double(dtype, static_cast<double>(random_integer(random, -4, 4)) / 2);
  return Scalar::from_double(dtype, random_real(random, -2, 2));
}

}  // namespace

Axes random_permutation(Random& random, int rank) {
  Axes axes = range(0, rank);
  for (int i = 1; i < rank; ++i) std::swap(axes[i], axes[random_integer(random, 0, i)]);
  return axes;
}

Tensor random_tensor(Random& random, const Type& type, bool extremes) {
  if (is_complex(type.dtype)) return as_complex(random_tensor(random, as_pairs(type), extremes));
  // When they are sparse, some sums escape the NaNs.
  const int rarity = one_of(random, std::array{3, 30, 300});
  return make_tensor(type, [&](int64_t) {
    return extremes && one_in(random, rarity) ? extreme(random, type.dtype) : ordinary(random, type.dtype);
  });
}

Tensor with_random_strides(Random& random, const Tensor& x) {
  const Shape& shape = x.type.shape;
  Strides strides(shape.size());
  int64_t span = 1;
  int64_t offset = 0;
  for (const int axis : random_permutation(random, x.type.rank())) {
    if (one_in(random, 10)) continue;
    const int64_t stride = one_in(random, 4) ? 2 * span : span;
    const bool backwards = one_in(random, 4);
    strides[axis] = backwards ? -stride : stride;
    if (backwards) offset += stride * (shape[axis] - 1);
    span = stride * (shape[axis] + random_integer(random, 0, 1));
  }
  const Tensor storage = Tensor::allocate({x.type.dtype, {span}});
  std::memset(storage.data, 0, storage.type.bytes());
  const Tensor result = storage.view(shape, strides, offset);
  copy_elements(x, result);
  return result;
}

}  // namespace cotan::test
