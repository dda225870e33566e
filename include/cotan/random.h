// Random numbers without hidden state. Element i of a result, in row-major order, is a function of the key and i alone,
// so it is the same eagerly, under jit and under vmap. docs/numerics.md defines the bits.
//
// A key is a u32[2]. Use each one once: either draw from it, or make others with `split` or `fold_in`.
#pragma once

#include <cotan/array.h>

namespace cotan::random {

/// The key of an integer scalar.
Array key(const Operand& seed);
/// Independent keys: u32[count,2].
Array split(const Operand& key, std::int64_t count = 2);
/// The key for an integer scalar, such as a step's number. It is row `data` of a split.
Array fold_in(const Operand& key, const Array& data);

/// Every value of the unsigned `dtype` is equally likely.
Array bits(const Operand& key, const Shape& shape = {}, DType dtype = u32);
/// Mean 0 and variance 1. Here and in `uniform`, `dtype` is f32 or f64.
Array normal(const Operand& key, const Shape& shape = {}, DType dtype = f64);

// The arrays that these take broadcast to `shape`. Where `high` is not above `low`, the result is `low`.

/// From `low` up to but without `high`. It can be differentiated by both.
Array uniform(const Operand& key, const Shape& shape = {}, DType dtype = f64, const Array& low = 0,
              const Array& high = 1);
/// Integers from `low` up to but without `high`.
Array randint(const Operand& key, const Shape& shape, const Array& low, const Array& high, DType dtype = i64);
/// True with probability `p`. The shape defaults to that of `p`.
Array bernoulli(const Operand& key, const Array& p = 0.5, const std::optional<Shape>& shape = none);

}  // namespace cotan::random
