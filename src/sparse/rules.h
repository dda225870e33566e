// How supports pass through the primitives that have no regions.
#pragma once

#include "sparse/fact.h"

namespace cotan::sparse {

/// Of the operands, only bools and integers may be known. Where there is no rule for `op`, each element of a result
/// depends on every element of every operand.
Facts apply_rule(Supports& sets, const ir::Primitive& op, Facts operands, const ir::Types& results);

/// For a gather, a scatter, or a dynamic slice or update, else nothing. An index that is not known may be any along its
/// axis. An update takes the first operand's memory if nothing shares it.
std::optional<Tensor> apply_indexing(Supports& sets, const ir::Primitive& op, Facts& operands);

}  // namespace cotan::sparse
