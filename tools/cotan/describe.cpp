// The verbs that run nothing: show, emit and backends.
#include <cotan/device.h>
#include <cotan/inspect.h>
#include <cotan/io.h>
#include <cotan/object.h>
#include <cotan/stablehlo.h>
#include <fmt/core.h>

#include "inputs.h"
#include "verbs.h"

namespace command {
namespace {

std::string stage_of(const ct::Program& program, const Options& options) {
  if (options.dot) return ct::to_dot(program);
  if (options.stage == "graph") return to_string(program);
  const ct::Executable executable = ct::compile(program, compile_options(options), kNowhere);
  if (options.stage == "plan") return executable.plan(kNowhere);
  if (options.stage == "loops") return executable.loops(kNowhere);
  if (options.stage == "source") return executable.source(kNowhere);
  return options.stage == "llvm" ? executable.llvm(kNowhere) : executable.assembly(kNowhere);
}

std::string_view name_of(ct::Fidelity fidelity) {
  if (fidelity == ct::Fidelity::absent) return "-";
  return fidelity == ct::Fidelity::bit_identical ? "identical" : "envelope";
}

void print_row(std::string_view heading, const std::vector<std::string_view>& cells) {
  std::string line = fmt::format("  {:22}", heading);
  for (const std::string_view cell : cells) line += fmt::format("{:11}", cell);
  fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
}

void print_coverage(const std::vector<ct::Coverage>& cells) {
  std::vector<std::string_view> row;
  for (const ct::Coverage& cell : cells) {
    if (cell.formula == cells[0].formula) row.push_back(cell.precision);
  }
  print_row("", row);
  for (std::size_t first = 0; first < cells.size(); first += row.size()) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = name_of(cells[first + i].fidelity);
    print_row(cells[first].formula, row);
  }
}

}  // namespace

void show(const Options& options) { fmt::print("{}", stage_of(load_program(options), options)); }

void emit(const Options& options) {
  if (options.output == "-") return fmt::print("{}", ct::to_stablehlo(load_program(options)));
  if (options.to == "stablehlo") return ct::save_stablehlo(options.output, load_program(options), kNowhere);
  if (options.to != "object") {
    ct::GpuSourceOptions source{.language = options.to,
                                .target = options.target,
                                .numerics = compile_options(options).numerics,
                                .allow_tf32 = options.tf32};
    if (!options.name.empty()) source.name = options.name;
    return ct::save_gpu_source(options.output, load_program(options), source, kNowhere);
  }
  ct::ObjectOptions object{.target = options.target, .cpu = options.cpu, .numerics = compile_options(options).numerics};
  if (!options.name.empty()) object.name = options.name;
  ct::save_object(options.output, load_program(options), object, kNowhere);
}

void backends() {
  for (const ct::BackendInfo& backend : ct::backends()) {
    fmt::print("{} ({}): {}\n", backend.name, backend.kind, backend.status);
    if (!backend.device.empty()) fmt::print("  on {}\n", backend.device);
    print_coverage(backend.coverage);
    fmt::print("\n");
  }
  fmt::print("identical: the interpreter's bits; envelope: within a stated error; -: not served\n");
}

}  // namespace command
