// A library that stands in for CUDA's and HIP's drivers, compilers and BLAS, on the emulator. These steer it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stand_in {

struct Release {
  int major;
  std::vector<int> architectures;
};

struct Settings {
  int devices = 1;  ///< At first STAND_IN_DEVICES, if the environment has that.
  int cuda_version = 13000;
  std::string amd_architecture = "gfx90a:sramecc+:xnack-";
  /// Each request for a compiler's version finds the next of these, or else the last.
  std::vector<Release> compilers = {{13, {80, 90}}};
  int wave = 32;
  std::size_t capacity = SIZE_MAX;  ///< The most bytes of one allocation.
  /// For a function's name, the status that its next call returns instead of doing anything.
  std::map<std::string, int> failures;
  /// The compiler replaces the first by the second, wherever it finds it.
  std::pair<std::string, std::string> miscompilation;
};

struct Record {
  std::map<std::string, int> calls;
  Release compiler;  ///< The last that was found.
  int live = 0;      ///< Allocations, streams, programs, modules, events and handles.
};

Settings& settings();
Record& record();

/// Memory that the device can reach, as a caller's allocator would get it.
void* allocate(std::size_t bytes);
void release(void* memory);

}  // namespace stand_in
