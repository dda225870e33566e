// The verbs that compute results: run and check.
#include <cotan/error.h>
#include <cotan/inspect.h>
#include <fmt/core.h>

#include "compare.h"
#include "inputs.h"
#include "verbs.h"

namespace command {
namespace {

ct::Arrays results_of(const ct::Executable& executable, const ct::Arrays& inputs) {
  ct::Arrays results = executable.allocate_outputs();
  executable.run(inputs, results, kNowhere);
  return results;
}

void report(const ct::Executable& executable) {
  for (const ct::Route& route : ct::routes(executable)) {
    fmt::print(stderr, "{}: {} {}, {} ({}){}{}\n", route.backend, route.precision, route.formula, route.what,
               route.fidelity == ct::Fidelity::bit_identical ? "identical" : "envelope",
               route.fallback.empty() ? "" : "; ", route.fallback);
  }
}

std::vector<std::string> backends_to_check(const Options& options) {
  if (!options.backend.empty()) return {options.backend};
  std::vector<std::string> names;
  for (const ct::BackendInfo& backend : ct::backends()) {
    const bool is_admitted =
        backend.kind == "compiled" || (backend.kind == "offered" && options.fast && !options.no_blas);
    if (backend.status == "ready" && is_admitted) names.push_back(backend.name);
  }
  if (names.empty()) throw ct::Error("no backend but the interpreter is ready; `cotan backends` says why");
  return names;
}

std::string_view verdict_of(const Comparison& comparison) {
  if (!comparison.differences.empty()) return "DIFFERS from";
  return comparison.inexact == 0 ? "the same bits as" : "within the envelope of";
}

std::string counts_of(const Comparison& comparison) {
  std::string text = counted(comparison.elements, "element");
  if (comparison.nans > 0) text += fmt::format(", {} NaN", comparison.nans);
  if (comparison.inexact > 0) text += fmt::format(", {} with other bits", comparison.inexact);
  if (comparison.unbounded > 0) text += fmt::format(", {} of them unbounded", comparison.unbounded);
  return text;
}

}  // namespace

void run(const Options& options) {
  const ct::Program program = load_program(options);
  const Format format = format_of(options.output, Format::npz);
  if (const std::size_t count = program.output_types().size(); format == Format::npy && count != 1) {
    throw ct::Error(fmt::format("{}: a .npy file holds one array, but there are {} results; name a .npz file",
                                options.output, count));
  }
  const ct::Arrays inputs = load_inputs(program, options);
  const ct::Executable executable = ct::compile(program, compile_options(options), kNowhere);
  const ct::Arrays results = results_of(executable, inputs);
  if (options.report) report(executable);
  if (!options.output.empty()) return save(results, options.output, format);
  for (const ct::Array& result : results) fmt::print("{}\n", to_string(result));
}

void check(const Options& options) {
  const ct::Program program = load_program(options);
  const ct::Arrays inputs = load_or_seed_inputs(program, options);
  const ct::Arrays expected = results_of(ct::compile(program, {.backend = "interpreter"}, kNowhere), inputs);
  ct::CompileOptions chosen = compile_options(options);
  ct::Arrays envelope;
  bool all_agree = true;
  for (const std::string& backend : backends_to_check(options)) {
    chosen.backend = backend;
    ct::Arrays actual;
    try {
      actual = results_of(ct::compile(program, chosen, kNowhere), inputs);
    } catch (const ct::Error& error) {
      // A GPU may lack what this program needs, which should not keep the others from being checked.
      if (!options.backend.empty() || backend == "cpu") throw;
      fmt::print("{}: not checked: {}\n", backend, error.what());
      continue;
    }
    Comparison comparison = compare(expected, actual);
    if (options.fast && !comparison.differences.empty()) {
      // It takes many runs of the interpreter, and so waits until it is needed.
      if (envelope.empty()) envelope = ct::estimate_envelope(program, inputs, kNowhere);
      comparison = compare(expected, actual, envelope);
    }
    fmt::print("{}: {} the interpreter ({}, {})\n{}", backend, verdict_of(comparison),
               counted(expected.size(), "result"), counts_of(comparison), comparison.differences);
    all_agree &= comparison.differences.empty();
  }
  if (!all_agree) throw ct::InternalError("a backend disagrees with the interpreter");
}

}  // namespace command
