// The walk over a module: names, regions and calls, which are inlined.
#include <memory_resource>
#include <unordered_map>

#include "base/check.h"
#include "base/lists.h"
#include "ops/ops.h"
#include "stablehlo/site.h"
#include "stablehlo/stablehlo.h"

namespace cotan::stablehlo {
namespace {

const Importer* find_importer(std::string_view name) {
  static const std::unordered_map<std::string_view, Importer> all = [] {
    std::unordered_map<std::string_view, Importer> by_name;
    for (const NamedImporter& entry :
         joined(elementwise_importers(), shape_importers(), indexing_importers(), reduction_importers(),
                product_importers(), linalg_importers(), control_importers())) {
      by_name.emplace(entry.name, entry.import);
    }
    return by_name;
  }();
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

/// The text of the attribute under `key`, or else of the first one.
std::string_view symbol_of(const Operation& op, std::string_view key) {
  const Attribute* found = find_attribute(op.attributes, key);
  return found != nullptr ? found->text : op.attributes.empty() ? "" : op.attributes[0].text;
}

/// The function that `op` runs, or nothing. A composite runs its decomposition unless its name is known.
std::string_view callee_of(const Operation& op) {
  if (op.name == "func.call") return symbol_of(op, "callee");
  if (op.name != "stablehlo.composite" || find_importer(symbol_of(op, "name")) != nullptr) return {};
  return symbol_of(op, "decomposition");
}

std::string_view hint_for_custom_call(std::string_view target) {
  const auto has = [&](std::string_view part) { return target.find(part) != std::string_view::npos; };
  if (has("python") && has("callback")) return ": take out jax.debug.print and other calls back into Python";
  if (target.starts_with("lapack") || target.starts_with("cusolver") || target == "Qr" || target == "Eigh")
    return ": of JAX's linear algebra, LU, Cholesky and triangular solves are read, as lowered for 'cpu' or 'tpu'";
  return "";
}

[[noreturn]] void refuse_unknown(const Operation& op) {
  if (op.name == "stablehlo.custom_call") {
    const std::string_view target = symbol_of(op, "call_target_name");
    fail("the custom call @{} is not supported{}", target, hint_for_custom_call(target));
  }
  if (op.name.starts_with("vhlo.")) fail("versioned StableHLO is not supported: deserialise it and print the text");
  if (op.name.starts_with("stablehlo.dynamic_") || op.name == "stablehlo.real_dynamic_slice") {
    fail("dynamic shapes are not supported: lower the function with concrete shapes");
  }
  if (op.name.starts_with("stablehlo.rng"))
    fail("it is not supported: use JAX's default keys, which need only integer operations");
  fail("this operation is not supported");
}

const Importer& importer_for(const Operation& op) {
  const Importer* found = op.name == "stablehlo.custom_call"
                              ? find_importer(fmt::format("@{}", symbol_of(op, "call_target_name")))
                              : find_importer(op.name == "stablehlo.composite" ? symbol_of(op, "name") : op.name);
  if (found == nullptr) refuse_unknown(op);
  return *found;
}

/// A composite and a custom call keep theirs in a dictionary.
const std::vector<Attribute>& attributes_of(const Operation& op) {
  const Attribute* own = op.name == "stablehlo.composite"     ? find_attribute(op.attributes, "composite_attributes")
                         : op.name == "stablehlo.custom_call" ? find_attribute(op.attributes, "mhlo.backend_config")
                                                              : nullptr;
  return own != nullptr ? own->items : op.attributes;
}

/// The names of a function or a region. A region has a graph of its own, and captures what it uses from outside.
class Scope {
 public:
  Scope(const Region& region, ir::Builder& builder, Scope* outer = nullptr) : builder(builder), outer_(outer) {
    names_.reserve(region.parameters.size() + region.operations.size());
  }

  ir::Builder& builder;
  Values captured;

  void define(std::string_view name, std::span<const Value> values) {
    if (!names_.try_emplace(name, values.begin(), values.end()).second) fail("%{} is defined twice", name);
  }

  Value find(const Use& use) {
    const auto found = names_.find(use.name);
    if (found == names_.end() && outer_ == nullptr) fail("%{} is not defined", use.name);
    if (found == names_.end()) return bring_in(outer_->find(use));
    if (use.index >= std::ssize(found->second)) fail("%{} has no result {}", use.name, use.index);
    const Value value = found->second[use.index];
    return value.builder == &builder ? value : bring_in(value);
  }

 private:
  /// A constant is repeated rather than captured, so that loop bounds and initial values stay recognisable.
  Value bring_in(Value outside) {
    Value& inside = insides_[outside.id];
    if (inside.builder != nullptr) return inside;
    if (const std::optional<Scalar> element = splat_of(outside))
      return inside = full(builder, outside.type(), *element);
    captured.push_back(outside);
    return inside = builder.input(outside.type());
  }

  Scope* outer_;
  /// Freeing millions of names one by one, in the table's order, would take longer than reading them.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, std::pmr::vector<Value>> names_{&memory_};
  std::unordered_map<ir::ValueId, Value> insides_;
};

class ModuleImporter {
 public:
  explicit ModuleImporter(const Source& source) : source_(source), parsed_(parse_module(source)) {
    for (const Operation& function : parsed_) {
      const std::string_view name = symbol_of(function, "sym_name");
      if (function.regions.size() != 1) source.refuse(function.place, fmt::format("@{} has no body", name));
      if (!functions_.emplace(name, &function).second)
        source.refuse(function.place, fmt::format("@{} is defined twice", name));
    }
  }

  ir::Graph import() {
    const Operation& main = entry();
    measure(main, 0);
    ir::Builder builder;
    return builder.finish(located(main, [&] { return call(main, builder, builder.inputs(main.regions[0].types)); }));
  }

 private:
  struct Size {
    int64_t operations = 1;
    int nesting = 0;
    int regions = 0;
  };

  const Operation& entry() const {
    if (const auto main = functions_.find("main"); main != functions_.end()) return *main->second;
    const auto is_public = [](const Operation& function) { return symbol_of(function, "sym_visibility") != "private"; };
    if (std::ranges::count_if(parsed_, is_public) != 1)
      source_.refuse(std::to_address(source_.text.begin()), "there is no function @main");
    return *std::ranges::find_if(parsed_, is_public);
  }

  const Operation& function_for(const Operation& op) const {
    const auto found = functions_.find(callee_of(op));
    if (found == functions_.end()) source_.refuse(op.place, fmt::format("there is no function @{}", callee_of(op)));
    return *found->second;
  }

  /// Refuses, before anything is built, what would be too large or too deep once inlined.
  Size measure(const Operation& op, int depth) {
    const bool is_function = op.name == "func.func";
    if (const auto known = is_function ? sizes_.find(&op) : sizes_.end(); known != sizes_.end()) return known->second;
    Size size;
    const auto require = [&](bool holds, std::string_view what, int64_t limit) {
      if (!holds) source_.refuse(op.place, fmt::format("{} (the limit is {})", what, limit));
    };
    const auto include = [&](const Operation& inner, bool is_region) {
      require(depth <= 2 * kMaxNesting, "calls are recursive, or nest too deeply", kMaxNesting);
      const Size part = measure(inner, depth + 1);
      size = {size.operations + part.operations, std::max(size.nesting, part.nesting + (is_function ? 0 : 1)),
              std::max(size.regions, part.regions + (is_region ? 1 : 0))};
      require(size.operations <= kMaxOperations, "with its calls inlined, this has too many operations",
              kMaxOperations);
      require(size.nesting <= kMaxNesting, "calls nest too deeply", kMaxNesting);
      require(size.regions <= kMaxRegionDepth, "regions nest too deeply", kMaxRegionDepth);
    };
    if (!callee_of(op).empty()) include(function_for(op), false);
    for (const Region& region : op.regions) {
      for (const Operation& inner : region.operations) include(inner, !is_function);
    }
    if (is_function) sizes_[&op] = size;
    return size;
  }

  template <class F>
  Values located(const Operation& op, const F& f) const {
    try {
      return f();
    } catch (const Refusal&) {
      throw;
    } catch (const Error& error) {
      source_.refuse(op.place, fmt::format("{:.80}: {}", op.name, error.what()));
    }
  }

  Values call(const Operation& function, ir::Builder& builder, const Values& arguments) {
    Scope scope(function.regions[0], builder);
    return run(function.regions[0], scope, arguments);
  }

  Closure close(const Region& region, Scope& outer, const Values& fixed) {
    ir::Builder builder;
    Scope scope(region, builder, &outer);
    Values arguments = fixed;
    arguments.resize(region.types.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].builder == nullptr) arguments[i] = builder.input(region.types[i]);
    }
    ir::Graph graph = builder.finish(run(region, scope, arguments));
    std::ranges::rotate(graph.inputs, graph.inputs.end() - std::ssize(scope.captured));
    return {std::move(graph), std::move(scope.captured)};
  }

  Values run(const Region& region, Scope& scope, const Values& arguments) {
    if (ir::types_of(arguments) != region.types) {
      fail("({}) are given, but ({}) are taken", to_string(ir::types_of(arguments)), to_string(region.types));
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) scope.define(region.parameters[i], {&arguments[i], 1});
    for (const Operation& op : region.operations) {
      const bool returns = op.name == "func.return" || op.name == "stablehlo.return";
      Values results = located(op, [&] {
        Values operands = mapped(op.operands, [&](const Use& use) { return scope.find(use); });
        return returns ? operands : named(op, scope, import_operation(op, scope, std::move(operands)));
      });
      if (returns) return results;
    }
    fail("its body does not end with a return");
  }

  Values import_operation(const Operation& op, Scope& scope, Values operands) {
    if (!callee_of(op).empty()) return call(function_for(op), scope.builder, operands);
    return importer_for(op)({op, scope.builder, std::move(operands), attributes_of(op),
                             [&](const Region& region, const Values& fixed) { return close(region, scope, fixed); }});
  }

  static Values named(const Operation& op, Scope& scope, const Values& results) {
    if (!std::ranges::equal(results, op.types, {}, &Value::type)) {
      fail("it gives ({}), but is declared to give ({})", to_string(ir::types_of(results)), to_string(op.types));
    }
    int64_t next = 0;
    for (const Definition& definition : op.results) {
      if (definition.count > std::ssize(results) - next) fail("it has only {} results", results.size());
      scope.define(definition.name, std::span(results).subspan(next, definition.count));
      next += definition.count;
    }
    return {};
  }

  const Source& source_;
  std::vector<Operation> parsed_;
  std::unordered_map<std::string_view, const Operation*> functions_;
  std::unordered_map<const Operation*, Size> sizes_;
};

}  // namespace

ir::Graph import_graph(std::string_view text, std::string_view name) {
  const Source source{text, name};
  return ModuleImporter(source).import();
}

}  // namespace cotan::stablehlo
