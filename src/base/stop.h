// The flag of the innermost StopScope.
#pragma once

#include <cotan/stop.h>

namespace cotan {

inline constexpr std::atomic<bool> kNeverStops{false};

/// kNeverStops if this thread has no scope.
const std::atomic<bool>& stop_flag();

inline void throw_if_stopped(const std::atomic<bool>& flag = stop_flag()) {
  if (flag.load(std::memory_order_relaxed)) throw Stopped();
}

}  // namespace cotan
