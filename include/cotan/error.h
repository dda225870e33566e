// The two exceptions that the library throws.
#pragma once

#include <stdexcept>

namespace cotan {

/// A mistake in the caller's program or data. The message names the line, the operation and the actual types.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bug in Cotan itself.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace cotan
