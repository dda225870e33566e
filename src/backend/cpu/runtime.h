// What generated code is given when it is called.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cotan::cpu {

/// Runs iterations [begin, end) of a loop, using the scratch of `thread`.
using Task = void (*)(const void* closure, std::int64_t begin, std::int64_t end, std::int64_t thread);
/// Covers [0, count) with calls of `task`. No two at once get the same `thread`, which is below `threads`.
using ParallelFor = void (*)(Task task, const void* closure, std::int64_t count, std::int64_t threads);

/// The generated code reads these as consecutive pointers.
struct Context {
  void* const* buffers;
  const std::byte* const* constants;  ///< By BufferId.
  std::byte* workspace;
  ParallelFor parallel_for;
  /// Makes the call with this number, of those that `host` knows.
  void (*host_call)(const void* host, std::int64_t number, void* const* buffers) noexcept;
  const void* host;
  const void* stop;  ///< A byte. Once it is not 0, each long loop ends after the step that it is in.
};

using Entry = void (*)(const Context* context);

/// A ParallelFor on the process's pool of threads. If another call is using the pool, this one runs serially.
void parallel_for(Task task, const void* closure, std::int64_t count, std::int64_t threads);

}  // namespace cotan::cpu
