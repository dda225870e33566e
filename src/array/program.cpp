#include <cotan/program.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <ostream>
#include <utility>

#include "array/program_data.h"
#include "array/tracing.h"
#include "backend/backend.h"

namespace cotan {

using namespace detail;

namespace {

/// A call with at most this many arrays lists their addresses on the stack.
constexpr std::size_t kStackBuffers = 32;

std::vector<Strides> strides_of(std::span<const Array> arrays) {
  std::vector<Strides> strides;
  for (const Array& x : arrays) strides.push_back(x.is_symbolic() ? row_major_strides(x.shape()) : x.strides());
  return strides;
}

/// A loop, because at these lengths the call of memcmp behind == costs more than the comparing.
bool same(const Shape& a, const Shape& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

bool overlap(const ArrayData& a, const ArrayData& b) { return a.begin < b.end && b.begin < a.end; }

/// For an array that is known to hold something.
const ArrayData& held(const Array& x) { return *Access::data(x); }

[[noreturn]] void refuse_type(std::string_view role, std::size_t position, const Array& x, const Type& wanted) {
  refuse("{} {} is {}, but the program has {}", role, position, describe(x), to_string(wanted));
}

void check_types(std::string_view role, std::span<const Array> arrays, const std::vector<Type>& types) {
  if (arrays.size() != types.size()) refuse("the program has {} {}s, not {}", types.size(), role, arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const ArrayData* data = Access::data(arrays[i]).get();
    if (data == nullptr || data->tensor.type.dtype != types[i].dtype ||
        !same(data->tensor.type.shape, types[i].shape)) {
      refuse_type(role, i, arrays[i], types[i]);
    }
  }
}

/// The first input that is the same elements as `output`, or -1.
int donor_of(const ArrayData& output, std::span<const Array> inputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const ArrayData& input = held(inputs[i]);
    if (overlap(input, output) && input.begin == output.begin && input.row_major &&
        input.tensor.type == output.tensor.type)
      return i;
  }
  return -1;
}

/// Returns whether any input is donated.
bool check_destinations(std::span<const Array> inputs, std::span<const Array> outputs) {
  bool donates = false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ArrayData& output = held(outputs[i]);
    if (!output.writable) refuse("output {} is not writable", i);
    if (!output.row_major)
      refuse("output {} is not row-major: its strides are {}", i, to_string(output.tensor.strides));
    for (std::size_t other = 0; other < inputs.size(); ++other) {
      if (!overlap(output, held(inputs[other]))) continue;
      if (std::cmp_not_equal(donor_of(output, inputs), other)) refuse("output {} overlaps input {}", i, other);
      donates = true;
    }
    for (std::size_t other = 0; other < i; ++other) {
      if (overlap(output, held(outputs[other]))) refuse("output {} overlaps output {}", i, other);
    }
  }
  return donates;
}

void list_addresses(std::span<const Array> arrays, void** addresses) {
  for (const Array& x : arrays) *addresses++ = (held(x).trace ? tensor_of(x) : held(x).tensor).data;
}

std::vector<ArrayType> as_public(const std::vector<Type>& types) {
  std::vector<ArrayType> all;
  for (const Type& type : types) all.push_back({type.dtype, type.shape});
  return all;
}

}  // namespace

/// A program's code, for each layout of its inputs, and each choice of donors, that it has met.
class detail::ExecutableData {
 public:
  ExecutableData(std::shared_ptr<const ProgramData> program, backend::Options options)
      : program_(std::move(program)), options_(std::move(options)), traced_(compile_variant(program_->strides)) {}

  const ProgramData& program() const { return *program_; }
  const backend::Compiled& as_traced() const { return *traced_.code; }

  /// `outputs` is empty unless an input is donated.
  const backend::Compiled& code_for(std::span<const Array> inputs, std::span<const Array> outputs) const {
    if (traced_.serves(inputs, outputs)) return *traced_.code;
    const std::lock_guard lock(mutex_);
    const auto known =
        std::ranges::find_if(others_, [&](const Variant& variant) { return variant.serves(inputs, outputs); });
    if (known != others_.end()) return *known->code;
    std::vector<int> donors;
    for (const Array& output : outputs) donors.push_back(donor_of(held(output), inputs));
    return *others_.emplace_back(compile_variant(strides_of(inputs), donors)).code;
  }

 private:
  struct Variant {
    std::vector<Strides> strides;
    std::vector<int> donors;
    std::shared_ptr<const backend::Compiled> code;

    bool serves(std::span<const Array> inputs, std::span<const Array> outputs) const {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!same(held(inputs[i]).tensor.strides, strides[i])) return false;
      }
      return std::ranges::equal(outputs, donors, {},
                                [&](const Array& output) { return donor_of(held(output), inputs); });
    }
  };

  Variant compile_variant(const std::vector<Strides>& strides, const std::vector<int>& donors = {}) const {
    backend::Options options = options_;
    options.donors = donors;
    return {strides, donors, located([&] { return backend::compile(program_->graph, strides, options); })};
  }

  std::shared_ptr<const ProgramData> program_;
  backend::Options options_;
  Variant traced_;
  mutable std::mutex mutex_;
  mutable std::vector<Variant> others_;
};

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

Executable compile(const Program& program, const CompileOptions& options, Where where) {
  const Call call("compile", where);
  const backend::Options chosen{
      .backend = options.backend, .threads = options.threads, .cpu = options.cpu, .use_cache = options.use_cache};
  return Executable(std::make_shared<const ExecutableData>(Access::data(program), chosen));
}

void Executable::run(std::span<const Array> inputs, std::span<const Array> outputs, Where where) const {
  const Call call("run", where);
  check_types("input", inputs, data_->program().inputs);
  check_types("output", outputs, data_->program().outputs);
  const bool donates = check_destinations(inputs, outputs);

  std::array<void*, kStackBuffers> few;
  void** addresses = few.data();
  if (const std::size_t count = inputs.size() + outputs.size(); count > few.size()) {
    thread_local std::vector<void*> many;
    many.resize(count);
    addresses = many.data();
  }
  list_addresses(inputs, addresses);
  list_addresses(outputs, addresses + inputs.size());
  data_->code_for(inputs, donates ? outputs : std::span<const Array>()).run(addresses);
}

Arrays Executable::call(const Arrays& inputs, Where where) const {
  const Call call("call", where);
  if (is_tracing()) {
    check_types("input", inputs, data_->program().inputs);
    return call_graph(data_->program().graph, inputs);
  }
  Arrays outputs = allocate_outputs();
  run(inputs, outputs);
  return outputs;
}

Arrays Executable::allocate_outputs() const {
  Arrays outputs;
  for (const Type& type : data_->program().outputs) outputs.push_back(concrete(Tensor::allocate(type)));
  return outputs;
}

namespace {

std::string show(const ExecutableData& data, backend::Stage stage, std::string_view op, Where where) {
  const Call call(op, where);
  return located([&] { return data.as_traced().show(stage); });
}

}  // namespace

std::string Executable::graph() const { return ir::to_string(data_->program().graph); }
std::string Executable::plan(Where where) const { return show(*data_, backend::Stage::plan, "plan", where); }
std::string Executable::loops(Where where) const { return show(*data_, backend::Stage::loops, "loops", where); }
std::string Executable::llvm(Where where) const { return show(*data_, backend::Stage::llvm, "llvm", where); }
std::string Executable::assembly(Where where) const {
  return show(*data_, backend::Stage::assembly, "assembly", where);
}
int64_t Executable::arena_bytes() const { return data_->as_traced().arena_bytes(); }

}  // namespace cotan
