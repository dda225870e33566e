// The verbs that compute results: run and check.
#include <cotan/error.h>
#include <cotan/inspect.h>
#include <cotan/io.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>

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

void save(const ct::Arrays& results, const std::string& path, Format format) {
  if (format == Format::npy) return ct::save_npy(path, results[0], kNowhere);
  if (format == Format::npz) return ct::save_npz(path, results, ct::Compression::none, kNowhere);
  ct::NamedArrays named;
  for (const ct::Array& result : results) named.emplace(fmt::format("arr_{}", named.size()), result);
  ct::save_safetensors(path, named, {}, kNowhere);
}

using Complex = std::complex<double>;

// A NaN's sign and payload are outside the promise.
bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }
bool same(Complex a, Complex b) { return same(a.real(), b.real()) && same(a.imag(), b.imag()); }
bool same(std::integral auto a, std::integral auto b) { return a == b; }

std::string text_of(Complex z) { return fmt::format("{}{:+}i", z.real(), z.imag()); }
std::string text_of(auto x) { return fmt::format("{}", x); }

struct Comparison {
  std::size_t elements = 0;
  std::size_t nans = 0;
  std::string differences;  ///< A line for each result that has any.

  /// T holds every value of the arrays' type exactly.
  template <class T>
  void add_as(std::size_t result, const ct::Array& expected, const ct::Array& actual) {
    const std::vector<T> wanted = expected.to_vector<T>();
    const std::vector<T> got = actual.to_vector<T>();
    std::size_t count = 0;
    std::size_t first = 0;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (std::isnan(std::real(wanted[i])) || std::isnan(std::imag(wanted[i]))) ++nans;
      if (!same(wanted[i], got[i]) && count++ == 0) first = i;
    }
    elements += wanted.size();
    if (count == 0) return;
    differences += fmt::format("  result {}: {} of {} differ; element {} is {}, not {}\n", result, count,
                               counted(wanted.size(), "element"), first, text_of(got[first]), text_of(wanted[first]));
  }

  void add(std::size_t result, const ct::Array& expected, const ct::Array& actual) {
    switch (expected.dtype()) {
      case ct::i64: return add_as<std::int64_t>(result, expected, actual);
      case ct::u64: return add_as<std::uint64_t>(result, expected, actual);
      case ct::c64:
      case ct::c128: return add_as<Complex>(result, expected, actual);
      default: return add_as<double>(result, expected, actual);
    }
  }
};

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
    const ct::Arrays actual = results_of(program, inputs, chosen);
    Comparison comparison;
    for (std::size_t i = 0; i < expected.size(); ++i) comparison.add(i, expected[i], actual[i]);
    const bool agrees = comparison.differences.empty();
    fmt::print("{}: {} the interpreter ({}, {}{})\n{}", backend, agrees ? "the same bits as" : "DIFFERS from",
               counted(expected.size(), "result"), counted(comparison.elements, "element"),
               comparison.nans > 0 ? fmt::format(", {} NaN", comparison.nans) : "", comparison.differences);
    all_agree &= agrees;
  }
  if (!all_agree) throw ct::InternalError("a backend disagrees with the interpreter");
}

}  // namespace command
