// Showing text that came from a user's program or file, which may be any bytes.
#pragma once

#include <string>
#include <string_view>

namespace cotan {

/// `text` as one line of UTF-8, with \xNN for each byte of a control character or of an ill-formed sequence.
std::string printable(std::string_view text);

}  // namespace cotan
