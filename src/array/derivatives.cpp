// jvp, vjp, gradients and Jacobians on flat lists: trace the function, transform its graph, and call the result.
#include <cotan/creation.h>
#include <cotan/manipulation.h>
#include <cotan/transforms.h>

#include "array/promotion.h"
#include "array/tracing.h"
#include "transform/jvp.h"
#include "transform/linearize.h"
#include "transform/transpose.h"
#include "transform/vjp.h"

namespace cotan::detail {
namespace {

Traced trace_at(const FlatFunction& f, const Arrays& primals) {
  for (const Array& x : primals) {
    if (!is_inexact(x.dtype())) refuse("cannot differentiate with respect to {}, which is not a float", describe(x));
  }
  return trace_function(f, parameters_like(primals));
}

ir::Mask all_parameters(const Traced& traced) {
  return traced.input_mask(ir::Mask(traced.graph.inputs.size() - traced.captures.size(), true));
}

ir::Mask only(std::size_t position, std::size_t count) {
  ir::Mask mask(count, false);
  mask[position] = true;
  return mask;
}

/// The tangents or cotangents `given`, which must have the `wanted` types unless they are C++ scalars.
Arrays matching(Arrays given, const std::vector<Type>& wanted, std::string_view what) {
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (is_weak(given[i])) given[i] = coerce(given[i], wanted[i].dtype);
    if (type_of(given[i]) != wanted[i]) {
      refuse("{} {} is {}, but must be {}", what, i, describe(given[i]), to_string(wanted[i]));
    }
  }
  return given;
}

/// Calls `derivative` on `operands` and each unit array of type `seed`. Its last `count` results are stacked along
/// `axis`.
Arrays sweep_basis(const ir::Graph& derivative, const Arrays& operands, const Type& seed, std::size_t count, int axis) {
  const Array basis = reshape(eye(seed.size(), seed.dtype), prepended(seed.size(), seed.shape));
  const auto along_unit = [&](const Arrays& unit) {
    const Arrays results = call_graph(derivative, joined(operands, unit));
    return sublist(results, results.size() - count);
  };
  return vmap(along_unit, {{basis}}, 0, axis, Where());
}

/// Between complex numbers a derivative is four real ones, which one element of a Jacobian cannot hold.
void require_real_seeds(Mode mode, const std::vector<Type>& seeds) {
  const bool forward = mode == Mode::forward;
  for (const Type& type : seeds) {
    if (!is_complex(type.dtype)) continue;
    refuse("the {} {} is complex; split it into real and imag, or use {} if the {} are real",
           forward ? "argument" : "result", to_string(type), forward ? "jacrev" : "jacfwd",
           forward ? "results" : "arguments");
  }
}

}  // namespace

std::pair<Arrays, Arrays> jvp(const FlatFunction& f, const Arrays& primals, const Arrays& tangents, Where where) {
  const Call call("jvp", where);
  const Arrays directions = matching(tangents, types_of(primals), "tangent");
  const Traced traced = trace_at(f, primals);
  const ir::Graph graph = located([&] { return ir::jvp(traced.graph, all_parameters(traced)); });
  return split_at(call_graph(graph, joined(primals, traced.captures, directions)), traced.graph.outputs.size());
}

std::pair<Arrays, FlatFunction> vjp(const FlatFunction& f, const Arrays& primals, Where where) {
  const Call call("vjp", where);
  const Traced traced = trace_at(f, primals);
  const ir::Linearized parts = located([&] { return ir::linearize(traced.graph, all_parameters(traced)); });
  const auto [outputs, residuals] =
      split_at(call_graph(parts.known, joined(primals, traced.captures)), traced.graph.outputs.size());
  return {outputs, [backward = located([&] { return ir::transpose(parts.linear, parts.residuals); }), saved = residuals,
                    types = traced.output_types(), where](const Arrays& cotangents) {
            const Call pullback("vjp", where);
            return call_graph(backward, joined(saved, matching(cotangents, types, "cotangent")));
          }};
}

std::pair<Arrays, Arrays> value_and_grad(const FlatFunction& f, const Arrays& primals, Where where) {
  const Call call("grad", where);
  const Traced traced = trace_at(f, primals);
  const std::vector<Type> results = traced.output_types();
  if (is_complex(results[0].dtype)) {
    refuse("the function must return a real scalar, not {}; take its real part or its abs, or use jvp or vjp",
           to_string(results[0]));
  }
  if (!is_float(results[0].dtype) || results[0].rank() != 0) {
    refuse("the function must return a float scalar, not {}; sum it, or use jacrev", to_string(results[0]));
  }
  const ir::Graph graph =
      located([&] { return ir::vjp(traced.graph, all_parameters(traced), only(0, results.size())); });
  const Arrays seed{coerce(1, results[0].dtype)};
  return split_at(call_graph(graph, joined(primals, traced.captures, seed)), results.size());
}

std::vector<Arrays> jacobian(Mode mode, const FlatFunction& f, const Arrays& primals, Where where) {
  const Call call(mode == Mode::forward ? "jacfwd" : "jacrev", where);
  const Traced traced = trace_at(f, primals);
  const Arrays operands = joined(primals, traced.captures);
  const std::vector<Type> results = traced.output_types();
  for (const Type& type : results) {
    if (!is_inexact(type.dtype)) refuse("cannot differentiate the result {}, which is not a float", to_string(type));
  }
  require_real_seeds(mode, mode == Mode::forward ? types_of(primals) : results);
  // One sweep for each leaf, so that the zeros that seed the other leaves stay symbolic.
  std::vector<Arrays> blocks(results.size());
  if (mode == Mode::forward) {
    for (std::size_t in = 0; in < primals.size(); ++in) {
      const ir::Graph graph = located([&] { return ir::jvp(traced.graph, only(in, operands.size())); });
      const Arrays column = sweep_basis(graph, operands, type_of(primals[in]), results.size(), -1);
      for (std::size_t out = 0; out < results.size(); ++out) blocks[out].push_back(column[out]);
    }
  } else {
    for (std::size_t out = 0; out < results.size(); ++out) {
      const ir::Mask of = only(out, results.size());
      const ir::Graph graph = located([&] { return ir::vjp(traced.graph, all_parameters(traced), of); });
      blocks[out] = sweep_basis(graph, operands, results[out], primals.size(), 0);
    }
  }
  for (std::size_t out = 0; out < results.size(); ++out) {
    for (std::size_t in = 0; in < primals.size(); ++in) {
      blocks[out][in] = reshape(blocks[out][in], joined(results[out].shape, primals[in].shape()));
    }
  }
  return blocks;
}

}  // namespace cotan::detail
