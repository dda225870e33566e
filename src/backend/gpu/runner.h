// A program loaded on a device, and the host's part in running it.
#pragma once

#include "backend/gpu/device.h"
#include "base/tensor.h"

namespace cotan::gpu {

/// On a device an array has no gaps. Strides that leave some become row-major.
Strides device_strides(const Type& type, const Strides& strides);

class Runner {
 public:
  /// `plan` has the device's strides, and outlives this.
  Runner(const plan::Plan& plan, Program program, std::vector<int> donors, std::shared_ptr<Device> device,
         const backend::DiskCache& cache);

  const Program& program() const { return program_; }
  const std::shared_ptr<Device>& device() const { return device_; }

  /// `arrays` are the inputs, then so many `outputs`. Those that are not on the device are copied there and back, and
  /// if no output is among them, it does not wait for the kernels. `marks`, if given, gets an event on each side of
  /// each part.
  void run(std::span<const Tensor> arrays, std::size_t outputs, std::byte* workspace = nullptr,
           std::vector<Event>* marks = nullptr);

 private:
  void execute(const Commands& commands);
  void call_host(const Command& call);
  template <class T>
  T read(const Place& place);

  const plan::Plan& plan_;
  Program program_;
  std::vector<int> donors_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Code> code_;
  Memory constants_;

  /// Calls take turns to enqueue their work.
  std::mutex mutex_;
  std::vector<void*> memories_;
  std::vector<int64_t> counters_;
  std::vector<uint64_t> arguments_;
};

}  // namespace cotan::gpu
