#include "backend/cpu/codegen.h"

#include "backend/cpu/function.h"
#include "backend/cpu/jit.h"
#include "base/check.h"

namespace cotan::cpu {

std::string Output::define(const std::string& result, const std::string& parameters_and_body) {
  const auto [entry, is_new] = names.emplace(result + parameters_and_body, fmt::format("@part.{}", names.size()));
  if (is_new) definitions += fmt::format("define internal {} {}{}\n", result, entry->second, parameters_and_body);
  return entry->second;
}

std::string write_kernel(Output& output, const kernel::Kernel& kernel) {
  Function function(output);
  function.write(kernel.steps);
  return output.define("void", "(ptr %context) #0 " + function.finish("ret void"));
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
  for (const kernel::Kernel& kernel : plan.kernels)
    calls += fmt::format("  call void {}(ptr %context)\n", write_kernel(output, kernel));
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
