#include "base/stop.h"

#include <utility>

namespace cotan {
namespace {

thread_local const std::atomic<bool>* innermost_flag = &kNeverStops;

}  // namespace

StopScope::StopScope(const std::atomic<bool>& flag) : outer_(std::exchange(innermost_flag, &flag)) {}

StopScope::~StopScope() { innermost_flag = outer_; }

const std::atomic<bool>& stop_flag() { return *innermost_flag; }

}  // namespace cotan
