// One table of small programs that covers every op. Derivative, batching and backend tests all run through it.
#pragma once

#include <ostream>

#include "support/tensors.h"

namespace cotan::test {

struct OpCase {
  std::string name;
  ir::Types inputs;
  GraphFunction function;
  /// False where finite differences do not see the derivative: through stop_gradient, or a rounding to f32.
  bool smooth = true;

  ir::Graph graph() const { return trace(inputs, function); }
};
inline std::ostream& operator<<(std::ostream& out, const OpCase& op_case) { return out << op_case.name; }

/// The cases, with floats of type `real`.
std::vector<OpCase> op_cases(DType real = f64);

/// Those of them that have while loops, branches or custom derivatives.
std::vector<OpCase> control_cases(DType real = f64);

/// Those that take complex numbers apart, or compute with them.
std::vector<OpCase> complex_cases(DType real = f64);

/// Seeded inputs: floats in [-2, 2], and integers in [-2, 6], so that some indices need clamping.
ir::Tensors sample_inputs(const ir::Types& types, uint64_t seed);

}  // namespace cotan::test
