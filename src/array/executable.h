// What the library asks of an Executable, beyond its public members.
#pragma once

#include <cotan/program.h>

#include "backend/routes.h"

namespace cotan::detail {

std::vector<backend::Route> routes_of(const ExecutableData& executable);
/// Null for the interpreter.
const plan::Plan* plan_of(const ExecutableData& executable);
/// An array where the executable runs, with unspecified contents.
Array allocate_for(const Executable& executable, const Type& type);

}  // namespace cotan::detail
