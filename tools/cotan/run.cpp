// The verbs that compute results: run and check.
#include <cotan/error.h>
#include <cotan/inspect.h>
#include <fmt/core.h>

#include "compare.h"
#include "inputs.h"
#include "verbs.h"

namespace command {
namespace {

ct::Arrays results_of(const ct::Program& program, const ct::Arrays& inputs, const ct::CompileOptions& options) {
  const ct::Executable executable = ct::compile(program, options, kNowhere);
  ct::Arrays results = executable.allocate_outputs();
  executable.run(inputs, results, kNowhere);
  return results;
}

std::vector<std::string> backends_to_check(const Options& options) {
  if (!options.backend.empty()) return {options.backend};
  std::vector<std::string> names;
  for (const ct::BackendInfo& backend : ct::backends()) {
    if (backend.status == "ready" && backend.name != "interpreter") names.push_back(backend.name);
  }
  if (names.empty()) throw ct::Error("no backend but the interpreter is ready; `cotan backends` says why");
  return names;
}

}  // namespace

void run(const Options& options) {
  const ct::Program program = load_program(options);
  const Format format = format_of(options.output, Format::npz);
  if (const std::size_t count = program.output_types().size(); format == Format::npy && count != 1) {
    throw ct::Error(fmt::format("{}: a .npy file holds one array, but there are {} results; name a .npz file",
                                options.output, count));
  }
  const ct::Arrays results = results_of(program, load_inputs(program, options), compile_options(options));
  if (!options.output.empty()) return save(results, options.output, format);
  for (const ct::Array& result : results) fmt::print("{}\n", to_string(result));
}

void check(const Options& options) {
  const ct::Program program = load_program(options);
  const ct::Arrays inputs = load_or_seed_inputs(program, options);
  const ct::Arrays expected = results_of(program, inputs, {.backend = "interpreter"});
  ct::CompileOptions chosen = compile_options(options);
  bool all_agree = true;
  for (const std::string& backend : backends_to_check(options)) {
    chosen.backend = backend;
    const Comparison comparison = compare(expected, results_of(program, inputs, chosen));
    const bool agrees = comparison.differences.empty();
    fmt::print("{}: {} the interpreter ({}, {}{})\n{}", backend, agrees ? "the same bits as" : "DIFFERS from",
               counted(expected.size(), "result"), counted(comparison.elements, "element"),
               comparison.nans > 0 ? fmt::format(", {} NaN", comparison.nans) : "", comparison.differences);
    all_agree &= agrees;
  }
  if (!all_agree) throw ct::InternalError("a backend disagrees with the interpreter");
}

}  // namespace command
