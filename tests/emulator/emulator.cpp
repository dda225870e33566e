#include "emulator.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "block.h"

namespace emulator {
namespace {

/// An asm statement of CUDA as a call of the shim.
std::string call_for(const std::string& statement) {
  static const std::regex operand(R"re("[=+]?[a-z]"\((\w+)\))re");
  const std::size_t open = statement.find('"');
  const std::size_t close = statement.find('"', open + 1);
  std::string call = "shim::ptx(" + statement.substr(open, close + 1 - open);
  const std::string rest = statement.substr(close + 1);
  for (std::sregex_iterator found(rest.begin(), rest.end(), operand), end; found != end; ++found)
    call += ", " + (*found)[1].str();
  return call;
}

/// Plain C++, with a function run_NAME for each kernel.
std::string translate(std::string source) {
  for (std::size_t at = 0;
       (at = std::min(source.find(" asm(", at), source.find(" asm volatile(", at))) != std::string::npos;) {
    const std::size_t end = source.find("));", at) + 1;
    source.replace(at + 1, end - at - 1, call_for(source.substr(at, end - at)));
  }
  // The shim defines the word away.
  source = std::regex_replace(source, std::regex(R"(\[\[threadgroup\(0\)\]\])"), "");
  static const std::regex name(R"((\w+_\d+)\()");
  std::istringstream lines(source);
  std::string text;
  std::string entries;
  for (std::string line; std::getline(lines, line);) {
    if (line != "#include <metal_stdlib>") text += line + "\n";
    std::smatch found;
    const bool is_kernel = line.starts_with("extern \"C\"") || line.starts_with("[[");
    if (is_kernel && std::regex_search(line, found, name))
      entries += found.format("extern \"C\" void run_$1(void** arguments) { shim::call($1, arguments); }\n");
  }
  return text + entries;
}

/// Whatever C++ leaves undefined stops the process, since a GPU's compiler might do anything with it.
void* build(std::string language, const std::string& source) {
  std::string folder = std::filesystem::temp_directory_path() / "cotan-emulator-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("the emulator cannot make " + folder);
  std::ofstream(folder + "/kernels.cpp") << translate(source);
  std::ranges::transform(language, language.begin(), toupper);
  const std::string command =
      "cd '" + folder +
      "' && " EMULATOR_COMPILER
      " -std=c++17 -w -pipe -shared -fPIC -Wl,-Bsymbolic -nostdlib -ffp-contract=off -fsigned-char "
      "-fsanitize=signed-integer-overflow,shift,bounds,float-cast-overflow,integer-divide-by-zero,alignment "
      "-fsanitize-undefined-trap-on-error -include '" EMULATOR_FOLDER "/shim.h' -DEMULATE_" +
      language + " kernels.cpp -o kernels.so -lgcc 2> log";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): the command is ours.
  void* const library = status == 0 ? dlopen((folder + "/kernels.so").c_str(), RTLD_NOW) : nullptr;
  std::ostringstream log;
  log << std::ifstream(folder + "/log").rdbuf();
  std::filesystem::remove_all(folder);
  if (library != nullptr) return library;
  const char* const reason = dlerror();
  throw std::runtime_error(log.str().substr(0, 4000) + (reason == nullptr ? "" : reason));
}

}  // namespace

Module::Module(const std::string& language, const std::string& source) : library_(build(language, source), dlclose) {}

void* Module::find(const std::string& name) const { return dlsym(library_.get(), ("run_" + name).c_str()); }

void Module::launch(void* kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, unsigned wave,
                    void** arguments) const {
  constexpr unsigned char kRubbish = 0xcb;
  constexpr unsigned kMargin = 4096;
  static std::mutex mutex;
  static unsigned turn = 0;
  const std::lock_guard lock(mutex);
  auto* const shared = static_cast<unsigned char*>(dlsym(library_.get(), "shared"));
  *static_cast<EmulatorHooks**>(dlsym(library_.get(), "hooks")) = &hooks();
  hooks().wave = wave;
  // By the bits of a count, so that a kernel does not always get one order.
  const bool is_reversed = __builtin_parity(++turn) != 0;
  for (unsigned i = 0; i < blocks; ++i) {
    hooks().block = is_reversed ? blocks - 1 - i : i;
    std::memset(shared, kRubbish, shared_bytes + kMargin);
    run_block(threads, is_reversed != (i % 2 == 1), [&] { reinterpret_cast<void (*)(void**)>(kernel)(arguments); });
    if (std::memcmp(shared + shared_bytes, shared + shared_bytes + 1, kMargin - 1) != 0 ||
        shared[shared_bytes] != kRubbish)
      throw std::runtime_error("a block wrote past its shared memory");
  }
}

}  // namespace emulator
