// An einsum expression, read from its text and checked against the shapes of its operands.
#pragma once

#include <cotan/dtype.h>

#include <span>
#include <string>

namespace cotan::contraction {

/// Labels by their numbers, which count up from 0 in the order in which the expression first names them.
using LabelList = std::vector<int>;

struct Expression {
  std::vector<LabelList> operands;  ///< A label for each axis, those of an ellipsis included.
  LabelList output;
  std::vector<std::string> names;  ///< Of each label.
  Shape extents;                   ///< Of each label. An axis that broadcasts has 1 instead.
};

/// Whether an axis of extent 1 stretches to the extent that its label has in another operand.
enum class Broadcasting : bool { no, yes };

/// Throws Error, pointing at the place in `text`.
Expression parse(std::string_view text, std::span<const Shape> shapes, Broadcasting broadcasting);

/// "ab", or "[left,1]" unless every label of the expression is a letter.
std::string text_of(const Expression& expression, const LabelList& labels);

}  // namespace cotan::contraction
