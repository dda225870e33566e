// cond, switch and debug_print on flat lists.
#include <cotan/control.h>
#include <cotan/elementwise.h>

#include "array/promotion.h"
#include "array/regions.h"
#include "base/lists.h"
#include "control/cond.h"
#include "control/print.h"

namespace cotan::detail {
namespace {

/// Where one branch gives a C++ scalar, it takes the type that the others give.
std::vector<Traced> trace_branches(const std::vector<FlatFunction>& branches) {
  std::vector<Arrays> results;
  std::vector<Traced> traced = mapped(branches, [&](const FlatFunction& branch) {
    return trace_function([&](const Arrays& none) { return results.emplace_back(branch(none)); }, {});
  });
  const std::vector<int> positions = range(0, results.front().size());
  const std::vector<DType> dtypes = mapped(
      positions, [&](int i) { return common_dtype(mapped(results, [&](const Arrays& all) { return all[i]; })); });
  for (std::size_t b = 0; b < branches.size(); ++b) {
    if (std::ranges::equal(traced[b].output_types(), dtypes, {}, &Type::dtype)) continue;
    const auto yielding = [&](const Arrays& none) {
      const Arrays own = branches[b](none);
      return mapped(positions, [&](int i) { return yield_to(own[i], dtypes[i]); });
    };
    traced[b] = trace_function(yielding, {});
  }
  for (const Traced& other : traced) {
    if (other.output_types() == traced.front().output_types()) continue;
    refuse("one branch gives ({}), but another gives ({})", to_string(traced.front().output_types()),
           to_string(other.output_types()));
  }
  return traced;
}

Arrays branch_on(const Array& index, const std::vector<FlatFunction>& branches) {
  Regions regions = share_captures(trace_branches(branches));
  return call_op(std::make_shared<ir::Cond>(std::move(regions.graphs)),
                 prepended(astype(index, i32), regions.captures));
}

}  // namespace

Arrays cond(const Operand& predicate, const std::vector<FlatFunction>& false_then_true) {
  const Call call("cond", predicate);
  if (type_of(predicate) != Type{boolean, {}}) {
    refuse("the predicate must be a bool scalar, not {}{}", describe(predicate),
           predicate.ndim() > 0 ? ": to choose element by element, use `where`" : "");
  }
  return branch_on(predicate, false_then_true);
}

Arrays switch_(const Operand& index, const std::vector<FlatFunction>& branches) {
  const Call call("switch", index);
  if (index.ndim() != 0 || !is_integer(index.dtype())) {
    refuse("the index must be an integer scalar, not {}", describe(index));
  }
  if (branches.empty()) refuse("there are no branches");
  // A wide index is clamped before it is narrowed.
  const bool fits = promote_types(index.dtype(), i32) == i32;
  return branch_on(fits ? Array(index) : clip(index, 0, std::ssize(branches)), branches);
}

void debug_print(const Format& format, const Arrays& arrays) {
  const Call call("debug_print", format.where);
  call_op(std::make_shared<ir::Print>(std::string(format.text)), arrays);
}

}  // namespace cotan::detail
