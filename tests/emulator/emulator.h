// Runs CUDA, HIP and Metal source on the CPU. The host's compiler builds it against a shim, and each thread is a fiber.
#pragma once

#include <memory>
#include <string>

namespace emulator {

/// Each function throws std::runtime_error if the source does not compile, or does what a GPU would not allow.
class Module {
 public:
  Module(const std::string& language, const std::string& source);

  /// Null if there is no such kernel.
  void* find(const std::string& name) const;
  /// `arguments` has the address of each. Blocks and threads run forwards and backwards in turn, and shared memory
  /// starts as rubbish, so that a missing barrier shows.
  void launch(void* kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, unsigned wave,
              void** arguments) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace emulator
