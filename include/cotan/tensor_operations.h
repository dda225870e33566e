// C = beta C + alpha op(A) op(B) on the caller's own memory, as functions and in index notation.
#pragma once

#include <cotan/products.h>
#include <cotan/program.h>

#include <memory_resource>

namespace cotan {

/// The scalars and flags of an operation. The scalars are run-time values, so a new one compiles nothing.
struct TensorUpdate {
  Array alpha = 1;
  Array beta = 0;  ///< If it is 0, C is not read.
  bool conj_a = false;
  bool conj_b = false;
};

struct InPlaceOptions {
  CompileOptions compile = {};
  /// Where temporaries come from. Null: the arena that is kept with the compiled code.
  std::pmr::memory_resource* workspace = nullptr;
};

// These overwrite the elements of `c`, which may have any strides and may overlap `a` and `b`. Axis i of `c` is axis
// `permutation[i]` of the term, as in `transpose`; an empty permutation keeps the order. Each compiles when it first
// meets a signature. They are errors under a transform.

/// C = beta C + alpha A
void tensor_add(const Operand& c, const Array& a, const std::vector<int>& permutation = {},
                const TensorUpdate& update = {}, const InPlaceOptions& options = {});
/// The term is `a`, summed along the diagonal of axes `traced.a[i]` and `traced.b[i]` for each i.
void tensor_trace(const Operand& c, const Array& a, const AxisPairs& traced, const std::vector<int>& permutation = {},
                  const TensorUpdate& update = {}, const InPlaceOptions& options = {});
/// The term is `tensordot(a, b, summed.a, summed.b)`: the other axes of `a`, then those of `b`.
void tensor_contract(const Operand& c, const Array& a, const Array& b, const AxisPairs& summed,
                     const std::vector<int>& permutation = {}, const TensorUpdate& update = {},
                     const InPlaceOptions& options = {});
/// The term is the outer product: the axes of `a`, then those of `b`.
void tensor_product(const Operand& c, const Array& a, const Array& b, const std::vector<int>& permutation = {},
                    const TensorUpdate& update = {}, const InPlaceOptions& options = {});

/// The same operations, with the same bits, as array functions: they leave `c` alone and return its new value. They are
/// differentiable in the tensors and the scalars.
namespace functional {

[[nodiscard]] Array tensor_add(const Operand& c, const Array& a, const std::vector<int>& permutation = {},
                               const TensorUpdate& update = {});
[[nodiscard]] Array tensor_trace(const Operand& c, const Array& a, const AxisPairs& traced,
                                 const std::vector<int>& permutation = {}, const TensorUpdate& update = {});
[[nodiscard]] Array tensor_contract(const Operand& c, const Array& a, const Array& b, const AxisPairs& summed,
                                    const std::vector<int>& permutation = {}, const TensorUpdate& update = {});
[[nodiscard]] Array tensor_product(const Operand& c, const Array& a, const Array& b,
                                   const std::vector<int>& permutation = {}, const TensorUpdate& update = {});

}  // namespace functional

namespace detail {

struct IndexFactor {
  Array array;
  std::optional<std::string> labels;  ///< None for a scalar coefficient.
  bool conjugated = false;
};

struct IndexTerm {
  std::vector<IndexFactor> factors;
  bool negated = false;
};

}  // namespace detail

/// A sum of products of labelled arrays and scalars, such as `alpha * a("i,k") * conj(b("k,j")) - d("j,i")`. Each
/// product is summed over the labels that the destination lacks.
class [[nodiscard]] IndexExpression {
 public:
  explicit IndexExpression(std::vector<detail::IndexTerm> terms) : terms_(std::move(terms)) {}

  /// Its value, with these labels as the axes. This is an array function, and so is differentiable.
  Array to(std::string_view labels, Where where = Where::current()) const;
  const std::vector<detail::IndexTerm>& terms() const { return terms_; }

 private:
  std::vector<detail::IndexTerm> terms_;
};

/// What `array("i,j")` gives. Assigning to it overwrites the array's elements, as `tensor_contract` does.
class IndexedArray : public IndexExpression {
 public:
  IndexedArray(const Array& array, std::string_view labels, Where where);
  IndexedArray(const IndexedArray&) = default;

  /// `c("i,j").with({.workspace = &pool}) = ...`
  IndexedArray with(InPlaceOptions options) const;

  void operator=(const IndexExpression& value) const;
  void operator=(const IndexedArray& value) const;
  void operator+=(const IndexExpression& value) const;
  void operator-=(const IndexExpression& value) const;

 private:
  InPlaceOptions options_;
  Where where_;
};

IndexExpression operator+(const IndexExpression& a, const IndexExpression& b);
IndexExpression operator-(const IndexExpression& a, const IndexExpression& b);
IndexExpression operator-(const IndexExpression& x);
/// A sum as a factor is multiplied out.
IndexExpression operator*(const IndexExpression& a, const IndexExpression& b);
IndexExpression operator*(const Operand& scalar, const IndexExpression& x);
IndexExpression operator*(const IndexExpression& x, const Operand& scalar);
IndexExpression conj(const IndexExpression& x);

}  // namespace cotan
