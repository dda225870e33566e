// Throwing formatted errors: `fail` for a user's mistake, `ensure` for our own invariants.
#pragma once

#include <cotan/error.h>
#include <fmt/core.h>

#include <source_location>
#include <string_view>
#include <utility>

namespace cotan {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

[[noreturn]] void bug(std::string_view what, std::source_location where = std::source_location::current());

inline void ensure(bool holds, std::string_view what, std::source_location where = std::source_location::current()) {
  if (!holds) bug(what, where);
}

}  // namespace cotan
