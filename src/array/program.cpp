#include <cotan/program.h>

#include <ostream>
#include <utility>

#include "array/arguments.h"
#include "array/program_data.h"
#include "array/tracing.h"

namespace cotan {

using namespace detail;

namespace {

std::vector<ArrayType> as_public(const std::vector<Type>& types) {
  std::vector<ArrayType> all;
  for (const Type& type : types) all.push_back({type.dtype, type.shape});
  return all;
}

}  // namespace

Program::Program(const FlatFunction& f, const Arrays& examples, Where where) {
  const Call call("trace", where);
  Traced traced = trace_function(f, parameters_like(examples));
  if (!traced.captures.empty()) {
    refuse("the function captures the symbolic {} of an outer trace; pass it as an argument",
           describe(traced.captures));
  }
  std::vector<Type> outputs = traced.output_types();
  data_ = std::make_shared<const ProgramData>(
      ProgramData{std::move(traced.graph), types_of(examples), std::move(outputs), strides_of(examples)});
}

Program ProgramData::program_of(ir::Graph graph) {
  ProgramData data{.inputs = ir::types_of(graph, graph.inputs), .outputs = ir::types_of(graph, graph.outputs)};
  for (const Type& type : data.inputs) data.strides.push_back(row_major_strides(type.shape));
  data.graph = std::move(graph);
  return Program(std::make_shared<const ProgramData>(std::move(data)));
}

Program ProgramData::for_run(const Program& program, std::span<const Array> inputs, std::span<const Array> outputs) {
  if (check_destinations(inputs, outputs)) return program;
  require_distinct_elements(outputs);
  ProgramData data = *program.data_;
  data.output_strides = strides_of(outputs);
  for (const Array& output : outputs) data.donors.push_back(donor_of(held(output), inputs));
  return Program(std::make_shared<const ProgramData>(std::move(data)));
}

std::vector<ArrayType> Program::input_types() const { return as_public(data_->inputs); }
std::vector<ArrayType> Program::output_types() const { return as_public(data_->outputs); }

Arrays Program::operator()(const Arrays& inputs, Where where) const {
  const Call call("call", where);
  check_types("input", inputs, data_->inputs);
  return call_graph(data_->graph, inputs);
}

std::string to_string(const ArrayType& type) { return to_string(Type{type.dtype, type.shape}); }

std::string to_string(const Program& program) { return ir::to_string(Access::data(program)->graph); }

std::ostream& operator<<(std::ostream& stream, const Program& program) { return stream << to_string(program); }

}  // namespace cotan
