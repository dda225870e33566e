// Ending a long computation early, from another thread or a signal handler.
#pragma once

#include <atomic>
#include <stdexcept>

namespace cotan {

/// What a computation that was stopped throws. The contents of its outputs are then unspecified.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("the computation was stopped") {}
};

/// While this lives, the long loops of whatever this thread runs, compiled or not, end soon after `flag` is set, and
/// the call throws Stopped. A call that updates an input in place runs to its end, and so does a launch on a GPU.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>& flag);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace cotan
