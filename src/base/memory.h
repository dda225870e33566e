// Asking for room ahead of code that cannot survive the lack of it.
#pragma once

#include <cstddef>

namespace cotan {

/// What a new thread takes of the address space: its stack, and the heap that malloc reserves for it.
constexpr std::size_t kThreadBytes = 136 << 20;

/// Whether the limits on this process leave that much. It touches no page, and keeps nothing.
bool has_room_for(std::size_t bytes);

}  // namespace cotan
