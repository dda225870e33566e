#include "backend/cpu/jit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "backend/cpu/pairing.h"
#include "base/check.h"
#include "base/float_mode.h"
#include "base/memory.h"

namespace cotan::cpu {
namespace {

/// The planner has done the rest: all that remains is to turn small buffers into registers and to tidy the branches.
constexpr const char* kPasses = "function(sroa,early-cse,simplifycfg)";

/// More than LLVM takes for this much text. Code has taken from 13 to 130 times its length.
std::size_t memory_for(std::size_t code_bytes, std::size_t data_bytes = 0) {
  constexpr std::size_t kForAnything = 8 << 20;
  return kForAnything + 200 * code_bytes + 8 * data_bytes;
}

/// LLVM aborts the process when an allocation fails, so it is not started unless it can finish.
void require_room_for(std::size_t bytes) {
  if (!has_room_for(bytes)) fail("out of memory: compiling the program may take {} bytes", bytes);
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  bug(fmt::format("LLVM: {}", message.get()));
}

/// For the calls that return true on failure, and leave a message.
void check(LLVMBool failed, char*& message) {
  const std::string text = take_message(std::exchange(message, nullptr));
  if (failed != 0) bug("LLVM: " + text);
}

void initialize_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (void (*initialize)() :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
          LLVMInitializeAArch64AsmPrinter})
      initialize();
  });
}

Owned<LLVMOpaqueTargetMachine> target_machine_for(const Machine& machine) {
  initialize_targets();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(machine.triple.c_str(), &target, &message) != 0) {
    fail("this LLVM cannot compile for {}: {}", machine.triple, take_message(message));
  }
  return {LLVMCreateTargetMachine(target, machine.triple.c_str(), machine.cpu.c_str(), machine.features.c_str(),
                                  LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

/// One of the objects that several threads make of one module.
struct Share {
  std::size_t number = 0;
  std::size_t count = 1;
};

/// Deals the functions out, the longest first, and leaves only declarations of those that go to other shares.
void keep_share(LLVMModuleRef module, Share share, LLVMPassBuilderOptionsRef options) {
  std::vector<std::pair<std::size_t, LLVMValueRef>> functions;
  for (auto* next = LLVMGetFirstFunction(module); next != nullptr; next = LLVMGetNextFunction(next)) {
    if (LLVMIsDeclaration(next) == 0) functions.emplace_back(instructions_of(next).size(), next);
  }
  std::ranges::stable_sort(functions, std::ranges::greater(), [](const auto& entry) { return entry.first; });
  std::vector<std::size_t> dealt(share.count);
  for (const auto& [size, function] : functions) {
    const auto least = std::ranges::min_element(dealt);
    *least += size;
    LLVMSetLinkage(function, &*least == &dealt[share.number] ? LLVMExternalLinkage : LLVMAvailableExternallyLinkage);
  }
  check(LLVMRunPasses(module, "elim-avail-extern", nullptr, options));
}

std::string generate(const std::string& llvm_ir, const Machine& machine, LLVMCodeGenFileType type, Share share = {}) {
  const DefaultFloatMode mode;
  const auto target_machine = target_machine_for(machine);
  const Owned<LLVMOpaqueContext> context(LLVMContextCreate(), LLVMContextDispose);
  LLVMModuleRef parsed = nullptr;
  char* message = nullptr;
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(llvm_ir.c_str(), llvm_ir.size(), "program", 1);
  check(LLVMParseIRInContext(context.get(), text, &parsed, &message), message);
  const Owned<LLVMOpaqueModule> module(parsed, LLVMDisposeModule);
  const Owned<LLVMOpaqueTargetData> layout(LLVMCreateTargetDataLayout(target_machine.get()), LLVMDisposeTargetData);
  LLVMSetTarget(parsed, machine.triple.c_str());
  LLVMSetModuleDataLayout(parsed, layout.get());
  const Owned<LLVMOpaquePassBuilderOptions> options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (share.count > 1) keep_share(parsed, share, options.get());
  check(LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message), message);
  const auto run = [&](const char* passes) {
    check(LLVMRunPasses(parsed, passes, target_machine.get(), options.get()));
  };
  run(kPasses);
  if (llvm_ir.size() <= kLongestPaired) pair_scalar_loops(parsed, run);
  LLVMMemoryBufferRef code = nullptr;
  check(LLVMTargetMachineEmitToMemoryBuffer(target_machine.get(), parsed, type, &message, &code), message);
  const Owned<LLVMOpaqueMemoryBuffer> owned(code, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(code), LLVMGetBufferSize(code)};
}

std::string llvm_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace

std::string take_message(char* message) {
  const Owned<char> owned(message, LLVMDisposeMessage);
  return message == nullptr ? "" : message;
}

/// The text and the passes are all that Cotan has decided, so the key needs no version of Cotan, and cannot miss an
/// option.
LoadedCode load(const std::string& llvm_ir, const Machine& machine, const backend::DiskCache& cache) {
  require_room_for(memory_for(0));
  initialize_targets();
  constexpr std::size_t kSmallestShare = 250'000;
  constexpr std::size_t kMostShares = 8;  // Each one parses the whole text.
  const std::size_t count = std::clamp<std::size_t>(llvm_ir.size() / kSmallestShare, 1,
                                                    std::min<std::size_t>(machine.target.threads, kMostShares));
  const auto make = [&](std::size_t number) {
    return cache.find_or_make({llvm_ir, machine.triple, machine.cpu, machine.features, kPasses, kPairingRevision,
                               llvm_version(), fmt::format("{} of {}", number, count)},
                              [&] {
                                require_room_for(memory_for(llvm_ir.size()));
                                return generate(llvm_ir, machine, LLVMObjectFile, {number, count});
                              });
  };
  const bool uses_threads = count > 1 && has_room_for(count * (memory_for(llvm_ir.size()) + kThreadBytes));
  std::vector<std::future<std::string>> objects;
  for (std::size_t number = 0; number < count; ++number) {
    const std::launch policy =
        number > 0 && uses_threads ? std::launch::async | std::launch::deferred : std::launch::deferred;
    objects.push_back(std::async(policy, make, number));
  }
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));
  LoadedCode code{.owner = {jit, [](LLVMOrcLLJITRef owned) { LLVMConsumeError(LLVMOrcDisposeLLJIT(owned)); }}};
  std::size_t object_bytes = 0;
  for (std::future<std::string>& coming : objects) {
    const std::string object = coming.get();
    require_room_for(memory_for(0, object_bytes += object.size()));
    check(
        LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                  LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "program")));
  }
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, kEntryName));
  code.entry = reinterpret_cast<Entry>(address);  // NOLINT(performance-no-int-to-ptr)
  return code;
}

std::string to_assembly(const std::string& llvm_ir, const Machine& machine) {
  require_room_for(memory_for(llvm_ir.size()));
  return generate(llvm_ir, machine, LLVMAssemblyFile);
}

std::string to_object(const std::string& llvm_ir, std::string_view constants, const Machine& machine) {
  require_room_for(memory_for(llvm_ir.size(), constants.size()));
  return generate(std::string(llvm_ir).append(constants), machine, LLVMObjectFile);
}

}  // namespace cotan::cpu
