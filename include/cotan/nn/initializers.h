// The first values of parameters.
#pragma once

#include <cotan/array.h>

#include <functional>

namespace cotan::nn {

/// Makes an array of this shape and float type from a random key.
using Initializer = std::function<Array(const Array& key, const Shape& shape, DType dtype)>;

namespace initializers {

Initializer constant(double value);
inline Initializer zeros() { return constant(0); }
inline Initializer ones() { return constant(1); }
Initializer uniform(double low, double high);
Initializer normal(double stddev = 1);
/// A normal distribution of this deviation, without what lies more than two deviations from 0.
Initializer truncated_normal(double stddev = 1);

// These take the shape as [window..., inputs, outputs]. Each fan counts the window.

/// Uniform, or normal, with variance 2 / (fan in + fan out). PyTorch calls them Xavier's.
Initializer glorot_uniform();
Initializer glorot_normal();
/// With variance 2 / fan in. PyTorch calls them Kaiming's.
Initializer he_uniform();
Initializer he_normal();
/// With variance 1 / fan in.
Initializer lecun_uniform();
Initializer lecun_normal();
/// `gain` times a random [fan in, outputs] matrix whose columns, or rows if those are fewer, are orthonormal.
Initializer orthogonal(double gain = 1);

}  // namespace initializers
}  // namespace cotan::nn
