// Reading all of a file or none of it, and likewise writing one. Both throw BadFile.
#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace files {

std::string read_bytes(const std::string& path);

/// Has `write` fill a temporary file, which then takes the place of `path`, so a failure leaves the old file whole. A
/// device or a pipe is written directly.
void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write);
void replace_file(const std::string& path, std::string_view bytes);

}  // namespace files
