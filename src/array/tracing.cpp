#include "array/tracing.h"

#include <algorithm>
#include <unordered_map>

#include "interpret/interpret.h"
#include "ops/ops.h"

namespace cotan::detail {
namespace {

class Trace;
thread_local Trace* innermost = nullptr;

/// The recording of one function. It is the innermost trace of its thread for as long as it lives.
class Trace {
 public:
  Trace() : outer_(std::exchange(innermost, this)) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { innermost = outer_; }

  ir::Builder& builder() { return builder_; }

  Array array_of(ir::Value value, bool weak = false) const {
    return Access::wrap({.tensor = {.type = value.type()}, .trace = token_, .value = value.id, .weak = weak});
  }

  ir::Values values_of(std::span<const Array> arrays) {
    ir::Values values;
    for (const Array& x : arrays) values.push_back(value_of(x));
    return values;
  }

  Traced finish(std::span<const Array> outputs) {
    const ir::Values values = values_of(outputs);
    return {builder_.finish(values), captures_};
  }

  static void require_active(const Trace* trace, const Array& x) {
    while (trace != nullptr && trace->token_ != data_of(x).trace) trace = trace->outer_;
    if (trace == nullptr) {
      refuse(
          "this {} escaped from a trace that has ended or belongs to another thread. Return it from the traced "
          "function instead of storing it",
          describe(x));
    }
  }

 private:
  /// The array is held so that its address, the key, is not reused.
  struct Import {
    Array array;
    ir::Value value;
  };

  ir::Value value_of(const Array& x) {
    const ArrayData& data = data_of(x);
    if (data.trace == token_) return {&builder_, data.value};
    if (const auto known = imports_.find(&data); known != imports_.end()) return known->second.value;
    const ir::Value value = x.is_symbolic() ? capture(x) : ir::constant(builder_, tensor_of(x).copy());
    imports_.emplace(&data, Import{x, value});
    return value;
  }

  ir::Value capture(const Array& x) {
    require_active(outer_, x);
    captures_.push_back(x);
    return builder_.input(type_of(x));
  }

  Trace* outer_;
  TraceToken token_ = std::make_shared<char>();
  ir::Builder builder_;
  std::unordered_map<const ArrayData*, Import> imports_;
  Arrays captures_;
};

ir::Tensors interpreted(std::span<const Array> operands, const Recipe& recipe) {
  ir::Builder builder;
  const ir::Graph graph = builder.finish(recipe(builder, builder.inputs(types_of(operands))));
  ir::Tensors inputs;
  for (const Array& x : operands) {
    if (x.is_symbolic()) Trace::require_active(nullptr, x);
    inputs.push_back(tensor_of(x));
  }
  return ir::interpret(graph, inputs);
}

Arrays run_eagerly(std::span<const Array> operands, const Recipe& recipe) {
  Arrays results;
  for (Tensor& output : interpreted(operands, recipe)) {
    // A view has the owner of what it views, which is null for borrowed memory.
    const auto is_viewed = [&](const Array& x) { return layout_of(x).owner == output.owner; };
    // Other shared memory may be a constant of a Program or a pullback, which writing to the result would change.
    if (output.owner.use_count() > 1 && std::ranges::none_of(operands, is_viewed)) output = output.copy();
    const auto protects = [&](const Array& x) { return !data_of(x).writable && is_viewed(x); };
    results.push_back(concrete(output, std::ranges::none_of(operands, protects)));
  }
  return results;
}

Arrays record(std::span<const Array> operands, const Recipe& recipe) {
  Arrays results;
  for (const ir::Value value : recipe(innermost->builder(), innermost->values_of(operands))) {
    results.push_back(innermost->array_of(value));
  }
  return results;
}

}  // namespace

bool is_tracing() { return innermost != nullptr; }

Arrays build_all(std::span<const Array> operands, const Recipe& recipe) {
  return located([&] { return is_tracing() ? record(operands, recipe) : run_eagerly(operands, recipe); });
}

Array build_from_list(std::span<const Array> operands, const std::function<ir::Value(std::span<const ir::Value>)>& f) {
  return build_all(operands, [&](ir::Builder& /*builder*/, const ir::Values& values) { return ir::Values{f(values)}; })
      .front();
}

Arrays call_graph(const ir::Graph& graph, std::span<const Array> operands) {
  return build_all(operands,
                   [&](ir::Builder& builder, const ir::Values& values) { return builder.inline_graph(graph, values); });
}

Array iota(const Type& type, int axis) {
  return build_all({}, [&](ir::Builder& builder,
                           const ir::Values& /*none*/) { return ir::Values{ir::iota(builder, type, axis)}; })
      .front();
}

ir::Mask Traced::input_mask(ir::Mask parameters) const {
  parameters.resize(graph.inputs.size(), false);
  return parameters;
}

std::vector<Parameter> parameters_like(std::span<const Array> arguments) {
  std::vector<Parameter> parameters;
  for (const Array& x : arguments) parameters.push_back({type_of(x), is_weak(x)});
  return parameters;
}

Traced trace_function(const FlatFunction& f, const std::vector<Parameter>& parameters) {
  Trace trace;
  Arrays arguments;
  for (const auto& [type, weak] : parameters) arguments.push_back(trace.array_of(trace.builder().input(type), weak));
  const Arrays outputs = [&] {
    const Callback callback;
    return f(arguments);
  }();
  return trace.finish(outputs);
}

}  // namespace cotan::detail
