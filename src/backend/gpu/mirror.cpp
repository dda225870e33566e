#include "backend/gpu/mirror.h"

namespace cotan::gpu {
namespace {

/// The deleter of a tensor's owner, by which its mirror is found.
struct Keeper {
  std::shared_ptr<Mirror> mirror;

  void operator()(void* /*data*/) { mirror.reset(); }
};

}  // namespace

Mirror::Mirror(std::shared_ptr<Device> device, Tensor host)
    : device_(std::move(device)), host_(std::move(host)), memory_(device_->allocate(host_.type.bytes())) {}

Tensor Mirror::allocate(const Type& type, std::shared_ptr<Device> device) {
  Tensor tensor = Tensor::allocate(type);
  Keeper keeper{std::make_shared<Mirror>(std::move(device), tensor)};
  tensor.owner = std::shared_ptr<void>(tensor.data, std::move(keeper));
  return tensor;
}

Mirror* Mirror::of(const Tensor& tensor) {
  const Keeper* const keeper = std::get_deleter<Keeper>(tensor.owner);
  return keeper == nullptr ? nullptr : keeper->mirror.get();
}

void Mirror::to_host(bool changes) {
  const std::lock_guard lock(mutex_);
  if (!is_on_host_ && host_.type.size() > 0) device_->download(host_.data, memory_.get(), 0, host_.type.bytes());
  is_on_host_ = true;
  is_on_device_ &= !changes;
}

void* Mirror::to_device(bool reads, bool changes) {
  const std::lock_guard lock(mutex_);
  if (reads && !is_on_device_ && host_.type.size() > 0) device_->upload(memory_.get(), host_.data, host_.type.bytes());
  is_on_device_ = true;
  is_on_host_ &= !changes;
  return memory_.get();
}

}  // namespace cotan::gpu
