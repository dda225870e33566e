// Objects kept on disk between processes. No failure here is an error: the object is then compiled again.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace cotan::backend {

struct DiskCache {
  std::string folder;  ///< Empty for no cache.
  std::int64_t capacity = std::int64_t{256} << 20;

  /// In COTAN_CACHE_DIR, which may be empty, or else in the user's cache folder.
  static DiskCache from_environment();

  /// What `make` gave for the same `inputs` before, or else what it gives now.
  std::string find_or_make(std::initializer_list<std::string_view> inputs,
                           const std::function<std::string()>& make) const;
};

}  // namespace cotan::backend
