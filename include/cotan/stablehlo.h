// Programs from and to StableHLO text, which JAX prints and XLA and IREE run.
#pragma once

#include <cotan/program.h>

namespace cotan {

/// The function `main` of a module in the pretty or the generic form. An Error begins with `name`, a line and a column.
Program from_stablehlo(std::string_view text, std::string_view name = "<text>");
/// A module whose `main` is the program. Read back, it gives the same bits.
std::string to_stablehlo(const Program& program);

}  // namespace cotan
