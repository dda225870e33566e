#include "contract/code_cache.h"

#include <algorithm>

namespace cotan::contraction {

std::optional<Executable> CodeCache::find(const std::string& signature) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(signature);
  if (found == entries_.end()) return std::nullopt;
  found->second.last_use = ++uses_;
  return found->second.executable;
}

void CodeCache::insert(std::string signature, const Executable& executable) {
  const std::lock_guard lock(mutex_);
  if (!entries_.try_emplace(std::move(signature), Entry{executable, ++uses_}).second) return;
  arena_bytes_ += executable.arena_bytes();
  while (entries_.size() > 1 && (entries_.size() > most_entries_ || arena_bytes_ > most_arena_bytes_)) {
    const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    arena_bytes_ -= oldest->second.executable.arena_bytes();
    entries_.erase(oldest);
  }
}

}  // namespace cotan::contraction
