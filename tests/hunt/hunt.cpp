// Holds every backend that is ready to the interpreter on random programs, and shrinks each one that fails.
//
// Usage: hunt FIRST_SEED COUNT [WORD]. With a word, such as opencl, it keeps to the ways that have that in their names.
// A trial is a process of its own, so a crash or a hang shrinks like a wrong result.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/cpu/cpu.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random_data.h"
#include "support/shrink.h"

namespace cotan::test {
namespace {

constexpr unsigned kSecondsForATrial = 300;

/// A function of the seed says what is wrong with a program, or nothing.
struct Way {
  std::string name;
  std::function<std::string(const RandomProgram&, uint64_t)> fault;
};

bool fails_in_a_child(const std::function<std::string()>& fault, bool says_why) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsForATrial);
    std::string found;
    try {
      found = fault();
    } catch (const std::exception& error) {
      found = error.what();
    }
    if (says_why && !found.empty()) fmt::print(stderr, "{}\n", found);
    _exit(found.empty() && !testing::Test::HasFailure() ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (says_why && WIFSIGNALED(status)) fmt::print(stderr, "ended by signal {}\n", WTERMSIG(status));
  return status != 0;
}

std::string with_strided_outputs(const cpu::Machine& machine, const RandomProgram& program, uint64_t seed) {
  const ir::Tensors expected = interpret(program.graph, program.inputs);
  Random random(seed);
  const backend::Options options = random_layouts(random, expected);
  return first_difference(expected, run_compiled(program.graph, program.inputs, machine, options));
}

std::string in_place(const cpu::Machine& machine, const RandomProgram& program, uint64_t seed) {
  const Donation donation(program.graph, program.inputs, seed);
  if (!donation.has_donor()) return with_strided_outputs(machine, program, seed);
  return donation.difference(*cpu::compile(program.graph, strides_of(donation.inputs), machine, donation.options));
}

std::string on_backend(const std::string& name, const RandomProgram& program) {
  const backend::Options options{.backend = name};
  const auto compiled = backend::compile(program.graph, strides_of(program.inputs), options);
  return first_difference(interpret(program.graph, program.inputs),
                          run_compiled(program.graph, program.inputs, *compiled, options));
}

std::vector<Way> ways() {
  std::vector<Way> all;
  for (const auto& [name, machine] : machines()) {
    all.push_back({name, std::bind_front(with_strided_outputs, machine)});
    all.push_back({name + ", in place", std::bind_front(in_place, machine)});
  }
  const ir::Graph square = trace({{f64, {}}}, [](const ir::Values& x) { return ir::Values{x[0] * x[0]}; });
  for (const std::string name : {"cuda", "hip", "opencl"}) {
    const auto fault = [name](const RandomProgram& program, uint64_t /*seed*/) { return on_backend(name, program); };
    const auto can_compile = [&] {
      backend::compile(square, std::vector<Strides>(1), {.backend = name});
      return std::string();
    };
    if (fails_in_a_child(can_compile, false)) {
      fmt::print("{}: skipped, because it is not ready\n", name);
    } else {
      all.push_back({name, fault});
    }
  }
  return all;
}

RandomProgram program_for(uint64_t seed) {
  if (seed % 6 == 0) return random_model(seed / 6);
  return random_program(
      seed,
      {.max_elements = seed % 6 == 1 ? 40'000 : 2000, .max_ops = seed % 11 == 0 ? 30 : 12, .halves = seed % 5 == 0});
}

int hunt(uint64_t first, uint64_t count, const std::string& word) {
  std::vector<Way> all = ways();
  std::erase_if(all, [&](const Way& way) { return way.name.find(word) == std::string::npos; });
  if (all.empty()) throw std::invalid_argument("nothing that is ready has \"" + word + "\" in its name");
  int failures = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    Random random(seed);
    const Way& way = all[random() % all.size()];
    if (fails_in_a_child([&] { return way.fault(program_for(seed), seed); }, true)) {
      ++failures;
      fmt::print("seed {} fails on {}\n", seed, way.name);
      std::fflush(stdout);
      const RandomProgram small = shrink(program_for(seed), [&](const RandomProgram& program) {
        return fails_in_a_child([&] { return way.fault(program, seed); }, false);
      });
      fmt::print("{}\n", to_string(small.graph));
    }
    if (const uint64_t done = seed - first + 1; done % 100 == 0 || done == count) {
      fmt::print("{} programs, {} failed\n", done, failures);
    }
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace cotan::test

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) throw std::invalid_argument("usage: hunt FIRST_SEED COUNT [WORD]");
  return cotan::test::hunt(std::stoull(argv[1]), std::stoull(argv[2]), argc == 4 ? argv[3] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
