// Like the real ones, it refuses a call without a current context, a copy or a product that leaves its allocation, and
// a launch with more shared memory than its kernel was granted.
#include "stand_in.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "backend/gpu/driver_api.h"
#include "emulator.h"

namespace stand_in {
namespace {

using cotan::gpu::VendorConstants;

constexpr int kInvalid = 1;
constexpr int kNoContext = 201;
constexpr int kLaunchFailed = 719;

thread_local int contexts = 0;

std::map<char*, std::vector<char>>& allocations() {
  static std::map<char*, std::vector<char>> all;
  return all;
}

bool is_allocated(const void* first, std::size_t bytes) {
  char* const start = static_cast<char*>(const_cast<void*>(first));
  auto after = allocations().upper_bound(start);
  if (after == allocations().begin()) return false;
  --after;
  return start + bytes <= after->first + after->second.size();
}

/// It owns them as a driver would, also those whose destruction a test makes fail.
std::map<void*, std::shared_ptr<void>>& objects() {
  static std::map<void*, std::shared_ptr<void>> all;
  return all;
}

template <class T>
int create(void** handle, T value) {
  const auto object = std::make_shared<T>(std::move(value));
  objects()[*handle = object.get()] = object;
  ++record().live;
  return 0;
}

int forget(void* handle) {
  if (objects().erase(handle) == 0) return kInvalid;
  --record().live;
  return 0;
}

struct Kernel {
  const emulator::Module* module;
  void* entry;
  int granted = 48 << 10;
};
struct Loaded {
  const emulator::Module* module;
  std::map<std::string, Kernel> kernels;
};
using Moment = std::chrono::steady_clock::time_point;

/// The functions of driver_api.h, under our names for them.
struct Driver {
  bool is_cuda;
  const VendorConstants& k;

  int init(unsigned /*flags*/) const { return settings().devices == 0 ? k.no_device : 0; }
  int version(int* number) const { return *number = is_cuda ? settings().cuda_version : 60342134, 0; }
  static int count(int* number) { return *number = settings().devices, 0; }
  static int device(int* id, int number) { return *id = number, 0; }
  static int name(char* text, int size, int /*id*/) { return std::strncpy(text, "Stand-in", size), 0; }
  int attribute(int* value, int which, int /*id*/) const {
    const std::map<int, int> values{{k.threads, 1024},
                                    {k.wave, settings().wave},
                                    {k.registers, 65536},
                                    {k.processors, 4},
                                    {k.major, 9},
                                    {k.minor, 0},
                                    {k.shared_bytes, is_cuda ? 227 << 10 : 64 << 10}};
    return values.contains(which) ? (*value = values.at(which), 0) : kInvalid;
  }

  int if_current(int status = 0) const { return is_cuda && contexts == 0 ? kNoContext : status; }
  int allocate(void** memory, std::size_t bytes) const {
    return bytes > settings().capacity ? k.out_of_memory : (*memory = stand_in::allocate(bytes), if_current());
  }
  int free(void* memory) const { return release(memory), if_current(); }
  int pointer_attribute(void* answer, int which, void* memory) const {
    return which == k.device_pointer && is_allocated(memory, 1) ? (*static_cast<void**>(answer) = memory, if_current())
                                                                : kInvalid;
  }
  int upload(void* to, const void* from, std::size_t bytes, void* /*stream*/) const {
    return is_allocated(to, bytes) ? (std::memcpy(to, from, bytes), if_current()) : kInvalid;
  }
  int download(void* to, void* from, std::size_t bytes, void* /*stream*/) const {
    return is_allocated(from, bytes) ? (std::memcpy(to, from, bytes), if_current()) : kInvalid;
  }

  int create_stream(void** stream, unsigned /*flags*/) const { return if_current(create(stream, 0)); }
  int finish(void* /*stream*/) const { return if_current(); }
  int destroy_stream(void* stream) const { return if_current(forget(stream)); }
  int create_event(void** event, unsigned /*flags*/) const { return if_current(create(event, Moment())); }
  int record(void* event, void* /*stream*/) const {
    return *static_cast<Moment*>(event) = Moment::clock::now(), if_current();
  }
  int reach(void* /*event*/) const { return if_current(); }
  int milliseconds(float* time, void* first, void* second) const {
    *time =
        std::chrono::duration<float, std::milli>(*static_cast<Moment*>(second) - *static_cast<Moment*>(first)).count();
    return if_current();
  }
  int destroy_event(void* event) const { return if_current(forget(event)); }

  /// The binary is the source.
  int load(void** module, const void* binary) const {
    static std::map<std::string, emulator::Module> built;
    const std::string source(static_cast<const char*>(binary));
    return if_current(
        create(module, Loaded{&built.try_emplace(source, is_cuda ? "cuda" : "hip", source).first->second}));
  }
  int unload(void* module) const { return if_current(forget(module)); }
  int function(void** kernel, void* module, const char* kernel_name) const {
    Loaded& loaded = *static_cast<Loaded*>(module);
    const Kernel& found =
        loaded.kernels[kernel_name] = {loaded.module, loaded.module->find(kernel_name), is_cuda ? 48 << 10 : 64 << 10};
    *kernel = &loaded.kernels[kernel_name];
    return if_current(found.entry == nullptr ? kInvalid : 0);
  }
  int launch(void* function, unsigned blocks, unsigned y, unsigned z, unsigned threads, unsigned rows, unsigned layers,
             unsigned shared_bytes, void* /*stream*/, void** arguments, void** /*extra*/) const try {
    const Kernel& kernel = *static_cast<Kernel*>(function);
    if (y * z * rows * layers != 1 || threads > 1024 || static_cast<int>(shared_bytes) > kernel.granted)
      return kInvalid;
    kernel.module->launch(kernel.entry, blocks, threads, shared_bytes, settings().wave, arguments);
    return if_current();
  } catch (const std::runtime_error&) {
    return kLaunchFailed;
  }

  static int retain_context(void** context, int /*id*/) { return *context = &contexts, 0; }
  static int push_context(void* /*context*/) { return ++contexts, 0; }
  static int pop_context(void** /*context*/) { return --contexts, 0; }
  static int set_attribute(void* function, int which, int bytes) {
    return which == cotan::gpu::kCudaDynamicSharedBytes ? (static_cast<Kernel*>(function)->granted = bytes, 0)
                                                        : kInvalid;
  }
  static int explain(int /*status*/, const char** text) { return *text = "as it was told to", 0; }
  /// The places are those of ROCm 5's header.
  static int properties(void* answer, int /*id*/) {
    const std::string name = "gfx of a stand-in";
    name.copy(static_cast<char*>(answer), name.size());
    return settings().amd_architecture.copy(static_cast<char*>(answer) + 396, 255), 0;
  }
  static int current_device(int* id) { return *id = 0, 0; }
  static int choose_device(int id) { return id < settings().devices ? 0 : kInvalid; }
  static const char* describe(int /*status*/) { return "as it was told to"; }
};

struct Compiler {
  bool is_cuda;
  const VendorConstants& k;

  static int version(int* major, int* minor) {
    std::vector<Release>& releases = settings().compilers;
    record().compiler = releases.front();
    if (releases.size() > 1) releases.erase(releases.begin());
    return *major = record().compiler.major, *minor = 0, 0;
  }
  static int count_architectures(int* count) {
    return *count = static_cast<int>(record().compiler.architectures.size()), 0;
  }
  static int architectures(int* numbers) { return std::ranges::copy(record().compiler.architectures, numbers), 0; }
  static const char* describe(int /*status*/) { return "as it was told to"; }
  static int create(void** program, const char* source, const char* /*name*/, int /*count*/, const char** /*headers*/,
                    const char** /*names*/) {
    return stand_in::create(program, std::string(source));
  }
  /// Without the option that forbids it, a real compiler would fuse products and sums.
  int compile(void* program, int count, const char** options) const {
    std::string& source = *static_cast<std::string*>(program);
    const auto& [from, to] = settings().miscompilation;
    for (std::size_t at = 0; !from.empty() && (at = source.find(from, at)) != std::string::npos; at += to.size())
      source.replace(at, from.size(), to);
    const auto has = [&](const std::string& option) { return std::count(options, options + count, option) == 1; };
    const bool is_right = is_cuda ? has("--fmad=false") && has("--gpu-architecture=sm_90")
                                  : has("-ffp-contract=off") && has("--offload-arch=" + settings().amd_architecture);
    return is_right ? 0 : kInvalid;
  }
  static int log_size(void* /*program*/, std::size_t* size) { return *size = sizeof "the log", 0; }
  static int log(void* /*program*/, char* text) { return std::memcpy(text, "the log", sizeof "the log"), 0; }
  static int code_size(void* program, std::size_t* size) {
    return *size = static_cast<std::string*>(program)->size() + 1, 0;
  }
  static int code(void* program, char* bytes) {
    const std::string& source = *static_cast<std::string*>(program);
    return std::memcpy(bytes, source.c_str(), source.size() + 1), 0;
  }
  static int destroy(void** program) { return forget(*program); }
};

struct Blas {
  using Number = std::complex<double>;
  bool is_cuda;
  const VendorConstants& k;

  static int create(void** handle) { return stand_in::create(handle, 0); }
  static int destroy(void* handle) { return forget(handle); }
  static int set_stream(void* /*handle*/, void* stream) { return stream == nullptr ? kInvalid : 0; }
  static const char* describe(int /*status*/) { return "as it was told to"; }

  template <class T>
  static T& element(const void* data, long long i) {
    T* const place = static_cast<T*>(const_cast<void*>(data)) + i;
    if (!is_allocated(place, sizeof(T))) throw std::out_of_range("a matrix leaves its allocation");
    return *place;
  }

  Number read(const void* data, int type, long long i) const {
    if (type == k.of_f16) return static_cast<double>(element<_Float16>(data, i));
    if (type == k.of_bf16) return std::bit_cast<float>(std::uint32_t{element<std::uint16_t>(data, i)} << 16);
    if (type == k.of_f32) return element<float>(data, i);
    if (type == k.of_f64) return element<double>(data, i);
    return type == k.of_c64 ? Number(element<std::complex<float>>(data, i)) : element<Number>(data, i);
  }

  void write(void* data, int type, long long i, Number value) const {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value.real()));
    if (type == k.of_f16) element<_Float16>(data, i) = static_cast<_Float16>(value.real());
    if (type == k.of_bf16) element<std::uint16_t>(data, i) = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    if (type == k.of_f32) element<float>(data, i) = static_cast<float>(value.real());
    if (type == k.of_f64) element<double>(data, i) = value.real();
    if (type == k.of_c64) element<std::complex<float>>(data, i) = value;
    if (type == k.of_c128) element<Number>(data, i) = value;
  }

  /// Column-major, for alpha 1 and beta 0.
  int multiply(void* /*handle*/, int a_reading, int b_reading, int rows, int columns, int depth, const void* alpha,
               const void* a, int a_type, int a_leading, long long a_stride, const void* b, int b_type, int b_leading,
               long long b_stride, const void* beta, void* c, int c_type, int c_leading, long long c_stride, int count,
               int computing, int algorithm) const try {
    const bool is_complex = c_type == k.of_c64 || c_type == k.of_c128;
    const bool is_double = computing == k.in_f64;
    const std::uintptr_t alignment = (is_double ? sizeof(double) : sizeof(float)) * (is_complex ? 2 : 1);
    if ((std::bit_cast<std::uintptr_t>(alpha) | std::bit_cast<std::uintptr_t>(beta)) % alignment != 0) return kInvalid;
    const auto scalar = [&](const void* x) {
      const auto part = [&](int i) {
        return is_double ? static_cast<const double*>(x)[i] : static_cast<const float*>(x)[i];
      };
      return Number(part(0), is_complex ? part(1) : 0);
    };
    const bool a_as_is = a_reading == k.as_it_is;
    const bool b_as_is = b_reading == k.as_it_is;
    if (scalar(alpha) != 1.0 || scalar(beta) != 0.0 || algorithm != k.any_algorithm ||
        a_leading < (a_as_is ? rows : depth) || b_leading < (b_as_is ? depth : columns) || c_leading < rows)
      return kInvalid;
    for (long long n = 0; n < 1LL * count * rows * columns; ++n) {
      const long long i = n % rows;
      const long long j = n / rows % columns;
      const long long item = n / rows / columns;
      Number sum = 0;
      for (long long p = 0; p < depth; ++p) {
        sum += read(a, a_type, item * a_stride + (a_as_is ? i + p * a_leading : p + i * a_leading)) *
               read(b, b_type, item * b_stride + (b_as_is ? p + j * b_leading : j + p * b_leading));
      }
      write(c, c_type, item * c_stride + i + j * c_leading, sum);
    }
    return 0;
  } catch (const std::out_of_range&) {
    return kInvalid;
  }
};

/// Counts the call, and fails it if the settings say so.
template <class Result, class Body>
Result enter(const char* name, const Body& body) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  ++record().calls[name];
  if constexpr (std::is_same_v<Result, int>) {
    if (const auto failure = settings().failures.extract(name)) return failure.mapped();
  }
  return body();
}

template <class Function>
struct Exported;
template <class Result, class... Parameters>
struct Exported<Result(Parameters...)> {
  template <auto kName, auto kBody>
  static Result call(Parameters... parameters) {
    return enter<Result>(kName(), [&] { return kBody(parameters...); });
  }
};

}  // namespace

Settings& settings() {
  static const char* const devices = std::getenv("STAND_IN_DEVICES");
  static Settings all{.devices = devices == nullptr ? 1 : std::stoi(devices)};
  return all;
}

Record& record() {
  static Record all;
  return all;
}

void* allocate(std::size_t bytes) {
  std::vector<char> memory(bytes, '\xa5');
  char* const start = memory.data();
  allocations().emplace(start, std::move(memory));
  ++record().live;
  return start;
}

void release(void* memory) { record().live -= static_cast<int>(allocations().erase(static_cast<char*>(memory))); }

}  // namespace stand_in

// Each symbol is an indirect function, which lets the lists of driver_api.h define them without naming their
// parameters. NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define EXPORT(Library, is_cuda, ours, theirs, type)                                                                 \
  extern "C" auto resolve_##theirs()->void (*)() {                                                                   \
    using namespace stand_in;                                                                                        \
    constexpr auto kBody = [](auto... parameters) {                                                                  \
      return Library{is_cuda, is_cuda ? cotan::gpu::kCudaConstants : cotan::gpu::kHipConstants}.ours(parameters...); \
    };                                                                                                               \
    return reinterpret_cast<void (*)()>(&Exported<type>::call<[] { return #theirs; }, kBody>);                       \
  }                                                                                                                  \
  extern "C" void theirs() __attribute__((ifunc("resolve_" #theirs)));
#define DRIVER(ours, cuda, hip, type) EXPORT(Driver, true, ours, cuda, type) EXPORT(Driver, false, ours, hip, type)
#define COMPILER(ours, cuda, hip, type) \
  EXPORT(Compiler, true, ours, cuda, type) EXPORT(Compiler, false, ours, hip, type)
#define BLAS(ours, cuda, hip, type) EXPORT(Blas, true, ours, cuda, type) EXPORT(Blas, false, ours, hip, type)
#define CUDA(ours, theirs, type) EXPORT(Driver, true, ours, theirs, type)
#define NVRTC(ours, theirs, type) EXPORT(Compiler, true, ours, theirs, type)
#define HIP(ours, theirs, type) EXPORT(Driver, false, ours, theirs, type)
// NOLINTEND(bugprone-macro-parentheses)

COTAN_DRIVER_FUNCTIONS(DRIVER)
COTAN_COMPILER_FUNCTIONS(COMPILER)
COTAN_BLAS_FUNCTIONS(BLAS)
COTAN_CUDA_FUNCTIONS(CUDA)
COTAN_NVRTC_FUNCTIONS(NVRTC)
COTAN_HIP_FUNCTIONS(HIP)

extern "C" int cublasSetMathMode(void* /*handle*/, int mode) {
  return stand_in::enter<int>("cublasSetMathMode", [&] { return mode == cotan::gpu::kCublasKeepsSumsWide ? 0 : 1; });
}
