#include "base/check.h"

namespace cotan {

void bug(std::string_view what, std::source_location where) {
  throw InternalError(fmt::format("internal error at {}:{}: {}", where.file_name(), where.line(), what));
}

}  // namespace cotan
