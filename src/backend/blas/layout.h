// A matrix product as every BLAS takes it.
#pragma once

#include "base/type.h"

namespace cotan::blas {

/// How one matrix lies.
struct Layout {
  bool is_row_major = true;
  int64_t leading = 1;  ///< The distance between rows, or else between columns.
};

/// C [rows, columns] = A [rows, depth] times B [depth, columns].
struct Gemm {
  DType dtype = f32;
  int64_t rows = 1, columns = 1, depth = 1;
  Layout a, b, c;
};

/// No extent or leading dimension may exceed this, so that it means the same to every build.
constexpr int64_t kLargestSize = INT32_MAX;

}  // namespace cotan::blas
