#include <cotan/creation.h>
#include <cotan/indexing.h>
#include <cotan/manipulation.h>
#include <cotan/sparse.h>

#include <ostream>

#include "array/array_data.h"
#include "array/call.h"
#include "array/sparsity.h"

namespace cotan {

using namespace detail;

SparseMatrix::SparseMatrix()
    : sparsity_(std::make_shared<const Sparsity>()), values_(concrete(Tensor::allocate({f64, {0}}))) {}

std::int32_t SparseMatrix::rows() const { return sparsity_->pattern.rows(); }
std::int32_t SparseMatrix::columns() const { return sparsity_->pattern.columns; }
std::int32_t SparseMatrix::nonzeros() const { return sparsity_->pattern.nonzeros(); }
std::int32_t SparseMatrix::passes() const { return sparsity_->passes; }
std::span<const std::int32_t> SparseMatrix::row_offsets() const { return sparsity_->pattern.offsets; }
std::span<const std::int32_t> SparseMatrix::column_indices() const { return sparsity_->pattern.indices; }

Array SparseMatrix::to_dense(Where where) const {
  const Call call("to_dense", where);
  Shape shape = values_.shape();
  if (shape.empty() || shape.back() != nonzeros()) {
    refuse("the values {} do not end in an axis of {} nonzeros", describe(values_), nonzeros());
  }
  const Tensor positions = Tensor::allocate({u64, {nonzeros()}});
  uint64_t* position = positions.elements<uint64_t>();
  for (std::int32_t i = 0; i < rows(); ++i) {
    for (const std::int32_t j : sparsity_->pattern.row(i)) *position++ = int64_t{i} * columns() + j;
  }
  shape.back() = int64_t{rows()} * columns();
  const Array flat = scatter_add(zeros(shape, values_.dtype()), concrete(positions), values_, -1);
  shape.back() = rows();
  shape.push_back(columns());
  return reshape(flat, shape);
}

std::string to_string(const SparseMatrix& matrix) {
  constexpr std::int32_t kMostShown = 8;
  const Array& values = matrix.values();
  std::string text = fmt::format("sparse {}[{},{}] with {} nonzero{} from {} pass{}", name_of(values.dtype()),
                                 matrix.rows(), matrix.columns(), matrix.nonzeros(), matrix.nonzeros() == 1 ? "" : "s",
                                 matrix.passes(), matrix.passes() == 1 ? "" : "es");
  if (values.is_symbolic() || values.shape() != Shape{matrix.nonzeros()}) return text + ": " + to_string(values);
  for (std::int32_t i = 0; i < std::min(matrix.rows(), kMostShown); ++i) {
    text += fmt::format("\n  row {}:", i);
    const std::int32_t first = matrix.row_offsets()[i];
    const std::int32_t count = matrix.row_offsets()[i + 1] - first;
    for (std::int32_t k = first; k < first + std::min(count, kMostShown); ++k) {
      text += fmt::format(" [{}] {}", matrix.column_indices()[k], to_string(tensor_of(values).at(k)));
    }
    if (count > kMostShown) text += " ...";
  }
  return matrix.rows() > kMostShown ? text + "\n  ..." : text;
}

std::ostream& operator<<(std::ostream& stream, const SparseMatrix& matrix) { return stream << to_string(matrix); }

}  // namespace cotan
