// The only file that sees CLI11.
#include "options.h"

#include <CLI/CLI.hpp>
#include <iostream>

namespace command {
namespace {

constexpr const char* kFooter =
    "PROGRAM is StableHLO text. An INPUT is a .npy (the next argument) or a .npz or .safetensors (arr_0, arr_1, ...).\n"
    "Exit status: 0 done, 1 a refused program or file, 2 wrong usage, 3 a bug in Cotan.";

/// Positions such as "0,2". CLI11's own lists would go on to swallow the file names that follow.
std::vector<int> positions_in(const std::string& list) {
  constexpr std::size_t kMostDigits = 9;
  std::vector<int> positions;
  std::istringstream stream(list + ",");
  for (std::string item; std::getline(stream, item, ',');) {
    CLI::detail::trim(item);
    if (item.empty() || item.size() > kMostDigits || item.find_first_not_of("0123456789") != std::string::npos) {
      throw CLI::ValidationError("--grad", "\"" + list + "\" is not a list of positions from 0, such as 0 or 0,2");
    }
    if (std::ranges::count(positions, std::stoi(item)) > 0) {
      throw CLI::ValidationError("--grad", "argument " + item + " is listed twice");
    }
    positions.push_back(std::stoi(item));
  }
  return positions;
}

CLI::App& add_verb(CLI::App& app, Options& options, Verb verb, const std::string& name, const std::string& purpose) {
  return *app.add_subcommand(name, purpose)->callback([&options, verb] { options.verb = verb; });
}

void add_code_options(CLI::App& verb, Options& options) {
  verb.add_option_function<std::string>(
          "--numerics", [&](const std::string& numerics) { options.fast = numerics == "fast"; },
          "exact, the default, gives the interpreter's bits; fast stays within an envelope")
      ->check(CLI::IsMember({"exact", "fast"}))
      ->type_name("TEXT");
  verb.add_flag("--tf32", options.tf32, "Under fast numerics, let a GPU round the factors of f32 products to TF32");
  verb.add_option("--cpu", options.cpu,
                  "The processor, such as x86-64-v3. By default this one, but for an object a common one")
      ->type_name("NAME");
}

void add_program(CLI::App& verb, Options& options) {
  verb.add_option("PROGRAM", options.program, "The program, as StableHLO text")->required()->type_name("FILE");
  verb.add_option_function<std::string>(
          "--grad", [&](const std::string& list) { options.grad = positions_in(list); },
          "Turn one scalar result into it and its gradients by these arguments")
      ->type_name("I[,J...]");
  add_code_options(verb, options);
}

void add_backend(CLI::App& verb, Options& options, const std::string& by_default = "cpu") {
  const CLI::Validator names =
      CLI::IsMember({"interpreter", "cpu", "blas", "opencl", "cuda", "cublas", "hip", "hipblas", "metal"});
  verb.add_option("--backend", options.backend, "By default " + by_default + "; cuda:1 is a second GPU")
      ->check(
          CLI::Validator([names](const std::string& backend) { return names(backend.substr(0, backend.find(':'))); },
                         names.get_description()));
  verb.add_flag("--no-blas", options.no_blas, "Under fast numerics, offer no product to BLAS");
  verb.add_option("--threads", options.threads, "By default COTAN_NUM_THREADS, OMP_NUM_THREADS or the CPU affinity")
      ->check(CLI::Range(1, 1024));
}

void add_inputs(CLI::App& verb, Options& options, const std::string& purpose) {
  add_program(verb, options);
  verb.add_option("INPUT", options.inputs, purpose)->type_name("FILE");
}

void add_running_verbs(CLI::App& app, Options& options) {
  CLI::App& run = add_verb(app, options, Verb::run, "run", "Run a program, and print or save its results");
  add_inputs(run, options, "Its arguments");
  run.add_option("-o,--output", options.output, "Save the results: a .npz, a .safetensors or, for one, a .npy")
      ->type_name("FILE");
  run.add_flag("--report", options.report, "Say on standard error which backend served what");
  add_backend(run, options);

  CLI::App& check = add_verb(app, options, Verb::check, "check", "Compare every ready backend with the interpreter");
  add_inputs(check, options, "Its arguments; without any, seeded ones");
  add_backend(check, options, "all that are ready");

  CLI::App& bench = add_verb(app, options, Verb::bench, "bench", "Time compiling and running a program");
  add_inputs(bench, options, "Its arguments; without any, seeded ones");
  bench.add_flag("--json", options.json, "Print one JSON object");
  bench.add_flag("--kernels", options.kernels, "Also time each kernel of the plan");
  bench.add_option("--runs", options.runs, "Timed runs; by default about a second's worth")
      ->check(CLI::Range(1, 10'000'000));
  add_backend(bench, options);
}

void add_describing_verbs(CLI::App& app, Options& options) {
  CLI::App& show = add_verb(app, options, Verb::show, "show", "Print a stage of compilation");
  add_program(show, options);
  show.add_option("--stage", options.stage, "By default graph")
      ->check(CLI::IsMember({"graph", "plan", "loops", "llvm", "asm", "source"}));
  show.add_flag("--dot", options.dot, "Draw the graph in Graphviz's language");
  add_backend(show, options);

  CLI::App& emit = add_verb(app, options, Verb::emit, "emit", "Write a program for another compiler or runtime");
  add_program(emit, options);
  emit.add_option("--to", options.to, "The form to write")
      ->required()
      ->check(CLI::IsMember({"stablehlo", "object", "cuda", "hip", "opencl", "metal"}));
  emit.add_option("-o,--output", options.output, "The file to write")->required()->type_name("FILE");
  emit.add_option("--name", options.name, "The function's name in generated code")->type_name("NAME");
  emit.add_option("--target", options.target, "What the code is for; by default this machine")
      ->type_name("TRIPLE_OR_GPU");

  add_verb(app, options, Verb::backends, "backends", "List the backends and what each of them serves");
}

/// Pairs of positions, with any punctuation that a list of them prints with: "[(1,2), (0,1)]".
std::vector<std::pair<int, int>> steps_in(const std::string& path) {
  std::string numbers = path;
  std::ranges::replace_if(numbers, [](char c) { return std::string_view("[](),").find(c) != std::string::npos; }, ' ');
  std::istringstream stream(numbers + " ");
  std::vector<std::pair<int, int>> steps;
  while (!(stream >> std::ws).eof()) {
    auto& [first, second] = steps.emplace_back();
    if (!(stream >> first >> second)) {
      throw CLI::ValidationError("--path", "\"" + path + "\" is not a list of pairs, such as (1,2),(0,1)");
    }
  }
  return steps;
}

void add_einsum(CLI::App& app, Options& options) {
  CLI::App& verb = add_verb(app, options, Verb::einsum, "einsum", "Contract arrays, and print or save the result");
  verb.add_option("SUBSCRIPTS", options.subscripts, "As in NumPy, such as 'ab,bc->ac'")->required();
  verb.add_option("INPUT", options.inputs, "The operands")->required()->type_name("FILE");
  verb.add_option("-o,--output", options.output, "Save the result: a .npy, a .npz or a .safetensors")
      ->type_name("FILE");
  verb.add_flag("--explain", options.explain, "Print the order and its cost; without -o, compute nothing");
  verb.add_option_function<std::string>(
          "--path", [&](const std::string& path) { options.path = steps_in(path); },
          "The order, as numpy.einsum_path gives it; by default the best found")
      ->type_name("(I,J),...");
  verb.add_option("--memory-limit", options.memory_limit, "The most elements of any intermediate")
      ->check(CLI::NonNegativeNumber);
  const CLI::IsMember type(
      {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "c64", "c128"});
  verb.add_option("--accumulator", options.accumulator, "The type of the sums")->check(type);
  verb.add_option("--result", options.result, "The type of the result")->check(type);
  add_code_options(verb, options);
  add_backend(verb, options);
}

/// The mistakes that no single option shows.
void check_combination(const CLI::App& app, const Options& options) {
  if (app.get_subcommands().empty())
    throw CLI::ValidationError("give a command: run, check, bench, show, emit, einsum or backends");
  const CLI::Option* const output = app.get_subcommands()[0]->get_option_no_throw("--output");
  if (output != nullptr && output->count() > 0 && options.output.empty()) {
    throw CLI::ValidationError("--output", "the file's name is empty");
  }
  if (options.output == "-" && options.to != "stablehlo") {
    throw CLI::ValidationError("--output", "only emit --to stablehlo can write to standard output; name a file");
  }
  if (options.no_blas && options.backend.find("blas") != std::string::npos) {
    throw CLI::ValidationError("--no-blas", "it cannot go with --backend " + options.backend);
  }
  if (options.tf32 && (!options.fast || options.verb == Verb::check)) {
    throw CLI::ValidationError("--tf32", options.fast ? "check knows no envelope for it" : "it needs --numerics fast");
  }
  if (!options.cpu.empty() && !options.to.empty() && options.to != "object" && options.to != "stablehlo") {
    throw CLI::ValidationError("--cpu", "it cannot go with --to " + options.to + "; name a GPU with --target");
  }
  if (options.dot && options.stage != "graph") {
    throw CLI::ValidationError("--dot", "it draws the graph, and cannot go with --stage " + options.stage);
  }
  if (options.to == "stablehlo" && !(options.name + options.target + options.cpu).empty()) {
    throw CLI::ValidationError("--name, --target and --cpu are for generated code, and cannot go with --to stablehlo");
  }
}

}  // namespace

std::variant<Options, int> parse_arguments(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Runs, differentiates, times and translates tensor programs.", "cotan");
  app.set_version_flag("--version", "cotan " COTAN_VERSION);
  app.footer(kFooter);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return std::string("cotan: ") + error.what() + "\nAdd --help to see the usage.\n";
  });
  add_running_verbs(app, options);
  add_einsum(app, options);
  add_describing_verbs(app, options);
  try {
    app.parse(argc, argv);
    check_combination(app, options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kWrongUsage;
  }
  if (options.program == "-") options.program = "/dev/stdin";
  return options;
}

}  // namespace command
