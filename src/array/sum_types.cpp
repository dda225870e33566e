#include "array/sum_types.h"

#include <cotan/elementwise.h>

#include "array/call.h"
#include "array/promotion.h"

namespace cotan::detail {
namespace {

std::string_view kind_of(DType dtype) {
  if (dtype == boolean) return "a bool";
  if (is_complex(dtype)) return "a complex";
  return is_float(dtype) ? "a float" : "an integer";
}

DType default_accumulator(DType common, DType result) {
  const DType both = promote_types(common, result);
  // No integer type holds both a u64 and a negative number, but the operands' own wraps to the same 64 bits.
  if (is_integer(common) && !is_integer(both)) return is_signed(common) ? i64 : u64;
  return computed_type(both);
}

}  // namespace

SumTypes sum_types(std::span<const Array> operands, const ProductTypes& asked) {
  const DType common = common_dtype(operands);
  if (common == boolean) refuse("not defined on {}; convert with astype", describe(operands));
  const auto require_kind = [&](std::string_view role, std::optional<DType> dtype) {
    if (!dtype || kind_of(*dtype) == kind_of(common)) return;
    refuse("the {} for {} must be {} type, not {}; convert with astype", role, describe(operands), kind_of(common),
           name_of(*dtype));
  };
  require_kind("accumulator", asked.accumulator);
  require_kind("result", asked.result);
  const DType accumulator = asked.accumulator.value_or(default_accumulator(common, asked.result.value_or(common)));
  if (is_half(accumulator)) {
    refuse("cannot sum {} in {}; accumulate in f32, and ask for {} as the result", describe(operands),
           name_of(accumulator), name_of(accumulator));
  }
  if (promote_types(common, accumulator) != accumulator) {
    refuse("the accumulator {} cannot hold the values of {}", name_of(accumulator), describe(operands));
  }
  return {accumulator, asked.result.value_or(is_integer(common) ? accumulator : common)};
}

}  // namespace cotan::detail
