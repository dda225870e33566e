// The instructions of PTX that Cotan writes by hand, as NVIDIA's manual defines them.
#pragma once

#include <span>
#include <string_view>

namespace emulator {

/// Whether all the threads of a warp run `text` together.
bool is_warp_wide(std::string_view text);
/// `threads` has the addresses of the operands %0, %1, ... of one thread, or of each of the 32 in a warp.
void run_ptx(std::string_view text, std::span<void** const> threads);

}  // namespace emulator
