// Arrays that stay on a device. Each also has memory on the host, which is filled only if something there reads it.
#pragma once

#include "backend/gpu/device.h"
#include "base/tensor.h"

namespace cotan::gpu {

/// It belongs to the owner of a tensor, so every view of the tensor has it too.
class Mirror {
 public:
  /// A row-major tensor on `device`, with unspecified contents.
  static Tensor allocate(const Type& type, std::shared_ptr<Device> device);
  /// Null for an ordinary tensor.
  static Mirror* of(const Tensor& tensor);

  Mirror(std::shared_ptr<Device> device, Tensor host);

  Device& device() const { return *device_; }
  /// Whether these bytes of the host's are all of it.
  bool is_all(const std::byte* first, int64_t bytes) const {
    return first == host_.data && bytes == host_.type.bytes();
  }

  /// Brings the host's memory up to date. If that is about to change, the device's goes out of date.
  void to_host(bool changes = false);
  /// The same the other way round. It returns the device's memory.
  void* to_device(bool reads, bool changes);

 private:
  std::shared_ptr<Device> device_;
  Tensor host_;
  Memory memory_;
  std::mutex mutex_;
  bool is_on_host_ = true;
  bool is_on_device_ = true;
};

}  // namespace cotan::gpu
