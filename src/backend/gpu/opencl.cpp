#include "backend/gpu/opencl.h"

#include <bit>

#include "backend/gpu/opencl_api.h"
#include "backend/gpu/shared_library.h"
#include "base/check.h"
#include "base/float_mode.h"

namespace cotan::gpu {
namespace {

struct OpenclApi {
#define COTAN_MEMBER(name, type) EntryPoint<type> name;  // NOLINT(bugprone-macro-parentheses): they are not values.
  COTAN_OPENCL_FUNCTIONS(COTAN_MEMBER)
#undef COTAN_MEMBER

  explicit OpenclApi(const SharedLibrary& library) {
#define COTAN_FIND(name, type) (name).find(library, #name);
    COTAN_OPENCL_FUNCTIONS(COTAN_FIND)
#undef COTAN_FIND
  }
};

bool lacks_memory(int status) {
  return status == cl::kNoMemory || status == cl::kNoHostMemory || status == cl::kTooLarge;
}

void check_status(int status, const char* name) {
  if (status == 0) return;
  fail("{} failed with OpenCL's error {}{}", name, status,
       lacks_memory(status)         ? ": out of memory"
       : status == cl::kNoResources ? ": out of resources"
                                    : "");
}

template <class Function, class... Args>
void call(const EntryPoint<Function>& function, Args... args) {
  check_status(function.call(args...), function.name);
}

/// For a function that returns a handle, and its status through its last parameter.
template <class Function, class... Args>
void* create(const EntryPoint<Function>& function, Args... args) {
  int status = 0;
  void* const handle = function.call(args..., &status);
  check_status(status, function.name);
  return handle;
}

/// For a function whose last parameters are a size, a place for the answer and a place for its size.
template <class Function, class... Args>
std::string ask_text(const EntryPoint<Function>& function, Args... args) {
  std::size_t size = 0;
  call(function, args..., 0, nullptr, &size);
  std::string text(size, '\0');
  call(function, args..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

template <class T, class Function, class... Args>
T ask(const EntryPoint<Function>& function, Args... args) {
  T value{};
  call(function, args..., sizeof value, &value, nullptr);
  return value;
}

std::vector<void*> list_devices(const OpenclApi& api) {
  unsigned count = 0;
  const int status = api.clGetPlatformIDs.call(0, nullptr, &count);
  if (status == cl::kNoPlatform) return {};
  check_status(status, api.clGetPlatformIDs.name);
  std::vector<void*> platforms(count);
  if (count > 0) call(api.clGetPlatformIDs, count, platforms.data(), nullptr);
  std::vector<void*> devices;
  for (void* const platform : platforms) {
    const int found = api.clGetDeviceIDs.call(platform, cl::kAnyType, 0, nullptr, &count);
    if (found == cl::kNoDevice) continue;
    check_status(found, api.clGetDeviceIDs.name);
    devices.resize(devices.size() + count);
    call(api.clGetDeviceIDs, platform, cl::kAnyType, count, &devices[devices.size() - count], nullptr);
  }
  std::ranges::stable_partition(devices, [&](void* device) {
    return (ask<uint64_t>(api.clGetDeviceInfo, device, cl::kType) & cl::kGpuType) != 0;
  });
  return devices;
}

class OpenclDevice final : public Device {
 public:
  OpenclDevice(const OpenclApi& api, void* id, int number) : api_(api), id_(id) {
    describe(number);
    context_ = {create(api.clCreateContext, nullptr, 1, &id_, nullptr, nullptr), api.clReleaseContext.call};
    queue_ = {create(api.clCreateCommandQueue, context_.get(), id_, cl::kProfiling), api.clReleaseCommandQueue.call};
  }
  ~OpenclDevice() override { release_spare_memory(); }

  Memory borrow(std::byte* data, int64_t bytes) override {
    return owned(create(api_.clCreateBuffer, context(), cl::kReadWrite | cl::kUseHostMemory, bytes, data),
                 api_.clReleaseMemObject);
  }

  void upload(void* memory, const void* source, int64_t bytes) override {
    call(api_.clEnqueueWriteBuffer, queue(), memory, 1, 0, bytes, source, 0, nullptr, nullptr);
  }

  void download(void* destination, void* memory, int64_t offset, int64_t bytes) override {
    call(api_.clEnqueueReadBuffer, queue(), memory, 1, offset, bytes, destination, 0, nullptr, nullptr);
  }

  std::unique_ptr<Code> load(const Program& program, const backend::DiskCache& cache) override {
    const DefaultFloatMode mode;
    Handle built;
    const std::string binary =
        cache.find_or_make({"opencl", description_.name, description_.versions, program.source}, [&] {
          const char* source = program.source.c_str();
          built = build(create(api_.clCreateProgramWithSource, context(), 1, &source, nullptr));
          return cache.folder.empty() ? std::string() : binary_of(built.get());
        });
    if (!built) {
      const char* bytes = binary.data();
      const std::size_t size = binary.size();
      built = build(create(api_.clCreateProgramWithBinary, context(), 1, &id_, &size, &bytes, nullptr));
    }
    auto code = std::make_unique<Kernels>(*this);
    for (const KernelShape& kernel : program.kernels)
      code->all.emplace_back(owned(create(api_.clCreateKernel, built.get(), kernel.name.c_str()), api_.clReleaseKernel),
                             kernel.threads);
    return code;
  }

  void flush() override { call(api_.clFlush, queue()); }

  Event mark() override {
    void* event = nullptr;
    call(api_.clEnqueueMarkerWithWaitList, queue(), 0, nullptr, &event);
    return owned(event, api_.clReleaseEvent);
  }

  double seconds_between(const Event& first, const Event& second) override {
    require_own_process();
    void* const last = second.get();
    call(api_.clWaitForEvents, 1, &last);
    const auto time = [&](const Event& event) {
      return ask<int64_t>(api_.clGetEventProfilingInfo, event.get(), cl::kEndTime);
    };
    return 1e-9 * static_cast<double>(time(second) - time(first));
  }

 private:
  using Handle = std::shared_ptr<void>;

  /// Each kernel keeps its program, and the device, alive.
  struct Kernels final : Code {
    const OpenclDevice& device;
    std::vector<std::pair<Handle, std::size_t>> all;

    explicit Kernels(const OpenclDevice& device) : device(device) {}
    void launch(std::size_t kernel, int64_t blocks, std::span<uint64_t> arguments) const override {
      void* const queue = device.queue();
      const auto& [handle, threads] = all[kernel];
      for (unsigned i = 0; i < arguments.size(); ++i)
        call(device.api_.clSetKernelArg, handle.get(), i, sizeof(uint64_t), &arguments[i]);
      const std::size_t total = blocks * threads;
      call(device.api_.clEnqueueNDRangeKernel, queue, handle.get(), 1, nullptr, &total, &threads, 0, nullptr, nullptr);
    }
  };

  void* context() const {
    require_own_process();
    return context_.get();
  }

  void* queue() const {
    require_own_process();
    return queue_.get();
  }

  void describe(int number) {
    // Drivers allow larger groups only to kernels with few registers.
    constexpr int64_t kMostThreads = 256;
    constexpr int64_t kMostSharedBytes = 128 << 10;
    const auto text = [&](unsigned what) { return ask_text(api_.clGetDeviceInfo, id_, what); };
    const auto wide = [&](unsigned what) { return ask<int64_t>(api_.clGetDeviceInfo, id_, what); };
    const auto narrow = [&](unsigned what) { return ask<int>(api_.clGetDeviceInfo, id_, what); };
    description_ = {
        .backend = number == 0 ? "opencl" : fmt::format("opencl:{}", number),
        .name = text(cl::kName),
        .versions = text(cl::kDeviceVersion) + ", driver " + text(cl::kDriverVersion),
        .dialect = &dialect_named("opencl"),
        .limits = {.processors = narrow(cl::kComputeUnits),
                   .threads = std::min<int64_t>(std::bit_floor<uint64_t>(wide(cl::kGroupSize)), kMostThreads),
                   // Some drivers keep a few bytes for themselves.
                   .shared_bytes = std::min(wide(cl::kLocalBytes) - 64, kMostSharedBytes),
                   .parameters = wide(cl::kParameterBytes) / 8},
        .has_f64 = wide(cl::kDoubles) != 0,
        .keeps_subnormals = (wide(cl::kSingles) & cl::kSubnormals) != 0,
        .rounds_division = (wide(cl::kSingles) & cl::kRoundedDivision) != 0};
    const plan::Gpu& limits = description_.limits;
    if (limits.threads < limits.wave || limits.spare_shared_bytes() < 0 || limits.parameters < 16)
      fail("{} allows a kernel too few threads, parameters or bytes of local memory", description_.name);
  }

  Handle owned(void* handle, const EntryPoint<int(void*)>& release) {
    return {handle, [self = shared_from_this(), release](void* used) { self->quietly([&] { call(release, used); }); }};
  }

  Handle build(void* created) {
    Handle program = owned(created, api_.clReleaseProgram);
    const std::string options =
        description_.rounds_division ? listed(description_.dialect->options, " ", std::identity()) : "";
    // Some compilers print their warnings.
    const int status = api_.clBuildProgram.call(created, 1, &id_, (options + " -w").c_str(), nullptr, nullptr);
    if (status != 0) {
      fail("the compiler of {} refused a kernel, with OpenCL's error {}: {}", description_.name, status,
           ask_text(api_.clGetProgramBuildInfo, created, id_, cl::kBuildLog));
    }
    return program;
  }

  std::string binary_of(void* program) const {
    std::string binary(ask<std::size_t>(api_.clGetProgramInfo, program, cl::kBinarySizes), '\0');
    char* place = binary.data();
    call(api_.clGetProgramInfo, program, cl::kBinaries, sizeof place, static_cast<void*>(&place), nullptr);
    return binary;
  }

  void* reserve(int64_t bytes) override {
    int status = 0;
    void* const memory = api_.clCreateBuffer.call(context(), cl::kReadWrite, bytes, nullptr, &status);
    if (lacks_memory(status)) return nullptr;
    check_status(status, api_.clCreateBuffer.name);
    return memory;
  }
  void release(void* memory) override { call(api_.clReleaseMemObject, memory); }
  void finish() override { call(api_.clFinish, queue()); }

  OpenclApi api_;
  void* id_;
  Handle context_;
  Handle queue_;
};

}  // namespace

std::vector<std::string> opencl_loaders() {
  return {"libOpenCL.so.1", "libOpenCL.so", "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
}

int count_opencl_devices() {
  const DefaultFloatMode mode;
  return static_cast<int>(list_devices(OpenclApi(SharedLibrary("the OpenCL loader", opencl_loaders()))).size());
}

std::shared_ptr<Device> open_opencl(int number, const std::vector<std::string>& files) {
  const DefaultFloatMode mode;  // The threads that a platform starts inherit the mode.
  const OpenclApi api(SharedLibrary("the OpenCL loader", files));
  const std::vector<void*> devices = list_devices(api);
  if (devices.empty()) fail("OpenCL has no device; install the driver of a GPU, or PoCL to run on the CPU");
  if (number >= std::ssize(devices)) fail("OpenCL has no device {}; its last is {}", number, devices.size() - 1);
  return Device::share(std::make_unique<OpenclDevice>(api, devices[number], number));
}

}  // namespace cotan::gpu
