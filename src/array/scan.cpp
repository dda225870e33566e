#include "control/scan.h"

#include <cotan/control.h>

#include <algorithm>

#include "array/promotion.h"
#include "array/tracing.h"

namespace cotan::detail {
namespace {

int64_t step_count(const Arrays& xs, std::optional<int64_t> length) {
  for (const Array& x : xs) {
    if (x.ndim() == 0) refuse("{} has no axis to scan along", describe(x));
    if (length && *length != x.shape(0)) refuse("{} does not have {} slices, as the rest do", describe(x), *length);
    length = x.shape(0);
  }
  if (!length || *length < 0) refuse("without arrays to scan along, give a length that is not negative");
  return *length;
}

Traced trace_body(const FlatFunction& body, const Arrays& carries, const Arrays& xs) {
  std::vector<Parameter> parameters = parameters_like(carries);
  for (const Array& x : xs) parameters.push_back({{x.dtype(), Shape(x.shape().begin() + 1, x.shape().end())}});
  return trace_function(body, parameters);
}

/// Gives each carry that began as a C++ scalar the type that the body makes of it. Returns whether any changed.
bool settle_weak_carries(Arrays& carries, const std::vector<Type>& results) {
  bool changed = false;
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (!is_weak(carries[i]) || carries[i].dtype() == results[i].dtype) continue;
    carries[i] = coerce(carries[i], results[i].dtype);
    changed = true;
  }
  return changed;
}

}  // namespace

Arrays scan(const FlatFunction& body, Arrays carries, const Arrays& xs, const ScanOptions& options, Where where) {
  const Call call("scan", where);
  const int64_t length = step_count(xs, options.length);
  Traced traced = trace_body(body, carries, xs);
  while (settle_weak_carries(carries, traced.output_types())) traced = trace_body(body, carries, xs);

  const std::vector<Type> results = traced.output_types();
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (type_of(carries[i]) != results[i]) {
      refuse("the body turns carry {} from {} into {}", i, describe(carries[i]), to_string(results[i]));
    }
  }
  // The op takes what its body captures first.
  std::ranges::rotate(traced.graph.inputs, traced.graph.inputs.end() - std::ssize(traced.captures));
  const ir::OpPtr op =
      ir::make_scan(std::make_shared<const ir::Graph>(std::move(traced.graph)), length,
                    static_cast<int>(traced.captures.size()), static_cast<int>(carries.size()), options.reverse);
  return build_all(joined(traced.captures, joined(carries, xs)),
                   [&](ir::Builder& builder, const ir::Values& operands) { return builder.add(op, operands); });
}

}  // namespace cotan::detail
