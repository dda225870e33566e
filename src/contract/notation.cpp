// Index notation: c("i,j") += alpha * a("i,k") * conj(b("k,j")).
#include <cotan/elementwise.h>
#include <cotan/tensor_operations.h>

#include "array/call.h"
#include "array/promotion.h"
#include "base/lists.h"
#include "contract/evaluate.h"
#include "contract/in_place.h"
#include "contract/update.h"

namespace cotan {

using namespace contraction;
using namespace detail;

namespace {

constexpr std::string_view kName = "index notation";

using Terms = std::vector<IndexTerm>;

IndexExpression coefficient(const Operand& scalar) {
  const Call call(kName, scalar);
  require_scalar("a factor without labels", scalar);
  return IndexExpression({{{{scalar, none}}}});
}

/// The arrays of the factors in order: all of them, or those with labels.
Arrays arrays_of(const Terms& terms, bool with_scalars) {
  Arrays arrays;
  for (const IndexTerm& term : terms) {
    for (const IndexFactor& factor : term.factors) {
      if (factor.labels || with_scalars) arrays.push_back(factor.array);
    }
  }
  return arrays;
}

Array value_of(const IndexTerm& term, std::string_view labels, const Arithmetic& arithmetic) {
  Arrays tensors;
  Arrays scalars;
  std::string text;
  for (const IndexFactor& factor : term.factors) {
    if (factor.labels) {
      tensors.push_back(arithmetic.factor(factor.array, factor.conjugated));
      text += fmt::format("{}[{}]", text.empty() ? "" : ",", *factor.labels);
    } else {
      scalars.push_back(factor.conjugated ? conj(factor.array) : factor.array);
    }
  }
  text += fmt::format("->[{}]", labels);
  const std::vector<Shape> shapes = shapes_of(tensors);
  Array value = evaluate(schedule(parse(text, shapes, Broadcasting::no), shapes, none, none), tensors,
                         arithmetic.types_for(tensors));
  for (const Array& scalar : scalars) value = arithmetic.scaled(scalar, value);
  return term.negated ? -value : value;
}

/// The terms are added from the left. Each must have `shape`, or if there is none that of the first.
Array value_of(const Terms& terms, std::string_view labels, DType dtype, std::optional<Shape> shape) {
  const Arithmetic arithmetic(dtype, arrays_of(terms, false));
  Array total;
  for (const IndexTerm& term : terms) {
    const Array value = value_of(term, labels, arithmetic);
    if (!shape) shape = value.shape();
    if (value.shape() != *shape) {
      refuse("labels {} have extents {}, but {} in the term of {}", labels, to_string(*shape), to_string(value.shape()),
             describe(arrays_of({term}, false)));
    }
    total = total.has_value() ? total + value : value;
  }
  return arithmetic.rounded(total);
}

std::string identity_of(const Terms& terms, const std::string& labels) {
  std::string identity = new_identity('n');
  identity.append(labels.c_str(), labels.size() + 1);
  for (const IndexTerm& term : terms) {
    identity += term.negated ? '-' : '+';
    for (const IndexFactor& factor : term.factors) {
      identity += factor.conjugated ? '*' : ' ';
      identity += factor.labels ? '[' + *factor.labels + ']' : "s";
    }
  }
  identity += '=';
  return identity;
}

}  // namespace

IndexedArray Array::operator()(std::string_view labels, Where where) const { return {*this, labels, where}; }

IndexedArray::IndexedArray(const Array& array, std::string_view labels, Where where)
    : IndexExpression({{{{array, std::string(labels)}}}}), where_(where) {
  const Call call(kName, Operand(array, where));
  if (labels.find_first_of(std::string_view("[]\0", 3)) != std::string_view::npos) {
    refuse("labels are names between commas, such as \"i,left,2\", not \"{}\"", labels);
  }
}

IndexedArray IndexedArray::with(InPlaceOptions options) const {
  IndexedArray result = *this;
  result.options_ = std::move(options);
  return result;
}

void IndexedArray::operator=(const IndexExpression& value) const {
  const Call call(kName, where_);
  const Array& destination = terms()[0].factors[0].array;
  const std::string& labels = *terms()[0].factors[0].labels;
  Arrays inputs;
  for (const IndexTerm& term : value.terms()) {
    for (const IndexFactor& factor : term.factors) {
      inputs.push_back(factor.labels ? factor.array : as_coefficient(factor.array, destination.dtype()));
    }
  }
  const auto formula = [&](const Arrays& arrays) {
    const Call traced_call(kName, where_);
    Terms symbolic = value.terms();
    auto next = arrays.begin();
    for (IndexTerm& term : symbolic) {
      for (IndexFactor& factor : term.factors) factor.array = *next++;
    }
    return value_of(symbolic, labels, destination.dtype(), destination.shape());
  };
  assign(destination, std::cref(formula), identity_of(value.terms(), labels), std::move(inputs), options_);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns elements, which may overlap.
void IndexedArray::operator=(const IndexedArray& value) const { *this = static_cast<const IndexExpression&>(value); }
void IndexedArray::operator+=(const IndexExpression& value) const { *this = *this + value; }
void IndexedArray::operator-=(const IndexExpression& value) const { *this = *this - value; }

Array IndexExpression::to(std::string_view labels, Where where) const {
  const Call call(kName, where);
  return value_of(terms_, labels, common_dtype(arrays_of(terms_, true)), none);
}

IndexExpression operator+(const IndexExpression& a, const IndexExpression& b) {
  return IndexExpression(joined(a.terms(), b.terms()));
}

IndexExpression operator-(const IndexExpression& a, const IndexExpression& b) { return a + -b; }

IndexExpression operator-(const IndexExpression& x) {
  Terms terms = x.terms();
  for (IndexTerm& term : terms) term.negated = !term.negated;
  return IndexExpression(std::move(terms));
}

IndexExpression operator*(const IndexExpression& a, const IndexExpression& b) {
  Terms terms;
  for (const IndexTerm& left : a.terms()) {
    for (const IndexTerm& right : b.terms()) {
      terms.push_back({joined(left.factors, right.factors), left.negated != right.negated});
    }
  }
  return IndexExpression(std::move(terms));
}

IndexExpression operator*(const Operand& scalar, const IndexExpression& x) { return coefficient(scalar) * x; }
IndexExpression operator*(const IndexExpression& x, const Operand& scalar) { return x * coefficient(scalar); }

IndexExpression conj(const IndexExpression& x) {
  Terms terms = x.terms();
  for (IndexTerm& term : terms) {
    for (IndexFactor& factor : term.factors) factor.conjugated = !factor.conjugated;
  }
  return IndexExpression(std::move(terms));
}

}  // namespace cotan
