// What the factorisations and solves share.
//
// A small matrix is unrolled into its elements, which leaves the vector lanes to the batch. A larger one is eliminated
// in stages. A stage is a loop over panels of columns, and each panel updates the others by one contraction, even
// those that are done, since shapes cannot shrink inside a loop. They shrink by a third from one stage to the next.
#pragma once

#include "numerics/linalg.h"
#include "numerics/tools.h"
#include "ops/complex.h"

namespace cotan::ir::numerics {

constexpr Triangle kLower{};
constexpr Triangle kUpper{.lower = false};
constexpr Triangle kUnitLower{.unit_diagonal = true};

/// Throws Error, naming `op`, unless `a` holds square matrices, and `b` right-hand sides for them.
void require_square(std::string_view op, const Type& a);
void require_system(std::string_view op, const Type& a, const Type& b);

inline int row_axis(Value a) { return a.rank() - 2; }

/// a x, where x is shaped as a right-hand side.
Value matrix_product(Value a, Value x);
/// c less the product of `a` and `x`.
Value minus_matrix_product(Value c, Value a, Value x);
/// c - a b, fused if they are real.
Value minus_product(Value c, Value a, Value b);
/// c less the outer product of `column`, which ends with `axis` of c, and `row`, which lacks that axis.
Value minus_outer(Value c, Value column, Value row, int axis);
/// z / d, for a real d.
Value over_real(Value z, Value d);

Value identity_like(Value a);
Value diagonal_of(Value a);
/// Whether each element of `a` is one that `triangle` reads.
Value is_within(Value a, Triangle triangle);
/// The elements that `triangle` reads, and zeros.
Value only(Value a, Triangle triangle);

/// By row, then column.
using Elements = std::vector<Values>;
bool is_unrolled(Value a);
Elements elements_of(Value a);
Value matrix_of(const Elements& elements);

/// The first stage for a matrix of order n. It is the last if it takes all the columns.
struct Stage {
  int64_t panels;
  int64_t width;

  explicit Stage(int64_t n);
  int64_t columns() const { return panels * width; }
};

/// The results of a loop over panels, each with its own rows along `axis`, as one array.
Value joined_panels(Value panels, int axis);
/// The part of `a` that is left once `count` rows and columns are eliminated.
Value trailing(Value a, int64_t count);
/// The x with l x = b, for a lower triangular l, by a loop that takes one row a step.
Value substitute(Value l, Value b, bool unit_diagonal);

/// A composite whose last operand is a right-hand side, and whose result is shaped like it. The first is a matrix.
struct Solver : BatchedComposite {
  /// Lanes that share their matrix become further columns.
  Batches batch(std::span<const Batch> operands, int64_t size) const final;
};

}  // namespace cotan::ir::numerics
