#include "backend/cpu/machine.h"

#include <llvm-c/TargetMachine.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "backend/cpu/jit.h"
#include "base/check.h"
#include "base/lists.h"

namespace cotan::cpu {
namespace {

constexpr int kMostThreads = 1024;

/// The levels of x86-64, each with a feature that only it and those above have.
struct Level {
  std::string_view name;
  std::string_view feature;
  int vector_bytes;
  int vector_registers;
};
constexpr std::array kLevels = {Level{"x86-64-v4", "+avx512vl", 64, 32}, Level{"x86-64-v3", "+avx2", 32, 16},
                                Level{"x86-64-v2", "+sse4.2", 16, 16}, Level{"x86-64", "+sse2", 16, 16}};

constexpr Level kNeon{"neon", "+neon", 16, 32};

int default_threads() {
  for (const char* const name : {"COTAN_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* const set = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
    if (set == nullptr || *set == '\0') continue;
    // OpenMP allows a list, one number for each level of nesting.
    const std::string_view text = std::string_view(set).substr(0, std::string_view(set).find(','));
    int threads = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), threads);
    if (error != std::errc() || end != text.end() || threads < 1 || threads > kMostThreads) {
      fail("{} is \"{}\", but must be a number of threads from 1 to {}", name, set, kMostThreads);
    }
    return threads;
  }
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

const Level& level_named(const std::string& cpu) {
  const auto* const level = std::ranges::find(kLevels, cpu, &Level::name);
  if (level == kLevels.end()) {
    fail("there is no cpu \"{}\"; choose x86-64, x86-64-v2, x86-64-v3 (AVX2) or x86-64-v4 (AVX-512)", cpu);
  }
  return *level;
}

void use_vectors(Machine& machine, const Level& level) {
  machine.register_bytes = machine.target.vector_bytes = level.vector_bytes;
  machine.target.vector_registers = level.vector_registers;
  machine.target.has_fma = !machine.is_x86() || level.vector_bytes >= 32;
  machine.target.bf16_dot = machine.has_bf16_dot();
}

Machine find_host() {
  Machine host{take_message(LLVMGetDefaultTargetTriple()), take_message(LLVMGetHostCPUName()),
               take_message(LLVMGetHostCPUFeatures())};
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) host.target.l1_bytes = bytes;
  // A larger cache is shared between cores, or is the invention of a virtual machine.
  constexpr int64_t kLargestL2 = 2 << 20;
  if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    host.target.l2_bytes = std::min(bytes, kLargestL2);
#endif
  return host;
}

}  // namespace

Machine find_machine(const backend::Options& options) {
  static const Machine host = find_host();
  Machine machine = host;
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail("threads is {}, but must be from 1 to {}, or 0 for the default", options.threads, kMostThreads);
  }
  machine.target.threads = options.threads > 0 ? options.threads : default_threads();
  if (!host.is_x86()) {
    if (!options.cpu.empty()) fail("cpu \"{}\" cannot be chosen on {}; leave it empty", options.cpu, host.triple);
    use_vectors(machine, kNeon);
    return machine;
  }
  const auto runs_here = [&](const Level& level) { return host.features.find(level.feature) != std::string::npos; };
  const Level* const level = options.cpu.empty() ? std::ranges::find_if(kLevels, runs_here) : &level_named(options.cpu);
  if (!runs_here(*level))
    fail("cpu \"{}\" cannot run here: this processor lacks {}", options.cpu, level->feature.substr(1));
  if (!options.cpu.empty()) {
    machine.cpu = options.cpu;
    machine.features.clear();
  }
  use_vectors(machine, *level);
  return machine;
}

Machine cross_machine(const std::string& triple, const std::string& cpu) {
  // LLVM would print a warning for a name that it does not know, and go on.
  constexpr std::array kArmProcessors{"generic",    "cortex-a53",  "cortex-a55",  "cortex-a72",  "cortex-a76",
                                      "cortex-a78", "neoverse-n1", "neoverse-v1", "neoverse-v2", "apple-m1"};
  const std::string given = triple.empty() ? take_message(LLVMGetDefaultTargetTriple()) : triple;
  const std::string architecture = given.substr(0, given.find('-'));
  const bool is_plain = given.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") == std::string::npos;
  const bool is_narrow = given.ends_with("32");
  // LLVM crashes on an object format that the architecture lacks.
  const bool is_foreign = std::ranges::any_of(std::array{"xcoff", "goff", "wasm", "spirv", "dxcontainer"},
                                              [&](const char* format) { return given.ends_with(format); });
  if (!is_plain || is_narrow || is_foreign ||
      (architecture != "x86_64" && architecture != "aarch64" && architecture != "arm64")) {
    fail("there is no target \"{}\"; give a 64-bit triple such as x86_64-linux-gnu or aarch64-linux-gnu", given);
  }
  Machine machine{take_message(LLVMNormalizeTargetTriple(given.c_str())), cpu};
  if (cpu.empty()) machine.cpu = machine.is_x86() ? "x86-64-v3" : "generic";
  if (!machine.is_x86() && !contains(kArmProcessors, machine.cpu)) {
    fail("there is no cpu \"{}\" for {}; choose {}", cpu, given,
         listed(kArmProcessors, ", ", [](const char* name) { return name; }));
  }
  use_vectors(machine, machine.is_x86() ? level_named(machine.cpu) : kNeon);
  return machine;
}

}  // namespace cotan::cpu
