// tensor_add, tensor_trace, tensor_contract and tensor_product. Each in-place form is its functional form, compiled.
#include <cotan/einsum.h>
#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/tensor_operations.h>

#include "array/axes.h"
#include "array/call.h"
#include "base/lists.h"
#include "contract/in_place.h"
#include "contract/update.h"
#include "ops/support.h"

namespace cotan {

using namespace contraction;
using namespace detail;

namespace {

/// A sum along diagonals of one tensor, or over axes of two. With no pairs, that is the tensor or the outer product.
struct Operation {
  std::string_view name;
  const AxisPairs& pairs;
  const std::vector<int>& permutation;
  const TensorUpdate& update;
};

Array trace_of(const Array& a, const AxisPairs& pairs, const ProductTypes& types) {
  if (pairs.a.size() != pairs.b.size()) {
    refuse("cannot pair axes {} of {} with axes {}", to_string(pairs.a), describe(a), to_string(pairs.b));
  }
  const Axes axes = axes_of(a, joined(pairs.a, pairs.b));
  Axes labels = range(0, a.ndim());
  for (std::size_t i = 0; i < pairs.a.size(); ++i) {
    const int first = axes[i];
    const int second = axes[pairs.a.size() + i];
    if (a.shape(first) != a.shape(second)) {
      refuse("axes {} and {} of {} have no diagonal: {} != {}", first, second, describe(a), a.shape(first),
             a.shape(second));
    }
    labels[second] = first;
  }
  return einsum(to_string(labels) + "->" + to_string(ir::other_axes(a.ndim(), axes)), Arrays{a},
                {.result = types.result});
}

Array term_of(const Operation& operation, const Arrays& tensors, const Arithmetic& arithmetic) {
  Arrays factors{arithmetic.factor(tensors[0], operation.update.conj_a)};
  if (tensors.size() == 2) factors.push_back(arithmetic.factor(tensors[1], operation.update.conj_b));
  const ProductTypes types = arithmetic.types_for(factors);
  return factors.size() == 2 ? dot_general(factors[0], factors[1], operation.pairs, {}, types)
                             : trace_of(factors[0], operation.pairs, types);
}

/// alpha times the term, laid out as `c`.
Array scaled_term(const Operation& operation, const Array& c, const Arrays& tensors, const Array& alpha,
                  const Arithmetic& arithmetic) {
  Array term = term_of(operation, tensors, arithmetic);
  if (!operation.permutation.empty()) term = transpose(term, operation.permutation);
  if (term.shape() != c.shape()) {
    refuse("the destination is {}, but the term from {} has shape {}", describe(c), describe(tensors),
           to_string(term.shape()));
  }
  return arithmetic.scaled(alpha, term);
}

void check_update(const TensorUpdate& update, const Arrays& tensors) {
  require_scalar("alpha", update.alpha);
  require_scalar("beta", update.beta);
  if (update.conj_b && tensors.size() == 1) refuse("conj_b is set, but there is only one operand");
}

Array new_value(const Operation& operation, const Operand& c, const Arrays& tensors) {
  const Call call(operation.name, c);
  const TensorUpdate& update = operation.update;
  check_update(update, tensors);
  const Arithmetic arithmetic(c.dtype(), tensors);
  const Array term = scaled_term(operation, c, tensors, update.alpha, arithmetic);
  return arithmetic.rounded(arithmetic.plus_unless_zero(term, update.beta, c));
}

void overwrite(const Operation& operation, const Operand& c, Arrays inputs, const InPlaceOptions& options) {
  const Call call(operation.name, c);
  const TensorUpdate& update = operation.update;
  check_update(update, inputs);
  const std::size_t count = inputs.size();
  const bool reads_c = !is_known_zero(update.beta);
  inputs.reserve(count + 3);
  inputs.push_back(as_coefficient(update.alpha, c.dtype()));
  if (reads_c) inputs.insert(inputs.end(), {as_coefficient(update.beta, c.dtype()), c});

  std::string identity = new_identity('f');
  identity += {static_cast<char>(count), static_cast<char>(update.conj_a), static_cast<char>(update.conj_b)};
  for (const Axes* axes : {&operation.pairs.a, &operation.pairs.b, &operation.permutation}) encode(*axes, identity);

  const auto formula = [&](const Arrays& arrays) {
    const Call traced_call(operation.name, c);
    const Arrays tensors = sublist(arrays, 0, count);
    const Arithmetic arithmetic(c.dtype(), tensors);
    const Array term = scaled_term(operation, c, tensors, arrays[count], arithmetic);
    return arithmetic.rounded(reads_c ? term + arithmetic.scaled(arrays[count + 1], arrays[count + 2]) : term);
  };
  assign(c, std::cref(formula), std::move(identity), std::move(inputs), options);
}

}  // namespace

void tensor_add(const Operand& c, const Array& a, const std::vector<int>& permutation, const TensorUpdate& update,
                const InPlaceOptions& options) {
  overwrite({"tensor_add", {}, permutation, update}, c, {a}, options);
}

void tensor_trace(const Operand& c, const Array& a, const AxisPairs& traced, const std::vector<int>& permutation,
                  const TensorUpdate& update, const InPlaceOptions& options) {
  overwrite({"tensor_trace", traced, permutation, update}, c, {a}, options);
}

void tensor_contract(const Operand& c, const Array& a, const Array& b, const AxisPairs& summed,
                     const std::vector<int>& permutation, const TensorUpdate& update, const InPlaceOptions& options) {
  overwrite({"tensor_contract", summed, permutation, update}, c, {a, b}, options);
}

void tensor_product(const Operand& c, const Array& a, const Array& b, const std::vector<int>& permutation,
                    const TensorUpdate& update, const InPlaceOptions& options) {
  overwrite({"tensor_product", {}, permutation, update}, c, {a, b}, options);
}

Array functional::tensor_add(const Operand& c, const Array& a, const std::vector<int>& permutation,
                             const TensorUpdate& update) {
  return new_value({"tensor_add", {}, permutation, update}, c, {a});
}

Array functional::tensor_trace(const Operand& c, const Array& a, const AxisPairs& traced,
                               const std::vector<int>& permutation, const TensorUpdate& update) {
  return new_value({"tensor_trace", traced, permutation, update}, c, {a});
}

Array functional::tensor_contract(const Operand& c, const Array& a, const Array& b, const AxisPairs& summed,
                                  const std::vector<int>& permutation, const TensorUpdate& update) {
  return new_value({"tensor_contract", summed, permutation, update}, c, {a, b});
}

Array functional::tensor_product(const Operand& c, const Array& a, const Array& b, const std::vector<int>& permutation,
                                 const TensorUpdate& update) {
  return new_value({"tensor_product", {}, permutation, update}, c, {a, b});
}

}  // namespace cotan
