#include "ops/elementwise.h"
#include "ops/support.h"

namespace cotan::ir {

bool Rarely::equals(const Op& other) const {
  const auto* that = other.as<Rarely>();
  return that != nullptr && that->fallback == fallback;
}

Types Rarely::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 3);
  require_same_types(*this, operands.subspan(1));
  require_condition(*this, operands[0], operands[1]);
  return {operands[1]};
}

Values Rarely::expand(std::span<const Value> operands) const {
  return {select(operands[0], fallback(operands[2]), operands[1])};
}

Value rarely(Value condition, Value usual, Value x, std::string_view name, Value (*fallback)(Value)) {
  return emit<Rarely>(std::array{condition, usual, x}, name, fallback);
}

}  // namespace cotan::ir
