// Pinning an error on the user's line: the outermost public function in progress names itself and its caller.
#pragma once

#include <cotan/array.h>

#include "base/check.h"

namespace cotan::detail {

/// Marks a public function as in progress on this thread, unless another one is.
class Call {
 public:
  Call(std::string_view op, Where where);
  /// Also refuses an operand that holds nothing.
  Call(std::string_view op, const Operand& first);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// "fit.cpp:41: matmul: " and then `problem`.
  std::string message(std::string_view problem) const;

 private:
  std::string_view op_;
  Where where_;
};

/// While this lives the user's own code runs, and its calls are the outermost again.
class Callback {
 public:
  Callback();
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback();

 private:
  const Call* suspended_;
};

/// Throws Error for the call in progress.
[[noreturn]] void throw_refusal(std::string_view problem);

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw_refusal(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws again the Error being handled, with the call in progress in front if it has none yet.
[[noreturn]] void rethrow_located();

/// Runs code of the lower layers, whose errors know nothing of the user's line.
template <class F>
decltype(auto) located(const F& f) {
  try {
    return f();
  } catch (const Error&) {
    rethrow_located();
  }
}

}  // namespace cotan::detail
