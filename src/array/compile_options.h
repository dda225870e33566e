// The public options, as the backends take them.
#pragma once

#include <cotan/program.h>

#include "array/call.h"
#include "backend/backend.h"

namespace cotan::detail {

inline backend::Options backend_options(const CompileOptions& options) {
  if (options.allow_tf32 && options.numerics != Numerics::Fast)
    refuse("TF32 changes the bits of a product, so it needs Fast numerics");
  return {.backend = options.backend,
          .threads = options.threads,
          .cpu = options.cpu,
          .use_cache = options.use_cache,
          .fast = options.numerics == Numerics::Fast,
          .use_blas = options.use_blas,
          .tf32 = options.allow_tf32,
          .fuse_loops = options.fuse_loops};
}

}  // namespace cotan::detail
