// The whole cotan command, for its own program and for the Python package.
#pragma once

namespace command {

/// Returns the exit status.
int run_command(int argc, const char* const* argv);

}  // namespace command
