// The verb einsum.
#include <cotan/einsum.h>
#include <fmt/core.h>

#include "inputs.h"
#include "verbs.h"

namespace command {
namespace {

std::optional<ct::DType> type_named(std::string_view name) {
  for (int code = 0; code <= static_cast<int>(ct::c128); ++code) {
    if (const auto dtype = static_cast<ct::DType>(code); name_of(dtype) == name) return dtype;
  }
  return ct::none;
}

}  // namespace

void einsum(const Options& options) {
  const ct::Subscripts subscripts(options.subscripts, kNowhere);
  const ct::Arrays operands = load_arrays(options.inputs);
  ct::EinsumOptions chosen{options.path, options.memory_limit, type_named(options.accumulator),
                           type_named(options.result)};
  if (options.explain) {
    const ct::ContractionOrder order = ct::einsum_path(subscripts, operands, chosen);
    fmt::print("{}", to_string(order));
    if (options.output.empty()) return;
    chosen.path = order.path;
  }
  const auto contract = [&](const ct::Arrays& arrays) { return ct::Arrays{ct::einsum(subscripts, arrays, chosen)}; };
  const ct::Executable executable = ct::compile({contract, operands, kNowhere}, compile_options(options), kNowhere);
  const ct::Arrays results = executable.allocate_outputs();
  executable.run(operands, results, kNowhere);
  if (!options.output.empty()) return save(results, options.output, format_of(options.output, Format::npy));
  fmt::print("{}\n", to_string(results[0]));
}

}  // namespace command
