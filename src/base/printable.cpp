#include "base/printable.h"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace cotan {
namespace {

/// The bytes of the first character, or 0 if it cannot be shown.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead <= '~' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  unsigned code = lead & 0xffU >> length;
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  // Below these lie the control characters and the overlong forms.
  constexpr std::array kLeast{0xa0U, 0x800U, 0x10000U};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

}  // namespace cotan
