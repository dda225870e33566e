// Bytes as whole UTF-8 characters.
#pragma once

#include <string>
#include <string_view>

namespace common {

/// Removes the whole characters from the front of `bytes` and returns them, with U+FFFD for each ill-formed sequence.
/// What stays is the beginning of a character, which more bytes may complete.
std::string take_characters(std::string& bytes);

/// The same for bytes that have ended.
std::string well_formed(std::string bytes);

/// The length of the character that begins with this byte, in well-formed text.
std::size_t character_length(unsigned char lead);

}  // namespace common
