#include "gpu/devices.h"

#include <cotan/nn.h>

#include <cstring>

#include "array/array_data.h"
#include "array/program_data.h"
#include "backend/gpu/emit.h"
#include "backend/gpu/gpu.h"
#include "backend/gpu/runner.h"
#include "emulator/emulator.h"
#include "interpret/interpret.h"
#include "support/arrays.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/op_cases.h"

namespace cotan::test {
namespace {

class Emulated final : public gpu::Device {
 public:
  explicit Emulated(const gpu::Description& description) { description_ = description; }
  ~Emulated() override { release_spare_memory(); }

  gpu::Memory borrow(std::byte* data, int64_t /*bytes*/) override { return {gpu::Memory(), data}; }
  void upload(void* memory, const void* source, int64_t bytes) override { std::memcpy(memory, source, bytes); }
  void download(void* destination, void* memory, int64_t offset, int64_t bytes) override {
    std::memcpy(destination, static_cast<char*>(memory) + offset, bytes);
  }
  std::unique_ptr<gpu::Code> load(const gpu::Program& program, const backend::DiskCache& /*cache*/) override {
    return std::make_unique<Kernels>(program, description_.limits);
  }
  gpu::Event mark() override { throw std::logic_error("the emulator has no clock"); }
  double seconds_between(const gpu::Event& /*first*/, const gpu::Event& /*second*/) override { return mark(), 0; }

 private:
  struct Kernels final : gpu::Code {
    emulator::Module module;
    std::vector<gpu::KernelShape> shapes;
    plan::Gpu limits;

    Kernels(const gpu::Program& program, const plan::Gpu& limits)
        : module(std::string(program.dialect->name), program.source), shapes(program.kernels), limits(limits) {}
    void launch(std::size_t kernel, int64_t blocks, std::span<uint64_t> arguments) const override {
      const gpu::KernelShape& shape = shapes[kernel];
      if (blocks > limits.blocks || shape.threads > limits.threads || shape.shared_bytes > limits.shared_bytes ||
          std::ssize(arguments) > limits.parameters)
        throw std::runtime_error(shape.name + " exceeds a limit of the device");
      std::vector<void*> addresses;
      for (uint64_t& argument : arguments) addresses.push_back(&argument);
      module.launch(module.find(shape.name), blocks, shape.threads, shape.shared_bytes, limits.wave, addresses.data());
    }
  };

  void* reserve(int64_t bytes) override { return std::memset(std::malloc(bytes), 0xa5, bytes); }
  void release(void* memory) override { std::free(memory); }
  void finish() override {}
};

}  // namespace

std::shared_ptr<gpu::Device> emulated(const gpu::Description& description, bool is_tested) {
  auto device = std::make_shared<Emulated>(description);
  for (int kind = 0; !is_tested && kind <= static_cast<int>(plan::KernelKind::fused); ++kind)
    device->verdict_on(static_cast<plan::KernelKind>(kind), [] { return ""; });
  return device;
}

gpu::Description description_of(const std::string& language, const std::string& target) {
  const gpu::Dialect& dialect = gpu::dialect_named(language);
  return {.backend = language,
          .name = "the emulator of " + language + " " + target,
          .dialect = &dialect,
          .limits = gpu::limits_of(dialect, target),
          .has_f64 = !dialect.doubles.empty()};
}

gpu::Description shrunk(gpu::Description description) {
  plan::Gpu& limits = description.limits;
  limits.processors = 2;
  limits.threads = 64;
  limits.shared_bytes = 20 << 10;
  limits.registers = 8 << 10;
  limits.blocks = 5;
  limits.parameters = 12;
  limits.launch_work = 400;
  description.name += ", shrunk";
  return description;
}

std::string difference_on(const std::shared_ptr<gpu::Device>& device, const RandomProgram& program,
                          const backend::Options& options, plan::Choices* choices) {
  const auto compiled = gpu::compile(program.graph, strides_of(program.inputs), device, options);
  if (choices != nullptr) include(*choices, compiled->plan()->choices);
  const std::string difference = first_difference(interpret(program.graph, program.inputs),
                                                  run_compiled(program.graph, program.inputs, *compiled, options));
  if (difference.empty()) return "";
  return difference + " on " + device->description().name + "\n" + to_string(program.graph) +
         compiled->show(backend::Stage::plan);
}

RandomProgram side_by_side(std::span<const RandomProgram> programs) {
  ir::Builder builder;
  ir::Values outputs;
  ir::Tensors inputs;
  for (const RandomProgram& program : programs) {
    outputs = joined(outputs, builder.inline_graph(program.graph, builder.inputs(types_of(program.inputs))));
    inputs = joined(inputs, program.inputs);
  }
  return {builder.finish(outputs), inputs};
}

bool computes_in_f64(const RandomProgram& program) {
  const gpu::Description any = description_of("opencl");
  const auto strides = mapped(program.inputs, [](const Tensor& x) { return gpu::device_strides(x.type, x.strides); });
  return gpu::write_program(gpu::make_plan(program.graph, strides, any.limits, {}), *any.dialect, any.limits.parameters)
      .uses_f64;
}

std::vector<RandomProgram> op_case_programs(DType real, bool has_f64) {
  constexpr std::size_t kAtOnce = 24;
  std::vector<RandomProgram> each;
  for (const OpCase& op_case : op_cases(real)) {
    const ir::Graph graph = op_case.graph();
    each.push_back({graph, sample_inputs(op_case.inputs, 1)});
    if (contains(floats(graph, graph.outputs), true))
      each.push_back({gradient(graph, floats(graph, graph.inputs)), each.back().inputs});
  }
  if (!has_f64) std::erase_if(each, computes_in_f64);
  std::vector<RandomProgram> programs;
  for (std::size_t i = 0; i < each.size(); i += kAtOnce)
    programs.push_back(side_by_side(std::span(each).subspan(i, std::min(kAtOnce, each.size() - i))));
  return programs;
}

RandomProgram recurrent_program(const std::string& name, int64_t batch, int64_t time, int64_t heads, int64_t size,
                                DType dtype) {
  const nn::Cell cell = name == "elman"  ? nn::elman_cell()
                        : name == "lstm" ? nn::lstm_cell()
                        : name == "gru"  ? nn::gru_cell()
                                         : nn::slstm_cell();
  const Arrays inputs{astype(random_array({batch, time, cell.gates, heads, size}, 1), dtype),
                      astype(random_array({heads, size, cell.gates, size}, 2) / 8, dtype),
                      astype(random_array({cell.bias_gates.value_or(cell.gates), heads, size}, 3), dtype)};
  const auto loss = [&](const Arrays& x) { return sum(square(nn::recurrence(cell, x[0], x[1], x[2]).states[0])); };
  return {detail::Access::data(cotan::trace(value_and_grad(loss), inputs))->graph, mapped(inputs, detail::tensor_of)};
}

RandomProgram normed_recurrence(const std::string& steps, int64_t size, DType dtype) {
  Arrays inputs{astype(random_array({4, 2, size}, 1), dtype)};
  for (int i = 0; i < std::ranges::count(steps, 'p'); ++i)
    inputs.push_back(astype(random_array({size, size}, 2 + i) / 8, dtype));
  const auto run = [&](const Arrays& x) {
    const auto cell = [&](Array h, const Array& input) {
      std::size_t used = 0;
      for (const char step : steps) {
        if (step == 'p') h = matmul(h, x[++used]);
        if (step == 'm') h = h - expand_dims(max(h, 1), 1);
        if (step != 'n') continue;
        h = h - expand_dims(mean(h, 1), 1);
        h = h / sqrt(expand_dims(mean(h * h, 1), 1) + 1e-3);
      }
      return std::pair(h + input, h);
    };
    return scan(cell, x[0][0], x[0]).second;
  };
  return {detail::Access::data(cotan::trace(run, inputs))->graph, mapped(inputs, detail::tensor_of)};
}

int samples_or(int usual) {
  const char* const samples = std::getenv("COTAN_TEST_SAMPLES");
  return samples == nullptr ? usual : std::stoi(samples);
}

}  // namespace cotan::test
