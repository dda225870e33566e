#include "graph/op.h"

#include <typeinfo>

#include "base/check.h"

namespace cotan::ir {

bool Op::equals(const Op& other) const {
  return typeid(*this) == typeid(other) && attributes() == other.attributes() && regions() == other.regions();
}

Value Op::apply(std::span<const Value> operands) const {
  if (operands.empty()) fail("{}: needs at least one operand", name());
  return operands.front().builder->add(shared_from_this(), operands).front();
}

void Op::not_linear() const { bug(fmt::format("{} is applied to a tangent but is not linear in it", name())); }

Graph Composite::definition(std::span<const Type> operands) const {
  Builder builder;
  return builder.finish(expand(builder.inputs(operands)));
}

}  // namespace cotan::ir
