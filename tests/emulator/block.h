// The threads of one block, as fibers that meet at barriers and in the operations of a wave.
#pragma once

#include <functional>

#include "hooks.h"

namespace emulator {

/// The hooks of this thread of the host.
EmulatorHooks& hooks();

/// Runs `kernel` for each thread. Each wave goes as far as it can before the next starts.
void run_block(unsigned threads, bool is_reversed, const std::function<void()>& kernel);

}  // namespace emulator
