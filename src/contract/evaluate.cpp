#include "contract/evaluate.h"

#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/manipulation.h>
#include <cotan/reduction.h>

#include "array/promotion.h"
#include "array/sum_types.h"
#include "base/lists.h"

namespace cotan::contraction {
namespace {

using detail::SumTypes;

struct Labelled {
  Array array;
  LabelList labels;

  int axis_of(int label) const { return static_cast<int>(std::ranges::find(labels, label) - labels.begin()); }
  std::vector<int> axes_of(const LabelList& wanted) const {
    return mapped(wanted, [&](int label) { return axis_of(label); });
  }
  Array ordered(const LabelList& wanted) const { return transpose(array, axes_of(wanted)); }
};

/// Real factors of a complex product stay real, which halves their work.
DType of_kind(DType dtype, bool complex) { return complex ? dtype : part_type(dtype); }

/// Without the axes that broadcast, and with one axis for each label.
Labelled viewed(const Array& operand, const LabelList& labels, const Shape& extents) {
  Labelled x{operand, {}};
  std::vector<int> stretched;
  for (int axis = 0; axis < operand.ndim(); ++axis) {
    if (operand.shape(axis) == extents[labels[axis]]) {
      x.labels.push_back(labels[axis]);
    } else {
      stretched.push_back(axis);
    }
  }
  if (!stretched.empty()) x.array = squeeze(operand, stretched);
  for (int axis = 0; axis < std::ssize(x.labels);) {
    const int first = x.axis_of(x.labels[axis]);
    if (first == axis) {
      ++axis;
      continue;
    }
    x.array = moveaxis(diagonal(x.array, 0, first, axis), -1, first);
    x.labels.erase(x.labels.begin() + axis);
  }
  return x;
}

Labelled summed(Labelled x, const LabelList& labels, SumTypes types) {
  if (labels.empty()) return x;
  const bool complex = is_complex(x.array.dtype());
  const DType accumulator = of_kind(types.accumulator, complex);
  // `sum` widens integers, and narrowing its result is the same as wrapping all along.
  const Array total = astype(sum(astype(x.array, accumulator), x.axes_of(labels)), accumulator);
  std::erase_if(x.labels, [&](int label) { return contains(labels, label); });
  return {astype(total, of_kind(types.result, complex)), x.labels};
}

Labelled product(const Labelled& a, const Labelled& b, const LabelList& result, SumTypes types) {
  LabelList batch;
  LabelList sums;
  for (const int label : a.labels) {
    if (contains(b.labels, label)) (contains(result, label) ? batch : sums).push_back(label);
  }
  // As the expression first names them, so that no layout of an intermediate shows in the bits.
  std::ranges::sort(sums);
  const bool complex = is_complex(a.array.dtype()) || is_complex(b.array.dtype());
  return {dot_general(a.array, b.array, {a.axes_of(sums), b.axes_of(sums)}, {a.axes_of(batch), b.axes_of(batch)},
                      {of_kind(types.accumulator, complex), of_kind(types.result, complex)}),
          result};
}

/// Floats round as in nested products, unless the result is to be wider than the operands.
DType intermediate_type(DType common, SumTypes types) {
  return is_integer(common) || size_of(types.result) > size_of(common) ? types.accumulator : common;
}

}  // namespace

std::vector<Shape> shapes_of(const Arrays& operands) {
  return mapped(operands, [](const Array& x) { return x.shape(); });
}

Array evaluate(const Schedule& schedule, const Arrays& operands, const ProductTypes& types) {
  const Expression& expression = schedule.expression;
  if (schedule.steps.empty() && schedule.summed_alone[0].empty() && !types.accumulator && !types.result) {
    return viewed(operands[0], expression.operands[0], expression.extents).ordered(expression.output);
  }
  const DType common = detail::common_dtype(operands);
  const SumTypes last = detail::sum_types(operands, types);
  const SumTypes inner{last.accumulator, intermediate_type(common, last)};

  std::vector<Labelled> tensors;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array operand = detail::coerce(operands[i], of_kind(common, is_complex(operands[i].dtype())));
    tensors.push_back(summed(viewed(operand, expression.operands[i], expression.extents), schedule.summed_alone[i],
                             schedule.steps.empty() ? last : inner));
  }
  for (const auto& [left, right] : schedule.steps) {
    const bool is_last = tensors.size() + 1 == schedule.tensors.size();
    // Taken out of the list, so that an eager intermediate is freed once it is used.
    const Labelled a = std::move(tensors[left]);
    const Labelled b = std::move(tensors[right]);
    tensors.push_back(product(a, b, schedule.tensors[tensors.size()], is_last ? last : inner));
  }
  return astype(tensors.back().ordered(expression.output), last.result);
}

}  // namespace cotan::contraction
