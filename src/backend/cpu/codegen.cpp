#include "backend/cpu/codegen.h"

#include "backend/cpu/function.h"
#include "backend/cpu/jit.h"
#include "base/check.h"

namespace cotan::cpu {
namespace {

bool calls_functions(const kernel::Block& block) {
  return std::ranges::any_of(block, [](const kernel::Step& step) {
    return step.action == kernel::Action::function || calls_functions(step.body) || calls_functions(step.last);
  });
}

/// Defines the kernel's function, and returns the call. Kernels that differ only in their buffers, as the layers of a
/// network do, have one function if they take those from a table.
std::string write_kernel(Output& output, const kernel::Kernel& kernel, bool may_repeat) {
  std::vector<int64_t> places;
  const std::string name =
      Function::define(output, kernel.steps, may_repeat || calls_functions(kernel.steps) ? &places : nullptr);
  if (places.empty()) return fmt::format("  call void {}(ptr %context, ptr null, i64 0)\n", name);
  const std::string table = fmt::format("@places.{}", output.definitions.size());
  output.definitions += fmt::format("{} = private constant [{} x i64] [{}]\n", table, places.size(),
                                    listed(places, ", ", [](int64_t place) { return fmt::format("i64 {}", place); }));
  return fmt::format("  call void {}(ptr %context, ptr {}, i64 0)\n", name, table);
}

}  // namespace

std::string Output::define(const std::string& result, const std::string& parameters_and_body) {
  const auto [entry, is_new] = names.emplace(result + parameters_and_body, fmt::format("@part.{}", names.size()));
  if (is_new) definitions += fmt::format("define internal {} {}{}\n", result, entry->second, parameters_and_body);
  return entry->second;
}

/// A vector calls the scalar function for each lane, so that the long body is compiled once.
std::string write_fallback(Output& output, const kernel::Fallback& fallback, int width) {
  const Register x{"%x", fallback.parameter->dtype, width};
  std::string& name = output.fallbacks[fmt::format("{}.{}", fallback.name, width)];
  if (!name.empty()) return name;
  std::string body;
  if (width == 1) {
    Function function(output);
    function.bind(fallback.parameter, x);
    body = function.finish("ret " + function.value_of(fallback.body).typed());
  } else {
    const std::string scalar = write_fallback(output, fallback, 1);
    Writer writer(output.machine, output.declarations);
    std::vector<Register> lanes;
    for (int lane = 0; lane < width; ++lane) {
      const Register element = writer.slice(x, lane, 1);
      lanes.push_back(writer.value(x.dtype, 1, fmt::format("call {} {}({})", element.type(), scalar, element.typed())));
    }
    writer.line("ret " + writer.concatenate(std::move(lanes)).typed());
    body = fmt::format("{{\n{}}}\n", writer.levels[0]);
  }
  return name = output.define(x.type(), fmt::format("({}) cold #0 {}", x.typed(), body));
}

std::string to_llvm(const plan::Plan& plan, const Machine& machine, bool standalone) {
  Output output{plan, machine, standalone};
  std::string calls;
  const std::vector<int64_t> sizes = mapped(plan.kernels, [](const kernel::Kernel& k) { return code_size(k.steps); });
  std::unordered_map<int64_t, int> alike;
  for (const int64_t size : sizes) ++alike[size];
  for (std::size_t i = 0; i < sizes.size(); ++i) calls += write_kernel(output, plan.kernels[i], alike[sizes[i]] > 1);
  const std::string entry =
      standalone ? fmt::format("internal void {}", kStandaloneEntry) : fmt::format("void @{}", kEntryName);
  std::string text =
      fmt::format("{}define {}(ptr %context) #0 {{\n{}  ret void\n}}\n\n", output.definitions, entry, calls);
  for (const std::string& declaration : output.declarations) text += declaration;
  // Without a frame pointer LLVM cannot align the stack, and spilled vectors then straddle cache lines and pages.
  return text + fmt::format(
                    "attributes #0 = {{ nounwind \"frame-pointer\"=\"all\" \"min-legal-vector-width\"=\"{0}\" "
                    "\"prefer-vector-width\"=\"{0}\" }}\n",
                    8 * machine.target.vector_bytes);
}

}  // namespace cotan::cpu
