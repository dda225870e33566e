// The walk over a graph, and the elementwise ops. A composite with no name outside leaves as its definition.
#include "control/tapes.h"
#include "graph/walk.h"
#include "math/special.h"
#include "ops/complex.h"
#include "ops/elementwise.h"
#include "ops/support.h"
#include "stablehlo/exporter.h"
#include "stablehlo/stablehlo.h"
#include "stablehlo/twins.h"

namespace cotan::stablehlo {

using namespace ir;

namespace {

std::string_view plain_name_of(Opcode opcode, DType dtype) {
  switch (opcode) {
    case Opcode::bit_and: return "and";
    case Opcode::bit_or: return "or";
    case Opcode::bit_xor: return "xor";
    case Opcode::bit_not: return "not";
    case Opcode::shift_right: return is_signed(dtype) ? "shift_right_arithmetic" : "shift_right_logical";
    case Opcode::bitcast: return "bitcast_convert";
    default: return name_of(opcode);
  }
}

const char* direction_of(Opcode opcode) {
  return opcode == Opcode::equal        ? "EQ"
         : opcode == Opcode::not_equal  ? "NE"
         : opcode == Opcode::less       ? "LT"
         : opcode == Opcode::less_equal ? "LE"
                                        : nullptr;
}

}  // namespace

Names Exporter::run(const Graph& graph, const Names& arguments) {
  return walk(graph, arguments,
              [&](const Node& node, const Names& x) { return write(*node.op, x, ir::types_of(graph, node.results)); });
}

Names Exporter::write(const Op& op, const Names& x, const Types& results) {
  if (Written names = write_control(op, x, results)) return *names;
  if (results.size() == 1 && !op.has_effects()) {
    if (results[0].size() == 0) return {out.constant(Tensor::allocate(results[0]))};
    if (Written names = write_elementwise(op, x, results[0])) return *names;
    if (Written names = write_shape(op, x, results[0])) return *names;
    if (Written names = write_indexing(op, x, results[0])) return *names;
  }
  if (Written names = write_sum(op, x, results)) return *names;
  const auto* defined = op.as<Composite>();
  if (defined == nullptr) bug(fmt::format("the primitive {} cannot be exported", op.name()));
  return run(defined->definition(types_of(x)), x);
}

Names Exporter::through(const Names& x, const std::function<Values(Builder&, const Values&)>& build) {
  Builder builder;
  return run(builder.finish(build(builder, builder.inputs(types_of(x)))), x);
}

Name Exporter::scalar(DType dtype, int64_t value) { return out.constant(Tensor::of(Scalar::from_int(dtype, value))); }

Names Exporter::composite(const std::string& name, const Names& x, const Types& results, const ModuleWriter::Body& body,
                          const std::string& attributes) {
  std::string symbol = name;
  for (const Name& operand : x) {
    symbol += fmt::format(".{}", name_of(operand.type.dtype));
    for (const int64_t extent : operand.type.shape) symbol += fmt::format("_{}", extent);
  }
  out.function(symbol, {types_of(x), body});
  return out.operation(
      "stablehlo.composite", x, results,
      fmt::format(R"(name = "{}", composite_attributes = {{{}}}, decomposition = @{})", name, attributes, symbol));
}

Exporter::Written Exporter::write_elementwise(const Op& op, const Names& x, const Type& result) {
  constexpr std::string_view kComplex = "complex_";
  const std::string_view name = op.name().substr(op.name().starts_with(kComplex) ? kComplex.size() : 0);
  if (const auto twin = std::ranges::find(twins(), name, &Twin::own); twin != twins().end())
    return Names{write_twin(*twin, x, result)};
  if (const std::optional<int64_t> order = polygamma_order(op)) {
    const Names orders =
        through(x, [&](Builder& /*builder*/, const Values& at) { return Values{Operand(*order).like(at[0])}; });
    return Names{out.value("chlo.polygamma", joined(orders, x), result)};
  }
  if (const auto* primitive = op.as<Elementwise>()) return Names{write_primitive(*primitive, x, result)};
  if (op.as<MakeComplex>() != nullptr || op.as<TakePart>() != nullptr || name == "multiply" || name == "divide") {
    return Names{out.value(fmt::format("stablehlo.{}", name), x, result)};
  }
  return std::nullopt;
}

Name Exporter::write_primitive(const Elementwise& op, const Names& x, const Type& result) {
  if (op.opcode == Opcode::abs && is_unsigned(result.dtype)) return x[0];
  if (const char* direction = direction_of(op.opcode)) {
    return out.value("stablehlo.compare", x, result,
                     fmt::format("comparison_direction = #stablehlo<comparison_direction {}>", direction));
  }
  return out.value(fmt::format("stablehlo.{}", plain_name_of(op.opcode, result.dtype)), x, result);
}

Name Exporter::write_twin(const Twin& twin, const Names& x, const Type& result) {
  if (!twin.portable) return out.value(twin.foreign, x, result);
  return composite(std::string(twin.foreign), x, {result}, [&](const Names& parameters) {
    return through(parameters,
                   [&](Builder& /*builder*/, const Values& values) { return Values{twin.portable(values)}; });
  })[0];
}

std::string export_graph(const Graph& graph) {
  const Graph taped = keep_tapes(graph);
  Exporter exporter;
  exporter.out.function(
      "main", {ir::types_of(taped, taped.inputs), [&](const Names& x) { return exporter.run(taped, x); }}, true);
  return exporter.out.finish();
}

}  // namespace cotan::stablehlo
