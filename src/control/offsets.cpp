#include "control/offsets.h"

#include "base/complex.h"
#include "control/checkpoint.h"
#include "control/cond.h"
#include "control/custom.h"
#include "control/fixed_point.h"
#include "control/regions.h"
#include "control/scan.h"
#include "control/sweeps.h"
#include "graph/walk.h"
#include "ops/elementwise.h"
#include "ops/linear.h"
#include "ops/scatter.h"
#include "ops/source.h"

namespace cotan::ir {
namespace {

/// The body takes (constants..., carries..., slices...) and gives (carries..., anything...).
Mask after_loop(const Graph& body, int constants, std::size_t carries, const Mask& operands) {
  const Mask settled = settle(operands, constants, [&](const Mask& inputs) {
    return joined(sublist(nonzero_outputs(body, inputs), 0, carries), sublist(inputs, constants + carries));
  });
  return joined(sublist(settled, constants, constants + carries), sublist(nonzero_outputs(body, settled), carries));
}

std::optional<Mask> through_regions(const Op& op, const Mask& operands, std::size_t results) {
  if (const auto* scan = op.as<Scan>()) return after_loop(*scan->body, scan->constants, scan->carries, operands);
  if (const auto* loop = op.as<While>()) return after_loop(*loop->body, loop->constants, results, operands);
  if (const auto* loop = op.as<Sweeps>()) return after_loop(*loop->body, loop->constants, results, operands);
  if (const auto* loop = op.as<FixedPoint>()) return after_loop(*loop->body, loop->constants, results, operands);
  if (const auto* call = op.as<Checkpoint>()) return nonzero_outputs(*call->body, operands);
  if (const auto* call = op.as<CustomJvp>()) return nonzero_outputs(*call->body, operands);
  const auto* choice = op.as<Cond>();
  if (choice == nullptr) return std::nullopt;
  Mask any(results);
  for (const GraphPtr& branch : choice->branches) any = either(any, nonzero_outputs(*branch, sublist(operands, 1)));
  return any;
}

bool is_nonzero(Opcode opcode, const Mask& x) {
  switch (opcode) {
    case Opcode::add:
    case Opcode::subtract: return x[0] || x[1];
    case Opcode::multiply: return x[0] && x[1];
    case Opcode::fma: return (x[0] && x[1]) || x[2];
    case Opcode::select: return x[1] || x[2];
    case Opcode::negate:
    case Opcode::convert:
    case Opcode::divide: return x[0];
    default: return true;
  }
}

bool is_nonzero(const Op& op, const Types& types, const Mask& operands) {
  if (const auto* elementwise = op.as<Elementwise>()) return is_nonzero(elementwise->opcode, operands);
  if (const auto* constant = op.as<Constant>()) {
    const std::span<const std::byte> bytes(constant->value.data, constant->value.type.bytes());
    return std::ranges::any_of(bytes, [](std::byte byte) { return byte != std::byte{}; });
  }
  const Mask floats = filtered(operands, mapped(types, [](const Type& type) { return is_inexact(type.dtype); }));
  if (op.as<LinearPrimitive>() != nullptr || op.as<Scatter>() != nullptr) {
    return contains(floats.empty() ? operands : floats, true);
  }
  // Whatever else can be transposed is a product.
  return !contains(floats, false);
}

}  // namespace

Mask nonzero_outputs(const Graph& graph, const Mask& nonzero) {
  Mask values(graph.types.size());
  assign(values, graph.inputs, nonzero);
  for (const Node& node : graph.nodes) {
    const Mask operands = picked(values, node.operands);
    const std::optional<Mask> results = through_regions(*node.op, operands, node.results.size());
    for (const int i : range(0, node.results.size())) {
      values[node.results[i]] =
          graph.types[node.results[i]].size() != 0 &&
          (results ? (*results)[i] : is_nonzero(*node.op, types_of(graph, node.operands), operands));
    }
  }
  return picked(values, graph.outputs);
}

}  // namespace cotan::ir
