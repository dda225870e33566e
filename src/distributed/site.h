// Errors that name the user's line.
#pragma once

#include <cotan/array.h>
#include <cotan/error.h>
#include <fmt/format.h>

namespace cotan::distributed::detail {

/// A public function, and where it was called.
struct Site {
  std::string_view op;
  Where where;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(fmt::format("{}:{}: distributed::{}: {}", where.file_name(), where.line(), op,
                            fmt::format(format, std::forward<Args>(args)...)));
  }
};

}  // namespace cotan::distributed::detail
