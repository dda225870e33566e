// What transposition throws for a graph that is not linear.
#pragma once

#include <cotan/error.h>

namespace cotan::ir {

/// Our bug, unless the graph is a user's rule.
class NotLinear : public InternalError {
 public:
  using InternalError::InternalError;
};

}  // namespace cotan::ir
