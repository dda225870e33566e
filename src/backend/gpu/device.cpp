#include "backend/gpu/device.h"

#include <atomic>
#include <charconv>

#include "backend/gpu/driver.h"
#include "backend/gpu/opencl.h"
#include "base/check.h"

namespace cotan::gpu {
namespace {

[[noreturn]] void refuse_child(std::string_view backend) {
  fail(
      "this process was forked after its parent had turned to {}, whose runtime does not survive fork; fork before "
      "the first use, or spawn the child",
      backend);
}

struct Runtime {
  std::atomic<pid_t> process = 0;  ///< The first to turn to it.
  std::mutex mutex;
  std::map<int, std::shared_ptr<Device>> devices;
};

Runtime& claim_runtime(std::string_view name) {
  if (name == "metal")
    fail("it has no runtime until there is a Mac to test one on; cotan emit --to metal writes its kernels");
  static constexpr auto kNames = std::to_array<std::string_view>({"opencl", "cuda", "hip"});
  // Never destroyed, since a runtime may have shut down before the program's statics do.
  static auto* const all = std::make_unique<std::array<Runtime, kNames.size()>>().release();
  Runtime& runtime = all->at(std::ranges::find(kNames, name) - kNames.begin());
  pid_t first = 0;
  if (!runtime.process.compare_exchange_strong(first, getpid()) && first != getpid()) refuse_child(name);
  return runtime;
}

}  // namespace

std::string to_string(const Description& device) {
  return fmt::format("{} ({}){}{}{}", device.name, device.versions, device.has_f64 ? "" : "; no f64",
                     device.keeps_subnormals ? "" : "; flushes subnormals",
                     device.rounds_division ? "" : "; does not round division and square roots");
}

std::shared_ptr<Device> Device::share(std::unique_ptr<Device> device) {
  return {device.release(), [](Device* unused) {
            if (!unused->is_inherited()) std::default_delete<Device>()(unused);
          }};
}

void Device::require_own_process() const {
  if (is_inherited()) refuse_child(description_.backend);
}

Memory Device::allocate(int64_t bytes) {
  require_own_process();
  constexpr int64_t kGranule = 256;
  bytes = plan::round_up(std::max<int64_t>(bytes, 1), kGranule);
  void* memory = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (const auto spare = spare_.find(bytes); spare != spare_.end()) {
      memory = spare_.extract(spare).mapped();
      spare_bytes_ -= bytes;
    }
  }
  if (memory == nullptr) memory = reserve(bytes);
  if (memory == nullptr) {
    release_spare_memory();
    memory = reserve(bytes);
  }
  if (memory == nullptr) fail("out of memory: {} has no room for {} bytes", description_.name, bytes);
  {
    const std::lock_guard lock(mutex_);
    most_used_bytes_ = std::max(most_used_bytes_, used_bytes_ += bytes);
  }
  return {memory, [self = shared_from_this(), bytes](void* handle) { self->give_back(handle, bytes); }};
}

void Device::give_back(void* memory, int64_t bytes) {
  if (is_inherited()) return;
  std::unique_lock lock(mutex_);
  used_bytes_ -= bytes;
  spare_.emplace(bytes, memory);
  spare_bytes_ += bytes;
  // Sizes that are never asked for again must not pile up.
  if (spare_bytes_ <= 2 * most_used_bytes_) return;
  lock.unlock();
  release_spare_memory();
}

void Device::release_spare_memory() {
  std::unique_lock lock(mutex_);
  const std::multimap<int64_t, void*> spare = std::exchange(spare_, {});
  spare_bytes_ = 0;
  lock.unlock();
  quietly([&] { finish(); });
  for (const auto& entry : spare) quietly([&] { release(entry.second); });
}

void Device::quietly(const std::function<void()>& release) noexcept {
  if (is_inherited()) return;
  try {
    release();
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    if (failure_.empty()) failure_ = error.what();
  }
}

void Device::wait() {
  finish();
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) fail("earlier, {}", std::exchange(failure_, {}));
}

void Device::require_blas() { fail("the {} backend has no BLAS", description_.backend); }

void Device::multiply(const Gemms& /*gemms*/, const void* /*a*/, const void* /*b*/, void* /*c*/) {
  bug("a product is given to a device without BLAS");
}

std::string Device::verdict_on(plan::KernelKind kind, const std::function<std::string()>& test) {
  require_own_process();
  const std::lock_guard lock(testing_);
  const auto known = verdicts_.find(kind);
  return known != verdicts_.end() ? known->second : verdicts_.emplace(kind, test()).first->second;
}

std::shared_ptr<Device> find_device(std::string_view name) {
  const std::string_view runtime = name.substr(0, name.find(':'));
  int number = 0;
  if (runtime != name) {
    const std::string_view digits = name.substr(runtime.size() + 1);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc() || end != digits.end() || number < 0)
      fail("\"{}\" names no device; write {}:0 for the first", name, runtime);
  }
  Runtime& own = claim_runtime(runtime);
  const std::lock_guard lock(own.mutex);
  std::shared_ptr<Device>& device = own.devices[number];
  if (!device) device = runtime == "opencl" ? open_opencl(number) : open_driver(vendor_named(runtime), number);
  return device;
}

int count_devices(std::string_view runtime) try {
  const std::lock_guard lock(claim_runtime(runtime).mutex);
  return runtime == "opencl" ? count_opencl_devices() : count_driver_devices(vendor_named(runtime));
} catch (const Error&) {
  return 0;
}

}  // namespace cotan::gpu
