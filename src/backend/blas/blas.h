// The blas backend: which products it takes, and how it runs them.
#pragma once

#include <memory>

#include "backend/cpu/machine.h"
#include "plan/offer.h"

namespace cotan::blas {

/// What the planner offers products to. Null if the options forbid it, or their numerics admit none of its cells.
std::shared_ptr<const plan::Library> library_for(const cpu::Machine& machine, const backend::Options& options);

}  // namespace cotan::blas
