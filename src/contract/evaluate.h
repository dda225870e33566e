// Carrying out a schedule with array functions.
#pragma once

#include <cotan/products.h>

#include "contract/schedule.h"

namespace cotan::contraction {

std::vector<Shape> shapes_of(const Arrays& operands);

Array evaluate(const Schedule& schedule, const Arrays& operands, const ProductTypes& types);

}  // namespace cotan::contraction
