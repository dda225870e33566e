// The public options, as the backends take them, and what they made of an executable.
#pragma once

#include <cotan/program.h>

#include "backend/routes.h"

namespace cotan::detail {

inline backend::Options backend_options(const CompileOptions& options) {
  return {.backend = options.backend,
          .threads = options.threads,
          .cpu = options.cpu,
          .use_cache = options.use_cache,
          .fast = options.numerics == Numerics::Fast,
          .use_blas = options.use_blas};
}

std::vector<backend::Route> routes_of(const ExecutableData& executable);

}  // namespace cotan::detail
