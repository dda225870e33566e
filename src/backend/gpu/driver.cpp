#include "backend/gpu/driver.h"

#include "base/check.h"

namespace cotan::gpu {
namespace {

struct DriverApi {
  COTAN_DRIVER_FUNCTIONS(COTAN_ENTRY_POINT)
#define COTAN_OWN(ours, theirs, type) COTAN_ENTRY_POINT(ours, theirs, theirs, type)
  COTAN_CUDA_FUNCTIONS(COTAN_OWN)
  COTAN_HIP_FUNCTIONS(COTAN_OWN)
#undef COTAN_OWN

  explicit DriverApi(const Vendor& vendor) {
    const SharedLibrary library(vendor.is_cuda ? "NVIDIA's driver" : "the HIP runtime, of ROCm 6 or later,",
                                vendor.driver);
    COTAN_DRIVER_FUNCTIONS(COTAN_FIND_ENTRY_POINT)
#define COTAN_OWN(ours, theirs, type) COTAN_FIND_ENTRY_POINT(ours, theirs, , type)
    COTAN_CUDA_FUNCTIONS(COTAN_OWN)
#undef COTAN_OWN
#define COTAN_OWN(ours, theirs, type) COTAN_FIND_ENTRY_POINT(ours, , theirs, type)
    COTAN_HIP_FUNCTIONS(COTAN_OWN)
#undef COTAN_OWN
  }

  void check(int status, const char* function_name) const {
    if (status == 0) return;
    const char* reason = describe.call != nullptr ? describe.call(status) : nullptr;
    if (explain.call != nullptr && explain.call(status, &reason) != 0) reason = nullptr;
    fail("{} failed with error {}: {}", function_name, status, reason != nullptr ? reason : "unknown");
  }

  template <class Function, class... Args>
  void operator()(const EntryPoint<Function>& entry, Args... args) const {
    check(entry.call(args...), entry.name);
  }

  int count_devices(const Vendor& vendor) const {
    const int status = init.call(0);
    if (status == vendor.constants().no_device) return 0;
    check(status, init.name);
    int found = 0;
    (*this)(count, &found);
    return found;
  }
};

class DriverDevice final : public Device {
 public:
  DriverDevice(const Vendor& vendor, const DriverApi& api, int number)
      : vendor_(vendor),
        api_(api),
        number_(number),
        id_(find_id()),
        compiler_(vendor, find_architecture(), driver_version()) {
    // The primary context is the one that the user's own CUDA code has, so memory passes between the two.
    if (vendor.is_cuda) api_(api_.retain_context, &context_, id_);
    describe();
    call(api_.create_stream, &stream_, vendor.constants().non_blocking);
  }

  ~DriverDevice() override {
    release_spare_memory();
    quietly([&] {
      const Current current(*this);
      blas_.reset();
      api_(api_.destroy_stream, stream_);
    });
  }

  Memory borrow(std::byte* data, int64_t /*bytes*/) override {
    const Current current(*this);
    void* address = nullptr;
    if (api_.pointer_attribute.call(static_cast<void*>(&address), vendor_.constants().device_pointer, data) != 0 ||
        address == nullptr)
      fail("{} cannot reach the workspace; its allocator must give device, managed or pinned memory",
           description_.name);
    return {Memory(), address};
  }

  void upload(void* memory, const void* source, int64_t bytes) override {
    call(api_.upload, memory, source, bytes, stream_);
    finish();
  }

  void download(void* destination, void* memory, int64_t offset, int64_t bytes) override {
    call(api_.download, destination, static_cast<std::byte*>(memory) + offset, bytes, stream_);
    finish();
  }

  std::unique_ptr<Code> load(const Program& program, const backend::DiskCache& cache) override {
    const Current current(*this);
    const std::string binary =
        cache.find_or_make({vendor_.name(), description_.name, description_.versions, program.source},
                           [&] { return compiler_.compile(program.source); });
    void* module = nullptr;
    api_(api_.load, &module, binary.data());
    auto code = std::make_unique<Kernels>(*this);
    code->module = {module, [this, self = shared_from_this()](void* loaded) {
                      quietly([&] { finish(); });
                      quietly([&] { call(api_.unload, loaded); });
                    }};
    for (const KernelShape& kernel : program.kernels) {
      void* function = nullptr;
      api_(api_.function, &function, module, kernel.name.c_str());
      if (vendor_.is_cuda) api_(api_.set_attribute, function, kCudaDynamicSharedBytes, kernel.shared_bytes);
      code->all.emplace_back(function, kernel);
    }
    return code;
  }

  Event mark() override {
    void* handle = nullptr;
    call(api_.create_event, &handle, 0);
    Event event(handle,
                [this, self = shared_from_this()](void* used) { quietly([&] { call(api_.destroy_event, used); }); });
    call(api_.record, handle, stream_);
    return event;
  }

  double seconds_between(const Event& first, const Event& second) override {
    float milliseconds = 0;
    call(api_.reach, second.get());
    call(api_.milliseconds, &milliseconds, first.get(), second.get());
    return 1e-3 * milliseconds;
  }

  void require_blas() override {
    const Current current(*this);
    const std::lock_guard lock(blas_mutex_);
    if (!blas_) blas_.emplace(vendor_, stream_);
  }

  void multiply(const Gemms& gemms, const void* a, const void* b, void* c) override {
    const Current current(*this);
    const std::lock_guard lock(blas_mutex_);
    blas_->multiply(gemms, a, b, c);
  }

 private:
  /// Makes the device this thread's current one, and afterwards restores the caller's.
  class Current {
   public:
    explicit Current(DriverDevice& device) : device_(device) {
      device.require_own_process();
      const DriverApi& api = device.api_;
      if (device.vendor_.is_cuda) {
        api(api.push_context, device.context_);
      } else {
        api(api.current_device, &previous_);
        api(api.choose_device, device.number_);
      }
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      device_.quietly([this] {
        const DriverApi& api = device_.api_;
        void* context = nullptr;
        device_.vendor_.is_cuda ? api(api.pop_context, &context) : api(api.choose_device, previous_);
      });
    }

   private:
    DriverDevice& device_;
    int previous_ = 0;
  };

  struct Kernels final : Code {
    DriverDevice& device;
    std::shared_ptr<void> module;  ///< It keeps the device alive.
    std::vector<std::pair<void*, KernelShape>> all;
    mutable std::vector<void*> addresses;

    explicit Kernels(DriverDevice& device) : device(device) {}
    void launch(std::size_t kernel, int64_t blocks, std::span<uint64_t> arguments) const override {
      const auto& [function, shape] = all[kernel];
      addresses.clear();
      for (uint64_t& argument : arguments) addresses.push_back(&argument);
      device.call(device.api_.launch, function, blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes, device.stream_,
                  addresses.data(), nullptr);
    }
  };

  template <class Function, class... Args>
  void call(const EntryPoint<Function>& function, Args... args) {
    const Current current(*this);
    api_(function, args...);
  }

  int find_id() const {
    int id = 0;
    api_(api_.device, &id, number_);
    return id;
  }

  int attribute(int which) const {
    int value = 0;
    api_(api_.attribute, &value, which, id_);
    return value;
  }

  int driver_version() const {
    int version = 0;
    api_(api_.version, &version);
    return version;
  }

  /// Such as "sm_90" or "gfx90a:sramecc+:xnack-". AMD's major and minor numbers do not tell its architectures apart.
  std::string find_architecture() const {
    const VendorConstants& k = vendor_.constants();
    if (vendor_.is_cuda) return fmt::format("sm_{}{}", attribute(k.major), attribute(k.minor));
    // Only the device's name, which comes first, keeps its place in these from one release to the next.
    constexpr std::size_t kNameBytes = 256;
    alignas(std::max_align_t) std::array<char, kHipPropertiesBytes> properties{};
    api_(api_.properties, properties.data(), number_);
    const std::string_view bytes(properties.data(), properties.size());
    const std::size_t start = bytes.find("gfx", kNameBytes);
    if (start == std::string_view::npos) fail("{} names no architecture of AMD's", api_.properties.name);
    return std::string(bytes.substr(start, bytes.find('\0', start) - start));
  }

  void describe() {
    constexpr int kFirstWithMatrixUnit = 8;
    const VendorConstants& k = vendor_.constants();
    std::array<char, 256> name{};
    api_(api_.name, name.data(), name.size() - 1, id_);
    description_ = {
        .backend = number_ == 0 ? std::string(vendor_.name()) : fmt::format("{}:{}", vendor_.name(), number_),
        .name = name.data(),
        .versions = fmt::format("{}, driver {}, {}", compiler_.architecture(), driver_version(), compiler_.version()),
        .dialect = &dialect_named(vendor_.name()),
        .limits = {.processors = attribute(k.processors),
                   .wave = attribute(k.wave),
                   .threads = attribute(k.threads),
                   .shared_bytes = attribute(k.shared_bytes),
                   .registers = attribute(k.registers),
                   .has_shuffles = true,
                   .uses_matrix_unit = vendor_.is_cuda && attribute(k.major) >= kFirstWithMatrixUnit}};
  }

  void* reserve(int64_t bytes) override {
    const Current current(*this);
    void* memory = nullptr;
    const int status = api_.allocate.call(&memory, bytes);
    if (status == vendor_.constants().out_of_memory) return nullptr;
    api_.check(status, api_.allocate.name);
    return memory;
  }
  void release(void* memory) override { call(api_.free, memory); }
  void finish() override { call(api_.finish, stream_); }

  Vendor vendor_;
  DriverApi api_;
  int number_;
  int id_;
  Compiler compiler_;
  void* context_ = nullptr;
  void* stream_ = nullptr;
  std::mutex blas_mutex_;
  std::optional<VendorBlas> blas_;
};

}  // namespace

int count_driver_devices(const Vendor& vendor) { return DriverApi(vendor).count_devices(vendor); }

std::shared_ptr<Device> open_driver(const Vendor& vendor, int number) {
  const DriverApi api(vendor);
  const int count = api.count_devices(vendor);
  if (count == 0) fail("its driver finds no GPU");
  if (number >= count) fail("its driver has no GPU {}; its last is {}", number, count - 1);
  return Device::share(std::make_unique<DriverDevice>(vendor, api, number));
}

}  // namespace cotan::gpu
