// checkpoint, custom_jvp and custom_vjp on flat lists.
#include "control/custom.h"

#include <cotan/custom.h>

#include "array/regions.h"
#include "base/complex.h"
#include "base/lists.h"
#include "control/checkpoint.h"
#include "control/offsets.h"
#include "control/regions.h"
#include "graph/not_linear.h"
#include "transform/split.h"
#include "transform/transpose.h"

namespace cotan::detail {
namespace {

enum class Direction : std::uint8_t { forward, reverse };

void require_floats(const std::vector<Type>& types, std::string_view what) {
  if (types.empty() || !std::ranges::all_of(types, is_inexact, &Type::dtype)) {
    refuse("the {} must be one or more floats, not ({})", what, to_string(types));
  }
}

/// The function, and the rule on (arguments..., results..., the tangents or cotangents that it starts from...).
Regions trace_with_rule(const FlatFunction& f, const FlatRule& rule, const Arrays& arguments, Direction direction) {
  const std::vector<Type> inputs = types_of(arguments);
  require_floats(inputs, "arguments");
  Traced function = trace_function(f, parameters_like(arguments));
  const std::vector<Type> outputs = function.output_types();
  require_floats(outputs, "results");

  const std::vector<Type>& from = direction == Direction::forward ? inputs : outputs;
  const std::vector<Type>& to = direction == Direction::forward ? outputs : inputs;
  const auto flat_rule = [&](const Arrays& all) {
    const auto [x, rest] = split_at(all, inputs.size());
    const auto [y, seeds] = split_at(rest, outputs.size());
    Arrays derivatives = rule(x, y, seeds);
    for (std::size_t i = 0; i < to.size(); ++i) derivatives[i] = yield_to(derivatives[i], to[i].dtype);
    return derivatives;
  };
  const auto strong = [](const Type& type) { return Parameter{type}; };
  Traced derivative =
      trace_function(flat_rule, joined(parameters_like(arguments), mapped(outputs, strong), mapped(from, strong)));
  if (derivative.output_types() != to) {
    refuse("the rule gives ({}), but must give ({})", to_string(derivative.output_types()), to_string(to));
  }
  return share_captures({std::move(function), std::move(derivative)});
}

/// Transposes the rule once, here, where the user's line is known.
void require_linear(const ir::Graph& rule, std::size_t tangents) {
  const std::size_t known = rule.inputs.size() - tangents;
  try {
    const ir::Mask linear = joined(ir::Mask(known, false), ir::Mask(tangents, true));
    ir::transpose(ir::separate_loops(rule, linear), static_cast<int>(known));
  } catch (const ir::NotLinear&) {
    refuse("the rule is not linear in its tangents");
  }
  if (contains(ir::nonzero_outputs(rule, joined(ir::Mask(known, true), ir::Mask(tangents, false))), true)) {
    refuse("the rule is not linear in its tangents: one of its terms has no tangent as a factor");
  }
}

Arrays call_custom(const Regions& regions, const ir::GraphPtr& rule, const Arrays& arguments) {
  return call_op(std::make_shared<ir::CustomJvp>(regions.graphs[0], rule, regions.capture_count()),
                 joined(regions.captures, arguments));
}

}  // namespace

Arrays checkpoint(const FlatFunction& f, const Arrays& arguments, Where where) {
  const Call call("checkpoint", where);
  const Traced traced = trace_function(f, parameters_like(arguments));
  return build_all(joined(arguments, traced.captures), [&](ir::Builder& builder, const ir::Values& operands) {
    return ir::checkpoint(builder, ir::to_region(traced.graph), operands);
  });
}

Arrays custom_jvp(const FlatFunction& f, const FlatRule& rule, const Arrays& arguments, Where where) {
  const Call call("custom_jvp", where);
  const Regions regions = trace_with_rule(f, rule, arguments, Direction::forward);
  require_linear(*regions.graphs[1], arguments.size());
  return call_custom(regions, regions.graphs[1], arguments);
}

Arrays custom_vjp(const FlatFunction& f, const FlatRule& pullback, const Arrays& arguments, Where where) {
  const Call call("custom_vjp", where);
  const Regions regions = trace_with_rule(f, pullback, arguments, Direction::reverse);
  const ir::GraphPtr& backward = regions.graphs[1];
  const std::size_t known = backward->inputs.size() - regions.graphs[0]->outputs.size();
  const ir::GraphPtr rule = ir::make_region(
      joined(ir::types_of(*backward, sublist(backward->inputs, 0, known)), types_of(arguments)),
      [&](ir::Builder& builder, const ir::Values& inputs) {
        return builder.add(std::make_shared<ir::CustomTranspose>(backward, static_cast<int>(known)), inputs);
      });
  return call_custom(regions, rule, arguments);
}

}  // namespace cotan::detail
