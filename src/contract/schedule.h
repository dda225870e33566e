// From an expression to the steps that compute it: what each operand does alone, then the pairwise products.
#pragma once

#include <cotan/einsum.h>

#include "contract/expression.h"
#include "contract/tree.h"

namespace cotan::contraction {

struct Schedule {
  Expression expression;
  /// The labels of each operand, once it has lost the axes that broadcast, that repeat and that it alone sums. Then
  /// those of each step, in the order of `dot_general`.
  std::vector<LabelList> tensors;
  /// For each operand, the labels that it alone sums.
  std::vector<LabelList> summed_alone;
  Steps steps;
  bool optimal = false;
};

/// Takes the given steps, or else searches. Throws Error unless they keep to the memory limit.
Schedule schedule(Expression expression, std::span<const Shape> shapes, const std::optional<Steps>& steps,
                  std::optional<std::int64_t> memory_limit);

/// Throws Error unless `path` contracts `count` operands into one.
Steps steps_of(const ContractionPath& path, int count);

ContractionOrder report(const Schedule& schedule, std::span<const Shape> shapes);

}  // namespace cotan::contraction
