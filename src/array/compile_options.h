// The public options, as the backends take them.
#pragma once

#include <cotan/program.h>

#include "backend/backend.h"

namespace cotan::detail {

inline backend::Options backend_options(const CompileOptions& options) {
  return {.backend = options.backend,
          .threads = options.threads,
          .cpu = options.cpu,
          .use_cache = options.use_cache,
          .fast = options.numerics == Numerics::Fast,
          .use_blas = options.use_blas};
}

}  // namespace cotan::detail
