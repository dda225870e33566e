// Saving generated code together with the file that describes it.
#pragma once

#include <string>
#include <string_view>

namespace cotan::detail {

/// `path` with `extension`. It refuses a path that can have no such neighbour; `what` and `other` name the two files.
std::string path_beside(const std::string& path, std::string_view what, const char* extension, std::string_view other);
/// Both are written before either replaces anything.
void save_both(const std::string& path, std::string_view bytes, const std::string& beside,
               std::string_view other_bytes);

}  // namespace cotan::detail
