// What the sparse matrices from one function share.
#pragma once

#include "sparse/pattern.h"

namespace cotan::detail {

struct Sparsity {
  sparse::Pattern pattern;
  sparse::Index passes = 0;
};

}  // namespace cotan::detail
