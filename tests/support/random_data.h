// Seeded random choices and tensors.
#pragma once

#include "support/tensors.h"

namespace cotan::test {

inline bool one_in(Random& random, int n) { return random_integer(random, 1, n) == 1; }

template <class List>
typename List::value_type one_of(Random& random, const List& list) {
  return list[random_integer(random, 0, std::ssize(list) - 1)];
}

Axes random_permutation(Random& random, int rank);

/// Mostly moderate values. With `extremes`, a few are NaN, infinite, -0, subnormal, huge or at an integer's limits.
Tensor random_tensor(Random& random, const Type& type, bool extremes);

/// The elements of `x` with its axes stored in any order, some reversed or with gaps. Now and then an axis has
/// stride 0, and so repeats one slice of `x`.
Tensor with_random_strides(Random& random, const Tensor& x);

}  // namespace cotan::test
