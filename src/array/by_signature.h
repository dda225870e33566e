// What `jit` and its kin keep of a function: one entry for each signature that it has been called with.
#pragma once

#include <cotan/tree.h>

#include <mutex>
#include <string>
#include <unordered_map>

#include "array/array_data.h"

namespace cotan::detail {

/// Any thread may use it. Entries are never removed, so references to them stay valid.
template <class Entry>
class BySignature {
 public:
  /// The entry for trees of this `structure` whose leaves are like `inputs`. If there is none yet, `make` gives it.
  template <class Make>
  const Entry& find_or_make(std::string structure, std::span<const Array> inputs, const Make& make) {
    std::string signature = std::move(structure);
    for (const Array& x : inputs) {
      encode(type_of(x).dtype, signature);
      encode(type_of(x).shape, signature);
      encode(is_weak(x), signature);
    }
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = entries_.find(signature); found != entries_.end()) return found->second;
    }
    // No lock is held while the user's function runs. Threads that race here each compile, and the first is kept.
    Entry made = make();
    const std::lock_guard lock(mutex_);
    return entries_.try_emplace(std::move(signature), std::move(made)).first->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace cotan::detail
