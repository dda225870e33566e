// The narrow interface behind which each GPU runtime sits.
#pragma once

#include <unistd.h>

#include <map>
#include <memory>
#include <mutex>

#include "backend/blas/layout.h"
#include "backend/cache.h"
#include "backend/gpu/program.h"

namespace cotan::gpu {

/// An allocation on a device. Its pointer is the runtime's handle, and the host cannot read through it.
using Memory = std::shared_ptr<void>;
/// A moment in a device's stream.
using Event = std::shared_ptr<void>;

struct Description {
  std::string backend;  ///< Such as "cuda", or "cuda:1" for a second device.
  std::string name;
  std::string versions;  ///< Of its architecture, driver and compiler.
  const Dialect* dialect = nullptr;
  plan::Gpu limits;
  bool has_f64 = true;
  bool keeps_subnormals = true;  ///< In f32, as is the next.
  bool rounds_division = true;
};

/// Its name, its versions, and what it lacks.
std::string to_string(const Description& device);
using cotan::to_string;

/// The kernels of one program, loaded. One thread may use it at a time.
class Code {
 public:
  virtual ~Code() = default;
  /// Each argument is 8 bytes: the handle of some memory, or an i64.
  virtual void launch(std::size_t kernel, int64_t blocks, std::span<uint64_t> arguments) const = 0;
};

/// Matrix products of equal shape, at even distances.
struct Gemms {
  blas::Gemm gemm;
  DType result = f32;
  bool tf32 = false;
  int64_t count = 1;
  std::array<int64_t, 3> strides{};  ///< Of a, b and c, in elements.
};

/// A device with one stream, on which everything runs in order. Any thread may call it. Each failure is an Error that
/// names the call and the runtime's reason.
class Device : public std::enable_shared_from_this<Device> {
 public:
  virtual ~Device() = default;
  /// Like any shared pointer, except that a forked child leaves the device alone.
  static std::shared_ptr<Device> share(std::unique_ptr<Device> device);
  const Description& description() const { return description_; }

  /// What is given back is kept for the next request of its size, which the stream's order makes safe at once.
  Memory allocate(int64_t bytes);
  /// Memory of the caller's.
  virtual Memory borrow(std::byte* data, int64_t bytes) = 0;
  /// Both return when the copy is complete.
  virtual void upload(void* memory, const void* source, int64_t bytes) = 0;
  virtual void download(void* destination, void* memory, int64_t offset, int64_t bytes) = 0;

  virtual std::unique_ptr<Code> load(const Program& program, const backend::DiskCache& cache) = 0;
  /// Starts whatever a runtime has only queued.
  virtual void flush() {}
  /// Also throws what failed where nothing could be thrown, as in freeing.
  void wait();
  virtual Event mark() = 0;
  /// Waits for the second.
  virtual double seconds_between(const Event& first, const Event& second) = 0;

  /// Loads the vendor's BLAS, or throws why not.
  virtual void require_blas();
  virtual void multiply(const Gemms& gemms, const void* a, const void* b, void* c);

  /// Runs `test` unless it has already run for `kind`, and returns its complaint, if any.
  std::string verdict_on(plan::KernelKind kind, const std::function<std::string()>& test);

  /// Runs `release` and keeps any Error for `wait`. In a forked child it does nothing.
  void quietly(const std::function<void()>& release) noexcept;

 protected:
  /// Throws Error in a forked child, which would wait for ever on a runtime's threads and locks. It comes before any
  /// call of the runtime, and before any lock.
  void require_own_process() const;
  /// Null if there is no room.
  virtual void* reserve(int64_t bytes) = 0;
  virtual void release(void* memory) = 0;
  virtual void finish() = 0;
  /// The destructor of each runtime calls it.
  void release_spare_memory();

  Description description_;

 private:
  bool is_inherited() const { return getpid() != process_; }
  void give_back(void* memory, int64_t bytes);

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::multimap<int64_t, void*> spare_;
  int64_t spare_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t most_used_bytes_ = 0;
  std::string failure_;
  std::mutex testing_;
  std::map<plan::KernelKind, std::string> verdicts_;
};

/// The device that a name such as "cuda" or "opencl:1" stands for, opened once. Throws Error, saying why, if there is
/// none.
std::shared_ptr<Device> find_device(std::string_view name);
/// How many devices a runtime such as "cuda" has, whether they can be used or not. It is 0 if the runtime cannot.
int count_devices(std::string_view runtime);

}  // namespace cotan::gpu
