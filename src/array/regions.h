// Tracing the user's functions into the regions of an op.
#pragma once

#include "array/tracing.h"

namespace cotan::detail {

/// Graphs that each take (captures..., its own parameters...).
struct Regions {
  std::vector<ir::GraphPtr> graphs;
  Arrays captures;  ///< Those of all the functions.

  int capture_count() const { return static_cast<int>(captures.size()); }
};

Regions share_captures(const std::vector<Traced>& functions);

/// `x` in `dtype` if it is a C++ scalar that would take that type beside an array, and otherwise as it is.
Array yield_to(const Array& x, DType dtype);

/// Traces a loop's body, which maps (carries..., others...) to (carries..., anything...). A carry that began as a C++
/// scalar yields to the type that the body makes of it. Throws Error if another changes its type.
Traced trace_loop_body(const FlatFunction& body, Arrays& carries, const std::vector<Parameter>& others = {});

Arrays call_op(const ir::OpPtr& op, std::span<const Array> operands);

}  // namespace cotan::detail
