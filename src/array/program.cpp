#include <cotan/program.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <ostream>
#include <utility>

#include "array/compile_options.h"
#include "array/overlap.h"
#include "array/program_data.h"
#include "array/tracing.h"
#include "backend/gpu/mirror.h"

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
    if (spans_meet(input, output) && input.begin == output.begin && input.tensor.type == output.tensor.type &&
        same(input.tensor.strides, output.tensor.strides))
      return i;
  }
  return -1;
}

void require_apart(Overlap overlap, std::size_t output, std::string_view role, std::size_t other) {
  if (overlap == Overlap::certain) refuse("output {} overlaps {} {}", output, role, other);
  if (overlap == Overlap::undecided) {
    refuse("output {} may overlap {} {}: their strides are too entangled to tell", output, role, other);
  }
}

/// Returns whether the outputs are plain: all row-major, and none donated.
bool check_destinations(std::span<const Array> inputs, std::span<const Array> outputs) {
  bool are_plain = true;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ArrayData& output = held(outputs[i]);
    if (!output.writable) refuse("output {} is not writable", i);
    are_plain &= output.row_major;
    for (std::size_t other = 0; other < inputs.size(); ++other) {
      if (!spans_meet(output, held(inputs[other]))) continue;
      if (std::cmp_equal(donor_of(output, inputs), other)) {
        are_plain = false;
      } else {
        require_apart(overlap_between(output, held(inputs[other])), i, "input", other);
      }
    }
    for (std::size_t other = 0; other < i; ++other) {
      if (!spans_meet(output, held(outputs[other]))) continue;
      require_apart(overlap_between(output, held(outputs[other])), i, "output", other);
    }
  }
  return are_plain;
}

/// It rests on the strides alone, and so is checked only as a variant is compiled.
void require_distinct_elements(std::span<const Array> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = layout_of(outputs[i]);
    const Overlap overlap = overlap_within(output);
    if (overlap == Overlap::none) continue;
    refuse("output {} {} itself: it is {} with strides {}", i, overlap == Overlap::certain ? "overlaps" : "may overlap",
           to_string(output.type), to_string(output.strides));
  }
}

bool have_strides(std::span<const Array> arrays, const std::vector<Strides>& strides) {
  if (arrays.size() != strides.size()) return false;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!same(held(arrays[i]).tensor.strides, strides[i])) return false;
  }
  return true;
}

/// Memory on loan for one call.
class Loan {
 public:
  Loan(std::pmr::memory_resource& lender, std::size_t bytes)
      : lender_(lender), bytes_(bytes), data_(lender.allocate(bytes, backend::kWorkspaceAlignment)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { lender_.deallocate(data_, bytes_, backend::kWorkspaceAlignment); }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  std::pmr::memory_resource& lender_;
  std::size_t bytes_;
  void* data_;
};

/// For code on the host, which `changes` the arrays or only reads them.
void list_addresses(std::span<const Array> arrays, bool changes, void** addresses) {
  for (const Array& x : arrays) {
    if (gpu::Mirror* const mirror = held(x).mirror) located([&] { mirror->to_host(changes); });
    *addresses++ = held(x).tensor.data;
  }
}

void run_on_device(const backend::Compiled& code, std::span<const Array> inputs, std::span<const Array> outputs,
                   std::pmr::memory_resource* memory) {
  const std::vector<Tensor> arrays = mapped(joined(inputs, outputs), layout_of);
  std::optional<Loan> loan;
  if (memory != nullptr && code.arena_bytes() > 0) loan.emplace(*memory, code.arena_bytes());
  located([&] { code.run_on_device(arrays, loan ? loan->data() : nullptr); });
}

std::vector<ArrayType> as_public(const std::vector<Type>& types) {
  std::vector<ArrayType> all;
  for (const Type& type : types) all.push_back({type.dtype, type.shape});
  return all;
}

}  // namespace

/// A program's code, for each layout of its inputs and outputs, and each choice of donors, that it has met.
class detail::ExecutableData {
 public:
  ExecutableData(std::shared_ptr<const ProgramData> program, backend::Options options)
      : program_(std::move(program)),
        options_(std::move(options)),
        traced_(compile_variant({program_->strides, program_->output_strides, program_->donors})),
        device_(traced_.code->device()) {}

  const ProgramData& program() const { return *program_; }
  const backend::Options& options() const { return options_; }
  const backend::Compiled& as_traced() const { return *traced_.code; }

  /// Where the program runs, with unspecified contents.
  Array allocate(const Type& type) const {
    return concrete(device_ ? located([&] { return gpu::Mirror::allocate(type, device_); }) : Tensor::allocate(type));
  }

  /// The workspace comes from `memory`, or if that is null from the code's own store.
  void run(std::span<const Array> inputs, std::span<const Array> outputs, std::pmr::memory_resource* memory) const {
    check_types("input", inputs, program_->inputs);
    check_types("output", outputs, program_->outputs);
    const bool are_plain = check_destinations(inputs, outputs);
    for (const std::span<const Array> arrays : {inputs, outputs}) {
      for (const Array& x : arrays) {
        if (held(x).trace) layout_of(x);  // It refuses.
      }
    }
    const backend::Compiled& code = are_plain && traced_.donors.empty() && have_strides(inputs, traced_.input_strides)
                                        ? *traced_.code
                                        : variant_for(inputs, are_plain ? std::span<const Array>() : outputs);
    if (device_) return run_on_device(code, inputs, outputs, memory);

    std::array<void*, kStackBuffers> few;
    void** addresses = few.data();
    if (const std::size_t count = inputs.size() + outputs.size(); count > few.size()) {
      thread_local std::vector<void*> many;
      many.resize(count);
      addresses = many.data();
    }
    list_addresses(inputs, false, addresses);
    list_addresses(outputs, true, addresses + inputs.size());
    if (memory == nullptr || code.arena_bytes() == 0) return code.run(addresses);
    code.run_in(Loan(*memory, code.arena_bytes()).data(), addresses);
  }

 private:
  /// The strides of the outputs, and their donors, are empty if the outputs are plain.
  struct Variant {
    std::vector<Strides> input_strides;
    std::vector<Strides> output_strides;
    std::vector<int> donors;
    std::shared_ptr<const backend::Compiled> code;
  };

  /// `outputs` is empty if they are plain.
  const backend::Compiled& variant_for(std::span<const Array> inputs, std::span<const Array> outputs) const {
    const auto donor = [&](const Array& output) { return donor_of(held(output), inputs); };
    const auto serves = [&](const Variant& known) {
      return have_strides(inputs, known.input_strides) && have_strides(outputs, known.output_strides) &&
             std::ranges::equal(outputs, known.donors, {}, donor);
    };
    if (serves(traced_)) return *traced_.code;
    const std::lock_guard lock(mutex_);
    if (const auto known = std::ranges::find_if(others_, serves); known != others_.end()) return *known->code;
    require_distinct_elements(outputs);
    Variant variant{strides_of(inputs), strides_of(outputs)};
    for (const Array& output : outputs) variant.donors.push_back(donor(output));
    return *others_.emplace_back(compile_variant(std::move(variant))).code;
  }

  Variant compile_variant(Variant variant) const {
    backend::Options options = options_;
    options.donors = variant.donors;
    options.output_strides = variant.output_strides;
    variant.code = located([&] { return backend::compile(program_->graph, variant.input_strides, options); });
    return variant;
  }

  std::shared_ptr<const ProgramData> program_;
  backend::Options options_;
  Variant traced_;
  std::shared_ptr<gpu::Device> device_;
  mutable std::mutex mutex_;
  mutable std::vector<Variant> others_;
};

std::vector<backend::Route> detail::routes_of(const ExecutableData& executable) {
  return backend::routes_of(executable.program().graph, executable.options(), executable.as_traced());
}

const plan::Plan* detail::plan_of(const ExecutableData& executable) { return executable.as_traced().plan(); }

Array detail::allocate_for(const Executable& executable, const Type& type) {
  return Access::data(executable)->allocate(type);
}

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

Executable compile(const Program& program, const CompileOptions& options, Where where) {
  const Call call("compile", where);
  return Executable(std::make_shared<const ExecutableData>(Access::data(program), backend_options(options)));
}

void Executable::run(std::span<const Array> inputs, std::span<const Array> outputs, Where where) const {
  const Call call("run", where);
  data_->run(inputs, outputs, nullptr);
}

void Executable::run(std::span<const Array> inputs, std::span<const Array> outputs, std::pmr::memory_resource& memory,
                     Where where) const {
  const Call call("run", where);
  data_->run(inputs, outputs, &memory);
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
  for (const Type& type : data_->program().outputs) outputs.push_back(data_->allocate(type));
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
std::string Executable::source(Where where) const { return show(*data_, backend::Stage::source, "source", where); }
int64_t Executable::arena_bytes() const { return data_->as_traced().arena_bytes(); }

}  // namespace cotan
