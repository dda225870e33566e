// Random instances of the kinds of program that the planner fuses deeply. Ops drawn one by one seldom line up so well.
#pragma once

#include "support/random_program.h"

namespace cotan::test {

/// A model with random extents and element type, or its gradient.
RandomProgram random_model(uint64_t seed);
/// Products, of a matrix and of a vector, with rows that are pages apart, which few draws are large enough to have.
RandomProgram large_product();
/// A chain of maps, each of which comes a whole product after its operand.
RandomProgram distant_maps();

}  // namespace cotan::test
