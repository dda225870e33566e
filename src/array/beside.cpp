#include "array/beside.h"

#include <filesystem>

#include "array/call.h"
#include "base/file.h"

namespace cotan::detail {

std::string path_beside(const std::string& path, std::string_view what, const char* extension, std::string_view other) {
  std::string beside = std::filesystem::path(path).replace_extension(extension);
  if (beside == path) refuse("{} would be both the {} and its {}; give it another extension", path, what, other);
  if (std::error_code ignored; std::filesystem::is_other(path, ignored))
    refuse("{} is a device or a pipe, but the {} must be a file, to have its {} beside it", path, what, other);
  return beside;
}

void save_both(const std::string& path, std::string_view bytes, const std::string& beside,
               std::string_view other_bytes) {
  located([&] {
    AtomicFile first(path);
    AtomicFile second(beside);
    first.write(bytes);
    second.write(other_bytes);
    second.close();
    first.commit();
    second.commit();
  });
}

}  // namespace cotan::detail
