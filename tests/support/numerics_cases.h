// The op cases that accumulate, sort or factorise.
#pragma once

#include "support/op_cases.h"

namespace cotan::test {

std::vector<OpCase> numerics_cases(DType real);

}  // namespace cotan::test
