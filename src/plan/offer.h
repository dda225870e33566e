// Matrix products that a library outside the generated code may serve, through a host call.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/type.h"

namespace cotan::plan {

/// For each index of `batch`, C [rows, columns] = A [rows, depth] times B [depth, columns].
struct Product {
  DType dtype = f32;
  Shape batch;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  DType result = f32;  ///< The factors' type, or f32 for half types, which are summed in that.
};

/// Where a batch of matrices lies, in elements. A stride that is never stepped is 0.
struct Matrices {
  Strides batch;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

/// Overwrites C, without reading it. Each address is that of element 0.
using Multiply = std::function<void(const std::byte* a, const std::byte* b, std::byte* c)>;

class Library {
 public:
  virtual ~Library() = default;

  virtual std::string_view name() const = 0;
  /// Whether the user asked for it by name, so that a matrix that it cannot reach is copied to where it can.
  virtual bool is_forced() const = 0;
  /// Why it declines the product wherever the matrices lie. Empty if it does not.
  virtual std::string objection(const Product& product) const = 0;
  /// True at least of the row-major matrices of a product that it takes.
  virtual bool can_reach(const Matrices& matrices) const = 0;
  virtual Multiply bind(const Product& product, const Matrices& a, const Matrices& b, const Matrices& c) const = 0;
};

/// What became of one offer.
struct Verdict {
  std::string library;
  DType dtype = f32;
  std::string product;    ///< "f32[8,4] x f32[4,2]"
  std::string objection;  ///< Empty if it was taken.
};

}  // namespace cotan::plan
