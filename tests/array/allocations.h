// Counting heap allocations, by replacing the global operator new in this test program.
#pragma once

#include <cstdint>

namespace cotan::test {

/// On all threads, since the program began.
std::int64_t allocation_count();

}  // namespace cotan::test
