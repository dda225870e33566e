#include "array/executable.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "array/arguments.h"
#include "array/compile_options.h"
#include "array/program_data.h"
#include "array/tracing.h"
#include "backend/gpu/mirror.h"

namespace cotan {

using namespace detail;

namespace {

/// A call with at most this many arrays lists their addresses on the stack.
constexpr std::size_t kStackBuffers = 32;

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
