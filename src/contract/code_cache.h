// The executables of the in-place operations.
#pragma once

#include <cotan/program.h>

#include <mutex>
#include <unordered_map>

namespace cotan::contraction {

/// Past either of its bounds, it drops the executables that have gone longest unused. Any thread may call it.
class CodeCache {
 public:
  /// Arenas count too, since an executable keeps its own between calls.
  CodeCache(std::size_t most_entries, std::int64_t most_arena_bytes)
      : most_entries_(most_entries), most_arena_bytes_(most_arena_bytes) {}

  std::optional<Executable> find(const std::string& signature);
  /// The newest entry stays, whatever its size.
  void insert(std::string signature, const Executable& executable);

 private:
  struct Entry {
    Executable executable;
    std::uint64_t last_use;
  };

  std::size_t most_entries_;
  std::int64_t most_arena_bytes_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  std::int64_t arena_bytes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace cotan::contraction
